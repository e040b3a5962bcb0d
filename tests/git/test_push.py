"""Real pushes to bare repositories that have the hook."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.pushing import Repository, git, hooked
from tests.support import Work, auto_scores, gradebook, run
from tests.tiny import SQUARES, SQUARES_HINT, configure


def printed_mark(output):
    return float(re.search(r"sums\.ipynb  ([\d.]+)/", output)[1])


def recorded_mark(course, student):
    return pytest.approx(sum(auto_scores(course)[student].values()), abs=0.005)


def receipt(course, student, assignment="lab1"):
    return (course / "submitted" / student / assignment / "timestamp.txt").read_text()


def test_a_slip_shows_its_hint_and_a_fix_raises_the_mark(course, tmp_path):
    (student,) = hooked(course, tmp_path, "s1")
    untouched = Work(course, "lab2", solved=False)
    first = student.commit(Work(course).answer(double=SQUARES), untouched).push()
    assert SQUARES_HINT in first
    assert printed_mark(first) == recorded_mark(course, "s1")
    assert str(course) not in first and "Mean" not in first and "lab2" not in first

    second = student.commit(Work(course)).push()
    assert SQUARES_HINT not in second
    assert printed_mark(first) < printed_mark(second) == recorded_mark(course, "s1")

    # Lesson 1 is only run again while lesson 2 is answered, so it keeps its time.
    before, rerun = receipt(course, "s1"), Work(course)
    rerun.cells[rerun.index("double")]["execution_count"] = 7
    third = student.commit(rerun, Work(course, "lab2")).push()
    assert "lab2: received" in third and "lab1" not in third
    assert receipt(course, "s1") == before


def test_a_backdated_commit_is_late_and_only_its_notebooks_count(course, tmp_path):
    due = "assignments: {lab1: {due: 2020-01-01 12:00}}\nlate: {percent_per_day: 10}"
    configure(course, due)
    remote = tmp_path / "any name"
    run("foldlab", "hook", remote, "--student", "s2", cwd=course)
    student = Repository(tmp_path / "s1", remote, branch="master")
    lesson, trace = student.folder / "lab1", tmp_path / "trace"
    lesson.mkdir()
    for name in ("conftest.py", "checks.py", "sitecustomize.py", "../conftest.py"):
        (lesson / name).write_text(f"open({str(trace)!r}, 'w')")
    (lesson / "timestamp.txt").write_text("2019-01-01 00:00:00 UTC")
    (lesson / "halves.ipynb").symlink_to(course / "source/lab2/halves.ipynb")
    (student.folder / "course.yml").write_text("trust: true")
    long_ago = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2019-06-01T00:00:00Z")
    started = datetime.now(UTC).replace(tzinfo=None)

    output = student.commit(Work(course), **long_ago).push()

    assert "late by" in output and "Late penalty" in output
    assert "Left out lab1/halves.ipynb: it is a link" in output
    with gradebook(course) as book:
        submission = book.find_submission("lab1", "s2")
        assert submission.timestamp >= started and submission.total_seconds_late > 0
    filed = {path.name for path in course.glob("submitted/s2/**/*") if path.is_file()}
    assert filed == {"sums.ipynb", "timestamp.txt"}
    assert not trace.exists()
    assert "only the branch 'master'" in student.commit().push("HEAD:refs/heads/draft")


def test_twenty_pushes_at_once_are_all_recorded(course, tmp_path):
    names = [f"pupil{number:02}" for number in range(20)]
    students = hooked(course, tmp_path, *names)
    for number, student in enumerate(students):
        student.commit(Work(course).answer(double=SQUARES) if number % 2 else Work(course))
    with ThreadPoolExecutor(len(students)) as pool:
        outputs = list(pool.map(Repository.push, students))
    for number, (name, output) in enumerate(zip(names, outputs, strict=True)):
        assert printed_mark(output) == recorded_mark(course, name)
        assert (SQUARES_HINT in output) == bool(number % 2)
        assert set(re.findall(r"pupil\d\d", output)) == {name}
    assert not list((course / ".pushes/queue").iterdir())


def test_marks_are_withheld_until_the_students_own_due_date(course, tmp_path):
    rules = """
assignments:
  lab1: {withhold: true, due: 2020-01-01 12:00, extensions: {s1: 2999-01-01 12:00}}
  lab2: {withhold: true}
"""
    configure(course, rules)
    (student,) = hooked(course, tmp_path, "s1")
    output = student.commit(Work(course).answer(double=SQUARES), Work(course, "lab2")).push()
    assert [line.removeprefix("remote:").strip() for line in output.splitlines()[1:4:2]] == [
        "Its marks are withheld until it is due, at 2999-01-01 12:00 UTC.",
        "Its marks are withheld by the staff.",
    ]
    assert output.count("remote:") == 4
    assert auto_scores(course)["s1"]["quadruple_check"] > 0

    configure(course, rules.replace("2999", "2021"))
    before, output = receipt(course, "s1"), student.commit().push()
    assert "Nothing new" in output and SQUARES_HINT in output
    assert receipt(course, "s1") == before


def test_a_push_that_cannot_be_marked_waits_with_its_time(course, tmp_path):
    (student,) = hooked(course, tmp_path, "s1")
    settings = (course / "course.yml").read_text()
    (course / "course.yml").write_text("sede: 123456")
    output = student.commit(Work(course)).push()
    assert "could not be marked just now" in output and "sede" not in output
    assert "sede" in (course / ".pushes/log").read_text()

    mended = datetime.now(UTC).replace(tzinfo=None)
    (course / "course.yml").write_text(settings)
    assert "waiting to be marked: 0" in run("foldlab", "hook", cwd=course).stdout
    with gradebook(course) as book:
        submission = book.find_submission("lab1", "s1")
        assert submission.timestamp < mended and submission.score == submission.max_score


def test_one_students_trouble_is_their_own_and_keeps_the_first_time(course, tmp_path):
    unlucky, other = hooked(course, tmp_path, "s1", "s2")
    (course / "submitted").mkdir()
    (course / "submitted/s1").write_text("A file, where a folder is needed.")
    assert "could not be marked just now" in unlucky.commit(Work(course)).push()
    assert printed_mark(other.commit(Work(course)).push()) == recorded_mark(course, "s2")
    (course / "submitted/s1").unlink()
    assert printed_mark(unlucky.commit().push()) == recorded_mark(course, "s1")
    assert receipt(course, "s1") < receipt(course, "s2")
    assert not list((course / ".pushes/queue").iterdir())


def test_blank_or_too_many_notebooks_hand_in_nothing(course, tmp_path):
    (student,) = hooked(course, tmp_path, "s1")
    assert "has an answer in it yet" in student.commit(Work(course, solved=False)).push()
    for number in range(201):
        (student.folder / f"{number}.ipynb").write_text("{}")
    assert "more than 200 notebooks" in student.commit().push()
    assert not (course / "submitted").exists()


def test_the_hook_is_not_installed_over_anything_else(built_tiny, tmp_path):
    def refusal(*arguments):
        return run("foldlab", "hook", *arguments, cwd=built_tiny, status=2).stderr

    git(tmp_path, "init", "--bare", "s1.git")
    (tmp_path / "s1.git/hooks/post-receive").write_text("#!/bin/sh\n")
    assert "is not foldlab's" in refusal(tmp_path / "s2.git", tmp_path / "s1.git")
    assert not (tmp_path / "s2.git").exists()
    assert "neither a bare git repository" in refusal(tmp_path, "--student", "s1")
    assert "cannot be an id" in refusal(tmp_path / "s3.git", "--student", "../s3")
