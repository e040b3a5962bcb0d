"""What to add to a failure's message when the trouble is with the cell, or with how it is typed."""

import re

from autograder.exercise.score import Exercise
from autograder.notebook.code import uses_caret
from autograder.values.failures import STOPPED, Failure

FOR_ERRORS = {
    r"TypeError: cannot determine truth value": (
        "Python's max and if cannot decide about a symbol. In a formula, use ReLU or Step."
    ),
    r"SyntaxError: invalid (decimal|imaginary) literal": "A product needs its *, as in 2 * x.",
    r"Cannot convert expression to float|ufunc does not support argument 0 of type": (
        "math and numpy cannot work on a symbol. In a formula, use sp.exp, sp.sqrt and so on."
    ),
    r"NameError: name '[A-H]' is not defined": "If that is an option, put it in quotes.",
}
CARET = "In Python ^ is not a power. Type ** instead."
STUB_LEFT = "The stub's `= ...` or `raise NotImplementedError()` still runs. Delete it."


def blame_the_cell(exercise: Exercise, failure: Failure) -> None:
    """The name holds nothing, because the cell that should define it failed."""
    cause = f"{failure.text}." if failure.name == STOPPED else f"raised {failure}"
    exercise.status, exercise.message = "failed", f"The cell that defines {exercise.name} {cause}"


def advise(exercise: Exercise, source: str, is_function: bool) -> None:
    advice = [text for error, text in FOR_ERRORS.items() if re.search(error, exercise.message)]
    # In a function, ^ may be meant, unless it is what failed.
    if uses_caret(source) and (not is_function or re.search(r"for \^|_xor'", exercise.message)):
        advice.append(CARET)
    if exercise.status == "blank":
        advice.append(STUB_LEFT)
    exercise.message = "\n".join([exercise.message, *advice])
