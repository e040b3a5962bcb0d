"""Run a repaired notebook, and test each exercise at the place of its check cell."""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.exercise.advice import advise, blame_the_cell
from autograder.exercise.score import Exercise, blank, scored
from autograder.marking.outputs import outputs_of, score_outputs
from autograder.marking.plan import Plan, import_of
from autograder.marking.sitting import Conditions, Sitting
from autograder.notebook.code import code_behind
from autograder.notebook.master import MasterCell
from autograder.notebook.modules import Module, text_of
from autograder.notebook.repair import Placed
from autograder.sandbox.messages import Reply
from autograder.values.advice import about_failed_file
from autograder.values.failures import STOPPED, Failure
from autograder.values.show import show

if TYPE_CHECKING:
    from autograder.exercise.judge import Judgement
    from autograder.exercise.suite import Suite

LONGEST_CHOICE = 40  # characters, as shown
MAX_KEPT_OUTPUT = 20_000_000
STEPS_IF_HUNG = 1_000
SECONDS_IF_HUNG = 0.3  # for a shown call of a function that had to be stopped


def is_undefined(*failures: Failure | None) -> bool:
    """Whether any of these failures is a NameError."""
    return any(failure and failure.name == "NameError" for failure in failures)


def is_brief(value: object) -> bool:
    return not isinstance(value, Failure) and len(show(value)) <= LONGEST_CHOICE


class Run:
    """One run of a notebook from top to bottom, in a shell of its own."""

    def __init__(
        self, plan: Plan, conditions: Conditions, suite: Suite | None, student: str | None
    ) -> None:
        self.plan = plan
        self.conditions = conditions
        self.suite = suite
        self.student = student
        self.sitting = Sitting(conditions)
        self.is_first = True
        self.is_masters = False  # if so, only the staff read its messages, which may quote secrets
        self.replies: dict[Placed, Reply] = {}
        self.exercises: dict[MasterCell, Exercise] = {}
        self.undefined: set[MasterCell] = set()  # checks that failed on an undefined name
        self.hung: set[MasterCell] = set()  # checks whose answers had to be stopped
        self.settled: set[MasterCell] = set()  # checks whose value, formula or choice was judged
        self.brief_choices: set[MasterCell] = set()  # too short to carry a secret into a message
        self.called: set[MasterCell] = set()  # checks whose answers were called
        self.elaborate: set[MasterCell] = set()  # the master's, if more than plain data passed
        self.summaries: dict[
            MasterCell, str
        ] = {}  # why each failed, in none of the student's words
        self.shown: set[MasterCell] = set()  # checks to test on the shown inputs
        self.stops: dict[Placed, Reply] = {}  # replies to keep from an earlier run
        self.steps: list[Placed] = []
        self.import_failures: dict[Module, Failure] = {}  # of the modules that never finish
        self.made: dict[str, bytes] = {}
        self.room = MAX_KEPT_OUTPUT  # how many more characters of the student's output to keep

    @cached_property
    def choices(self) -> list[MasterCell]:
        if self.suite is None:
            return []
        from autograder.exercise.shown import is_choice  # plain courses never load pytest

        return [check for check in self.plan.hidden if is_choice(self.suite, check)]

    def run(self, steps: list[Placed], checks: list[MasterCell]) -> None:
        """Run the steps in order, and score each of `checks` on reaching it."""
        self.steps = steps
        with contextlib.closing(self.sitting):
            for placed in steps:
                check = placed.master_cell
                if check in checks:
                    test = self.test_hidden if check in self.plan.hidden else self.test_asserts
                    self.exercises[check] = test(check)
                elif check not in self.plan.hidden:
                    self.run_cell(placed)
                if not self.is_first and len(self.exercises) == len(checks):
                    break  # the first run has the outputs of the remaining cells
        if self.is_first:
            self.made = self.sitting.files_made()  # now, because the next run empties the folder

    def again(self, steps: list[Placed], checks: list[MasterCell]) -> Run:
        """Make another run of this notebook, in a new shell, to score only `checks`."""
        second = Run(self.plan, self.conditions, self.suite, self.student)
        second.is_first = False
        second.run(steps, checks)
        return second

    def on_shown_inputs(
        self, steps: list[Placed], checks: list[MasterCell], functions: set[MasterCell]
    ) -> Run:
        """Make another run, in which no function is given a secret input."""
        second = Run(self.plan, self.conditions, self.suite, self.student)
        second.shown = functions | {check for check in checks if check.is_function}
        second.hung = set(self.hung)
        # A cell that was stopped is cut short from then on, so only this run saw why.
        second.stops = {
            placed: reply
            for placed, reply in self.replies.items()
            if reply.failure and reply.failure.name == STOPPED and not reply.outputs
        }
        second.sitting.forks = False  # no mark depends on this run, so that time can be saved
        second.run(steps, checks)
        return second

    def run_cell(self, placed: Placed) -> Reply:
        reply = self.stops.get(placed, self.sitting.run(placed))
        if placed.is_students:
            self.room -= sum(len(text) for output in reply.outputs for text in output.data.values())
            if self.room <= 0:
                reply = replace(reply, outputs=[])
        self.replies[placed] = reply
        return reply

    def failure_in(self, placed: Placed) -> Failure | None:
        return self.replies[placed].failure if placed in self.replies else None

    def test_asserts(self, check: MasterCell) -> Exercise:
        """Score a plain nbgrader check by running its cell."""
        reply = self.run_cell(self.plan.cell_of[check])
        exercise = score_outputs(check, outputs_of(reply))
        if exercise.status == "failed" and check.answer and self.plan.answer_cell(check).is_blank:
            return blank(check)
        if is_undefined(reply.failure, self.failure_in(self.plan.answer_cell(check))):
            self.undefined.add(check)
        return exercise

    def test_hidden(self, check: MasterCell) -> Exercise:
        """Score a check by running its hidden pytest tests."""
        answer_cell = self.plan.answer_cell(check)
        if answer_cell.is_blank and check.answer:
            return blank(check)
        if self.hung and self.is_first:
            for earlier in self.hung.intersection(self.plan.leans_on(check)):
                # It would only hang too. A later run marks it with the master's earlier answer.
                return scored(check, 0, f"It calls {earlier.name}, which had to be stopped.")
        if check.module and (unusable := self.import_answer(check, check.module)):
            return unusable
        judgement = self.judgement_of(check)
        exercise = judgement.exercise()
        self.sitting.leave()
        if self.is_masters:
            self.conditions.usual[check] = judgement.answer.terms.asked
        if self.is_masters and judgement.goes_beyond_plain_data():
            self.elaborate.add(check)
        if judgement.answer.was_used:
            self.called.add(check)
        if judgement.failed and (
            judgement.answer.calls or not judgement.is_plain or judgement.was_stopped
        ):
            self.summaries[check] = judgement.test_to_report().message.text()
        if judgement.saw_a_value():
            self.settled.add(check)
            if check in self.choices and is_brief(judgement.answer.found):
                self.brief_choices.add(check)
        if exercise.status in ("passed", "error"):
            return exercise
        in_cell, in_tests = self.failure_in(answer_cell), judgement.failures()
        if judgement.was_stopped:
            self.hung.add(check)
        if is_undefined(in_cell, *in_tests):
            self.undefined.add(check)
        is_blank = exercise.status == "blank"
        reported = None if is_blank else judgement.test_to_report().failure
        if (
            in_cell
            and not judgement.answer.link
            and not judgement.failing_calls()
            and (in_tests or is_blank)
        ):
            exercise = blame_the_cell(exercise, in_cell)
            reported = in_cell
        if exercise.slip:
            return exercise
        source, known = answer_cell.cell.source, self.plan.master.given_names
        return advise(exercise, reported, source, judgement.answer, known)

    def import_answer(self, check: MasterCell, module: Module) -> Exercise | None:
        """Bring in an answer from the student's file. Return its score if that settles it."""
        text = text_of(self.conditions.files[module.name])
        own, stub, right = (
            code_behind(check.name, each) for each in (text, module.stub, module.solution)
        )
        if own == stub != right:
            return blank(check)
        failure = self.import_failures.get(module) or self.sitting.run(import_of(check)).failure
        if failure and failure.name == STOPPED:
            self.import_failures[module] = failure
        return scored(check, 0, about_failed_file(module.name, failure)) if failure else None

    def judgement_of(self, check: MasterCell) -> Judgement:
        from autograder.exercise.answer import Answer
        from autograder.exercise.judge import Judgement  # plain courses never load pytest
        from autograder.exercise.shown import shown_judgement

        assert self.suite
        if check in self.shown:
            judgement = shown_judgement(self.suite, check, self.sitting, self.student)
        else:
            answer = Answer(check, self.sitting, self.student, is_shown=self.is_masters)
            judgement = Judgement(self.suite, answer)
        terms = judgement.answer.terms
        terms.is_guarded, terms.usual = not self.is_masters, self.conditions.usual.get(check)
        self.sitting.call_seconds = 0
        if check in self.hung & self.shown:
            self.sitting.call_seconds, terms.most_steps = SECONDS_IF_HUNG, STEPS_IF_HUNG
        return judgement
