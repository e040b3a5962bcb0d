"""Add advice to a wrong answer's message when its cell failed, or it is mistyped."""

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.notebook.code import uses_caret
from autograder.values.failures import STOPPED, Failure

SYMBOL_COMPARED = (
    "Python's max and if cannot decide about a symbol. In a formula, use ReLU or Step."
)
STAR_MISSING = "A product needs its *, as in 2 * x."
SYMBOL_AS_NUMBER = (
    "math and numpy cannot work on a symbol. In a formula, use sp.exp, sp.sqrt and so on."
)
QUOTES_MISSING = "If that is an option, put it in quotes."
CARET = "In Python ^ is not a power. Type ** instead."
STUB_LEFT = "The stub's `= ...` or `raise NotImplementedError()` still runs. Delete it."

# What Python, sympy and numpy say about those mistakes.
NOT_A_LITERAL = ("invalid decimal literal", "invalid imaginary literal")
NOT_A_NUMBER = ("Cannot convert expression to float", "ufunc does not support argument 0 of type")
UNDEFINED_OPTIONS = tuple(f"name '{letter}' is not defined" for letter in "ABCDEFGH")
XOR_FAILED = ("for ^", "_xor'")


def blame_the_cell(exercise: Exercise, failure: Failure) -> Exercise:
    """Report that the answer has no value because the cell that defines it failed."""
    cause = f"{failure.text}." if failure.name == STOPPED else f"raised {failure}"
    message = f"The cell that defines {exercise.name} {cause}"
    return replace(exercise, status="failed", message=message)


def advise(exercise: Exercise, failure: Failure | None, source: str, is_function: bool) -> Exercise:
    """Add any advice that applies. `failure` is the exception that the message reports."""
    lines = [exercise.message]
    if failure and (advice := advice_on(failure, exercise.name)):
        lines.append(advice)
    # A function may really mean exclusive or, so it is told only if the ^ is what failed.
    xor_failed = failure and any(phrase in failure.text for phrase in XOR_FAILED)
    if uses_caret(source) and (xor_failed or not is_function):
        lines.append(CARET)
    if exercise.status == "blank":
        lines.append(STUB_LEFT)
    return replace(exercise, message="\n".join(lines))


def advice_on(failure: Failure, exercise_name: str) -> str | None:
    if failure.name == "TypeError" and failure.text.startswith("cannot determine truth value"):
        return SYMBOL_COMPARED
    if failure.name == "SyntaxError" and failure.text.startswith(NOT_A_LITERAL):
        return STAR_MISSING
    if any(phrase in failure.text for phrase in NOT_A_NUMBER):
        return SYMBOL_AS_NUMBER
    if failure.name == "NameError" and failure.text.startswith(UNDEFINED_OPTIONS):
        is_own_name = f"'{exercise_name}'" in failure.text  # an exercise may be called A
        return None if is_own_name else QUOTES_MISSING
    return None
