"""nbgrader's commands under foldlab: Generate, odd names, and errors that the staff can mend."""

import contextlib
import importlib.metadata
import shutil
import sqlite3

import pytest

from tests.staff import LATE, Staff
from tests.support import Work, run


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_generate_keeps_typed_answers_and_sets_other_files_aside(staff):
    release = staff.course / "assignments/lab1"
    typed = Work(staff.course).save(release / "sums.ipynb").read_bytes()
    (release / "old.csv").write_text("no longer given")
    (staff.course / "source/lab1/new.csv").write_text("given")
    assert "Skipping existing" in staff.nbgrader("generate_assignment")
    assert "someone has typed in" in staff.nbgrader("generate_assignment", "--force")
    assert files_in(release) == {release / "sums.ipynb": typed, release / "new.csv": b"given"}
    assert list(files_in(staff.course / ".unreleased").values()) == [b"no longer given"]


@pytest.mark.parametrize(
    ("old", "new"),
    [('"grade_id": "total"', '"grade_id": "double"'), ("{", ""), ("total_check", "sum_check")],
)
def test_a_generate_that_fails_changes_nothing(staff, old, new):
    staff.copy_in("ada", staff.work())
    staff.autograde()
    staff.mark_by_hand("ada", total_check=1)
    master, before = staff.course / "source/lab1/sums.ipynb", files_in(staff.course / "assignments")
    master.write_text(master.read_text().replace(old, new))
    assert not staff.formgrader("generate_assignment", "lab1")["success"]
    assert files_in(staff.course / "assignments") == before
    assert staff.exported() == {"ada": 9}


def test_brackets_in_a_path_an_assignment_or_an_id_are_only_brackets(course, tmp_path):
    course = shutil.copytree(course, tmp_path / "term [1]" / "course")
    shutil.copytree(course / "source/lab1", course / "source/lab[1]")
    shutil.copy(course / "tests/hidden/test_lab1.py", course / "tests/hidden/test_lab[1].py")
    (checkpoints := course / "source/lab[1]/.ipynb_checkpoints").mkdir()
    shutil.copy(course / "source/lab1/sums.ipynb", checkpoints)
    run("foldlab", "build", cwd=course)
    assert [path.name for path in files_in(course / "assignments/lab[1]")] == ["sums.ipynb"]

    staff = Staff(course, "lab[1]")
    staff.submit("a[b]", staff.work(), LATE)
    staff.nbgrader("collect")
    staff.copy_in("ab", staff.work())
    Work(course, "lab1").submit("other")
    staff.autograde("--student=a[b]")
    assert staff.grades() == {"a[b]": 10, "ab": "waiting: handed in, not yet marked"}
    assert "Released feedback for a[b]" in staff.nbgrader("release_feedback")


@pytest.mark.parametrize(
    "command", [["export"], ["generate_feedback", "lab1"], ["collect", "lab1"]]
)
def test_a_locked_gradebook_is_named_without_a_traceback(staff, command):
    staff.copy_in("ada", staff.work())
    staff.autograde()
    url = f"--CourseDirectory.db_url=sqlite:///{staff.course}/gradebook.db?timeout=0.1"
    with contextlib.closing(sqlite3.connect(staff.course / "gradebook.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        said = run("nbgrader", *command, url, cwd=staff.course, status=1).stderr
    assert "database is locked" in said and "Traceback" not in said


def test_the_version_is_the_packages(staff):
    assert staff.foldlab("--version").strip() == importlib.metadata.version("foldlab") != "0.0.0"
