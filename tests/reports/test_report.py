"""The class report, from a marked class whose every mark is known."""

import re
from datetime import timedelta

import numpy as np
import pytest
from autograder.reports.copies import Copy, Mark
from bs4 import BeautifulSoup

from autograder.exercise.score import Exercise
from autograder.reports.class_report import Results, urgency
from tests.reports.test_feedback import NO_OFFSET, TERM, words
from tests.support import Work, auto_scores, autograde, gradebook, run

DOUBLED = "def affine(W, b, x):\n    return {} * (W @ x + b) + 100"
CLASS = {
    "ace": {},
    "slip1": {"affine": NO_OFFSET, "why_collapse": "why_collapse = ..."},
    "slip2": {"affine": NO_OFFSET + "  # at greater length"},
    "pardoned": {"affine": NO_OFFSET},
    "odd1": {"affine": DOUBLED.format("2")},
    "odd2": {"affine": DOUBLED.format("(1 + 1)"), "fit_line": "def fit_line(xs, ys): pass"},
    "odd3": {"affine": DOUBLED.format("3")},
    "late": {},
}


@pytest.fixture(scope="module")
def marked(copy_course):
    course = copy_course()
    (course / "course.yml").write_text(TERM)
    for student, answers in CLASS.items():
        Work(course).answer(**answers).submit(student)
    (course / "submitted/late/01_collapse/timestamp.txt").write_text("2027-03-02 13:00:00 UTC")
    Work(course).submit("broken").write_text("{")
    autograde(course, "01_collapse", status=1)
    Work(course).submit("newcomer")
    with gradebook(course) as book:
        book.add_student("absent", first_name="<b>Simulated</b>")
        book.find_grade("affine_check", "collapse", "01_collapse", "pardoned").manual_score = 2
        book.db.commit()
    return course


@pytest.fixture(scope="module")
def page(marked):
    run("foldlab", "report", "01_collapse", "-o", "class.html", cwd=marked)
    return BeautifulSoup((marked / "class.html").read_text(), "html.parser")


def test_it_opens_with_the_hardest_exercise_and_its_commonest_mistake(page):
    assert re.match("01_collapse affine 5 of 8 lost marks. 2 students", words(page, ".card"))


def test_mistakes_are_counted_by_name_or_by_behaviour(page):
    mistakes = page.select(".items tr")[1].select("details")
    names = [words(mistake, "summary").split(":")[0].strip() for mistake in mistakes]
    assert names == ["2 × offset forgotten", "2 × no name yet", "1 × no name yet"]
    assert [mistake.pre.text for mistake in mistakes[:2]] == [NO_OFFSET, DOUBLED.format("2")]


def test_figures_use_manual_marks_and_penalties_and_leave_out_held_work(page, marked):
    with gradebook(marked) as book:
        totals = [book.find_submission("01_collapse", student).score for student in CLASS]
    mean = (sum(totals) - 4) / len(CLASS)  # two days late, of 20 marks
    assert words(page, ".totals").startswith(f"8 students: mean {round(mean, 2):g},")
    scores = auto_scores(marked)
    own = np.array([scores[s]["affine_check"] + 2 * (s == "pardoned") for s in CLASS])
    expected = np.corrcoef(own, totals - own)[0, 1]
    assert words(page.select(".items tr")[1], ".figure") == f"0.8 / 2 62% {expected:.2f}"
    assert page.svg["aria-label"].endswith("0, 0, 0, 0, 0, 0, 0, 1, 2, 5")


def test_it_lists_who_is_held_late_missing_or_waiting(page):
    held, late, missing, waiting = (words(part, "li") for part in page.select(".people details"))
    assert held.startswith("broken: collapse.ipynb is unreadable")
    assert (late, missing, waiting) == ("late, by 1 d 1 h", "absent (<b>Simulated</b>)", "newcomer")


@pytest.mark.parametrize(
    "name, cause", [("01_colapse", "Did you mean `01_collapse`"), ("02_xor", "no marks")]
)
def test_a_report_that_cannot_be_made_says_why(marked, name, cause):
    assert cause in run("foldlab", "report", name, cwd=marked, status=2).stderr


def test_a_written_answer_that_is_mostly_unmarked_is_not_the_most_urgent():
    def copy(student, wrong, essay):
        marks = [
            Mark(
                Exercise("sum", "failed" if wrong else "passed", 1 - wrong, 1, cell="a"),
                1 - wrong,
                False,
                False,
            ),
            Mark(
                Exercise("essay", "blank" if essay == 0 else "manual", essay, 1, cell="b"),
                essay,
                False,
                False,
            ),
        ]
        return Copy(student, "n", 0, timedelta(), marks=marks)

    copies = [copy("a", 1, 0), copy("b", 1, None), copy("c", 0, None)]
    assert max(Results("ps", copies, {}, [], []).items, key=urgency).name == "sum"
