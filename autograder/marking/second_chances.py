"""An answer that lost marks through something outside itself is marked again, in a new shell."""

from autograder.exercise.score import Exercise, scored, unscored
from autograder.marking.mending import Mending
from autograder.marking.run import Run, is_undefined
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed
from autograder.values.failures import STOPPED


class SecondChances:
    """Raises the first run's marks where it can."""

    def __init__(self, first: Run) -> None:
        self.first, self.plan, self.exercises = first, first.plan, first.exercises
        undefined = {p for p, reply in first.replies.items() if is_undefined(reply.failure)}
        self.mending = Mending(first.plan, undefined)
        self.notes: list[str] = []

    def give(self) -> list[str]:
        """Returns notes on how."""
        self.with_later_cells()
        wrong = {check for check in self.plan.hidden if self.exercises[check].status != "passed"}
        self.with_right_answers(wrong)
        self.on_its_own(wrong)
        return self.notes

    def with_later_cells(self) -> None:
        """`affine` calls a helper that is defined at the foot of the notebook."""
        undefined = [check for check in self.losing() if check in self.first.undefined]
        if not (checks := list(filter(self.mending.missing_cells, undefined))):
            return
        second = self.first.again(self.mending.steps(checks, set(), set()), checks)
        for check, after in second.exercises.items():
            # The same mark has the truer message now: the undefined name was not the mistake.
            if after.score is None or after.score >= (self.exercises[check].score or 0):
                self.keep(check, after, "after running a cell that it needs from elsewhere", second)

    def with_right_answers(self, wrong: set[MasterCell]) -> None:
        """`collapse` calls `compose`, which is wrong, or was later set to 3."""
        checks = []
        for check in self.losing():
            called = self.plan.leans_on(check)
            if any(each in wrong or self.mending.is_rebound(each, check) for each in called):
                checks.append(check)
        self.mark_again(checks, wrong, set(), "with the earlier answers that it calls put right")

    def on_its_own(self, wrong: set[MasterCell]) -> None:
        """A scratch cell said `max = 3`, or a right answer hands sympy numbers to this one."""
        checks = [
            check
            for check in filter(self.is_unexplained, self.losing())
            if self.mending.needless_scratch([check]) or set(self.plan.leans_on(check)) - wrong
        ]
        how = "apart from scratch cells and the style of earlier answers"
        self.mark_again(checks, set(self.plan.hidden), self.mending.needless_scratch(checks), how)

    def losing(self) -> list[MasterCell]:
        return [check for check, exercise in self.exercises.items() if exercise.is_wrong]

    def is_unexplained(self, check: MasterCell) -> bool:
        if check in self.plan.hidden:
            return check not in self.first.hung and not self.exercises[check].slip
        failure = self.first.failure_in(self.plan.cell_of[check])
        return failure is not None and failure.name not in ("AssertionError", STOPPED)

    def mark_again(
        self, checks: list[MasterCell], replaced: set[MasterCell], dropped: set[Placed], how: str
    ) -> None:
        """With the master's answers to `replaced`, and without the `dropped` cells."""
        if not checks:
            return
        second = self.first.again(self.mending.steps(checks, replaced, dropped), checks)
        for check, after in second.exercises.items():
            if after.score is None or after.score > (self.exercises[check].score or 0):
                if replaced:
                    self.keep(check, self.score_alone(check, after), how)
                else:
                    self.keep(check, after, how, second)

    def keep(
        self, check: MasterCell, after: Exercise, how: str, outputs: Run | None = None
    ) -> None:
        self.exercises[check] = after
        self.notes.append(f"Marked {check.name} again, {how}.")
        if outputs and (cell := self.plan.cell_of[check]) in outputs.replies:
            self.first.replies[cell] = outputs.replies[cell]

    def score_alone(self, check: MasterCell, after: Exercise) -> Exercise:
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
