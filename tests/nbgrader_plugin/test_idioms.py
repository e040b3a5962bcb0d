"""Stock `nbgrader autograde` and foldlab's mark the same course, and agree cell by cell."""

import os
import shutil

import pytest

from tests import ordinary
from tests.nbgrader_plugin.idioms import DIFFERENT, NOTEBOOKS, SETUP, check
from tests.support import auto_scores, code, run

STUDENTS = {"right": 1, "wrong": 2}
SAME = [name for idioms in NOTEBOOKS.values() for name in idioms if name not in DIFFERENT]
FILES = {
    "common/n": "1",
    "course/data/n": "1",
    "course/course.yml": "read_paths: [data, ../common]\npass_env: [COURSE_LEVEL]",
    "course/nbgrader_config.py": "",
    "course/source/ps1/sub/n": "1",
    "course/source/ps1/sub/inner.py": "",
    "course/source/ps1/colorsys.py": "",
}


def cells_of(idioms, value=None):
    """The master's cells, or those of the student whose `f` returns `value`."""
    cells = [
        ordinary.cell(SETUP, "setup"),
        ordinary.cell(f"def f(): return {value or 1}", "f", solution=True),
    ]
    for name, steps in idioms.items():
        for number, step in enumerate([check(steps)] if isinstance(steps, str) else steps):
            label = f"{name}-{number}"
            if step.kind == "check":
                cell = ordinary.cell(step.source, name, points=1)
            elif step.kind in ("locked", "answer"):
                cell = ordinary.cell(step.source, label, solution=step.kind == "answer")
            else:
                cell = code(step.source) | {"id": label}
            cell["metadata"]["tags"] = list(step.tags)
            if value or step.kind != "scratch":
                cells.append(cell)
    return cells


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    """For stock and then foldlab: the right and the wrong student's marks, by idiom."""
    top = tmp_path_factory.mktemp("idioms")
    ours = top / "course"
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    for name, idioms in NOTEBOOKS.items():
        ordinary.save(ours / f"source/ps1/{name}.ipynb", cells_of(idioms))
        for student, value in STUDENTS.items():
            ordinary.save(ours / f"submitted/{student}/ps1/{name}.ipynb", cells_of(idioms, value))
    run("nbgrader", "generate_assignment", "ps1", cwd=ours)
    (ours / "autograded").mkdir()
    (ours / "autograded/data").symlink_to("../data")
    stock = shutil.copytree(ours, top / "stock", symlinks=True)
    (ours / "nbgrader_config.py").write_text(ordinary.CONFIGURE)
    env = os.environ | {"COURSE_LEVEL": "1", "IPYTHONDIR": str(top / "ipython")}
    del env["PYTEST_CURRENT_TEST"]  # under it, a kernel ignores its programs' output
    found = []
    for root in (stock, ours):
        log = run("nbgrader", "autograde", "ps1", cwd=root, env=env).stderr
        assert ("Grades:" in log) == (root == ours)
        right, wrong = map(auto_scores(root, "ps1").get, STUDENTS)
        found.append({name: (right[name], wrong[name]) for name in right})
    return found


@pytest.mark.parametrize("idiom", SAME)
def test_an_idiom_gets_stocks_marks(marks, idiom):
    stock, ours = marks
    assert ours[idiom] == stock[idiom]


def test_the_idioms_tell_right_from_wrong(marks):
    """An idiom that is merely broken would get 0 from both graders, and so prove nothing."""
    stock, _ = marks
    zero_for_all = {name for name in SAME if stock[name] == (0, 0)}
    assert zero_for_all == {"unittest"}  # which reports even success on stderr


@pytest.mark.parametrize("idiom", DIFFERENT)
def test_a_documented_difference(marks, idiom):
    _, *expected = DIFFERENT[idiom]
    assert [each[idiom] for each in marks] == expected
