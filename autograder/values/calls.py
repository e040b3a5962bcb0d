"""Call a function on encoded arguments: a student's in the sandbox, or a slip outside it."""

from collections.abc import Callable, Sequence
from typing import Any

from autograder.values.codec import decode


def call_on(function: Callable[..., Any], sent: bytes, watched: Sequence[int]) -> Any:
    """Return the function's output, with the arguments at the `watched` places if there are any."""
    arguments = decode(sent, with_tensors=True)
    output = function(*arguments)
    return (output, [arguments[place] for place in watched]) if watched else output
