"""Comparing a student's data with what was wanted. Whatever they gave, these only raise Wrong."""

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
    """Carries what was wanted, which feedback shows for a function and never for a value."""

    def __init__(self, reason: str, want: Any, is_about_form: bool) -> None:
        super().__init__(reason)
        self.want, self.is_about_form = want, is_about_form


def expect(got: Any, want: Any, within: float | None = None) -> None:
    if found := difference(got, want, within):
        where, problem = found
        subject = f"its entry {where}" if where else "that"
        raise Mismatch(f"{subject} {problem}", want, is_about_form=problem != "is not right")


def difference(got: Any, want: Any, within: float | None = None) -> tuple[str, str] | None:
    """Where the first difference is, such as "[1][0]", and what is wrong there."""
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
    for index, (mine, theirs) in enumerate(zip(got, want, strict=True)):
        if found := difference(mine, theirs, within):
            return f"[{index}]{found[0]}", found[1]
    return None


def difference_from_other(got: Any, want: Any, within: float | None) -> tuple[str, str] | None:
    if type(want).__module__.startswith("sympy"):
        from autograder.values.trees import simplify

        if (simpler := simplify(want, list)) is not want:
            return difference(got, simpler, within)
    if isinstance(want, complex):
        return difference(got, want.real, within)
    return None if type(got) is type(want) and got == want else ("", "is not right")


def is_close(got: Any, want: Any, within: float | None) -> bool:
    if got == want:
        return True
    if within == 0:
        return isinstance(got, float) and abs(got) < 2**53 and as_fraction(got) == want
    try:
        if got != got:
            return bool(want != want)
        scale = max(1, abs(want))
        # The hair on `within` is so that 0.078 is within 0.001 of 0.079 in floats too.
        allowed = RELATIVE_TOLERANCE * scale if within is None else within * (1 + 1e-9)
        return bool(abs(got - want) <= allowed < math.inf)
    except OverflowError:
        return False


def as_fraction(x: float | Fraction) -> Fraction:
    """The short decimal or simple fraction that a finite float is a rounding of, or else itself."""
    itself = Fraction(x)
    if not isinstance(x, float) or (itself.denominator == 1 and abs(x) <= 2**53):
        return itself
    slack = ULPS * Fraction(math.ulp(x))
    if abs((decimal := Fraction(f"{x:.10g}")) - itself) <= slack:
        return decimal
    simple = itself.limit_denominator(10**7)
    return simple if abs(simple - itself) <= slack else itself


def kind_of(got: Any) -> str:
    if isinstance(got, str):
        return "text (leave out the quotes)"
    if isinstance(got, (*SEQUENCES, np.ndarray)):
        return "a sequence"
    if isinstance(got, set):
        return "a set, which has no order"
    return "one number" if isinstance(got, NUMBERS) else show(got, 60)


def parts(got: Any, count: int | None = None, what: str = "it") -> list[Any]:
    if isinstance(got, np.ndarray):
        got = got.tolist()
    if not isinstance(got, SEQUENCES):
        raise Wrong(f"{what} should be a list or tuple, not {kind_of(got)}")
    if count is not None and len(got) != count:
        raise Wrong(f"{what} should have length {count}, not {len(got)}")
    return list(got)


def numbers(got: Any, shape: Shape, what: str, convert: Callable[[Any], Any]) -> Any:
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
    """{"A", "C"}, ["a", "c"] and "A, C" are the same choice."""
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
    return lambda got: letter in letters(got)
