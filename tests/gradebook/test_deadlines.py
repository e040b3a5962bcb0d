import logging
from datetime import datetime, timedelta

import pytest

from autograder.course import load_course
from autograder.gradebook.dates import apply_dates
from autograder.nbgrader_plugin.lateness import LateRule
from autograder.settings import Assignment, Late
from tests.support import gradebook

ONE = "01_collapse"


@pytest.mark.filterwarnings("ignore:Object of type")  # from nbgrader's add_submission
def test_dates_set_with_nbgraders_own_tools_outlast_those_of_course_yml(course, caplog):
    def apply(due=None, **extensions):
        settings = {"time_zone": "UTC", "assignments": {ONE: Assignment(due, extensions)}}
        edited = load_course(course).with_settings(**settings)
        apply_dates(edited, book.db, assignment, logging.getLogger())
        book.db.commit()
        return assignment.duedate.day, *(each.extension and each.extension.days for each in work)

    with gradebook(course) as book:
        assignment = book.update_or_create_assignment(ONE, duedate=datetime(2027, 1, 5))
        work = [book.add_submission(ONE, book.add_student(name).id) for name in ("ada", "bo")]
        work[0].extension = timedelta(days=3)
        assert apply() == (5, 3, None)
        assert apply("2027-01-10", ada="2027-01-11", bo="2027-01-12") == (10, 3, 2)
        assert apply("2027-01-08", ada="2027-01-20", bo="2027-01-12") == (8, 12, 4)
        assert apply("2027-01-08", adda="2027-01-20") == (8, 3, None)
        assert apply() == (5, 3, None)
    assert "'adda', who is not in the gradebook" in caplog.text
    assert caplog.text.count("replaces the gradebook's") == 1


@pytest.mark.parametrize(
    ("minutes", "penalty"), [(15, None), (16, 6), (1440, 6), (1441, 12), (9999, 20)]
)
def test_each_day_begun_costs_its_share(minutes, penalty):
    plugin = LateRule()
    plugin.rule = Late(percent_per_day=30, grace_minutes=15)
    assert plugin.late_submission_penalty("ada", 20, 60 * minutes) == penalty
