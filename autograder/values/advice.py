"""Advice on a mistyped answer, from the exception that it raised."""

import re
from collections.abc import Collection, Sequence

from autograder.values.failures import STOPPED, Failure
from autograder.values.messages import place_of, quoted
from autograder.values.reading import OPTIONS

SYMBOL_COMPARED = (
    "Python's max and if, numpy, and any function that uses them, cannot decide about a symbol. "
    "In a formula, use ReLU or Step."
)
STAR_MISSING = "A product needs its *, as in 2 * x."
SYMBOL_AS_NUMBER = (
    "math and numpy cannot work on a symbol. In a formula, use sp.exp, sp.sqrt and so on."
)
QUOTES_MISSING = "If that is an option, put it in quotes."
CALL_MISSING = "A method is called with round brackets, as in xs.mean()."
CARET = "In Python ^ is not a power. Type ** instead."
STUB_LEFT = "The stub's `= ...` or `raise NotImplementedError()` still runs. Delete it."

# What Python, sympy and numpy say about those mistakes.
NOT_A_LITERAL = ("invalid decimal literal", "invalid imaginary literal")
NOT_A_NUMBER = ("Cannot convert expression to float", "ufunc does not support argument 0 of type")
NOT_A_FUNCTION = tuple(f"'{kind}' object is not callable" for kind in ("Symbol", "Add", "Mul"))
UNDEFINED = re.compile(r"name '(\w+)' is not defined")
XOR_FAILED = ("for ^", "_xor'")


def about_failed_cell(name: str, failure: Failure) -> str:
    """Say that an answer has no value because the cell that defines it failed."""
    if failure.name == STOPPED:
        return f"The cell that defines {name} {failure.text}."
    place = f" on {place_of(failure, name)}" if failure.line > 0 else ""
    error = f"{failure.name[:60]}{place}: {failure.text[:300]}".removesuffix(": ")
    return "\n".join([f"The cell that defines {name} raised {error}", *quoted(failure)])


def about_failed_file(file: str, failure: Failure) -> str:
    """Say that an answer has no value because its file cannot be imported."""
    if failure.name == STOPPED:
        return f"Importing {file} {failure.text}."
    place = f" on line {failure.line}" if failure.line > 0 and failure.file == file else ""
    error = f"{failure.name[:60]}{place}: {failure.text[:300]}".removesuffix(": ")
    return "\n".join([f"Importing {file} raised {error}", *(quoted(failure) if place else ())])


def advice_on(failure: Failure | None, name: str, known: Collection[str]) -> str:
    """Advise on an exception from the exercise `name`, in a notebook with these `known` names."""
    if failure is None:
        return ""
    if failure.name == "TypeError" and failure.text.startswith("cannot determine truth value"):
        return SYMBOL_COMPARED
    if failure.name == "SyntaxError" and failure.text.startswith(NOT_A_LITERAL):
        return STAR_MISSING
    if failure.name == "TypeError" and failure.text.startswith(NOT_A_FUNCTION):
        return STAR_MISSING
    if failure.name == "TypeError" and re.search(r"'(builtin_function_or_)?method'", failure.text):
        return CALL_MISSING
    if any(phrase in failure.text for phrase in NOT_A_NUMBER):
        return SYMBOL_AS_NUMBER
    if failure.name == "NameError" and (found := UNDEFINED.match(failure.text)):
        return advice_on_name(found[1], known) if found[1] != name else ""
    return ""


def advice_on_name(undefined: str, known: Collection[str]) -> str:
    if undefined in OPTIONS:
        return QUOTES_MISSING
    alike = sorted(name for name in known if name.lower() == undefined.lower())
    if alike and undefined not in known and len(undefined) > 1:
        return f"Did you mean {alike[0]}? Capital letters count."
    if undefined in ("sqrt", "exp", "log", "tanh", "erf"):
        return f"Name its library: sp.{undefined} in a formula, or math.{undefined} for a number."
    return ""


def advice_on_caret(failure: Failure | None, is_function: bool) -> str:
    """Advise on an answer that has a ^.

    A function may really mean exclusive or, so it is told only if the ^ is what failed.
    """
    xor_failed = failure and any(phrase in failure.text for phrase in XOR_FAILED)
    return CARET if xor_failed or not is_function else ""


def advice_on_order(name: str, typed: Sequence[str], asked: Sequence[str]) -> str:
    """Advise on a function whose `def` has the right parameters in the wrong order."""
    if list(typed) != list(asked) and sorted(typed) == sorted(asked):
        return f"Look at your def. The order must be {name}({', '.join(asked)})."
    return ""
