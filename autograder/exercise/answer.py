"""A student's answer as a hidden test sees it: a value to read, or a function to call."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol

from autograder.notebook.master import MasterCell
from autograder.values.codec import decode, encode
from autograder.values.compare import expect, expect_unchanged, largest_in
from autograder.values.failures import NOT_CALLABLE, Failure, Stopped
from autograder.values.flat import BadData
from autograder.values.messages import Call, Message, about_failure, about_output, about_value
from autograder.values.verdicts import Wrong

Arguments = Sequence[Any]


class Source(Protocol):
    """Reads and calls an answer: in the sandbox for a student, in this process for a slip."""

    def look(self, name: str) -> bytes | Failure: ...
    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]: ...
    def ending(self, name: str, arguments: bytes) -> Failure | None: ...


class RestIsSecret(Exception):
    """Ends a test on the shown inputs, which has come to an input that is held back."""


class Expected(NamedTuple):
    """What `expect` needs in order to judge one output."""

    want: Any
    within: float | None
    largest: float | None


class Cases:
    """Test inputs, with the reference function that gives their expected outputs.

    The outputs are computed on first use, and shared by all the submissions that a worker marks.
    `complete` says that there are no other inputs, so that none can be kept secret.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        inputs: Iterable[Arguments],
        within: float | None = None,
        complete: bool = False,
    ) -> None:
        self.reference = reference
        self.inputs = [tuple(arguments) for arguments in inputs]
        self.within = within
        self.complete = complete
        if not self.inputs:
            raise ValueError("Cases needs at least one input")

    @cached_property
    def sent(self) -> list[bytes]:
        return [encode(arguments) for arguments in self.inputs]

    @cached_property
    def wanted(self) -> list[Any]:
        pairs = zip(self.inputs, self.sent, strict=True)
        return [wanted_for(self.reference, Input(*pair)) for pair in pairs]

    @cached_property
    def largest(self) -> float:
        return largest_in(self.wanted)

    @cached_property
    def expected(self) -> dict[bytes, Expected]:
        pairs = zip(self.sent, self.wanted, strict=True)
        return {sent: Expected(want, self.within, self.largest) for sent, want in pairs}


@dataclass(frozen=True)
class Input:
    """A call's arguments. Two are equal if they are encoded alike."""

    arguments: Arguments = field(compare=False)
    sent: bytes


@lru_cache(maxsize=4096)
def wanted_for(reference: Callable[..., Any], given: Input) -> Any:
    """Call a reference once for an input that the shown and the secret cases share."""
    # On a copy, because a reference may change its arguments.
    return decode(encode(reference(*deepcopy(given.arguments))))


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
    """The `answer` fixture. It records each call, so that a failure can say which one it was.

    Its calls are described only if they are shown. Any input that is `held_back` is left out.
    """

    def __init__(
        self,
        check: MasterCell,
        source: Source,
        student: str | None = None,
        is_shown: bool = False,
        held_back: Collection[bytes] = (),
    ) -> None:
        self.is_shown = is_shown
        self.held_back = held_back
        self.expected: dict[bytes, Expected] = {}  # by input, where a test has one right output
        self.is_complete = False  # whether a test said that it tries every possible input
        self.check = check
        self.name = check.name
        self.parameters = check.parameters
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

    def __call__(self, *arguments: Any) -> Any:
        if (sent := encode(arguments)) in self.held_back:
            raise RestIsSecret
        (call,) = self.outcomes([arguments], [sent])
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
        self.is_complete |= cases.complete
        self.expected |= cases.expected
        for call in self.outcomes(cases.inputs, cases.sent, watched):
            expect(call.got, *self.expected[call.sent])
            for place, left in zip(watched, call.left, strict=True):
                expect_unchanged(left, call.arguments[place], self.parameters[place])

    def satisfies(
        self, holds: Callable[..., Any], inputs: Iterable[Arguments] | None = None
    ) -> None:
        """Check a property of the value, or of the function's output on each input."""
        if inputs is None:
            holds(self.value)
            return
        for arguments, got in self.each(inputs):
            holds(got, *arguments)

    def outcomes(
        self,
        inputs: Sequence[Arguments],
        sent: list[bytes],
        watched: tuple[int, ...] = (),
    ) -> Iterator[Outcome]:
        """Make all the calls in one trip, and yield each. Raise Wrong at one that failed."""
        self.is_function = True
        if self.held_back:
            kept = [index for index, each in enumerate(sent) if each not in self.held_back]
            inputs, sent = [inputs[index] for index in kept], [sent[index] for index in kept]
        if self.stopped:
            raise self.stopped  # a test that carries on must not wait for the limit again
        self.current = None
        if isinstance(self.found, Failure):
            raise Wrong(str(self.found))
        if not sent:
            return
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

    def describe(self, error: BaseException, test: Callable[..., Any]) -> Message:
        """Write what the student reads about a failed test.

        The expected output is shown for a function call, but never for a value, which it would give
        away. Nothing is shown of a secret call.
        """
        call, purpose = self.current, test.__doc__ or test.__name__
        shown = Call(self.name, self.parameters, call.arguments) if call and self.is_shown else None
        if isinstance(error, Stopped):
            return Message(f"{shown or self.name} {error}.")
        if self.calls and not self.is_shown:
            return Message(f"{self.name} fails this test, on a secret input: {purpose}")
        got = call.got if call else self.found
        reason = str(error) or f"it fails this test: {purpose}"
        if isinstance(got, Failure):
            unusable = Message(f"{self.name} cannot be used: {got.text}.")
            return about_failure(shown, got) if shown else unusable
        if shown:
            return about_output(shown, got, error, reason)
        return about_value(self.name, got, reason)
