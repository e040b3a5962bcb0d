"""Put made-up answers (slips, junk and memorised examples) through the hidden tests.

They are the course's own code, so they run in this process and not in the sandbox.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from autograder.exercise.answer import Answer
from autograder.exercise.judge import Judgement
from autograder.exercise.score import Exercise
from autograder.exercise.slips import Slip, run_here
from autograder.exercise.suite import Suite
from autograder.notebook.master import MasterCell
from autograder.values.codec import encode
from autograder.values.failures import Failure
from autograder.values.relations import is_same

Example = tuple[Sequence[Any], Any]  # a call's arguments, and its right output

JUNK: list[Any] = [
    None, "text", -7777.5, math.nan, math.inf, 10**400, Fraction(-7777, 3), object(), {"a": 1},
    [], [[]], ([], []), [([], [])], [None, None], ["a", "b"], [[7777.5], [1, 2]], {7777},
    np.full((2, 2, 2), 7777.5), [([[math.nan]], [0])], [[[1, 2], [3]], 4], sp.Symbol("stray"),
]  # fmt: skip


@dataclass
class StandIn:
    """A Source of one made-up answer.

    For a function exercise, `make` is the answer. For a value exercise, it returns the answer.
    """

    check: MasterCell
    make: Callable[..., Any]
    others: dict[str, Any] = field(default_factory=dict)  # the notebook's other names

    def look(self, name: str) -> bytes | Failure:
        if name != self.check.name:
            return encode(self.others.get(name))
        return encode(self.make if self.check.is_function else self.make())

    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]:
        return [run_here(self.make, sent, watched) for sent in arguments]

    def ending(self, name: str, arguments: bytes) -> None:
        return None


def judge(suite: Suite, check: MasterCell, make: Callable[..., Any], **others: Any) -> Exercise:
    return Judgement(suite, Answer(check, StandIn(check, make, others))).exercise()


def slipping(suite: Suite, check: MasterCell, slip: Slip, **others: Any) -> Judgement:
    """Prepare to judge a slip as if a student had handed it in."""
    source = StandIn(check, slip.function, others)
    judgement = Judgement(suite, Answer(check, source))
    if not check.is_function:  # a value's slip may take the tests' fixtures as arguments
        source.make = lambda: slip.value(judgement.fixtures)
    return judgement


def constant(value: Any) -> Callable[..., Any]:
    return lambda *_: value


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

        def memorised(*arguments: Any, otherwise: Any = otherwise) -> Any:
            if (key := encode(arguments)) in table:
                return table[key]
            known = (output for given, output in examples if is_same(arguments, given))
            return next(known, otherwise)

        yield memorised
