"""An answer that lost marks through something outside itself is marked again, in a new shell."""

from collections.abc import Set
from typing import Any

from autograder.marking.mending import Mending
from autograder.marking.passes import Pass, is_undefined
from autograder.marking.result import Exercise, scored, unscored
from autograder.marking.sitting import STOPPED
from autograder.notebook.master import Role
from autograder.notebook.repair import Placed

NONE: Set[Any] = frozenset()


class SecondChances:
    def __init__(self, first: Pass) -> None:
        self.first, self.plan, self.exercises = first, first.plan, first.exercises
        undefined = {p for p, reply in first.replies.items() if is_undefined(reply.failure)}
        self.mending = Mending(first.plan, undefined)
        self.notes: list[str] = []

    def give(self) -> list[str]:
        """Raises the first run's marks where it can, and returns notes on how."""
        plan, mending = self.plan, self.mending
        undefined = [check for check in self.losing() if check in self.first.undefined]
        lacking = list(filter(mending.missing_cells, undefined))
        self.mark_again(lacking, "after running a cell that it needs from elsewhere")

        wrong = {check for check in plan.hidden if self.exercises[check].status != "passed"}
        harmed = [
            check
            for check in self.losing()
            if any(e in wrong or mending.is_rebound(e, check) for e in plan.leans_on(check))
        ]
        self.mark_again(harmed, "with the earlier answers that it calls put right", wrong)

        # A scratch cell may have said `max = 3`. And two right answers can clash in style, as
        # when one hands sympy numbers to the other.
        unexplained = [
            check
            for check in filter(self.is_unexplained, self.losing())
            if mending.needless_scratch([check]) or set(plan.leans_on(check)) - wrong
        ]
        how = "apart from scratch cells and the style of earlier answers"
        self.mark_again(unexplained, how, set(plan.hidden), mending.needless_scratch(unexplained))
        return self.notes

    def losing(self) -> list[Role]:
        return [check for check, exercise in self.exercises.items() if exercise.is_wrong]

    def is_unexplained(self, check: Role) -> bool:
        if check in self.plan.hidden:
            return check not in self.first.hung and not self.exercises[check].slip
        failure = self.first.failure_in(self.plan.cell_of[check])
        return failure is not None and failure.name not in ("AssertionError", STOPPED)

    def mark_again(
        self, checks: list[Role], how: str, replaced: Set[Role] = NONE, dropped: Set[Placed] = NONE
    ) -> None:
        if not checks:
            return
        second = self.first.again(self.mending.steps(checks, replaced, dropped), checks)
        for check in checks:
            before, after = self.exercises[check], second.exercises[check]
            if replaced:
                after = self.score_alone(check, after)
            is_better = after.score is None or after.score > (before.score or 0)
            # The first retry also has the truer message: the undefined name was not the mistake.
            if is_better or (replaced is NONE and after.score == before.score):
                self.exercises[check] = after
                self.notes.append(f"Marked {check.name} again, {how}.")
                if not replaced and (cell := self.plan.cell_of[check]) in second.replies:
                    self.first.replies[cell] = second.replies[cell]

    def score_alone(self, check: Role, after: Exercise) -> Exercise:
        """That shell has held the master's answers, so nothing leaves it but the score."""
        if after.score is None:
            return unscored(check, "error", "A person must mark this: it could not be judged.")
        leaned_on = (self.exercises[earlier] for earlier in self.plan.leans_on(check))
        names = " and ".join(earlier.name for earlier in leaned_on if earlier.status != "passed")
        note = names and f"Marked with a right {names} in place: one mistake is charged once."
        if after.status == "passed":
            return scored(check, 1, note)
        message = f"{self.exercises[check].message}\n{note}".strip()
        return scored(check, after.score / (check.points or 1), message)
