"""A student's answer as a hidden test sees it: a value to read, or a function to call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from autograder.notebook.code import functions_in
from autograder.notebook.master import MasterCell
from autograder.values.codec import FUNCTION, BadData, decode, encode
from autograder.values.compare import Mismatch, expect
from autograder.values.failures import Failure, Stopped
from autograder.values.show import show
from autograder.values.verdicts import Wrong

Arguments = Sequence[Any]


class Source(Protocol):
    """Reads and calls an answer: in the sandbox for a student, in this process for a slip."""

    def look(self, name: str) -> bytes | Failure: ...
    def call(self, name: str, arguments: list[bytes]) -> Sequence[bytes | Failure]: ...


class Cases:
    """Test inputs, with the reference function that gives their expected outputs.

    The outputs are computed on first use, and shared by all the submissions that a worker marks.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        inputs: Iterable[Arguments],
        within: float | None = None,
    ) -> None:
        self.reference = reference
        self.inputs = [tuple(arguments) for arguments in inputs]
        self.within = within
        if not self.inputs:
            raise ValueError("Cases needs at least one input")

    @cached_property
    def sent(self) -> list[bytes]:
        return [encode(arguments) for arguments in self.inputs]

    @cached_property
    def wanted(self) -> list[Any]:
        return [decode(encode(self.reference(*arguments))) for arguments in self.inputs]


@dataclass
class Outcome:
    """One call of a student's function: its arguments, plain and encoded, and its result."""

    arguments: Arguments
    sent: bytes
    got: Any  # data, or the Failure that came instead


def received(reply: bytes | Failure) -> Any:
    """Decode a reply from the sandbox. Bad data becomes a Failure."""
    try:
        return reply if isinstance(reply, Failure) else decode(reply)
    except BadData as error:
        return Failure("BadData", str(error))


class Answer:
    """The `answer` fixture. It records each call, so that a failure can say which one it was."""

    def __init__(self, check: MasterCell, source: Source, student: str | None = None) -> None:
        self.check = check
        self.name = check.name
        self.source = source
        self.student = student
        self.calls: list[Outcome] = []
        self.is_function = False  # whether a test has tried to call it
        self.current: Outcome | None = None  # the call that a failure now would be about

    @cached_property
    def found(self) -> Any:
        """The value of the exercise's name, or a Failure that says why it has none."""
        return received(self.source.look(self.name))

    @property
    def value(self) -> Any:
        """The value of the exercise's name. Raises Wrong if it has none."""
        self.current = None
        if isinstance(self.found, Failure):
            raise Wrong(str(self.found))
        return self.found

    def earlier(self, name: str) -> Any:
        """The value of another name in the notebook as it now stands, or None."""
        found = received(self.source.look(name))
        return None if isinstance(found, Failure) or found is ... else found

    def __call__(self, *arguments: Any) -> Any:
        ((_, got),) = self.each([arguments])
        return got

    def each(
        self, inputs: Iterable[Arguments], sent: list[bytes] | None = None
    ) -> Iterator[tuple[Arguments, Any]]:
        """Call the function on all the inputs at once, and yield each input with its output."""
        self.is_function = True
        inputs = list(inputs)
        sent = sent or [encode(tuple(arguments)) for arguments in inputs]
        if self.value != FUNCTION:
            raise Wrong("it should be a function")
        try:
            replies = self.source.call(self.name, sent)
        except Stopped as stopped:
            index = min(stopped.steps, len(inputs) - 1)
            self.current = Outcome(inputs[index], sent[index], None)
            raise
        calls = list(map(Outcome, inputs, sent, map(received, replies)))
        self.calls += calls
        for call in calls:
            self.current = call  # for as long as the test is looking at it
            if isinstance(call.got, Failure):
                raise Wrong(str(call.got))
            yield call.arguments, call.got

    def matches(self, cases: Cases) -> None:
        for want, (_, got) in zip(cases.wanted, self.each(cases.inputs, cases.sent), strict=True):
            expect(got, want, cases.within)

    def failure_in_view(self) -> Failure | None:
        """Return the Failure, if any, of the current call, or else of reading the name."""
        got = self.current.got if self.current else self.found
        return got if isinstance(got, Failure) else None

    def describe(self, error: BaseException, test: Callable[..., Any]) -> str:
        """Write the sentence that the student reads about a failed test.

        The expected output is shown for a function call, but never for a value, which it would give
        away.
        """
        call = self.current
        subject = self.written(call) if call else self.name
        if isinstance(error, Stopped):
            return f"{subject} {error}."
        got = call.got if call else self.found
        if isinstance(got, Failure) and call and got.name != "BadData":
            return f"{subject} raised {got}"
        if isinstance(got, Failure):
            return f"{subject} cannot be used: {got.text}."
        reason = str(error) or f"it fails this test: {test.__doc__ or test.__name__}"
        if call and isinstance(error, Mismatch):
            form = f" ({error})" if error.is_about_form and got is not None else ""
            reason = f"expected {show(error.want)}{form}"
        advice = " Does it end with a return?" if call and got is None else ""
        return f"{subject} {'gave' if call else 'is'} {show(got)}; {reason.rstrip('.')}.{advice}"

    def written(self, call: Outcome) -> str:
        """Format a call as the student could type it."""
        parameters = functions_in((self.check.answer or self.check).source).get(self.name, [])
        given = [
            f"{parameters[index]}={show(value)}" if index < len(parameters) else show(value)
            for index, value in enumerate(call.arguments)
        ]
        return f"{self.name}({', '.join(given)})"
