"""`nbgrader autograde` as a batch: reruns, kills, full disks, and no silent fallback."""

import json
import os
import re
import resource
import signal
import subprocess
import time

import pytest
from nbgrader.apps import api, autogradeapp
from traitlets.config import Config

from autograder import configure
from tests.support import BIN, Work, auto_scores, autograde, gradebook, run

WRONG = "def quadruple(x): return 4 if x == 1 else 0"


def totals(course):
    return {student: sum(cells.values()) for student, cells in auto_scores(course).items()}


def hand_in_class(course, count):
    for number in range(count):
        work = Work(course)
        (work.answer(quadruple=WRONG) if number % 2 else work).submit(f"s{number}")
    return {f"s{number}": 6 if number % 2 else 10 for number in range(count)}


def start(course):
    command = [BIN / "nbgrader", "autograde", "lab1"]
    return subprocess.Popen(command, cwd=course, stderr=subprocess.DEVNULL, start_new_session=True)


def test_the_check_cell_shows_its_feedback(course):
    Work(course).answer(quadruple=WRONG).submit("s")
    assert "1 marked" in autograde(course, "lab1")
    cells = json.loads((course / "autograded/s/lab1/sums.ipynb").read_text())["cells"]
    shown = {
        cell["id"]: cell["outputs"][0]["text"] for cell in cells if cell["id"].endswith("_check")
    }
    assert shown["double_check"] == "✓ double  4/4\n"
    assert re.search(r"0/4\nquadruple\(x=.*\) gave 0; expected", shown["quadruple_check"])


def test_only_what_changed_is_marked_again(course):
    hand_in_class(course, 2)
    (course / "reference").mkdir()
    (course / "reference/sums.py").touch()
    autograde(course, "lab1")
    assert "lab1: 2 unchanged" in autograde(course, "lab1")
    Work(course).submit("s1")
    log = autograde(course, "lab1")
    assert "1 marked, 1 unchanged" in log and "s1, sums: 6 -> 10" in log
    for name, old, new in [
        ("tests/hidden/test_lab1.py", "twice", "two times"),
        ("reference/sums.py", "", "# Edited."),
        ("course.yml", "seed: ", "seed: 1 #"),
    ]:
        (course / name).write_text((course / name).read_text().replace(old, new, 1))
        assert "lab1: 2 marked\n" in autograde(course, "lab1"), name


@pytest.mark.parametrize(
    "number, folders", [(signal.SIGKILL, 1), (signal.SIGKILL, 25), (signal.SIGINT, 8)]
)
def test_a_plain_rerun_finishes_an_interrupted_run(course, number, folders):
    expected = hand_in_class(course, 40)
    process = start(course)
    while len(list(course.glob("autograded/*"))) < folders and process.poll() is None:
        time.sleep(0.005)
    os.killpg(process.pid, number)
    assert process.wait() != 0
    autograde(course, "lab1")
    assert totals(course) == expected
    assert len(list(course.glob("autograded/*/lab1/sums.ipynb"))) == 40


def test_two_runs_at_once(course):
    expected = hand_in_class(course, 8)
    assert [process.wait() for process in [start(course), start(course)]] == [0, 0]
    assert totals(course) == expected


def test_a_gradebook_that_cannot_grow(course):
    expected = hand_in_class(course, 60)
    size = (course / "gradebook.db").stat().st_size + 50_000

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = run("nbgrader", "autograde", "lab1", cwd=course, status=1, preexec_fn=no_room)
    assert "Traceback" not in done.stderr
    autograde(course, "lab1")
    assert totals(course) == expected


@pytest.mark.parametrize("where", ["autograded", "scratch"])
def test_a_full_disk(course, where):
    expected = hand_in_class(course, 30)
    (course / where).mkdir()
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("no mount namespace in which to make a small disk")
    script = f"mount -t tmpfs -o size=100k none {where} && {BIN}/nbgrader autograde lab1"
    env = os.environ | ({"TMPDIR": str(course / where)} if where == "scratch" else {})
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=course, env=env, capture_output=True, text=True
    )
    assert re.search("No space left|disk is full", done.stderr), done.stderr
    for student, cells in auto_scores(course).items():
        assert set(cells.values()) == {None} or sum(cells.values()) == expected[student]
    autograde(course, "lab1")
    assert totals(course) == expected


def test_a_broken_test_holds_the_work_until_it_is_fixed(course):
    hand_in_class(course, 1)
    tests = course / "tests/hidden/test_lab1.py"
    good = tests.read_text()
    tests.write_text(good.replace("answer.matches(self.CASES)", "1 / 0", 1))
    assert re.search("HELD s0: double: .*ZeroDivisionError", autograde(course, "lab1"))
    assert auto_scores(course)["s0"]["double_check"] is None
    tests.write_text(good)
    autograde(course, "lab1")
    assert totals(course) == {"s0": 10}
    with gradebook(course) as book:
        (notebook,) = book.find_submission("lab1", "s0").notebooks
        assert not notebook.flagged and not notebook.needs_manual_grade


def test_a_config_that_cannot_load_foldlab_stops_nbgrader(course):
    hand_in_class(course, 1)
    (course / "autograder.py").write_text("raise ImportError('broken install')")
    assert "broken install" in autograde(course, "lab1", status=1)
    assert auto_scores(course) == {}


def test_stock_nbgrader_awards_nothing_on_the_visible_asserts(course):
    hand_in_class(course, 1)
    (course / "nbgrader_config.py").unlink()
    autograde(course, "lab1")
    assert totals(course) == {"s0": 0}


def test_a_config_in_jupyters_own_folder(course, tmp_path):
    expected = hand_in_class(course, 2)
    (course / "nbgrader_config.py").rename(tmp_path / "nbgrader_config.py")
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path)}
    run("nbgrader", "autograde", "lab1", cwd=course, env=env)
    assert totals(course) == expected


def test_changed_points_need_a_build(course):
    hand_in_class(course, 1)
    master = course / "source/lab1/sums.ipynb"
    master.write_text(master.read_text().replace('"points": 4', '"points": 5'))
    assert "foldlab build" in autograde(course, "lab1", status=1)


@pytest.mark.parametrize("module", [api, autogradeapp])
def test_the_seam_has_not_moved(module, monkeypatch):
    callers = {api: api.NbGraderAPI.autograde, autogradeapp: autogradeapp.AutogradeApp.start}
    assert "Autograde" in callers[module].__code__.co_names
    monkeypatch.delattr(module, "Autograde")
    with pytest.raises(SystemExit, match="foldlab cannot start"):
        configure(Config())


def test_a_worker_that_dies_costs_only_its_own_submission(course):
    expected = hand_in_class(course, 6)
    with (course / "tests/hidden/test_lab1.py").open("a") as tests:
        tests.write("""
class TestTotal:
    def test_it(self, student):
        if student == "s1": __import__("os")._exit(1)
""")
    assert re.search("s1: The grader's own process died", autograde(course, "lab1", status=1))
    scores = auto_scores(course)
    assert set(scores.pop("s1").values()) == {None}
    assert all(sum(cells.values()) == expected[student] for student, cells in scores.items())
    assert len(scores) == 5
