"""The exam: papers that differ, marks that follow the id, and a table that stays as released."""

import json
import random
import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from tests.support import ROOT, Work, auto_scores, autograde, grade, lost, run

EXAM = "07_exam"
TABLE = f"{EXAM}/papers.json"
MARKED_BY_TESTS = 26

# The hidden tests belong to one course and one seed, so they are asked in a process of their own.
PRELUDE = """
import json, sys
from pathlib import Path
from autograder.course import load_course
from autograder.exercise.suite import Suite
course = load_course(Path.cwd())
Suite(course, "07_exam")
import questions, test_07_exam as exam
given = json.load(sys.stdin)
"""
ANSWERS = "print(json.dumps({name: exam.model_answer(name, given) for name in exam.QUESTIONS}))"
COPYING = """
from autograder.notebook.master import load_masters
points = {role.name: role.points for role in load_masters(course, ["07_exam"])[0].marked}
earned = [[0] * len(given) for _ in given]
for name, question in exam.QUESTIONS.items():
    takers = {}
    for index, student in enumerate(given):
        sheet = questions.sheet_of(question, student)
        takers.setdefault(repr(sheet.p), (sheet, []))[1].append(index)
    for mine, copiers in takers.values():
        for theirs, authors in takers.values():
            a, b = theirs.a, theirs.b
            parts = questions.same(a, mine.a) + (questions.same(b, mine.b) or mine.follows(a, b))
            if not parts:
                continue
            for copier in copiers:
                for author in set(authors) - {copier}:
                    earned[copier][author] += parts * points[name] / 2
print(max(map(max, earned)))
"""


def ask(course, script, given):
    command = [sys.executable, "-c", PRELUDE + script]
    options = {"cwd": course, "input": json.dumps(given), "text": True, "check": True}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, **options).stdout)


def sat(course, typed_id, answers):
    sources = {name: f"{name} = {value!r}" for name, value in answers.items()}
    return Work(course, EXAM, solved=False).answer(
        student_id=f"student_id = {typed_id!r}", **sources
    )


def graded(course, folder, works, *options):
    paths = [work.save(folder / f"{number}.ipynb") for number, work in enumerate(works)]
    return grade(course, *paths, *options)


def set_seed(course, seed):
    path = course / "course.yml"
    path.write_text(re.sub(r"(?m)^seed: .*", f"seed: {seed}", path.read_text()))


@pytest.fixture(scope="module")
def right(built_lessons):
    """The answers to the paper of ab1234."""
    return ask(built_lessons, ANSWERS, "ab1234")


def test_the_filed_id_decides(built_lessons, right, tmp_path):
    solved = Work(built_lessons, EXAM).answer(student_id='student_id = "Ab1234"')
    works = [
        sat(built_lessons, " AB1234 ", right),
        solved,
        Work(built_lessons, EXAM, solved=False),
        sat(built_lessons, "ab1243", {}),
        sat(built_lessons, "ab1243", right),
        sat(built_lessons, ..., right),
        sat(built_lessons, "...", right),
        sat(built_lessons, ["ab1234"], right),
    ]
    typed, computed, blank, only_an_id, other, *nameless = graded(
        built_lessons, tmp_path, works, "--student", "ab1234"
    )
    for result in (typed, computed):
        assert (result["status"], result["score"]) == ("graded", MARKED_BY_TESTS)
    for result in (blank, only_an_id):
        assert (result["status"], result["score"]) == ("graded", 0)
    assert other["status"] == "held"
    assert "sat as 'ab1243', but is filed under 'ab1234'" in other["notes"][0]
    for result in nameless:
        assert result["status"] == "held" and "student_id holds no id" in result["notes"][0]


def test_the_marker_of_the_written_answer_gets_the_students_own_map(built_lessons):
    script = """
numbers = questions.paper.numbers(given, "local_map")
print(json.dumps([numbers, exam.model_answer("why_the_bend", given)]))
"""
    numbers, said = ask(built_lessons, script, "ab1234")
    w1, w2 = np.dot(numbers["v"], numbers["W"])
    offset = np.dot(numbers["v"], numbers["b"]) + numbers["c"]
    assert said == f"Question 5 with all three units on: weights ({w1}, {w2}), offset {offset}"


def test_with_no_filed_id_the_typed_one_counts(built_lessons, right, tmp_path):
    ids = ['"Zoë Ångström"', "20271187", '"学生7"']
    works = [Work(built_lessons, EXAM).answer(student_id=f"student_id = {each}") for each in ids]
    *masters, copied = graded(built_lessons, tmp_path, [*works, sat(built_lessons, "cd99", right)])
    assert [lost(result) for result in masters] == [{"why_the_bend"}] * len(ids)
    assert copied["status"] == "graded" and copied["score"] < MARKED_BY_TESTS / 4


def test_a_carried_error_is_charged_once_and_filler_earns_nothing(built_lessons, right, tmp_path):
    numbers = "from paper import numbers\np = numbers(student_id, 'gradient_step')\n"
    step = "gradient_step = (dw, dv, p['w'] - p['rate'] * dw, p['v'] - p['rate'] * dv)"
    dw, dv, w, v = right["gradient_step"]
    works = [
        sat(built_lessons, "ab1234", {}).answer(gradient_step=f"{numbers}dw, dv = {slopes}\n{step}")
        for slopes in [(dw + 1000, dv), (-dw, -dv), (0, 0), (1, 1)]
    ]
    halves = [(dw, dv, 0, 0), (dw, dv, ..., ...), (None, None, w, v), (dw + 1000, dv, w + 1, v)]
    works += [sat(built_lessons, "ab1234", {"gradient_step": value}) for value in halves]
    found = [each["exercises"]["gradient_step"] for each in graded(built_lessons, tmp_path, works)]
    assert [each["score"] for each in found] == [1, 1, 0, 0, 1, 1, 1, 0]
    assert "Part (b) follows from your values" in found[0]["message"]
    assert found[1]["slip"] == "gap_reversed"


def test_constant_answers_earn_nothing_and_learn_nothing(built_lessons, right, tmp_path):
    works = [
        sat(built_lessons, "ab1234", {name: [n] * len(value) for name, value in right.items()})
        for n in (0, 1, -1)
    ]
    for result in graded(built_lessons, tmp_path, works):
        assert (result["status"], result["score"]) == ("graded", 0)
        for name in right:
            assert set(re.findall(r"\d+", result["exercises"][name]["message"])) <= {"0", "1"}


@pytest.mark.parametrize(
    "is_fresh, style", [(False, "s{n:04}"), (True, "{big}"), (True, "first{n}.last@example.edu")]
)
def test_no_copy_in_a_class_of_300_earns_a_quarter(built_lessons, is_fresh, style):
    bigs = random.Random(0).sample(range(10**7, 10**8), 300)
    students = [style.format(n=n, big=big) for n, big in enumerate(bigs)]
    assert 0 < ask(built_lessons if is_fresh else ROOT, COPYING, students) < MARKED_BY_TESTS / 4


def test_a_new_course_has_its_own_table_of_parameters(built_lessons):
    text = (built_lessons / "assignments" / TABLE).read_text()
    assert text == (built_lessons / "source" / TABLE).read_text()
    assert text != (ROOT / "source" / TABLE).read_text()
    pools = json.loads(text)
    assert len({pool["question"] for pool in pools}) == 10
    for pool in pools:
        assert set(pool) == {"question", "names", "rows"}
        assert len({repr(row) for row in pool["rows"]}) == 199


def test_a_changed_seed_never_changes_a_released_paper(lessons, right):
    before = (lessons / "source" / TABLE).read_text()
    sat(lessons, "ab1234", right).submit("AB1234")
    sat(lessons, "ab1234", right).submit("cd99")
    set_seed(lessons, 7)
    assert "papers.json" in run("foldlab", "build", "--check", EXAM, cwd=lessons, status=1).stdout
    assert "Put them back" in run("foldlab", "build", EXAM, cwd=lessons, status=2).stderr
    log = autograde(lessons, EXAM, status=None)
    assert "sat as 'ab1234', but is filed under 'cd99'" in " ".join(log.split())
    scores = auto_scores(lessons, EXAM)
    assert sum(filter(None, scores["AB1234"].values())) == MARKED_BY_TESTS
    assert not any(scores["cd99"].values())
    shutil.rmtree(lessons / "assignments" / EXAM)
    assert "handed in" in run("foldlab", "build", EXAM, cwd=lessons, status=2).stderr
    assert (lessons / "source" / TABLE).read_text() == before


def test_a_table_that_was_not_released_holds_the_work(lessons, right, tmp_path):
    shutil.copy(ROOT / "source" / TABLE, lessons / "source" / TABLE)
    (result,) = graded(lessons, tmp_path, [sat(lessons, "ab1234", right)])
    assert result["status"] == "held" and "not the one that was released" in result["notes"][0]
    run("foldlab", "build", EXAM, cwd=lessons)
    (result,) = graded(lessons, tmp_path, [sat(lessons, "ab1234", right)])
    assert result["score"] == MARKED_BY_TESTS


def test_verify_finds_one_bad_variant(lessons):
    for folder in ("source", "assignments"):
        pools = json.loads((lessons / folder / TABLE).read_text())
        hinge = next(pool for pool in pools if pool["question"] == "one_hinge")
        hinge["rows"][150][hinge["names"].index("c")] = 0  # now leaving c out is no mistake
        (lessons / folder / TABLE).write_text(json.dumps(pools))
    problems = run("foldlab", "verify", EXAM, cwd=lessons, status=1).stdout.splitlines()[1:]
    assert len(problems) == 1 and "the slip level_left_out is `passed`" in problems[0]


@pytest.mark.parametrize("typed_id", [..., "ab1234"])
def test_the_release_runs_to_its_end(built_lessons, typed_id, tmp_path):
    folder = shutil.copytree(built_lessons / "assignments" / EXAM, tmp_path / EXAM)
    notebook = nbformat.read(sat(built_lessons, typed_id, {}).save(folder / "exam.ipynb"), 4)
    NotebookClient(notebook, allow_errors=True).execute(cwd=str(folder))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    errors = [output.traceback for output in outputs if output.output_type == "error"]
    assert len(errors) == 10
    assert all(line.endswith("is not answered yet.") for lines in errors for line in lines)
    shown = sum(output.get("text", "").startswith("The numbers for ab1234") for output in outputs)
    assert shown == (0 if typed_id is ... else 10)
    said = "".join(output.get("text", "") for output in outputs)
    assert said.count("student_id is not answered yet") == (11 if typed_id is ... else 0)
    assert "✓" not in said and said.splitlines()[-1].startswith("To hand in")
