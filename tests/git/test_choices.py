"""What a push's reply says of a choice: nothing that tells a right one from a wrong one."""

import re

import pytest

from autograder.course import load_course
from autograder.exercise.suite import Suite
from tests.pushing import hooked
from tests.support import Work, auto_scores, run
from tests.tiny import configure

pytest_plugins = ["tests.tiny.rich_fixtures"]

RIGHT, WRONG, HINT = '{"B", "E"}', '{"A"}', "Depth alone adds nothing."
TEST = 'expect_choice(answer.value, "BE")'


def choosing(course, choice):
    return Work(course).answer(why_collapse=f"why_collapse = {choice}")


def replies(student, *works):
    """The different things that the server said to these pushes, apart from the time."""
    said = (re.findall("remote:.*", student.commit(work).push()) for work in works)
    return {re.sub("received .*", "received", "\n".join(lines)) for lines in said}


def change_the_test(course, new):
    tests = course / "tests/hidden/test_lab3.py"
    assert TEST in tests.read_text()
    tests.write_text(tests.read_text().replace(TEST, new))


def test_every_choice_gets_the_same_reply_until_the_last_extension_ends(rich, tmp_path):
    rules = "assignments: {lab3: {due: 2020-01-01, extensions: {s2: 2999-01-01}}}\n"
    configure(rich, rules + "late: {percent_per_day: 0.001}")
    (student,) = hooked(rich, tmp_path, "s1")
    choices = [RIGHT, "17", "undefined", '{"B"}', WRONG]
    (reply,) = replies(student, *(choosing(rich, choice) for choice in choices))
    assert re.search(r"\? why_collapse +–/2 +recorded, not judged", reply)
    assert "✓ affine" in reply and " so far" in reply and "2999-01-01" in reply
    assert auto_scores(rich)["s1"]["why_collapse_check"] == 0

    configure(rich, rules.replace("2999", "2021"))
    reply = student.commit().push()
    assert "✗ why_collapse" in reply and HINT in reply and " so far" not in reply


def test_a_late_student_gets_one_verdict_and_cannot_go_on_guessing(rich, tmp_path):
    configure(rich, "assignments: {lab3: {due: 2020-01-01}}")
    (student,) = hooked(rich, tmp_path, "s1")
    assert HINT in student.commit(choosing(rich, WRONG)).push()
    guesses = [choosing(rich, choice) for choice in ('{"C"}', RIGHT)]
    (reply,) = replies(student, *guesses)
    assert "recorded, not judged" in reply and "until you get your feedback" in reply


def test_feedback_opens_the_verdict_on_its_own_copy_only(rich, tmp_path):
    (student,) = hooked(rich, tmp_path, "s1")
    assert re.search("why_collapse .* Not answered", student.commit(choosing(rich, "...")).push())
    assert "until you get your feedback" in student.commit(choosing(rich, WRONG)).push()
    run("nbgrader", "generate_feedback", "lab3", cwd=rich)
    assert HINT in student.commit().push()
    (reply,) = replies(student, choosing(rich, '{"C"}'), choosing(rich, RIGHT))
    assert "recorded, not judged" in reply


def test_no_note_tells_of_a_choice_that_was_held_or_marked_again(rich, tmp_path):
    change_the_test(rich, f"1 / ('C' not in answer.value)\n        {TEST}")
    (student,) = hooked(rich, tmp_path, "s1")
    shadowed = [
        choosing(rich, f"set({choice})").insert_after("setup", "set = 3")
        for choice in (RIGHT, WRONG)
    ]
    (reply,) = replies(student, choosing(rich, RIGHT), *shadowed, choosing(rich, '{"C"}'))
    assert "HELD" not in reply
    assert "needs a person: held" in run("foldlab", "status", "lab3", cwd=rich).stdout


@pytest.mark.parametrize(
    "test",
    [
        "assert all(each in kit.letters(answer.value) for each in 'BE')",
        "assert self.read(answer) == {'B', 'E'}",
        "assert helper(answer) == {'B', 'E'}",
    ],
)
def test_a_choice_is_known_however_its_test_reaches_the_letters(tmp_path, test):
    (folder := tmp_path / "tests/hidden").mkdir(parents=True)
    name = f"lab{len(test)}"  # pytest imports a module's name only once
    (folder / f"test_{name}.py").write_text(f"""
from autograder.marking import kit
from autograder.marking.kit import letters as ticked

def helper(answer): return ticked(answer.value)

class TestWhy:
    def read(self, answer): return helper(answer)
    def test_it(self, answer): {test}

class TestWord:
    def test_it(self, answer): assert answer.value == "letters"
""")
    assert Suite(load_course(tmp_path), name).choices == {"why"}
