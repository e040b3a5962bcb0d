"""Compare a student's data with the expected value.

Whatever the student gave, the only exception that these functions raise is Wrong.
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.values.codec import Column
from autograder.values.show import show
from autograder.values.verdicts import Wrong

RELATIVE_TOLERANCE = 1e-6
ULPS = 4  # room for the rounding in a few steps of arithmetic, as in 0.1 + 0.2
LARGEST = 1e100  # squares and products of such numbers still fit in a float
SEQUENCES = (list, tuple)
NUMBERS = (int, float, Fraction)
Shape = tuple[int | None, ...]


class Mismatch(Wrong):
    """The answer differs from the expected value, `want`.

    Feedback shows `want` for a function's output. It never does for a value exercise, where that
    would be the answer.
    """

    def __init__(self, reason: str, want: Any, is_about_form: bool) -> None:
        super().__init__(reason)
        self.want = want
        self.is_about_form = is_about_form


def expect(got: Any, want: Any, within: float | None = None) -> None:
    """Raise Mismatch unless `got` equals `want`, with numbers compared to a tolerance."""
    if found := difference(got, want, within):
        where, problem = found
        subject = f"its entry {where}" if where else "that"
        raise Mismatch(f"{subject} {problem}", want, is_about_form=problem != "is not right")


def difference(got: Any, want: Any, within: float | None = None) -> tuple[str, str] | None:
    """Find the first difference: its place, such as "[1][0]", and what is wrong there."""
    if isinstance(want, np.ndarray | np.generic):
        want = want.tolist()
    if isinstance(got, np.ndarray):
        got = got.tolist()
    if isinstance(want, NUMBERS):
        if not isinstance(got, NUMBERS):
            return "", f"should be one number, not {kind_of(got)}"
        return None if is_close(got, want, within) else ("", "is not right")
    if not isinstance(want, SEQUENCES):
        return difference_from_other(got, want, within)
    if isinstance(got, Column) and want and not np.iterable(want[0]):
        got = [entry for (entry,) in got]
    if not isinstance(got, SEQUENCES):
        return "", f"should be a sequence of {len(want)}, not {kind_of(got)}"
    if len(got) != len(want):
        return "", f"should have length {len(want)}, not {len(got)}"
    for index, (got_item, want_item) in enumerate(zip(got, want, strict=True)):
        if found := difference(got_item, want_item, within):
            where, problem = found
            return f"[{index}]{where}", problem
    return None


def difference_from_other(got: Any, want: Any, within: float | None) -> tuple[str, str] | None:
    """Like `difference`, where `want` is not a plain number or a sequence."""
    if type(want).__module__.startswith("sympy"):
        from autograder.values.trees import simplify

        if (simpler := simplify(want, list)) is not want:
            return difference(got, simpler, within)
    if isinstance(want, complex):
        return difference(got, want.real, within)
    return None if type(got) is type(want) and got == want else ("", "is not right")


def is_close(got: Any, want: Any, within: float | None) -> bool:
    """Whether two numbers agree: to `within` if it is given, else to a relative tolerance."""
    if got == want:
        return True
    if within == 0:
        return isinstance(got, float) and abs(got) < 2**53 and as_fraction(got) == want
    try:
        if got != got:  # only NaN differs from itself; math.isnan overflows on a large int
            return bool(want != want)
        scale = max(1, abs(want))
        # `within` is widened slightly, or rounding would put 0.078 over 0.001 away from 0.079.
        allowed = RELATIVE_TOLERANCE * scale if within is None else within * (1 + 1e-9)
        return bool(abs(got - want) <= allowed < math.inf)
    except OverflowError:
        return False


def as_fraction(x: float | Fraction) -> Fraction:
    """Convert a finite float to the fraction that was meant: 0.1 + 0.2 gives 3/10.

    A float that is not near a short decimal or a simple fraction keeps its exact value.
    """
    itself = Fraction(x)
    if not isinstance(x, float) or (itself.denominator == 1 and abs(x) <= 2**53):
        return itself
    slack = ULPS * Fraction(math.ulp(x))
    if abs((decimal := Fraction(f"{x:.10g}")) - itself) <= slack:
        return decimal
    simple = itself.limit_denominator(10**7)
    return simple if abs(simple - itself) <= slack else itself


def kind_of(got: Any) -> str:
    """Describe a value's type to a student."""
    if isinstance(got, str):
        return "text (leave out the quotes)"
    if isinstance(got, (*SEQUENCES, np.ndarray)):
        return "a sequence"
    if isinstance(got, set):
        return "a set, which has no order"
    return "one number" if isinstance(got, NUMBERS) else show(got, 60)


def parts(got: Any, count: int | None = None, what: str = "it") -> list[Any]:
    """Return a sequence's items. Raise Wrong if it is no sequence, or not `count` long."""
    if isinstance(got, np.ndarray):
        got = got.tolist()
    if not isinstance(got, SEQUENCES):
        raise Wrong(f"{what} should be a list or tuple, not {kind_of(got)}")
    if count is not None and len(got) != count:
        raise Wrong(f"{what} should have length {count}, not {len(got)}")
    return list(got)


def numbers(got: Any, shape: Shape, what: str, convert: Callable[[Any], Any]) -> Any:
    """Check that `got` is nested numbers of this shape, and convert each one.

    A length of None in `shape` allows any length. `what` names the value in messages.
    """
    if not shape:
        if not isinstance(got, NUMBERS):
            raise Wrong(f"{what} should be one number, not {kind_of(got)}")
        if not -LARGEST < got < LARGEST:
            raise Wrong(f"{what} should be a finite number of ordinary size")
        return convert(got)
    if isinstance(got, Column) and len(shape) == 1:
        got = [entry for (entry,) in got]
    rows = parts(got, shape[0], what)
    inner = f"each {'row' if len(shape) > 1 else 'entry'} of {what}"
    if rows and len(shape) > 1 and shape[1] is None:
        shape = (shape[0], len(parts(rows[0], what=inner)), *shape[2:])
    return [numbers(row, shape[1:], inner, convert) for row in rows]


def exact(got: Any, shape: Shape = (), what: str = "it") -> Any:
    return numbers(got, shape, what, as_fraction)


def floats(got: Any, shape: Shape = (), what: str = "it") -> Any:
    found = numbers(got, shape, what, float)
    if found == []:
        return np.zeros([length or 0 for length in shape])
    return np.array(found) if shape else found


def letters(got: Any) -> set[str]:
    """Read a multiple-choice answer: {"A", "C"}, ["a", "c"] and "A, C" are all the same."""
    items = [got] if isinstance(got, str) else got
    if isinstance(items, (*SEQUENCES, set)) and all(isinstance(item, str) for item in items):
        ticked = set(re.sub(r"[\s,{}'\"]", "", "".join(items)).upper())
        if ticked and ticked <= set("ABCDEFGH"):
            return ticked
    raise Wrong("that should be a set of the options' letters, each in quotes")


def expect_choice(got: Any, right: str) -> None:
    ticked = letters(got)
    if ticked - set(right):
        raise Wrong("at least one of those is false")
    if ticked != set(right):
        raise Wrong("what you chose is true, but it is not all that is true")


def ticks(letter: str) -> Callable[[Any], bool]:
    """Make a slip's `when` predicate: whether the answer includes this option."""
    return lambda got: letter in letters(got)
