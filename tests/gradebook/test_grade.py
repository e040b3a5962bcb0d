"""A grade follows the settings and the manual marks, and is a total only when it is final."""

import json
import time
from datetime import timedelta

import pytest

from tests.staff import DUE, HALF_OFF, LATE, Staff, words
from tests.support import gradebook
from tests.tiny import SQUARES, SQUARES_HINT, WRONG_TOTAL

OUTDATED = "needs a person: a manual mark is older than its answer"
OWN_PLUGIN = """
from nbgrader.plugins import BasePlugin
class Flat(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 3
c.AssignLatePenalties.plugin_class = Flat
"""


def add_to_config(staff, text):
    with (staff.course / "nbgrader_config.py").open("a") as config:
        config.write(text)


def everything_in(course):
    return {
        p: p.read_bytes() for p in course.rglob("*") if p.is_file() and "feedback" not in p.parts
    }


def test_a_deleted_late_rule_takes_its_penalty_with_it_and_reading_writes_nothing(staff):
    staff.configure(HALF_OFF, due=DUE)
    staff.copy_in("ada", staff.work(), LATE)
    staff.autograde()
    assert staff.grades() == {"ada": 5}
    staff.configure(due="2020-03-01 10:00")
    staff.copy_in("bo", staff.work())
    before = everything_in(staff.course)
    assert staff.grades()["ada"] == 10
    staff.foldlab("status", "lab1")
    after = everything_in(staff.course)
    assert {path.name for path in after if after[path] != before.get(path)} == {"grades.csv"}


@pytest.mark.parametrize(
    ("config", "total"), [("c.LateSubmissionPlugin.penalty_method = 'zero'", 0), (OWN_PLUGIN, 7)]
)
def test_an_extension_counts_at_once_under_nbgraders_own_late_plugins(staff, config, total):
    add_to_config(staff, config)
    staff.configure(due=DUE)
    for student in ("ada", "bo", "cy"):
        staff.copy_in(student, staff.work(), LATE)
    staff.autograde()
    staff.configure(due=DUE, extensions="{ada: 2020-03-02}")
    with gradebook(staff.course) as book:
        book.find_submission("lab1", "bo").extension = timedelta(days=1)
        book.db.commit()
    assert staff.grades() == {"ada": 10, "bo": 10, "cy": total}


@pytest.mark.parametrize("again", ["good", "blank", "unreadable"])
def test_manual_marks_for_unreadable_work_do_not_carry_over_to_the_next_copy(staff, again):
    staff.copy_in("ada", "%PDF", name="sums.pdf")
    assert "no notebook among its files (sums.pdf)" in staff.autograde(status=1)
    assert staff.grades() == {"ada": "needs a person: unreadable"}
    staff.mark_by_hand("ada", double_check=0, quadruple_check=0, total_check=1)
    assert "1 settled by hand" in staff.autograde()
    assert staff.grades() == {"ada": 1}

    blank = (staff.course / "assignments/lab1/sums.ipynb").read_text()
    staff.copy_in("ada", {"good": staff.work(), "blank": blank, "unreadable": "{"}[again])
    for _ in range(2):  # marking it once more does not settle it
        assert "CHECK ada: the answer has changed" in staff.autograde("--force")
    assert staff.grades() == {"ada": OUTDATED}


def test_a_written_answer_holds_back_the_total_until_any_tool_marks_it(course):
    staff = Staff(course, "lab2")
    staff.copy_in("ada", staff.work())
    staff.autograde()
    assert staff.grades() == {"ada": "needs a person: a written answer still needs its mark"}
    with gradebook(course) as book:  # as a script would, leaving nbgrader's flag as it was
        book.find_grade("essay", "halves", "lab2", "ada").manual_score = 3
        book.db.commit()
    assert staff.grades() == {"ada": 9}
    staff.copy_in("ada", staff.work(half="half = abs"))
    staff.autograde()
    assert staff.exported() == {"ada": 3}
    staff.copy_in("ada", staff.work(essay="Something else."))
    staff.autograde()
    assert staff.exported() == {"ada": OUTDATED}


def test_a_regrade_is_told_from_the_total_that_students_had(staff):
    staff.copy_in("ada", staff.work())
    staff.autograde()
    master, tests = (
        staff.course / "source/lab1/sums.ipynb",
        staff.course / "tests/hidden/test_lab1.py",
    )
    notebook = json.loads(master.read_text())
    del notebook["cells"][-2:]
    notebook["cells"][-1]["metadata"]["nbgrader"]["points"] = 9
    master.write_text(json.dumps(notebook))
    tests.write_text(tests.read_text().partition("class TestTotal")[0])
    staff.foldlab("build", "lab1")
    assert staff.grades() == {"ada": "waiting: handed in, not yet marked"}
    assert "Mark moved: ada, sums: 10 -> 13\n" in staff.autograde()


def test_a_manual_mark_above_a_lowered_maximum_needs_a_person(staff):
    staff.copy_in("ada", staff.work())
    staff.autograde()
    staff.mark_by_hand("ada", total_check=2)
    master = staff.course / "source/lab1/sums.ipynb"
    notebook = json.loads(master.read_text())
    notebook["cells"][-1]["metadata"]["nbgrader"]["points"] = 1
    master.write_text(json.dumps(notebook))
    staff.foldlab("build", "lab1")
    staff.autograde()
    assert staff.exported() == {"ada": OUTDATED}
    staff.mark_by_hand("ada", total_check=1)
    assert staff.exported() == {"ada": 9}


def test_the_summary_counts_students_and_not_their_notebooks(staff):
    (source := staff.course / "source/lab1").joinpath("more.ipynb").write_text(
        (source / "sums.ipynb").read_text().replace("import math", "import os")
    )
    staff.foldlab("build", "lab1")
    released = json.loads((staff.course / "assignments/lab1/sums.ipynb").read_text())
    for student in ("ada", "bo"):
        staff.folder(student).mkdir(parents=True)
        for name in ("sums", "more"):
            (staff.folder(student) / f"{name}.ipynb").write_text(json.dumps(released))
    said = staff.autograde()
    assert "lab1: 2 marked\n" in said and "Grades: 2 final. Mean of the final ones: 0/20" in said


def test_work_pushed_after_withheld_marks_were_shown_counts_only_if_accepted(staff):
    def push(**answers):
        return staff.receive(staff.commit("ada", staff.work(**answers)), time.time())

    staff.configure(withhold="true", due=DUE, extensions="{bo: 2999-01-01 12:00}")
    assert "withheld until it is due, at 2999-01-01 12:00" in push(total=WRONG_TOTAL)
    assert SQUARES_HINT not in push(double=SQUARES)  # nothing was shown, so this replaces it

    staff.configure(withhold="true", due=DUE)
    assert SQUARES_HINT in staff.receive(staff.commit("ada", staff.counting("ada")), time.time())
    reply = push()
    assert "counts only if the staff accept it" in reply and "6/10" in reply
    assert "only if you accept it" in staff.autograde()
    assert staff.grades() == {"ada": 6}
    assert "copy 3 counts" in staff.foldlab("accept", "lab1", "ada")
    staff.autograde()
    assert staff.grades() == {"ada": 10}


def test_feedback_shows_withheld_marks_too(staff):
    staff.configure(withhold="true", due=DUE, extensions="{bo: 2999-01-01}")
    staff.submit("ada", staff.work(total=WRONG_TOTAL), LATE)
    staff.nbgrader("collect")
    staff.import_({"bo.ipynb": staff.work(total=WRONG_TOTAL)})
    staff.autograde()
    assert "Give out no page" in staff.nbgrader("generate_feedback")
    assert "withheld until 2999" in staff.nbgrader("release_feedback", status=1)
    assert not list(staff.outside.glob("exchange/tiny/feedback/*"))

    staff.configure(withhold="true", due=DUE)
    staff.nbgrader("generate_feedback")
    staff.nbgrader("release_feedback")
    staff.submit("ada", staff.work(), "2020-03-02 00:00:00")
    assert "only if the staff accept" in staff.nbgrader("collect", "--update")
    assert "only if the staff accept it: bo" in staff.import_({"bo.ipynb": staff.work()})
    staff.autograde()
    assert staff.grades() == {"ada": 8, "bo": 8}
    assert "only if the staff accept" in words(staff.feedback()["bo"], ".notice")


def test_the_count_of_grades_agrees_with_its_verb(staff):
    for student, phrase in [("ada", "1 needs a person"), ("bo", "2 need a person")]:
        staff.copy_in(student, "{")
        assert f"Grades: {phrase}." in staff.autograde(status=1)
