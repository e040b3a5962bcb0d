"""The sentences that a student reads about a wrong answer, from the check or from the grader."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from autograder.values.arguments import split
from autograder.values.failures import BAD_DATA, MISSED_RETURNS, RETURNED_NONE, STOPPED, Failure
from autograder.values.libraries import is_from, is_table
from autograder.values.show import show
from autograder.values.verdicts import Mismatch

NOT_JUDGED = "recorded, not judged"
SHORT = 200  # characters; a failure with a message of this length is as good as any to report
ONE_LINE = 120  # in a longer sentence, the data is moved below the reason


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
        return f"{self.name}({written(self.arguments, self.parameters)})"

    @property
    def short(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


class Expression(NamedTuple):
    """Any other use of an answer, such as `model.predict([1, 2])`."""

    name: str  # the exercise's
    text: str
    short: str  # without its arguments

    def __str__(self) -> str:
        return self.text


def written(
    arguments: Sequence[Any], parameters: Sequence[str] = (), as_text: Callable[[Any], str] = show
) -> str:
    positional, keywords = split(arguments)
    names = [*(f"{name}=" for name in parameters), *[""] * len(positional)]
    given = [name + as_text(value) for name, value in zip(names, positional, strict=False)]
    return ", ".join([*given, *(f"{name}={as_text(value)}" for name, value in keywords.items())])


def about_failure(call: Call | Expression, failure: Failure) -> Message:
    """Say that a call raised or had to be stopped, and where."""
    if failure.name == BAD_DATA:
        return Message(f"{call} cannot be used: {failure.text[:300]}.")
    place = place_of(failure, call.name)
    if failure.name == STOPPED:
        what = f"{failure.text[:300]}{f', on {place}' if place else ''}."
    else:
        what = f"raised {failure.name[:60]}{f' on {place}' if place else ''}: {failure.text[:300]}"
    what = "\n".join([what.removesuffix(": "), *quoted(failure)])
    if len(str(call)) <= ONE_LINE * 2 / 3:
        return Message(f"{call} {what}")
    return Message(f"{call.short} {what}", f"The call was {call}.")


def place_of(failure: Failure, name: str) -> str:
    if failure.line <= 0:
        return ""
    is_elsewhere = failure.function not in (name, "") and failure.function[0] != "<"
    line = f"line {failure.line}" + (f" of {failure.file[:60]}" if failure.file else "")
    return line + (f", in {failure.function[:60]}" if is_elsewhere else "")


def quoted(failure: Failure) -> list[str]:
    """The student's line, and what its names held."""
    lines = [f"    {failure.code[:200]}"] if failure.code else []
    return [*lines, f"There {failure.names[:400]}."] if failure.names else lines


def about_output(call: Call | Expression, got: Any, error: BaseException, reason: str) -> Message:
    """Say that a call's output is wrong. `reason` is the error in words."""
    reason = reason.rstrip(".")
    data, ending = [f"The call was {call}.", f"It gave {show(got)}."], reason
    if isinstance(error, Mismatch):
        form = f" ({error})" if error.is_about_form and got is not None else ""
        if not form and show(got) == show(error.want):
            form = " (they differ in digits that are not shown)"
        ending = f"expected {show(error.want)}{form}"
        data.append(f"Expected {show(error.want)}.")
        reason = error.entry or reason
    sentence = f"{call} gave {show(got)}; {ending}."
    if len(sentence) <= ONE_LINE and not (is_table(got) or "of shape" in show(got, 30)):
        return Message(sentence)
    what = f"gave {'None' if got is None else 'the result below'}; {reason}"
    what = "gave None" if got is None and isinstance(error, Mismatch) else what
    what = what.replace("the result below; that is not right", "a wrong result")
    return Message(f"{call.short} {what}.", "\n".join(data))


def about_none(name: str, ending: Failure | None) -> str:
    """Say why a function gave None, if the place where it ended is known."""
    if ending is None or ending.line <= 0:
        return ""
    place, code = place_of(ending, name), f"\n    {ending.code[:200]}" if ending.code else ""
    if ending.name == RETURNED_NONE:
        return f"The return on {place} gives None:{code}"
    if ending.name == MISSED_RETURNS:
        return f"With this input it reaches no return. It ends after {place}:{code}"
    return f"Does it end with a return? It ends after {place}:{code}"


def about_value(name: str, got: Any, reason: str) -> Message:
    """Say that a value is wrong. The right one is never given."""
    reason = reason.rstrip(".")
    sentence = f"{name} is {show(got)}; {reason}."
    if len(sentence) <= ONE_LINE and not is_from(got, "sympy", "Basic"):
        return Message(sentence)
    return Message(f"{name}: {reason}.", f"Your answer was {show(got)}.")


def about_use(name: str, word: str, function: str, line: int, code: str, file: str) -> str:
    """Say that an answer names something that it may not."""
    place = place_of(Failure("", "", function, line, file=file), name)
    return f"{name} may not use `{word}`, but does on {place}:\n    {code}"
