"""Simulated students: notebooks put together from right answers, slips and blanks."""

import builtins
import inspect
import random
import re
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from autograder.authoring.variants import ID_CELL
from autograder.course import Course
from autograder.exercise.judge import judging
from autograder.exercise.slips import Slip, value_of
from autograder.exercise.suite import Suite
from autograder.notebook.code import names_in
from autograder.notebook.files import Cell, dump_notebook, read_notebook
from autograder.notebook.master import Master, MasterCell
from autograder.values.show import show

SETUP_NAMES = {"math", "np", "sp", *dir(builtins)}
WRITTEN_ANSWER = "A simulated student's answer, to be marked by hand in the formgrader."


@dataclass
class Attempt:
    source: str
    score: float  # what it is built to earn


def solution_of(answer: MasterCell) -> str:
    """Return an answer cell's source with its solution, but without the marker lines."""
    return re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", answer.solution)


def slip_source(check: MasterCell, slip: Slip) -> str | None:
    """Write a slip as a student's answer. Return None if it needs its test module's names."""
    if not check.is_function:
        return f"{check.name} = {typed(value_of(slip))}"
    source = textwrap.dedent(inspect.getsource(slip.function))
    source = source[source.index(f"def {slip.name}(") :].replace(slip.name, check.name)
    source = re.sub(r'(?s) *""".*?"""\n', "", source, count=1)
    return source if names_in(source).uses <= SETUP_NAMES | {check.name} else None


@cache
def slips_for(suite: Suite, check: MasterCell) -> list[Attempt]:
    return [
        Attempt(source, judging(suite, check, slip).exercise().score or 0)
        for slip in suite.slips(check.name)
        if (source := slip_source(check, slip))
    ]


def typed(value: Any) -> str:
    """Write a value as source code, with the `np.` and `sp.` prefixes that a notebook needs."""
    text = repr(value).replace("array(", "np.array(")
    return re.sub(r"\b(?<!np\.)([A-Za-z]\w*)\(", r"sp.\1(", text.replace("Fraction", "Rational"))


class Simulation:
    """Makes simulated students' submissions of one master."""

    def __init__(self, course: Course, master: Master) -> None:
        self.master = master
        self.suite = Suite(course, master.assignment)
        self.checks = [cell for cell in master.marked if cell.is_guarded]
        self.released = course.root / "assignments" / master.assignment / f"{master.name}.ipynb"

    def choices(self, check: MasterCell, student: str) -> tuple[Attempt, list[Attempt]]:
        """Return the right answer to an exercise, and its slips, as this student's.

        If each student has their own numbers, the answers are literal values worked out for this
        student.
        """
        assert check.answer
        model_answer = self.suite.hook("model_answer")
        own_value = model_answer(check.name, student) if model_answer else None
        if own_value is None:
            return Attempt(solution_of(check.answer), check.points), slips_for(self.suite, check)
        slips = []
        for slip in self.suite.slips(check.name):
            judgement = judging(self.suite, check, slip, student_id=student)
            score = judgement.exercise().score or 0
            slips.append(Attempt(f"{check.name} = {show(judgement.answer.found)}", score))
        right = f"{check.name} = {show(own_value)}"
        return Attempt(right, check.points), slips

    def attempts(
        self, rng: random.Random, slipping: float, skipping: float, student: str
    ) -> dict[str, Attempt]:
        """Choose an answer to each exercise at random.

        It is a slip with probability `slipping`, blank with probability `skipping`, and otherwise
        right. An exercise that builds on a blank one is left blank too.
        """
        chosen = {}
        blank: set[str] = set()
        for check in self.checks:
            assert check.answer
            luck = rng.random()
            right, slips = self.choices(check, student)
            if luck < skipping or names_in(right.source).uses & blank:
                blank.add(check.name)
                chosen[check.name] = Attempt(check.answer.source, 0)
            elif luck < skipping + slipping and slips:
                # Authors list the likeliest mistake first.
                weights = [2.0**-rank for rank in range(len(slips))]
                chosen[check.name] = rng.choices(slips, weights)[0]
            else:
                chosen[check.name] = right
        for cell in self.master.marked:
            if cell.is_answer and cell.cell_type == "markdown" and rng.random() >= skipping:
                chosen[cell.grade_id] = Attempt(WRITTEN_ANSWER, 0)
        return chosen

    def hand_in(self, root: Path, student: str, attempts: dict[str, Attempt]) -> None:
        notebook = read_notebook(self.released)
        attempts = {ID_CELL: Attempt(f"{ID_CELL} = {student!r}", 0)} | attempts
        for cell in notebook.cells:
            if attempt := attempts.get(cell.nbgrader.get("grade_id", "")):
                cell.source = f"# {student}'s answer\n{attempt.source}"
        notebook.cells.append(Cell("code", f"print('handed in by {student}')"))
        folder = root / "submitted" / student / self.master.assignment
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.released.name).write_bytes(dump_notebook(notebook.cells, notebook.metadata))
