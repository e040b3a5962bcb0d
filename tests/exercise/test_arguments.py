"""What a function is called with, and what it may do to its arguments."""

import pytest

from tests.support import lost

pytest_plugins = ["tests.tiny.rich_fixtures"]

POPS = """def count_parameters(widths):
    total = 0
    while len(widths) > 1: total += widths.pop() * (widths[-1] + 1)
    return total"""


def with_test(course, body):
    with (course / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write(f"""
{POPS}
class TestCountParameters:
    CASES = Cases(count_parameters, [[[5, 7]], [[3, 4, 2]]])
    def test_it(self, answer):
        {body}
    test_again = test_it
""")
    return course


@pytest.mark.parametrize(
    "body",
    [
        "answer.matches(self.CASES)",
        "for (w,), got in answer.each(self.CASES.inputs): assert got == count_parameters(w) > 0",
    ],
)
def test_a_reference_that_changes_its_argument_changes_no_input(rich, grade_answers, body):
    result = grade_answers(with_test(rich, body), count_parameters=POPS)
    assert not lost(result)


def test_changing_an_argument_costs_marks_where_the_test_forbids_it(rich, grade_answers):
    with_test(rich, "answer.matches(self.CASES, unchanged=['widths'])")
    exercise = grade_answers(rich, count_parameters=POPS)["exercises"]["count_parameters"]
    assert exercise["score"] == 0 and "changed the caller's widths" in exercise["message"]


def test_a_dataframe_goes_in_and_comes_out(rich, grade_answers):
    with (rich / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write("""
import pandas as pd
class TestCountParameters:
    def test_it(self, answer):
        answer.matches(Cases(lambda t: t + t, [[pd.DataFrame({"a": [1, 2]}, ["p", "q"])]]))
""")
    assert not lost(grade_answers(rich, count_parameters="count_parameters = lambda t: t.mul(2)"))
    result = grade_answers(rich, count_parameters="count_parameters = lambda t: t.mul(3)")
    assert lost(result) == {"count_parameters"}
