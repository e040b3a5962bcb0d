from datetime import datetime, timedelta

import pytest

from autograder.nbgrader_plugin.late_rule import by_the_day
from autograder.settings import Late
from tests.support import gradebook


def test_dates_set_with_nbgraders_own_tools_outlast_those_of_course_yml(staff):
    def apply(due=None, **extensions):
        settings = {"due": due, "extensions": extensions} if due else {}
        staff.configure(**settings)
        log.append(staff.autograde())
        with gradebook(staff.course) as book:
            work = [book.find_submission("lab1", student) for student in ("ada", "bo")]
            days = [each.extension and each.extension.days for each in work]
            return book.find_assignment("lab1").duedate.day, *days

    log = []
    staff.import_({"ada.ipynb": staff.work(), "bo.ipynb": staff.work()})
    staff.autograde()
    with gradebook(staff.course) as book:
        book.update_or_create_assignment("lab1", duedate=datetime(2027, 1, 5))
        book.find_submission("lab1", "ada").extension = timedelta(days=3)
        book.db.commit()
    assert apply() == (5, 3, None)
    assert apply("2027-01-10", ada="2027-01-11", bo="2027-01-12") == (10, 3, 2)
    assert apply("2027-01-08", ada="2027-01-20", bo="2027-01-12") == (8, 12, 4)
    assert apply("2027-01-08", adda="2027-01-20") == (8, 3, None)
    assert apply() == (5, 3, None)
    assert "'adda', who is not in the gradebook" in log[3]
    assert "".join(log).count("replaces the gradebook's") == 1


@pytest.mark.parametrize(
    ("minutes", "penalty"), [(15, 0), (16, 6), (1440, 6), (1441, 12), (9999, 20)]
)
def test_each_day_begun_costs_its_share(minutes, penalty):
    rule = Late(percent_per_day=30, grace_minutes=15)
    assert by_the_day(rule, "ada", 20, timedelta(minutes=minutes)) == penalty
