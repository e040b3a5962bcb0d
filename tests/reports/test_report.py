"""The class report, from a marked class whose every mark is known."""

import re

import numpy as np
import pytest

from tests.staff import DUE, Staff, words
from tests.support import auto_scores, gradebook
from tests.tiny import SQUARES

ODD = "def double(x):\n    return {} * x + 100"
CLASS = {
    "ace": {},
    "slip1": {"double": SQUARES, "total": "total = ..."},
    "slip2": {"double": SQUARES + "  # at greater length"},
    "pardoned": {"double": SQUARES},
    "odd1": {"double": ODD.format("2")},
    "odd2": {"double": ODD.format("(1 + 1)"), "quadruple": "def quadruple(x): pass"},
    "odd3": {"double": ODD.format("3")},
    "late": {},
}


@pytest.fixture(scope="module")
def marked(copy_of, built_tiny):
    staff = Staff(copy_of(built_tiny))
    staff.configure("late: {percent_per_day: 10}", due=DUE)
    for student, answers in CLASS.items():
        staff.copy_in(student, staff.work(**answers), student == "late" and "2020-03-02 13:00:00")
    staff.copy_in("broken", "{")
    staff.autograde(status=1)
    staff.copy_in("newcomer", staff.work())
    staff.roster("id,first_name", "absent,<b>Simulated</b>")
    staff.mark_by_hand("pardoned", double_check=4)
    return staff


@pytest.fixture(scope="module")
def page(marked):
    return marked.report()


def test_it_opens_with_the_hardest_exercise_and_its_commonest_mistake(page):
    assert re.match("lab1 double 5 of 8 lost marks. 2 students", words(page, ".card"))


def test_mistakes_are_counted_by_name_or_by_behaviour(page):
    mistakes = page.select(".items tr")[1].select("details")
    texts = {words(each, "summary").split(":")[0].strip(): each.pre.text for each in mistakes}
    assert texts == {
        "2 × squared": SQUARES,
        "2 × no name yet": ODD.format("2"),
        "1 × no name yet": ODD.format("3"),
    }


def test_figures_use_manual_marks_and_penalties_and_leave_out_held_work(page, marked):
    with gradebook(marked.course) as book:
        totals = [book.find_submission("lab1", student).score for student in CLASS]
    mean = (sum(totals) - 2) / len(CLASS)  # two days late, of 10 marks
    assert words(page, ".totals").startswith(f"8 students: mean {round(mean, 2):g},")
    scores = auto_scores(marked.course)
    own = np.array([scores[s]["double_check"] + 4 * (s == "pardoned") for s in CLASS])
    expected = np.corrcoef(own, totals - own)[0, 1]
    assert words(page.select(".items tr")[1], ".figure") == f"1.5 / 4 62% {expected:.2f}"
    assert page.svg["aria-label"].endswith("0, 0, 1, 0, 1, 0, 3, 0, 1, 2")


def test_it_lists_who_needs_a_person_and_who_is_waiting_late_or_missing(page):
    held, waiting, late, missing = (words(part, "li") for part in page.select(".people details"))
    assert held.startswith("broken: unreadable. sums.ipynb is unreadable")
    assert waiting == "newcomer: handed in, not yet marked"
    assert late == "late: 1 d 1 h late, with a penalty of 2"
    assert missing == "absent (<b>Simulated</b>)"


@pytest.mark.parametrize("name, cause", [("lab11", "Did you mean `lab1`"), ("lab2", "no marks")])
def test_a_report_that_cannot_be_made_says_why(marked, name, cause):
    assert cause in marked.foldlab("report", name, status=2)


def test_a_written_answer_that_is_mostly_unmarked_is_not_the_most_urgent(course):
    staff = Staff(course, "lab2")
    staff.copy_in("ada", staff.work(half="half = abs", essay="YOUR ANSWER HERE"))
    staff.copy_in("bo", staff.work(half="half = abs"))
    staff.copy_in("cy", staff.work())
    staff.autograde()
    page = staff.report()
    assert words(page, ".card").startswith("lab2 half 2 of 3 lost marks")
    assert words(page, ".totals").startswith("1 student: mean 0,")
