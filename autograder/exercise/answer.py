"""A student's answer as a hidden test sees it: a value to read, or a function to call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from autograder.notebook.code import functions_in
from autograder.notebook.master import MasterCell
from autograder.values.codec import BadData, decode, encode
from autograder.values.compare import Mismatch, difference, expect, largest_in
from autograder.values.failures import NOT_CALLABLE, Failure, Stopped
from autograder.values.show import show
from autograder.values.verdicts import Wrong

Arguments = Sequence[Any]


class Source(Protocol):
    """Reads and calls an answer: in the sandbox for a student, in this process for a slip."""

    def look(self, name: str) -> bytes | Failure: ...
    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]: ...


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
        # On copies, because a reference may change its arguments.
        return [decode(encode(self.reference(*deepcopy(each)))) for each in self.inputs]

    @cached_property
    def largest(self) -> float:
        return largest_in(self.wanted)


@dataclass
class Outcome:
    """One call of a student's function: its arguments, plain and encoded, and its result."""

    arguments: Arguments
    sent: bytes
    got: Any  # data, or the Failure that came instead
    left: Sequence[Any] = ()  # the watched arguments, as the call left them


def received(reply: bytes | Failure) -> Any:
    """Decode a reply from the sandbox. Bad data becomes a Failure."""
    try:
        return reply if isinstance(reply, Failure) else decode(reply)
    except BadData as error:
        return Failure("BadData", str(error))


def outcome_of(arguments: Arguments, sent: bytes, reply: bytes | Failure, watched: int) -> Outcome:
    """Read the reply to a call. After the output, it holds this many watched arguments."""
    got = received(reply)
    if not watched or isinstance(got, Failure):
        return Outcome(arguments, sent, got)
    match got:
        case output, list(left) if len(left) == watched:
            return Outcome(arguments, sent, output, left)
    return Outcome(arguments, sent, Failure("BadData", "the value is not plain data"))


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
        self.stopped: Stopped | None = None  # set once a call has hung or crashed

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

    @cached_property
    def parameters(self) -> list[str]:
        """The names of the function's parameters, as the master gives them."""
        return functions_in((self.check.answer or self.check).source).get(self.name, [])

    def __call__(self, *arguments: Any) -> Any:
        (call,) = self.outcomes([arguments], [encode(arguments)])
        return call.got

    def each(self, inputs: Iterable[Arguments]) -> Iterator[tuple[Arguments, Any]]:
        """Call the function on all the inputs at once, and yield each input with its output."""
        inputs = list(inputs)
        for call in self.outcomes(inputs, [encode(tuple(arguments)) for arguments in inputs]):
            # A copy, because the test may pass it to a reference, and later students get it too.
            yield deepcopy(call.arguments), call.got

    def matches(self, cases: Cases, unchanged: Sequence[str] = ()) -> None:
        """Check the function's outputs, and that it leaves the `unchanged` parameters alone."""
        watched = tuple(map(self.parameters.index, unchanged))
        calls = self.outcomes(cases.inputs, cases.sent, watched)
        for want, call in zip(cases.wanted, calls, strict=True):
            expect(call.got, want, cases.within, cases.largest)
            for place, left in zip(watched, call.left, strict=True):
                given = call.arguments[place]
                if encode(left) != encode(given) and difference(left, given):
                    name = self.parameters[place]
                    raise Wrong(f"that is right, but it changed the caller's {name}")

    def outcomes(
        self, inputs: Sequence[Arguments], sent: list[bytes], watched: tuple[int, ...] = ()
    ) -> Iterator[Outcome]:
        """Make all the calls in one trip, and yield each. Raise Wrong at one that failed."""
        self.is_function = True
        if self.stopped:
            raise self.stopped  # a test that carries on must not wait for the limit again
        self.current = None
        if isinstance(self.found, Failure):
            raise Wrong(str(self.found))
        try:
            replies = self.source.call(self.name, sent, watched)
        except Stopped as stopped:
            index = min(stopped.steps, len(inputs) - 1)
            self.current = Outcome(inputs[index], sent[index], None)
            self.stopped = stopped
            raise
        if Failure(NOT_CALLABLE, "") in replies:
            raise Wrong("it should be a function")
        calls = [
            outcome_of(*each, len(watched)) for each in zip(inputs, sent, replies, strict=True)
        ]
        self.calls += calls
        for call in calls:
            self.current = call  # for as long as the test is looking at it
            if isinstance(call.got, Failure):
                raise Wrong(str(call.got))
            yield call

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
        parameters = self.parameters
        given = [
            f"{parameters[index]}={show(value)}" if index < len(parameters) else show(value)
            for index, value in enumerate(call.arguments)
        ]
        return f"{self.name}({', '.join(given)})"
