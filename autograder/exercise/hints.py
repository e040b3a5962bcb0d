"""Diagnose a wrong answer that matches no slip, from what its tests saw."""

from autograder.exercise.answer import Answer
from autograder.exercise.outcomes import Outcome
from autograder.exercise.slips import Slip, outputs_of
from autograder.values.compare import difference, expect
from autograder.values.diagnosis import diagnose, rounding_hint
from autograder.values.failures import Failure
from autograder.values.libraries import is_from
from autograder.values.messages import about_none
from autograder.values.relations import Trial
from autograder.values.verdicts import Hold, Mismatch, Wrong


def hints_on(
    answer: Answer, error: BaseException, failed: Outcome | None, slips: list[Slip]
) -> list[str]:
    if not answer.is_function:
        if not isinstance(error, Mismatch):
            return []
        want = error.want
        if isinstance(answer.found, float):
            within = error.within
            return [rounding_hint(answer.found, within, lambda x: not difference(x, want, within))]
        if not (is_from(answer.found, "sympy", "Expr") and is_from(want, "sympy", "Expr")):
            return []
        from autograder.values.formulas import formula_hint

        return [formula_hint(answer.found, want)]
    if not (answer.is_shown and failed and failed.sent in answer.expected):
        return []
    calls = {call.sent: call for call in answer.calls if call.sent in answer.expected}
    if failed.sent not in calls:  # its output is large
        return []
    try:
        trials = [trial_of(answer, call) for call in calls.values()]
        slipped = [outputs_of(known, list(calls.values())) for known in slips]
        return diagnose(trials, list(calls).index(failed.sent), answer.parameters, slipped)
    except Hold:
        return []


def trial_of(answer: Answer, call: Outcome) -> Trial:
    is_right = not isinstance(call.got, Failure)
    try:
        if is_right:
            expect(call.got, *answer.expected[call.sent])
    except Wrong:
        is_right = False
    return Trial(call.arguments, call.got, answer.expected[call.sent].want, is_right)


def about_ending(answer: Answer, call: Outcome | None) -> str:
    """If a shown call gave None, say where the student's function ended."""
    if not (answer.is_shown and call and call.sent and call.got is None) or answer.stopped:
        return ""
    return about_none(answer.name, answer.source.ending(answer.name, call.sent))
