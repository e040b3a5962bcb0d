"""Where an answer is read and called, and what comes of one call."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from autograder.notebook.rules import Use
from autograder.objects.steps import Buffers, Done, Step
from autograder.values.arguments import Arguments
from autograder.values.codec import decode
from autograder.values.failures import BAD_DATA, Failure
from autograder.values.flat import BadData


class Source(Protocol):
    """Reads and calls an answer: in the sandbox for a student, in this process for a slip."""

    def look(self, name: str) -> bytes | Failure: ...
    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]: ...
    def ending(self, name: str, arguments: bytes) -> Failure | None: ...
    def take(self, step: Step, buffers: Buffers, received_bytes: int) -> Done: ...
    def first_use(self, name: str, words: Collection[str]) -> Use | None: ...


@dataclass
class Outcome:
    """One call of a student's function: its arguments, plain and encoded, and its result."""

    arguments: Arguments
    sent: bytes  # empty if they are large, or are not all data
    got: Any  # data, or the Failure that came instead
    left: Sequence[Any] = ()  # the watched arguments, as the call left them
    reply: bytes = b""  # those and the output, encoded, if they came in one trip with others


def received(reply: bytes | Failure, with_tensors: bool = False) -> Any:
    """Decode a reply from the sandbox. Bad data becomes a Failure."""
    try:
        return reply if isinstance(reply, Failure) else decode(reply, with_tensors)
    except BadData as error:
        return Failure(BAD_DATA, str(error))


def outcome_of(
    arguments: Arguments, sent: bytes, reply: bytes | Failure, watched: int, with_tensors: bool
) -> Outcome:
    """Read the reply to a call. After the output, it holds this many watched arguments."""
    got = received(reply, with_tensors)
    if isinstance(reply, Failure) or isinstance(got, Failure):
        return Outcome(arguments, sent, got)
    if not watched:
        return Outcome(arguments, sent, got, (), reply)
    match got:
        case output, list(left) if len(left) == watched:
            return Outcome(arguments, sent, output, left, reply)
    return Outcome(arguments, sent, Failure(BAD_DATA, "the value is not plain data"))


def is_too_large(got: Any) -> bool:
    return isinstance(got, Failure) and got.name == BAD_DATA and "too large" in got.text
