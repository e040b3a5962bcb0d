"""Plain courses: work in the wrong cell or file, kernel names, variables, and what HELD says."""

import json
import re

import pytest

from autograder.course import CannotRun, load_course
from autograder.notebook.master import Master
from tests import ordinary
from tests.ordinary import CONFIGURE, cell, released_cells, save
from tests.support import auto_scores, autograde, code, gradebook, run

RIGHT = "def f(): return 1"
HEADER = code("NAME = ''") | {"id": "name"}


def text(source, like=None):
    like = like or {"metadata": {}}
    kept = {key: like[key] for key in ("id", "metadata") if key in like}
    return kept | {"cell_type": "markdown", "source": source}


def course_with(root, cells, config=""):
    save(root / "source/ps1/work.ipynb", cells)
    (root / "nbgrader_config.py").write_text(config)
    run("nbgrader", "generate_assignment", "ps1", cwd=root)
    (root / "nbgrader_config.py").write_text(CONFIGURE)
    return root


def hand_in(root, student, edits=(), added=(), name="work.ipynb"):
    """Hand in the release, with the texts in `edits`, and a cell `added` below some, by id."""
    cells = []
    for each in released_cells(root):
        cells.append(each | {"source": dict(edits).get(each["id"], each["source"])})
        cells += [new for below, new in dict(added).items() if below == each["id"]]
    save(root / f"submitted/{student}/ps1/{name}", cells)


def notes_on(log, student):
    return re.search(f"HELD {student}: (.*)", log)[1]


SEEN = {
    "below": {"added": {"proof": code("print(6 * 7)")}},
    "above": {"added": {"question": code("# Because it is linear.")}},
    "at_the_foot": {"added": {"test": code("print(6 * 7)")}},
    "text_far_away": {"added": {"f": text("Because it is linear.")}},
    "in_the_question": {"edits": {"question": "Why? Because it is linear."}},
}
BLANK = {
    "untouched": {},
    "named": {"edits": {"name": "NAME = 'Ada'"}},
    "empty_cell": {"added": {"proof": code("\n")}},
    "other_scratch": {"added": {"f": code("f()")}},
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    save(root / "source/header.ipynb", [text("Run every cell.") | {"id": "advice"}, HEADER])
    cells = [
        text("Why?") | {"id": "question"},
        cell("print(42)", "proof", points=10, solution=True),
        cell(RIGHT, "f", solution=True),
        cell("assert f() == 1", "test", points=1),
    ]
    course_with(root, cells, "c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    for student, changes in (SEEN | BLANK).items():
        hand_in(root, student, **changes)
    for student, original in {"copy": {}, "two_attempts": {"f": "def f(): return 2"}}.items():
        hand_in(root, student, original)
        hand_in(root, student, {"f": RIGHT}, name="work-Copy1.ipynb")
    hand_in(root, "skips", {"f": "def f(): return 2"})
    path = root / "submitted/skips/ps1/work.ipynb"
    cells = json.loads(path.read_text())["cells"]
    cells[-1]["metadata"]["tags"] = ["skip-execution"]
    save(path, cells)
    return root, autograde(root, "ps1"), auto_scores(root, "ps1")


@pytest.mark.parametrize("student", SEEN | BLANK)
def test_writing_beside_an_untouched_stub_goes_to_a_person(marked, student):
    root, _, scores = marked
    assert scores[student]["proof"] == (None if student in SEEN else 0)
    with gradebook(root) as book:
        comment = book.find_comment("proof", "work", "ps1", student).auto_comment
        assert book.find_submission("ps1", student).needs_manual_grade == (student in SEEN)
    assert comment == (None if student in SEEN else "No response.")


def test_a_blank_original_gives_way_to_a_worked_copy(marked):
    _, log, scores = marked
    assert scores["copy"]["test"] == 1
    assert "work-Copy1.ipynb" in notes_on(log, "two_attempts")


def test_a_student_cannot_skip_a_test(marked):
    assert marked[2]["skips"]["test"] == 0


def test_held_names_the_notebook_and_the_cells_own_error(tmp_path, monkeypatch):
    cells = [
        cell("1 / 0", "unrelated"),
        cell(RIGHT, "f", solution=True),
        cell("import os\nassert f() == int(os.environ['LEVEL'])", "test", points=1),
    ]
    root = course_with(tmp_path, cells)
    hand_in(root, "s", {"f": RIGHT})
    monkeypatch.setenv("LEVEL", "1")
    notes = notes_on(autograde(root, "ps1"), "s")
    assert re.match(r"test: .*\(KeyError\).*KeyError: 'LEVEL' \(in work.ipynb\)", notes)
    assert "ZeroDivisionError" not in notes

    (root / "course.yml").write_text("pass_env: [LEVEL, NOT_SET_ANYWHERE]")
    autograde(root, "ps1")
    assert auto_scores(root, "ps1") == {"s": {"test": 1}}
    monkeypatch.setenv("LEVEL", "2")  # which must leave no stale mark
    autograde(root, "ps1")
    assert auto_scores(root, "ps1") == {"s": {"test": None}}


@pytest.mark.parametrize("name", ["TOKEN=hunter2", "PYTHONPATH"])
def test_pass_env_takes_only_names_that_the_sandbox_leaves_alone(tmp_path, name):
    (tmp_path / "course.yml").write_text(f"pass_env: [{name}]")
    with pytest.raises(CannotRun, match="`pass_env`: ") as refusal:
        load_course(tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_a_python_master_under_another_kernel_name_runs_in_the_sandbox(tmp_path, monkeypatch):
    arguments = ["--name=conda-env-ml", f"--prefix={tmp_path}", "--env", "POINTS", "2"]
    run("python", "-m", "ipykernel", "install", *arguments, cwd=tmp_path)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share/jupyter"))
    master = tmp_path / "course/source/ps1/work.ipynb"
    test = cell("import os\nf() * int(os.getenv('POINTS', 1))", "test", points=3)
    ordinary.save(master, [cell(RIGHT, "f", solution=True), test])
    master.write_text(master.read_text().replace('"python3"', '"conda-env-ml"'))
    root = tmp_path / "course"
    run("nbgrader", "generate_assignment", "ps1", cwd=root)
    (root / "nbgrader_config.py").write_text(CONFIGURE)
    hand_in(root, "s", {"f": RIGHT})
    for settings, mark in [("", 1), ("trust: true", 2)]:
        (root / "course.yml").write_text(settings)
        autograde(root, "ps1")
        assert auto_scores(root, "ps1") == {"s": {"test": mark}}


@pytest.mark.parametrize(
    ("metadata", "is_python"),
    [
        ({}, True),
        ({"kernelspec": {"name": "ml"}, "language_info": {"name": "python"}}, True),
        ({"kernelspec": {"name": "ir"}}, False),
        ({"kernelspec": {"name": "python-like", "language": "sage"}}, False),
    ],
)
def test_the_language_decides(tmp_path, metadata, is_python):
    assert Master("ps1", "work", tmp_path, [], metadata, []).is_python == is_python
