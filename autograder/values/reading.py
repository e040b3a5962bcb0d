"""Read a student's data as the numbers, parts or letters that a test wants, or raise Wrong."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.values.arrays import LARGEST, is_large
from autograder.values.compare import (
    REALS,
    SEQUENCES,
    SETS,
    largest_in,
    plain,
    should_be,
    without_labels,
)
from autograder.values.flat import Column
from autograder.values.opaque import hold_if_unreadable
from autograder.values.tolerance import as_fraction, is_close
from autograder.values.verdicts import Wrong

OPTIONS = frozenset("ABCDEFGH")  # the letters that a choice may have
MOST_PARTS = 1_000_000
Shape = tuple[int | None, ...]


def parts(got: Any, count: int | None = None, what: str = "it") -> list[Any]:
    """Return a sequence's items. Raise Wrong if it is no sequence, or not `count` long."""
    got = without_labels(got)
    if is_large(got) and len(got) > MOST_PARTS:
        raise Wrong(f"{what} is too long: it has {len(got):,} entries")
    if not (isinstance(got, SEQUENCES) or is_large(got)):
        raise Wrong(f"{what} {should_be('a list or tuple', got)}")
    if count is not None and len(got) != count:
        raise Wrong(f"{what} should have length {count}, not {len(got)}")
    return list(got)


def numbers(got: Any, shape: Shape, what: str, convert: Callable[[Any], Any]) -> Any:
    """Check that `got` is nested numbers of this shape, and convert each one.

    A length of None in `shape` allows any length. `what` names the value in messages.
    """
    if not shape:
        got = plain(got)
        if isinstance(got, complex):
            if not is_close(got, got.real, None, largest_in(got)):
                raise Wrong(f"{what} should be a real number")
            got = got.real
        if not isinstance(got, REALS):
            raise Wrong(f"{what} {should_be('one number', got)}")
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
    array = plain(got)
    if is_large(array) and array.dtype.kind != "c" and has_shape(array, shape):
        if not np.isfinite(array).all():
            raise Wrong(f"each entry of {what} should be a finite number")
        return array.astype(float)
    found = numbers(got, shape, what, float)
    if found == []:
        return np.zeros([length or 0 for length in shape])
    return np.array(found) if shape else found


def has_shape(array: Any, shape: Shape) -> bool:
    pairs = zip(array.shape, shape, strict=False)
    return array.ndim == len(shape) and all(wanted in (None, length) for length, wanted in pairs)


def letters(got: Any) -> set[str]:
    """Read a multiple-choice answer: {"A", "C"}, ["a", "c"] and "A, C" are all the same."""
    hold_if_unreadable(got)
    items = [got] if isinstance(got, str) else without_labels(got)
    if isinstance(items, (*SEQUENCES, *SETS)) and all(isinstance(item, str) for item in items):
        ticked = set(re.sub(r"[\s,{}'\"]", "", "".join(items)).upper())
        if ticked and ticked <= OPTIONS:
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


def omits(letter: str) -> Callable[[Any], bool]:
    """Make a slip's `when` predicate: whether the answer leaves this option out."""
    return lambda got: letter not in letters(got)
