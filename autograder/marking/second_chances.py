"""One mistake is charged once: an answer that calls an earlier one is tried with the master's."""

from autograder.marking.passes import Pass
from autograder.marking.result import Exercise, scored, unscored
from autograder.notebook.master import Role


def charge_once(first: Pass) -> None:
    plan, exercises = first.plan, first.exercises

    def losing() -> list[Role]:
        return [check for check in plan.hidden if exercises[check].status in ("failed", "partial")]

    wrong = {check for check in plan.hidden if exercises[check].status != "passed"}
    harmed = [
        check
        for check in losing()
        if any(e in wrong or plan.is_rebound(e, check) for e in plan.leans_on(check))
        or plan.skipped_but_needed(check)
    ]
    mark_again(first, harmed, wrong)
    # Two right answers can clash in style, as when one returns sympy numbers to the other.
    unexplained = [c for c in losing() if c not in first.hung and not exercises[c].slip]
    clashing = [check for check in unexplained if set(plan.leans_on(check)) - wrong]
    mark_again(first, clashing, set(plan.hidden))


def mark_again(first: Pass, checks: list[Role], replaced: set[Role]) -> None:
    """Those that are tried again after the last cell run alone: by then, in a shared run, the
    master's version of their own answer could be in place."""
    alone = [[check] for check in checks if check in first.undefined]
    together = [check for check in checks if check not in first.undefined]
    for group in filter(None, [together, *alone]):
        second = Pass(first.plan, first.conditions, first.suite, first.student, is_mended=True)
        second.run(first.plan.mended_steps(group, replaced), group, try_again=len(group) == 1)
        for check in group:
            leaned_on = (first.exercises[earlier] for earlier in first.plan.leans_on(check))
            causes = [earlier.name for earlier in leaned_on if earlier.status != "passed"]
            before = first.exercises[check]
            first.exercises[check] = better(check, before, second.exercises[check], causes)


def better(check: Role, before: Exercise, after: Exercise, causes: list[str]) -> Exercise:
    """The second shell has held right answers, so nothing leaves it but the score."""
    names = " and ".join(causes)
    note = f"Marked with a right {names} in place: one mistake is charged once." if causes else ""
    if after.score is None:
        return unscored(check, "error", "A person must mark this: it could not be judged.")
    if after.status == "passed":
        return scored(check, 1, note)
    if after.score > (before.score or 0):
        return scored(check, after.score / check.points, f"{before.message}\n{note}".strip())
    return before
