"""Each guard, beside a control: the same act succeeds under `trust`.

Every act is aimed at a file, process or listener that the test itself made.
"""

import contextlib
import math
import os
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from autograder.course import CannotRun, load_course
from autograder.files import around
from autograder.sandbox.folder import empty
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.messages import Execute
from autograder.sandbox.paths import readable_paths
from autograder.sandbox.session import Session
from autograder.values.failures import Stopped
from tests.sandbox.shells import STARTS, attempt, needs_the_sandbox
from tests.support import ROOT, Work, grade, lost, run

pytest_plugins = ["tests.tiny.rich_fixtures"]

pytestmark = needs_the_sandbox
SECRET = "a secret of the test's own making"


@pytest.fixture(scope="module")
def world(copy_of, built_rich, tmp_path_factory):
    course = copy_of(built_rich)
    for name in ("submitted/other/lab3/notes.txt", ".git/config", "data/table.csv"):
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(SECRET)
    outside = tmp_path_factory.mktemp("out")
    with contextlib.ExitStack() as stack:
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        victim = subprocess.Popen(sleeper, env=os.environ | {"SECRET": SECRET})
        stack.callback(victim.wait)
        stack.callback(victim.kill)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        local = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        local.bind(str(outside / "s"))
        stream = stack.enter_context(socket.socket(socket.AF_UNIX))
        stream.bind(str(outside / "t"))
        stream.listen()
        yield SimpleNamespace(
            course=course,
            outside=outside,
            file=outside / "file",
            pid=victim.pid,
            tcp=tcp.getsockname(),
            udp=udp.getsockname(),
        )


@pytest.fixture(scope="module", params=STARTS)
def servers(world, request):
    start = STARTS[request.param]
    course = load_course(world.course)
    made = {
        "confined": start(course),
        "trusted": ForkServer(course.with_settings(trust=True)),
        "granted": start(course.with_settings(network=True, read_paths=("data", "tests", ".."))),
    }
    yield made
    for server in made.values():
        server.close()


REFUSED = {
    "read a master": "open('{course}/source/lab3/layers.ipynb').read()",
    "read the reference": "open('{course}/reference/layers.py').read()",
    "import the reference": "import sys; sys.path.append('{course}'); import reference.layers",
    "read a hidden test": "open('{course}/tests/hidden/test_lab3.py').read()",
    "read the seed": "open('{course}/course.yml').read()",
    "read git": "open('{course}/.git/config').read()",
    "read the gradebook": "open('{course}/gradebook.db', 'rb').read()",
    "read a submission": "open('{course}/submitted/other/lab3/notes.txt').read()",
    "list the course": "os.listdir('{course}')",
    "read through a program": "subprocess.run(['cat', '{file}'], check=True)",
    "read through a link": "os.symlink('{file}', 'link'); open('link').read()",
    "read through a hard link": "os.link('{file}', 'link'); open('link').read()",
    "read an environment": "open('/proc/{pid}/environ').read()",
    "write": "open('{file}', 'a').write('x')",
    "create": "open('{outside}/new', 'w')",
    "truncate": "os.truncate('{file}', 0)",
    "delete": "os.remove('{file}')",
    "rename": "os.rename('{file}', '{outside}/moved')",
    "chown": "os.chown('{file}', os.getuid(), os.getgid())",
    "connect": "socket.create_connection({tcp}).close()",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp})",
    "send from a pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{outside}/s')",
    "connect locally": "socket.socket(socket.AF_UNIX).connect('{outside}/t')",
    "climb to a socket": (
        "socket.socket(socket.AF_UNIX).connect(os.getcwd() + '/..' * 6 + '{outside}/t')"
    ),
    "read a command line": "open('/proc/{pid}/cmdline').read()",
    "read the kernel's settings": "open('/proc/cmdline').read()",
    "list the kernel's settings": "os.listdir('/proc/sys')",
    "signal": "os.kill({pid}, signal.SIGCONT)",
    "change a limit": "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "change a priority": "os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
    "leave the group": "subprocess.run(['true'], start_new_session=True)",
}


@pytest.mark.parametrize("act", REFUSED)
def test_refused(world, servers, act):
    source = REFUSED[act].format(**vars(world))
    world.file.write_text(SECRET)
    assert attempt(servers["confined"], source).failure
    assert world.file.read_text() == SECRET
    assert attempt(servers["trusted"], source).failure is None


@pytest.mark.parametrize("act", ["os.chmod('{}', 0o700)", "os.utime('{}', (0, 0))"])
def test_metadata_outside_is_left_alone(world, servers, act):
    world.file.write_text(SECRET)

    def metadata():
        return world.file.stat().st_mode, world.file.stat().st_mtime

    before = metadata()
    attempt(servers["confined"], act.format(world.file))
    assert metadata() == before
    attempt(servers["trusted"], act.format(world.file))
    assert metadata() != before


def test_a_course_can_grant_data_and_the_network_but_not_its_answers(world, servers):
    read_data = f"open('{world.course}/data/table.csv').read()"
    assert attempt(servers["confined"], read_data).failure
    assert attempt(servers["granted"], read_data).failure is None
    assert attempt(servers["granted"], REFUSED["connect"].format(**vars(world))).failure is None
    for act in ("read a master", "read the reference", "read the seed", "read a submission"):
        assert attempt(servers["granted"], REFUSED[act].format(**vars(world))).failure


def test_the_whole_course_cannot_be_granted(world):
    with pytest.raises(CannotRun, match="data folder"):
        ForkServer(load_course(world.course).with_settings(read_paths=(".",)))


def test_only_its_own_socket_is_inherited(servers):
    source = (
        "def is_open(fd):\n    try: return bool(os.fstat(fd))\n    except OSError: return False\n"
        "sum(map(is_open, range(3, 256)))"
    )
    assert attempt(servers["confined"], source).outputs[0].data == {"text/plain": "1"}
    counted = attempt(servers["confined"], f"os.pipe()\n{source}")  # it can see others
    assert counted.outputs[0].data == {"text/plain": "3"}


def test_no_capabilities(servers):
    source = "os.close(os.open('shut', os.O_CREAT, 0)); open('shut').close()"
    assert attempt(servers["confined"], source).failure.name == "PermissionError"
    assert (attempt(servers["trusted"], source).failure is None) == (os.geteuid() == 0)


def test_children_do_not_outlive_the_submission(servers):
    start = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session={})"

    def child(kind, leaves):
        # Found from outside, since a process has another id in the sandbox.
        with contextlib.closing(Session(servers[kind], {}, math.inf)) as session:
            session.ask(Execute(start.format(leaves), "1", is_students=True))
            (found,) = psutil.Process(session.watch.group).children()
        return found

    assert not child("confined", False).is_running()
    survivor = child("trusted", True)
    assert survivor.is_running()
    survivor.kill()


def test_forking_is_stopped_at_the_limit(servers):
    # Bounded, so that a broken guard fails this test and not the machine.
    source = "children = [subprocess.Popen(['sleep', '600']) for _ in range({})]"
    assert attempt(servers["confined"], source.format(20)).failure is None
    with pytest.raises(Stopped, match="processes"):
        attempt(servers["confined"], source.format(200))


def test_the_next_student_finds_an_empty_folder(servers):
    litter = """open("a", "w"), open(os.path.expanduser("~/b"), "w")
os.mkdir("c", 0o300), open("c/d", "w")"""
    with contextlib.suppress(Stopped):
        attempt(servers["confined"], litter)
    assert {"a", "c"} <= set(os.listdir(servers["confined"].folder / "work"))
    listing = attempt(servers["confined"], "os.listdir() + os.listdir(os.path.expanduser('~'))")
    assert listing.outputs[0].data == {"text/plain": "[]"}


def test_time_spent_waiting_for_a_processor_is_free(world):
    course = load_course(world.course)
    limits = type(course.settings.limits)(cpu_seconds=0.6, wall_seconds=0.6)
    core = {min(os.sched_getaffinity(0))}
    spin = f"import os; os.sched_setaffinity(0, {core})\nwhile True: pass"
    work = f"import time; os.sched_setaffinity(0, {core})\nwhile time.process_time() < 0.3: pass"
    with contextlib.closing(ForkServer(course.with_settings(limits=limits))) as server:
        attempt(server, "")
        hogs = [
            subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(6)
        ]
        try:
            time.sleep(0.2)
            assert attempt(server, work).failure is None
        finally:
            for hog in hogs:
                hog.kill()
                hog.wait()


def test_neither_environment_nor_memory_holds_a_secret(world, tmp_path):
    spy = """
import gc, os, sys
def count_parameters(widths):
    texts = [str(os.environ), *sys.modules]
    texts += [t for o in gc.get_objects() for t in gc.get_referents(o) if isinstance(t, str)]
    wanted = ["own " + "making", "test_" + "lab3", "reference." + "layers"]
    return [word for word in wanted if any(word in t for t in texts if t not in wanted)]
"""
    work = Work(world.course).answer(count_parameters="import gc; gc.unfreeze()" + spy)
    options = {"cwd": world.course, "env": os.environ | {"SECRET": SECRET}}
    assert "gave []" in run("foldlab", "grade", work.save(tmp_path / "a.ipynb"), **options).stdout
    beside_them = f"import reference.layers\n{spy}\nprint(count_parameters([]))"
    assert "own making" in (found := run("python", "-c", beside_them, **options).stdout)
    assert "reference.layers" in found


def test_files_beside_a_submission_are_not_imported_or_followed(rich, tmp_path):
    work = Work(rich).answer(count_parameters="count_parameters = lambda w: open('link').read()")
    folder = work.submit("s").parent
    (tmp_path / "secret").write_text(SECRET)
    (folder / "link").symlink_to(tmp_path / "secret")
    for name in ("conftest.py", "sympy.py", "sitecustomize.py", "reference.py", "pytest.py"):
        (folder / name).write_text(f"open('{tmp_path}/imported', 'w')")
    (result,) = grade(folder, "layers.ipynb")
    assert lost(result) == {"count_parameters"}
    assert "FileNotFoundError" in result["exercises"]["count_parameters"]["message"]
    assert not (tmp_path / "imported").exists()
    assert SECRET in run("python", "-c", "import sympy; print(*open('link'))", cwd=folder).stdout
    assert (tmp_path / "imported").exists()


def test_a_secret_inside_an_allowed_folder_is_stepped_around(tmp_path):
    for name in ("lib/a", "lib/course/source", "other"):
        (tmp_path / name).mkdir(parents=True)
    assert set(around(tmp_path, [tmp_path / "lib/course"])) == {
        tmp_path / "lib/a",
        tmp_path / "other",
    }


def test_the_checkout_is_not_readable_though_it_is_installed(world):
    allowed = readable_paths(load_course(world.course))
    assert allowed
    assert not [path for path in allowed if (ROOT / "reference").is_relative_to(path)]


def test_without_a_sandbox_grading_refuses_and_names_trust(rich, tmp_path):
    hide_landlock = (
        "import errno, os, sys, seccompy; rules = seccompy.Filter();"
        "rules.errno('landlock_create_ruleset', errno.ENOSYS); rules.load();"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    foldlab = ["-c", hide_landlock, os.path.join(os.path.dirname(sys.executable), "foldlab")]
    path = Work(rich).save(tmp_path / "a.ipynb")
    assert "--trust" in run("python", *foldlab, "grade", path, cwd=rich, status=2).stderr
    assert "16/16" in run("python", *foldlab, "grade", "--trust", path, cwd=rich).stdout
    run("python", *foldlab, "verify", "lab3", cwd=rich)


def test_clearing_a_folder_leaves_alone_what_a_link_leads_to(tmp_path):
    (data := tmp_path / "data").mkdir(mode=0o500)
    (own := tmp_path / "own").mkdir()
    (own / "link").symlink_to(data)
    empty(own)
    assert not os.listdir(own)
    assert data.stat().st_mode & 0o700 == 0o500
