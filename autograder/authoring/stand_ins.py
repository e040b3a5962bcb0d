"""Put made-up answers (slips, junk and memorised examples) through the hidden tests."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from autograder.exercise.judge import judging
from autograder.exercise.score import Exercise
from autograder.exercise.suite import Suite
from autograder.notebook.master import MasterCell
from autograder.values.arguments import joined
from autograder.values.codec import encode, encode_if_small
from autograder.values.relations import is_same

Example = tuple[Sequence[Any], Any]  # a call's arguments, and its right output

JUNK: list[Any] = [
    None, "text", -7777.5, math.nan, math.inf, 10**400, Fraction(-7777, 3), object(), {"a": 1},
    [], [[]], ([], []), [([], [])], [None, None], ["a", "b"], [[7777.5], [1, 2]], {7777},
    np.full((2, 2, 2), 7777.5), [([[math.nan]], [0])], [[[1, 2], [3]], 4], sp.Symbol("stray"),
]  # fmt: skip


def judge(suite: Suite, check: MasterCell, make: Callable[..., Any], **others: Any) -> Exercise:
    return judging(suite, check, make, **others).exercise()


def constant(value: Any) -> Callable[..., Any]:
    return lambda *_, **__: value


def recording_cell(check: MasterCell) -> str:
    """Code that runs a visible check, and leaves the calls that it made in `_examples`."""
    return f"""
def _record(function, examples, running=[]):
    def recorded(*arguments):
        running.append(1)
        output = function(*arguments)
        running.pop()
        if not running:
            examples.append((arguments, output))
        return output
    return recorded
_examples, _original = [], {check.name}
{check.name} = _record(_original, _examples)
{check.released}
{check.name} = _original
"""


def memorisers(examples: list[Example]) -> Iterator[Callable[..., Any]]:
    """Yield functions that look their input up in a table of examples.

    On any other input, each one repeats the output of one of the examples.
    """
    table = {encode(tuple(arguments)): output for arguments, output in examples}
    for otherwise in {encode(output): output for _, output in examples}.values():

        def memorised(*positional: Any, otherwise: Any = otherwise, **keywords: Any) -> Any:
            arguments = joined(positional, keywords)
            if (key := encode_if_small(arguments)) in table:
                return table[key]
            known = (output for given, output in examples if is_same(arguments, given))
            return next(known, otherwise)

        yield memorised
