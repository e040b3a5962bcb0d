"""Running a repaired notebook and testing each exercise where its check belongs."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from autograder.exercise.advice import advise, blame_the_cell
from autograder.exercise.score import Exercise, blank, scored
from autograder.marking.outputs import feedback_output, outputs_of, score_outputs
from autograder.marking.plan import Plan
from autograder.marking.sitting import Conditions, Sitting
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed
from autograder.sandbox.messages import Reply
from autograder.values.failures import STOPPED, Failure

if TYPE_CHECKING:
    from autograder.exercise.suite import Suite

MAX_KEPT_OUTPUT = 20_000_000


def is_undefined(*failures: Failure | None) -> bool:
    return any(failure and failure.name == "NameError" for failure in failures)


class Run:
    """One run from top to bottom, in a shell of its own."""

    def __init__(
        self, plan: Plan, conditions: Conditions, suite: Suite | None, student: str | None
    ) -> None:
        self.plan, self.conditions, self.suite, self.student = plan, conditions, suite, student
        self.sitting = Sitting(conditions)
        self.is_first = True
        self.replies: dict[Placed, Reply] = {}
        self.exercises: dict[MasterCell, Exercise] = {}
        self.undefined: set[MasterCell] = set()  # those that failed on an undefined name
        self.hung: set[MasterCell] = set()
        self.room = MAX_KEPT_OUTPUT

    def run(self, steps: list[Placed], checks: list[MasterCell]) -> None:
        with contextlib.closing(self.sitting):
            for placed in steps:
                if placed.master_cell in checks:
                    is_hidden = placed.master_cell in self.plan.hidden
                    test = self.test_hidden if is_hidden else self.test_asserts
                    self.exercises[placed.master_cell] = test(placed.master_cell)
                elif placed.master_cell not in self.plan.hidden:
                    self.run_cell(placed)
                if not self.is_first and len(self.exercises) == len(checks):
                    break  # the rest has been seen already

    def again(self, steps: list[Placed], checks: list[MasterCell]) -> Run:
        second = Run(self.plan, self.conditions, self.suite, self.student)
        second.is_first = False
        second.run(steps, checks)
        return second

    def run_cell(self, placed: Placed) -> Reply:
        reply = self.replies[placed] = self.sitting.run(placed)
        if placed.is_students:
            self.room -= sum(len(text) for output in reply.outputs for text in output.data.values())
            reply.outputs = reply.outputs if self.room > 0 else []
        return reply

    def failure_in(self, placed: Placed) -> Failure | None:
        return self.replies[placed].failure if placed in self.replies else None

    def test_asserts(self, check: MasterCell) -> Exercise:
        reply = self.run_cell(self.plan.cell_of[check])
        exercise = score_outputs(check, outputs_of(reply))
        if exercise.status == "failed" and check.answer and self.plan.answer_cell(check).is_blank:
            return blank(check)
        if is_undefined(reply.failure, self.failure_in(self.plan.answer_cell(check))):
            self.undefined.add(check)
        return exercise

    def test_hidden(self, check: MasterCell) -> Exercise:
        from autograder.exercise.answer import Answer
        from autograder.exercise.judge import Judgement  # plain courses never load pytest

        assert self.suite
        cell = self.plan.answer_cell(check)
        if cell.is_blank and check.answer:
            return blank(check)
        if self.hung and self.is_first:
            for earlier in self.hung.intersection(self.plan.leans_on(check)):
                # It would only hang again. It is marked later, with the right one in place.
                return scored(check, 0, f"It calls {earlier.name}, which had to be stopped.")
        judgement = Judgement(self.suite, Answer(check, self.sitting, self.student))
        exercise = judgement.exercise()
        self.sitting.leave()
        if exercise.status in ("passed", "error"):
            return exercise
        in_cell, in_tests = self.failure_in(cell), judgement.failures()
        if judgement.was_stopped:
            self.hung.add(check)
        if is_undefined(in_cell, *in_tests):
            self.undefined.add(check)
        if in_cell and not judgement.failing and (in_tests or exercise.status == "blank"):
            blame_the_cell(exercise, in_cell)
        if not exercise.slip:
            advise(exercise, cell.cell.source, judgement.answer.is_function)
        return exercise

    def record_outputs(self) -> list[str]:
        """Into the notebook's cells. Returns a note on each that had to be stopped."""
        notes = []
        for placed in self.plan.code:
            reply = self.replies.get(placed, Reply())
            placed.cell.outputs = outputs_of(reply)
            if placed.master_cell in self.plan.hidden:
                placed.cell.outputs = [feedback_output(self.exercises[placed.master_cell])]
            elif reply.failure and reply.failure.name == STOPPED:
                number = self.conditions.labels[placed]
                notes.append(f"Cell {number} {reply.failure.text}. The rest was marked.")
        return notes
