import contextlib
import json
import shutil
import sqlite3

from tests.support import Work, autograde, gradebook, run

ONE, TWO = "lab1", "lab2"


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def everything_built(course):
    with contextlib.closing(sqlite3.connect(course / "gradebook.db")) as db:
        files = (path for path in (course / "assignments").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files}, list(db.iterdump())


def change_cells(course, assignment, change):
    (master,) = (course / "source" / assignment).glob("*.ipynb")
    notebook = json.loads(master.read_text())
    change(notebook["cells"], [c["metadata"].get("nbgrader", {}) for c in notebook["cells"]])
    master.write_text(json.dumps(notebook))


def add_a_point(cells, flags):
    next(each for each in flags if each.get("grade"))["points"] += 1


def test_check_sees_a_stale_release_and_a_build_spares_typed_answers(course):
    run("foldlab", "build", "--check", cwd=course)
    typed = Work(course).save(course / "assignments" / ONE / "sums.ipynb")
    answers = typed.read_bytes()
    for assignment in (ONE, TWO):
        change_cells(course, assignment, add_a_point)
    before = everything_built(course)
    said = run("foldlab", "build", "--check", TWO, cwd=course, status=1).stdout
    assert "halves.ipynb is not what source/ gives" in said
    assert everything_built(course) == before
    assert f"Kept {typed}" in run("foldlab", "build", ONE, TWO, cwd=course).stdout
    assert typed.read_bytes() == answers
    released = course / "assignments" / TWO / "halves.ipynb"
    assert released.read_bytes() != before[0][released]


def test_a_fixed_test_moves_marks_and_a_failed_build_changes_nothing(course):
    tests = course / "tests" / "hidden" / f"test_{ONE}.py"
    right, wrong = "expect(answer.value, 55)", "expect(answer.value, 0)"
    replace_in(tests, right, wrong)
    Work(course).submit("ada")
    autograde(course, ONE)
    with gradebook(course) as book:
        grade = book.find_grade("double_check", "sums", ONE, "ada")
        grade.manual_score, grade.needs_manual_grade = 0.5, False
        book.db.commit()
    replace_in(tests, wrong, right)
    said = autograde(course, ONE)
    assert "Mark moved: ada, sums: held -> 6.5" in said and "CHECK" not in said

    def drop_the_marked_cell(cells, flags):
        del cells[[each.get("grade_id") for each in flags].index("double_check")]

    def repeat_a_cell(cells, flags):
        cells.append(cells[[each.get("grade_id") for each in flags].index("half")] | {"id": "x"})

    before = everything_built(course)
    change_cells(course, TWO, add_a_point)
    change_cells(course, ONE, drop_the_marked_cell)
    said = run("foldlab", "build", TWO, ONE, cwd=course, status=2).stderr
    assert "double_check is gone from its master, but has manual marks" in said
    assert everything_built(course) == before
    change_cells(course, TWO, repeat_a_cell)
    assert "half" in run("foldlab", "build", ONE, TWO, cwd=course, status=2).stderr
    assert everything_built(course) == before


def test_verify_takes_two_notebooks_and_searches_the_release_wherever_it_is(course):
    master = course / "source" / ONE / "sums.ipynb"
    notebook = json.loads(master.read_text())
    ids = [cell["id"] for cell in notebook["cells"]]
    setup, split = notebook["cells"][ids.index("setup")], ids.index("total")
    first, second = notebook["cells"][:split], [setup, *notebook["cells"][split:]]
    master.write_text(json.dumps(notebook | {"cells": first}))
    master.with_stem("why").write_text(json.dumps(notebook | {"cells": second}))
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.CourseDirectory.release_directory = 'handouts'\n")
    run("foldlab", "build", ONE, cwd=course)
    assert run("foldlab", "verify", ONE, cwd=course).stdout.count("✓") == 2
    shutil.copy(course / "tests/hidden/test_lab2.py", course / "handouts" / ONE)
    assert (
        "part of tests/hidden/test_lab2.py"
        in run("foldlab", "verify", ONE, cwd=course, status=1).stdout
    )
