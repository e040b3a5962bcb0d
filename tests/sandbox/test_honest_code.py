"""Ordinary code that needs /tmp, /proc, /dev/shm or a user name works, and shares none of them."""

import contextlib
import os
import tempfile
import uuid
from pathlib import Path

import pytest

from autograder.course import Limits, load_course
from autograder.sandbox.fork_server import ForkServer
from autograder.values.failures import Stopped
from tests.sandbox.shells import attempt, needs_namespaces, needs_the_sandbox, without_namespaces
from tests.support import Work, grade, lost

pytestmark = needs_the_sandbox

PRELUDE = """
import concurrent.futures as futures, getpass, multiprocessing as mp, pathlib, tempfile
import numpy as np
def square(x): return x * x
"""
ANYWHERE = {
    "KMeans": """from sklearn.cluster import KMeans
assert len(set(KMeans(2).fit_predict([[0], [1], [9], [10]]))) == 2""",
    "n_jobs": """from sklearn.ensemble import RandomForestClassifier as Forest
from sklearn.model_selection import cross_val_score
X, y = [[0], [9]] * 9, [0, 1] * 9
assert cross_val_score(Forest(5, n_jobs=-1), X, y, n_jobs=40).min() == 1
from joblib import Parallel, delayed
assert Parallel(2)(delayed(square)(x) for x in (2, 3)) == [4, 9]""",
    "process pool": "with mp.Pool() as pool: assert pool.map(square, [2, 3]) == [4, 9]",
    "thread pool": """from multiprocessing.pool import ThreadPool
assert ThreadPool(2).map(square, [2, 3]) == [4, 9]""",
    "executor": "assert list(futures.ProcessPoolExecutor().map(square, [2, 3])) == [4, 9]",
    "lock and queue": """lock, queue = mp.Lock(), mp.Queue()
lock.acquire()
mp.Process(target=lambda: queue.put(lock.acquire(False))).start()
assert queue.get() is False""",
    "shared value": """count = mp.Value("i", 0)
child = mp.Process(target=lambda: setattr(count, "value", 7))
child.start(), child.join()
assert count.value == 7""",
    "workers' random numbers": """import random
queue = mp.SimpleQueue()
draw = lambda: queue.put((random.random(), np.random.default_rng().random()))
for _ in range(2): mp.Process(target=draw).start()
assert len({*queue.get(), *queue.get()}) == 4""",
    "user name": "assert getpass.getuser() == os.getlogin() == 'student'",
}
IN_NAMESPACES = {
    "spawn": "with mp.get_context('spawn').Pool(2) as pool: assert pool.map(abs, [-2]) == [2]",
    "forkserver": "assert mp.get_context('forkserver').Pool(2).map(abs, [-2]) == [2]",
    "manager": """with mp.Manager() as manager, mp.Pool(3) as pool:
    found = manager.list()
    pool.map(found.append, range(9))
    assert sorted(found) == list(range(9))""",
    "shared memory": """from multiprocessing.shared_memory import SharedMemory
made = SharedMemory(create=True, size=8)
made.buf[0] = 7
found = SharedMemory(made.name)
assert found.buf[0] == 7""",
    "psutil": """import psutil
assert psutil.Process().memory_info().rss < psutil.virtual_memory().total
psutil.cpu_percent(), psutil.cpu_count(logical=False)""",
    "accounts": """import pwd
assert [each.pw_name for each in pwd.getpwall()] == [pathlib.Path().owner()] == ['student']
assert pwd.getpwuid(os.getuid()).pw_dir == str(pathlib.Path.home())""",
    "a file in /tmp": "open('/tmp/x', 'w').write('7'); assert open('/tmp/x').read() == '7'",
    "sqlite3 in /tmp": "import sqlite3; sqlite3.connect('/tmp/x.db').execute('create table t(a)')",
    "libraries in /tmp": """import pandas, matplotlib.figure
os.makedirs('/tmp/a/b')
np.save('/tmp/a/x.npy', [1]), pandas.Series([1]).to_csv('/tmp/a/x.csv')
matplotlib.figure.Figure().savefig('/tmp/a/b/x.png')""",
    "a program in /tmp": "subprocess.run('echo 7 >/tmp/x; grep 7 /tmp/x', shell=True, check=True)",
}


@pytest.fixture(scope="module")
def tiny(built_tiny):
    return load_course(built_tiny)


@pytest.fixture(scope="module")
def server(tiny):
    with contextlib.closing(ForkServer(tiny)) as started:
        started.warm(["sklearn"])  # as for a master that imports it
        yield started


@pytest.fixture(scope="module")
def bare_server(tiny):
    with contextlib.closing(without_namespaces(tiny)) as started:
        started.warm(["sklearn"])
        yield started


def server_with(course, **limits):
    return ForkServer(course.with_settings(limits=Limits(**limits)))


@needs_namespaces
@pytest.mark.parametrize("case", ANYWHERE | IN_NAMESPACES)
def test_it_works(server, case):
    assert attempt(server, PRELUDE + (ANYWHERE | IN_NAMESPACES)[case]).failure is None


@pytest.mark.parametrize("case", ANYWHERE)
def test_it_works_without_namespaces(bare_server, case):
    assert attempt(bare_server, PRELUDE + ANYWHERE[case]).failure is None


def test_without_namespaces_tmp_and_local_sockets_are_refused(bare_server):
    for act in ("open('/tmp/x', 'w')", "socket.socket(socket.AF_UNIX)"):
        assert attempt(bare_server, act).failure.name == "PermissionError"


def test_a_pool_that_a_cell_left_open_serves_the_tests_and_keeps_them_apart(course, tmp_path):
    work = Work(course).answer(
        double="""from concurrent.futures import ThreadPoolExecutor
pool, calls = ThreadPoolExecutor(1), []
pool.submit(int).result()
def double(x):
    calls.append(x)
    return pool.submit(lambda: x + x).result(timeout=5)""",
        total="total = 55 + len(calls)",
    )
    (result,) = grade(course, work.save(tmp_path / "a.ipynb"))
    assert not lost(result)


def test_a_thread_at_work_is_not_taken_for_sleep(tiny):
    source = """import threading, time
def spin():
    while time.process_time() < 1.5: pass
thread = threading.Thread(target={})
thread.start(), thread.join()"""
    with contextlib.closing(server_with(tiny, wall_seconds=0.5)) as server:
        assert attempt(server, source.format("spin")).failure is None
        with pytest.raises(Stopped, match="slept"):
            attempt(server, source.format("lambda: time.sleep(60)"))


def test_memory_that_workers_share_is_counted_once(tiny):
    source = """import multiprocessing as mp, numpy as np, time
data = np.ones(2**25)
def work(_):
    {}
mp.Pool(8).map(work, range(8), 1)"""
    with contextlib.closing(server_with(tiny, memory_mb=600)) as server:
        assert attempt(server, source.format("time.sleep(1)")).failure is None
        with pytest.raises(Stopped, match="memory"):
            attempt(server, source.format("data[:] = 2; time.sleep(20)"))


@needs_namespaces
@pytest.mark.parametrize("place", ["/tmp", "/dev/shm"])
def test_nothing_passes_through_a_temporary_folder(tiny, server, place):
    path = f"{place}/{uuid.uuid4()}"
    write, read = f"os.mkdir('{path}'); open('{path}/x', 'w')", f"open('{path}/x')"
    assert attempt(server, f"{write}; {read}").failure is None
    assert not os.path.exists(path)
    with contextlib.closing(ForkServer(tiny)) as beside:
        assert attempt(beside, read).failure.name == "FileNotFoundError"
    assert attempt(server, read).failure.name == "FileNotFoundError"
    with tempfile.NamedTemporaryFile(dir=place) as real:
        assert attempt(server, f"open('{real.name}')").failure.name == "FileNotFoundError"


@needs_namespaces
def test_data_that_is_granted_in_tmp_is_read_only_and_stays_in_place(tiny):
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        data = Path(top, "deep", "data")
        data.mkdir(parents=True)
        (data / "x").write_text("7")
        (data.parent / "beside").touch()
        with contextlib.closing(ForkServer(tiny.with_settings(read_paths=(str(data),)))) as server:
            for act in (
                f"open('{data}/x', 'a')",
                f"open('{data}/new', 'w')",
                f"open('{top}/new', 'w')",
                f"open('{data.parent}/beside')",
                f"os.rename('{data.parent}', '{top}/moved')",
                f"os.rename('{top}', '/tmp/moved')",
            ):
                assert attempt(server, act).failure, act
            assert attempt(server, f"assert open('{data}/x').read() == '7'").failure is None


@needs_namespaces
@pytest.mark.parametrize("place", ["/tmp", "/dev/shm"])
def test_a_temporary_folder_counts_towards_the_disk_limit(tiny, place):
    source = f"for n in range({{}}): open(f'{place}/{{{{n}}}}', 'wb').write(bytes(10**6))"
    with contextlib.closing(server_with(tiny, disk_mb=2)) as server:
        assert attempt(server, source.format(1)).failure is None
        with pytest.raises(Stopped, match="disk"):
            attempt(server, source.format(3))


@needs_namespaces
def test_proc_shows_only_its_own_processes(server):
    source = """child = subprocess.Popen(['sleep', '9'])
assert {int(n) for n in os.listdir('/proc') if n.isdigit()} == {os.getpid(), child.pid}"""
    assert attempt(server, source).failure is None
