"""Test inputs, with the reference function that gives their expected outputs."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from autograder.objects.sending import NeverSent
from autograder.values.arguments import Arguments, call_with, joined
from autograder.values.codec import decode, encode, encode_if_small
from autograder.values.compare import largest_in
from autograder.values.flat import BadData

Compare = Callable[[Any, Any], Any]  # from what was got and what is wanted to whether they agree


class Expected(NamedTuple):
    """What `expect` needs in order to judge one output."""

    want: Any
    within: float | None
    largest: float | None


def as_arguments(given: Arguments | Mapping[str, Any]) -> tuple[Any, ...]:
    """Read one input: a tuple of arguments, or a dict of them by keyword."""
    return joined((), given) if isinstance(given, Mapping) else tuple(given)


class Cases(NeverSent):
    """The outputs are computed on first use, and shared by all the submissions that a worker marks.

    `complete` says that there are no other inputs, so that none can be kept secret.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        inputs: Iterable[Arguments | Mapping[str, Any]],
        within: float | None = None,
        complete: bool = False,
        compare: Compare | None = None,
    ) -> None:
        self.reference = reference
        self.inputs = list(map(as_arguments, inputs))
        self.within = within
        self.complete = complete
        self.compare = compare
        self.accepted: set[object] = set()  # most right answers give the very same bytes
        if not self.inputs:
            raise ValueError("Cases needs at least one input")

    @cached_property
    def sent(self) -> list[bytes]:
        """Each input, encoded. One that is large, or is not all data, is b""."""
        return list(map(encode_if_small, self.inputs))

    @cached_property
    def wanted(self) -> list[Any]:
        if self.compare:  # it gets the reference's output as it is
            return [output_of(self.reference, arguments) for arguments in self.inputs]
        inputs = (Input(*pair) for pair in zip(self.inputs, self.sent, strict=True))
        return [(shared_want if each.sent else want_for)(self.reference, each) for each in inputs]

    @cached_property
    def needs_more(self) -> bool:
        """Whether a right output may be large, or may be an object."""
        return bool(self.compare) or not all(map(encode_if_small, self.wanted))

    @cached_property
    def largest(self) -> float:
        return largest_in(self.wanted)

    @cached_property
    def expected(self) -> dict[bytes, Expected]:
        pairs = () if self.compare else zip(self.sent, self.wanted, strict=True)
        return {sent: Expected(want, self.within, self.largest) for sent, want in pairs if sent}


@dataclass(frozen=True)
class Input:
    """A call's arguments. Two are equal if they are encoded alike."""

    arguments: Arguments = field(compare=False)
    sent: bytes


def output_of(reference: Callable[..., Any], arguments: Arguments) -> Any:
    return call_with(reference, deepcopy(arguments))  # a reference may change its arguments


def want_for(reference: Callable[..., Any], given: Input) -> Any:
    output = output_of(reference, given.arguments)
    try:
        return decode(encode(output))
    except BadData:  # it is large
        return output


# For an input that the shown and the secret cases share.
shared_want = lru_cache(maxsize=4096)(want_for)
