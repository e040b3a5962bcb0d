"""Mark an answer again, in a new shell, if something outside it may have cost it marks."""

from functools import cached_property
from typing import NamedTuple

from autograder.exercise.score import Exercise, scored, unscored
from autograder.marking.mending import Mending
from autograder.marking.run import Run, is_undefined
from autograder.marking.shadows import is_shadowed, unshadowed
from autograder.notebook.code import names_in
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed
from autograder.sandbox.messages import Reply
from autograder.values.failures import STOPPED


class Revised(NamedTuple):
    """The first run's scores and replies after the second chances, and a note on each change."""

    exercises: dict[MasterCell, Exercise]
    replies: dict[Placed, Reply]
    notes: list[str]
    made: dict[str, bytes]  # the files that the notebook wrote
    called: set[MasterCell]  # the answers that were called, on secret inputs
    steps: dict[MasterCell, list[Placed]]  # how an answer was run, if not as the notebook stands
    remarks: dict[MasterCell, str]  # what to add to an answer's message


class SecondChances:
    """Makes up to three more runs, and keeps any better marks. The first run is not changed.

    A value, formula or choice is judged only once, in the first run that gives it a value.
    Otherwise an answer could tell the runs apart, and make a new guess in each.
    """

    def __init__(self, first: Run, is_exam: bool) -> None:
        self.first = first
        self.plan = first.plan
        self.exercises = dict(first.exercises)
        self.replies = dict(first.replies)
        self.notes: list[str] = []
        undefined = {cell for cell, reply in first.replies.items() if is_undefined(reply.failure)}
        self.mending = Mending(first.plan, undefined)
        self.settled = set(first.settled)
        self.is_exam = is_exam
        self.called = set(first.called)
        self.steps: dict[MasterCell, list[Placed]] = {}
        self.remarks: dict[MasterCell, str] = {}

    @cached_property
    def replaceable(self) -> set[MasterCell]:
        return set() if self.is_exam else set(filter(self.is_replaceable, self.plan.hidden))

    def is_replaceable(self, check: MasterCell) -> bool:
        """Whether the master's solution may stand in for an answer: only for an attempted function.

        The student's code can read what stands in, and tell of it by a score or a delay.
        """
        if (
            not (check.answer and check.is_function)
            or self.first.exercises[check].status == "blank"
        ):
            return False
        others = {other.name for other in self.plan.hidden if other is not check}
        return not names_in(check.answer.solution).binds & others

    def give(self) -> Revised:
        self.with_later_cells()
        wrong = {check for check in self.plan.hidden if self.exercises[check].status != "passed"}
        self.with_right_answers(wrong)
        self.on_its_own(wrong)
        words = self.exercises, self.replies, self.notes
        return Revised(*words, self.first.made, self.called, self.steps, self.remarks)

    def with_later_cells(self) -> None:
        """Retry answers that met an undefined name, after running the cells that define it.

        For example, an answer calls a helper that is defined at the foot of the notebook.
        """
        undefined = [check for check in self.losing() if check in self.first.undefined]
        checks = [check for check in undefined if self.mending.missing_cells(check)]
        if not checks:
            return
        second = self.run_again(self.mending.steps(checks, set(), set()), checks)
        for check, after in second.exercises.items():
            # An equal mark is kept too: its message is about the real mistake, not the NameError.
            if after.score is None or after.score >= (self.exercises[check].score or 0):
                self.keep(check, after, "after running a cell that it needs from elsewhere", second)

    def with_right_answers(self, wrong: set[MasterCell]) -> None:
        """Retry answers that call a wrong or rebound earlier answer, with that one put right.

        One mistake then costs marks only once.
        """
        replaced = wrong & self.replaceable
        # An answer that uses one which hung was not tried at all.
        causes = replaced | self.first.hung
        checks = []
        for check in self.losing():
            called = self.plan.leans_on(check)
            if any(each in causes or self.mending.is_rebound(each, check) for each in called):
                checks.append(check)
        steps = self.mending.steps(checks, replaced, set()) if checks else []
        self.mark_again(checks, steps, replaced, "with the earlier answers that it calls put right")

    def on_its_own(self, wrong: set[MasterCell]) -> None:
        """Retry unexplained failures apart from the other cells, as far as that is possible.

        For example, another cell said `max = 3`, or a right earlier function returns sympy numbers
        that this one cannot handle.
        """
        checks = [
            check
            for check in filter(self.is_unexplained, self.losing())
            if self.mending.needless_scratch([check])
            or self.replaceable.intersection(self.plan.leans_on(check)) - wrong
            or is_shadowed(self.plan, self.mending.steps([check], set(), set()), check)
        ]
        if checks:
            dropped = self.mending.needless_scratch(checks)
            steps = self.mending.steps(checks, self.replaceable, dropped)
            how = "apart from scratch cells and the style of earlier answers"
            self.mark_again(checks, unshadowed(self.plan, steps, checks), self.replaceable, how)

    def losing(self) -> list[MasterCell]:
        """List the checks whose answers are still wrong, and may be tried again."""
        wrong = (check for check, exercise in self.exercises.items() if exercise.is_wrong)
        return [check for check in wrong if check not in self.settled]

    def run_again(self, steps: list[Placed], checks: list[MasterCell]) -> Run:
        second = self.first.again(steps, checks)
        self.settled |= second.settled
        self.called |= second.called
        return second

    def is_unexplained(self, check: MasterCell) -> bool:
        """Whether a check failed for some other reason than a hang, a slip or a failed assert."""
        if check in self.plan.hidden:
            return check not in self.first.hung and not self.exercises[check].slip
        failure = self.replies.get(self.plan.cell_of[check], Reply()).failure
        return failure is not None and failure.name not in ("AssertionError", STOPPED)

    def mark_again(
        self, checks: list[MasterCell], steps: list[Placed], replaced: set[MasterCell], how: str
    ) -> None:
        """Mark `checks` by running `steps`, which may hold the master's answers to `replaced`."""
        if not checks:
            return
        second = self.run_again(steps, checks)
        has_masters = any(replaced.intersection(self.plan.leans_on(check)) for check in checks)
        for check, after in second.exercises.items():
            if after.score is None or after.score > (self.exercises[check].score or 0):
                if has_masters:
                    self.keep(check, self.score_alone(check, after), how)
                else:
                    self.keep(check, after, how, second)

    def keep(
        self, check: MasterCell, after: Exercise, how: str, outputs: Run | None = None
    ) -> None:
        """Take the new score, and the check cell's new output if `outputs` is given."""
        self.exercises[check] = after
        self.notes.append(f"Marked {check.name} again, {how}.")
        cell = self.plan.cell_of[check]
        if outputs:
            self.steps[check] = outputs.steps
        if outputs and cell in outputs.replies:
            self.replies[cell] = outputs.replies[cell]

    def score_alone(self, check: MasterCell, after: Exercise) -> Exercise:
        """Take only the score from a run that held the master's answers.

        Its message is dropped, because the student's code could have copied an answer into it.
        """
        if after.score is None:
            return unscored(check, "error", "A person must mark this: it could not be judged.")
        leaned_on = (
            self.exercises[earlier]
            for earlier in self.plan.leans_on(check)
            if earlier in self.replaceable
        )
        names = " and ".join(earlier.name for earlier in leaned_on if earlier.status != "passed")
        note = (
            f"Marked with a right {names} in place: one mistake is charged once." if names else ""
        )
        if after.status == "passed":
            return scored(check, 1, note)
        self.remarks[check] = note
        message = f"{self.exercises[check].message}\n{note}".strip()
        return scored(check, after.score / (check.points or 1), message)
