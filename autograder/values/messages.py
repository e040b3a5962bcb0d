"""The sentences that a student reads about a wrong answer, from the check or from the grader."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from autograder.values.failures import STOPPED, Failure
from autograder.values.libraries import is_from
from autograder.values.show import show
from autograder.values.verdicts import Mismatch

SHORT = 200  # characters; in a longer message, the data is moved below the reason


class Message(NamedTuple):
    reason: str
    data: str = ""

    def text(self, *hints: str) -> str:
        return "\n".join(filter(None, (self.reason, *hints, self.data)))


class Call(NamedTuple):
    name: str
    parameters: Sequence[str]
    arguments: Sequence[Any]

    def __str__(self) -> str:
        """Format the call as the student could type it."""
        names = [*(f"{name}=" for name in self.parameters), *[""] * len(self.arguments)]
        given = (name + show(value) for name, value in zip(names, self.arguments, strict=False))
        return f"{self.name}({', '.join(given)})"


def about_failure(call: Call, failure: Failure) -> Message:
    """Say that a call raised or had to be stopped, and where."""
    if failure.name == "BadData":
        return Message(f"{call} cannot be used: {failure.text[:300]}.")
    place = place_of(failure, call.name)
    if failure.name == STOPPED:
        what = f"{failure.text[:300]}{f', on {place}' if place else ''}."
    else:
        what = f"raised {failure.name[:60]}{f' on {place}' if place else ''}: {failure.text[:300]}"
    what = "\n".join([what.removesuffix(": "), *quoted(failure)])
    if len(str(call)) <= SHORT / 2:
        return Message(f"{call} {what}")
    return Message(f"{call.name}({', '.join(call.parameters)}) {what}", f"The call was {call}.")


def place_of(failure: Failure, name: str) -> str:
    if failure.line <= 0:
        return ""
    is_elsewhere = failure.function not in (name, "") and failure.function[0] != "<"
    return f"line {failure.line}" + (f", in {failure.function[:60]}" if is_elsewhere else "")


def quoted(failure: Failure) -> list[str]:
    """The student's line, and what its names held."""
    lines = [f"    {failure.code[:200]}"] if failure.code else []
    return [*lines, f"There {failure.names[:400]}."] if failure.names else lines


def about_output(call: Call, got: Any, error: BaseException, reason: str) -> Message:
    """Say that a call's output is wrong. `reason` is the error in words."""
    reason = reason.rstrip(".")
    data, ending = [f"The call was {call}.", f"It gave {show(got)}."], reason
    if isinstance(error, Mismatch):
        form = f" ({error})" if error.is_about_form and got is not None else ""
        ending = f"expected {show(error.want)}{form}"
        data.append(f"Expected {show(error.want)}.")
    sentence = f"{call} gave {show(got)}; {ending}."
    if len(sentence) <= SHORT:
        return Message(sentence)
    what = "gave None" if got is None else f"gave a wrong result: {reason}"
    return Message(f"{call.name}({', '.join(call.parameters)}) {what}.", "\n".join(data))


def about_none(name: str, ending: Failure | None) -> str:
    """Say why a function gave None, if the place where it ended is known."""
    if ending is None or ending.line <= 0:
        return ""
    place, code = place_of(ending, name), f"\n    {ending.code[:200]}" if ending.code else ""
    if ending.text:
        return f"The return on {place} gives None:{code}"
    return f"It ran out of lines after {place}. Does it end with a return?{code}"


def about_value(name: str, got: Any, reason: str) -> Message:
    """Say that a value is wrong. The right one is never given."""
    reason = reason.rstrip(".")
    sentence = f"{name} is {show(got)}; {reason}."
    if len(sentence) <= SHORT and not is_from(got, "sympy", "Basic"):
        return Message(sentence)
    return Message(f"{name}: {reason}.", f"It is {show(got)}.")
