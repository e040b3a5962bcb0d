"""A course of one's own, and taking an assignment out of one."""

import shutil

import pytest

from tests.support import Work, auto_scores, run
from tests.tiny import configure

BOTH = "assignments:\n  lab1:\n  lab2: {withhold: true}\n"


def test_an_empty_course_is_ready_to_use(tmp_path):
    run("foldlab", "init", "mine", "--empty", cwd=tmp_path)
    course = tmp_path / "mine"
    assert [path.name for path in course.glob("assignments/*")] == ["lab1"]
    assert (
        run("foldlab", "verify", cwd=course).stdout == "✓ lab1/lab1.ipynb: 1 exercises, 2 slips\n"
    )
    Work(course).submit("s1")
    run("nbgrader", "autograde", "lab1", cwd=course)
    assert auto_scores(course) == {"s1": {"spread_check": 2}}


def exported(course):
    run("foldlab", "export", "-o", "marks.csv", cwd=course)
    run("nbgrader", "export", cwd=course)
    return (course / "marks.csv").read_text() + (course / "grades.csv").read_text()


@pytest.mark.parametrize("place", ["course.yml", "source"])
def test_a_removed_assignment_leaves_the_release_and_the_totals_but_keeps_its_marks(
    course, tmp_path, place
):
    configure(course, BOTH)
    run("foldlab", "build", cwd=course)
    for name in ("lab1", "lab2"):
        Work(course, name).submit("s1")
        run("nbgrader", "autograde", name, cwd=course)
    before, scores = exported(course), auto_scores(course, "lab2")

    if place == "source":
        shutil.move(course / "source/lab2", tmp_path)
    else:
        configure(course, "assignments:\n  lab1:\n")
    assert "lab2 is released" in run("foldlab", "build", "--check", cwd=course, status=1).stdout
    assert "Removed lab2" in run("foldlab", "build", cwd=course).stdout
    assert run("foldlab", "build", cwd=course).stdout == "Built lab1.\n"
    assert not (course / "assignments/lab2").exists()
    assert "lab2" in before and "lab2" not in exported(course)
    assert "s1" in run("foldlab", "export", "lab2", cwd=course).stdout
    assert "removed" in run("nbgrader", "autograde", "lab2", "--force", cwd=course).stderr
    assert auto_scores(course, "lab2") == scores

    configure(course, BOTH)
    if place == "source":
        shutil.move(tmp_path / "lab2", course / "source")
    run("foldlab", "build", cwd=course)
    assert (course / "assignments/lab2").exists() and exported(course) == before


def test_a_course_that_lists_only_some_assignments_loses_none(course):
    for settings in ("assignments: {lab1: {due: 2027-01-01}}", "assignments: {lab2: }", ""):
        configure(course, settings)
        assert run("foldlab", "build", cwd=course).stdout == "Built lab1, lab2.\n"
