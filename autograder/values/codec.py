"""Encode values as bytes, to cross the sandbox's wall, and decode them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from autograder.values.arguments import call_with
from autograder.values.flat import BadData, Budget, check_size, flatten, rebuild
from autograder.values.opaque import Opaque


class NotData(Exception):
    """A value has a part that would not arrive as it is."""


class OnlyData(Budget):
    def flatten_own(self, value: Any) -> None:
        if type(value) not in (list, tuple) and isinstance(value, Iterator):
            raise NotData

    def flatten_object(self, value: Any, placeholder: Opaque) -> Any:
        raise NotData


def encode(value: Any, budget: Budget | None = None) -> bytes:
    budget = budget or Budget()
    data = msgspec.msgpack.encode(flatten(value, budget, 0))
    check_size(data, budget.most_bytes)
    return data


def decode(data: bytes, with_tensors: bool = False, budget: Budget | None = None) -> Any:
    """Undo `encode`. A torch tensor becomes a numpy array, unless `with_tensors` is true."""
    budget = budget or Budget()
    check_size(data, budget.most_bytes)
    try:
        return rebuild(msgspec.msgpack.decode(data), budget, 0, with_tensors)
    except BadData:
        raise
    except Exception as error:
        raise BadData("the value is not plain data") from error


def encode_if_small(value: Any) -> bytes:
    """Encode a value that is all data, and within the usual limits. For any other, return b""."""
    try:
        return encode(value, OnlyData())
    except (NotData, BadData):
        return b""


def call_on(function: Callable[..., Any], sent: bytes, watched: Sequence[int]) -> Any:
    """Return the function's output, with the `watched` arguments if there are any."""
    arguments = decode(sent, with_tensors=True)
    output = call_with(function, arguments)
    return (output, [arguments[place] for place in watched]) if watched else output
