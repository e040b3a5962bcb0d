"""The `model_answer` hook's values reach the staff through Marked, and go nowhere else."""

from functools import partial

import msgspec

from autograder.course import load_course
from autograder.marking.jobs import mark_folder
from autograder.marking.pool import run_jobs
from autograder.notebook.master import load_masters
from tests.support import Work, run

HOOK = """
def model_answer(exercise, student_id):
    answers = {"double": None, "total": (len(student_id), 0.5), "essay": f"Halves of {student_id}"}
    return answers[exercise]
"""


def marked_under(root, student, work):
    course = load_course(root)
    (master,) = load_masters(course, [work.assignment])
    folder = work.submit(student).parent
    job = partial(
        mark_folder, folder=folder, student=student, executed={master.name: True}, files={}
    )
    ((_, by_name),) = run_jobs(course, [master], [job])
    return by_name[master.name]


def add_hook(course, assignment):
    with (course / f"tests/hidden/test_{assignment}.py").open("a") as tests:
        tests.write(HOOK)


def test_values_are_shown_and_none_or_an_exception_is_left_out(course):
    assert marked_under(course, "ab12", Work(course)).model_answers == {}
    add_hook(course, "lab1")
    marked = marked_under(course, "ab12", Work(course))
    assert marked.model_answers == {"total": "(4, 0.5)"}
    assert (marked.result.status, marked.result.score) == ("graded", 10)


def test_a_simulated_student_types_the_masters_answer_where_the_hook_gives_none(course):
    add_hook(course, "lab1")
    script = """
from autograder.authoring.simulate import Simulation
from autograder.course import find_course
from autograder.notebook.master import load_masters
(master,) = load_masters(course := find_course(), ["lab1"])
right, _ = Simulation(course, master).choices(master.checks[0], "ab12")
print(right.source)
"""
    assert "return x + x" in run("python", "-c", script, cwd=course).stdout


def test_a_written_answer_has_one_that_only_the_staff_get(course):
    add_hook(course, "lab2")
    marked = marked_under(course, "ab12", Work(course, "lab2"))
    assert marked.model_answers == {"essay": "Halves of ab12"}
    the_rest = msgspec.structs.replace(marked, model_answers={})
    assert b"Halves of" not in msgspec.json.encode(the_rest)
