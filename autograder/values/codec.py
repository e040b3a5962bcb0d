"""Encode values as bytes, to cross the sandbox's wall, and decode them."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from autograder.values.flat import MAX_BYTES, BadData, Budget, check_size, flatten, rebuild


def encode(value: Any) -> bytes:
    data = msgspec.msgpack.encode(flatten(value, Budget(), 0))
    check_size(data, MAX_BYTES)
    return data


def decode(data: bytes, with_tensors: bool = False) -> Any:
    """Undo `encode`. A torch tensor becomes a numpy array, unless `with_tensors` is true."""
    check_size(data, MAX_BYTES)
    try:
        return rebuild(msgspec.msgpack.decode(data), Budget(), 0, with_tensors)
    except BadData:
        raise
    except Exception as error:
        raise BadData("the value is not plain data") from error


def call_on(function: Callable[..., Any], sent: bytes, watched: Sequence[int]) -> Any:
    """Return the function's output, with the arguments at the `watched` places if there are any."""
    arguments = decode(sent, with_tensors=True)
    output = function(*arguments)
    return (output, [arguments[place] for place in watched]) if watched else output
