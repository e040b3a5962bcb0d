"""A course that the last release made and marked, opened by this one."""

import csv
import io
import json
import os
import re
import subprocess
import tarfile

import pytest

from tests.forking import forked
from tests.pushing import NO_OFFSET, Repository, git
from tests.staff import zipped
from tests.support import ROOT, Work, gradebook, run

FORMAT_1 = "144fd2c"
ONE, EXAM = "01_collapse", "07_exam"
SETTINGS = """
course_id: foldlab
time_zone: UTC
late: {percent_per_day: 10}
assignments:
  01_collapse: {due: 2020-03-01 12:00, extensions: {extended: 2020-03-09}}
  07_exam: {due: 2020-03-01 12:00, withhold: true}
"""
MARKS = {"by_hand": 19, "late": 16, "extended": 20, "typed_time": 18, "imported": 20, "broken": 9}


def export(runner, course, **options):
    runner("nbgrader", "export", cwd=course, **options)
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    return {(r["assignment"], r["student_id"]): float(r["score"]) for r in rows if r["score"]}


@pytest.fixture(scope="module")
def old_course(tmp_path_factory):
    """The course, and what the release exported for it."""
    folder = tmp_path_factory.mktemp("format1")
    archive = subprocess.run(["git", "archive", FORMAT_1], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone does not have the history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "release")
    old, course = {"env": os.environ | {"PYTHONPATH": str(folder / "release")}}, folder / "course"
    run("foldlab", "init", course, cwd=folder, **old)
    settings = re.search(r"seed: \d+", (course / "course.yml").read_text())[0] + SETTINGS
    (course / "course.yml").write_text(settings)
    (folder / "roster.csv").write_text("id,lms_user_id\nimported,71\nabsent,72")
    run("foldlab", "roster", folder / "roster.csv", cwd=course, **old)
    for attachment, work in ((901, Work(course).answer(affine=NO_OFFSET)), (903, Work(course))):
        files = {f"a_71_{attachment}_c.ipynb": json.dumps(work.notebook)}
        run(
            "foldlab", "import", ONE, zipped(files, folder / f"{attachment}.zip"), cwd=course, **old
        )
    for student in ("late", "extended"):
        Work(course).submit(student).with_name("timestamp.txt").write_text(
            "2020-03-03 11:00:00 UTC"
        )
    for student in ("by_hand", "typed_time", "pusher", "again"):
        Work(course).answer(
            affine=NO_OFFSET if student != "typed_time" else Work(course)["affine"]
        ).submit(student)
    Work(course).submit("broken").write_text("{")
    Work(course, EXAM).answer(student_id="student_id = 'late'", why_the_bend="So.").submit("late")
    run("nbgrader", "autograde", "*", cwd=course, status=1, **old)
    with gradebook(course) as book:
        scores = [(book.find_grade("affine_check", "collapse", ONE, "by_hand"), 1)]
        scores += [(book.find_grade("why_the_bend", "exam", EXAM, "late"), 3)]
        scores += [(each, 1) for each in book.find_submission(ONE, "broken").notebooks[0].grades]
        for grade, score in scores:
            grade.manual_score, grade.needs_manual_grade = score, False
        book.find_comment("affine", "collapse", ONE, "by_hand").manual_comment = "Close."
        book.update_or_create_submission(ONE, "typed_time", timestamp="2020-03-01 13:00:00 UTC")
    Work(course).submit("again")

    run("foldlab", "hook", remote := folder / "pusher.git", cwd=course, **old)
    (course / "course.yml").write_text("sede: 1")
    student = Repository(folder / "pusher", remote).commit(Work(course))
    assert "could not be marked" in git(student.folder, "push", remote, "HEAD", **old["env"])
    (course / "course.yml").write_text(settings)
    return course, export(run, course, **old)


def test_it_opens_whole_and_exports_the_same_final_marks(old_course, copy_of):
    course, before = copy_of(old_course[0]), old_course[1]
    final = {(ONE, student): mark for student, mark in MARKS.items()} | {(EXAM, "late"): 29}
    assert before == final | {(ONE, "pusher"): 18}  # which was out of date
    assert export(run, course) == final

    said = forked("foldlab", "status", ONE, "imported", cwd=course).stdout
    assert "copy 1 does not count" in said and "copy 2 counts: by Canvas" in said
    unseen = {"a_71_902_c.ipynb": json.dumps(Work(course, solved=False).notebook)}
    for download in (old_course[0].parent / "901.zip", zipped(unseen, course.parent / "902.zip")):
        assert "passed over" in forked("foldlab", "import", ONE, download, cwd=course).stdout

    forked("foldlab", "hook", cwd=course)
    said = forked("nbgrader", "autograde", "*", cwd=course).stderr
    assert "CHECK" not in said and "HELD" not in said
    assert export(forked, course) == final | {(ONE, "pusher"): 0, (ONE, "again"): 20}
    forked("nbgrader", "generate_feedback", ONE, cwd=course)
    assert "Close." in (course / "feedback/by_hand" / ONE / "collapse.html").read_text()

    retake = {"late/exam.ipynb": json.dumps(Work(course, EXAM).notebook)}
    said = forked("foldlab", "import", EXAM, zipped(retake, course.parent / "e.zip"), cwd=course)
    assert "counts only if the staff accept it: late" in said.stdout


def test_a_killed_upgrade_is_finished_by_the_next_command(old_course, copy_of):
    final = {key: mark for key, mark in old_course[1].items() if key[1] != "pusher"}
    for moment in range(1, 99, 3):
        course = copy_of(old_course[0])
        if (
            forked("foldlab", "status", ONE, cwd=course, kill_at=moment, status=None).returncode
            == 0
        ):
            break
        assert export(forked, course) == final
    assert 20 < moment < 90
