"""A course made from a table of exercises, each with its tests and some answers to them."""

import textwrap
from typing import NamedTuple

from tests.ordinary import cell, save
from tests.support import ROOT, Work, grade, run
from tests.tiny import configure


class Exercise(NamedTuple):
    """`others` has each other answer, with the status that it must get and words of its message."""

    solution: str
    test: str  # the body of one test, or else a class's members
    others: dict[str, tuple[str, ...]]
    fixtures: str = "answer"


def make_course(root, exercises, imports, limits="cpu_seconds: 1"):
    cells, classes = [cell(imports, "setup")], []
    for name, exercise in exercises.items():
        solution = f"### BEGIN SOLUTION\n{exercise.solution}\n### END SOLUTION"
        check = f'from practice import check\ncheck("{name}")'
        cells += [cell(solution, name, solution=True), cell(check, f"{name}_check", 1)]
        members = textwrap.dedent(exercise.test).strip("\n")
        if "test_" not in members:
            body = textwrap.indent(members, "    ")
            members = f'def test_it(self, {exercise.fixtures}):\n    "Its purpose."\n{body}'
        classes.append(f"class Test{name}:\n{textwrap.indent(members, '    ')}\n")
    save(root / "source/lab/lab.ipynb", cells)
    (root / "tests/hidden").mkdir(parents=True)
    head = f"import inspect, pytest\nfrom autograder.marking.kit import *\n{imports}\n"
    (root / "tests/hidden/test_lab.py").write_text(head + "\n".join(classes))
    (root / "nbgrader_config.py").write_bytes((ROOT / "nbgrader_config.py").read_bytes())
    configure(root, f"limits: {{{limits}}}\n")
    run("foldlab", "build", cwd=root)
    return root


def cases_in(exercises):
    return [(name, source) for name, each in exercises.items() for source in each.others]


def mark_each(course, exercises, folder):
    """Mark each of the other answers, in a notebook that is otherwise blank."""
    cases = cases_in(exercises)
    works = (Work(course, solved=False).answer(**{name: source}) for name, source in cases)
    paths = [work.save(folder / f"{number}.ipynb") for number, work in enumerate(works)]
    results = zip(cases, grade(course, *paths), strict=True)
    return {case: result["exercises"][case[0]] for case, result in results}


def assert_as_listed(exercises, marked, name, source):
    status, *phrases = exercises[name].others[source]
    exercise = marked[name, source]
    assert exercise["status"] == status, exercise["message"]
    assert [each for each in phrases if each not in exercise["message"]] == [], exercise["message"]
