"""Compare a student's data with the expected value.

Whatever the student gave, these functions raise only Wrong, or Hold for what they cannot compare.
"""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from fractions import Fraction
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from autograder.values import tables
from autograder.values.arrays import LARGEST, doubtful_places, is_large, largest_entry
from autograder.values.flat import ARRAY_TYPES, Budget, Column, Members, flatten, simplify
from autograder.values.libraries import as_array, is_from, is_table, is_tensor
from autograder.values.opaque import Live, Opaque, hold_if_unreadable, opaque
from autograder.values.show import show
from autograder.values.tolerance import is_close
from autograder.values.verdicts import Mismatch, Wrong

SEQUENCES = (list, tuple)
SETS = (set, frozenset, Members)
REALS = (int, float, Fraction)
NUMBERS = (*REALS, complex)
EXACT_KINDS = (str, bytes | bytearray, date, timedelta, NoneType, EllipsisType)
PLAIN = {int, float, Fraction, list, tuple, str}
READS_AS_DATA = re.compile(r"([-+*/.,()\[\]\d\s]|True|False)+")
NOT_RIGHT = "", "is not right"
Difference = tuple[str, str] | None  # a place, such as "[1][0]", and what is wrong there


def expect(
    got: Any, want: Any, within: float | None = None, largest: float | None = None, what: str = ""
) -> None:
    """Raise Mismatch unless `got` equals `want`, with numbers compared to a tolerance.

    `largest` says how large the numbers in such an answer are. By default, `want` shows that.
    `what` names `got` in the message, if it is only a part of the answer.
    """
    comparison = Comparison(within, largest_in(want) if largest is None else largest)
    if found := comparison.of(got, want):
        where, problem = found
        mismatch = Mismatch(in_words(found, what), want, problem != NOT_RIGHT[1], within)
        mismatch.got = got
        if where and comparison.entry and not mismatch.is_about_form:
            given, wanted = (show(each, 40) for each in comparison.entry)
            if given != wanted:
                mismatch.entry = in_words((where, f"is {given}, not {wanted}"), what)
        raise mismatch


def in_words(found: tuple[str, str], what: str = "") -> str:
    where, problem = found
    if what:
        return f"{what}{where} {problem}"
    return f"its entry {where.strip()} {problem}" if where else f"that {problem}"


def expect_unchanged(left: Any, given: Any, name: str) -> None:
    """Raise Wrong if a call has `left` its argument different from how it was `given`."""
    is_same = flatten(left, Budget(math.inf), 0) == flatten(given, Budget(math.inf), 0)
    if not is_same and difference(left, given):
        raise Wrong(f"that is right, but it changed the caller's {name}")


def difference(
    got: Any, want: Any, within: float | None = None, largest: float | None = None
) -> Difference:
    """Find the first difference between two values, if there is one."""
    return Comparison(within, largest_in(want) if largest is None else largest).of(got, want)


def plain(value: Any) -> Any:
    """Convert another library's numbers and arrays to Python's numbers and lists.

    A formula stays as it is, since a student's must not be evaluated outside the sandbox. So does
    a large array.
    """
    if type(value) in PLAIN or is_from(value, "sympy", "Basic") or is_large(value):
        return value
    if isinstance(value, Live):
        return value._as_data()
    if isinstance(value, np.ndarray) and value.dtype.str in ARRAY_TYPES:
        return value.tolist()
    simpler = as_array(value) if is_tensor(value) else simplify(value)
    return value if simpler is value else plain(simpler)


def plain_expected(want: Any) -> Any:
    """Like `plain`, for the course's own values, whose sympy numbers are safe to work out."""
    if type(want) in PLAIN:
        return want
    return plain(simplify(want) if is_from(want, "sympy", "Basic") else want)


def without_labels(value: Any) -> Any:
    """Like `plain`, and also convert a Series to its entries, or a DataFrame to its rows."""
    value = plain(value)
    if isinstance(value, (*NUMBERS, *SEQUENCES)) or not is_table(value):
        return value
    return tables.cells(value)


def largest_in(value: Any) -> float:
    """Return the size of the largest number of ordinary size in a value, or else 0."""
    value = plain_expected(value)
    if is_large(value):
        return largest_entry(value)
    if type(value) not in PLAIN and is_table(value):
        value = tables.columns_of(value)
    if isinstance(value, NUMBERS):
        number: Any = value
        size = max(abs(number.real), abs(number.imag))
        return float(size) if size < LARGEST else 0
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (*SEQUENCES, *SETS)):
        return max(map(largest_in, value), default=0)
    return 0


@dataclass
class Comparison:
    """Walks through two values together. The expected one decides what kind each part must be."""

    within: float | None
    largest: float
    entry: tuple[Any, Any] | None = field(default=None, kw_only=True)  # the last to be compared

    def of(self, got: Any, want: Any) -> Difference:
        kind = "True or False" if isinstance(want, bool) else "one number"
        got, want = plain(got), plain_expected(want)
        self.entry = got, want
        if isinstance(want, NUMBERS):
            if not isinstance(got, NUMBERS):
                return "", should_be(kind, got)
            return None if is_close(got, want, self.within, self.largest) else NOT_RIGHT
        if isinstance(want, SETS) and isinstance(got, SETS):
            return self.of_sets(got, want)
        if is_large(want) and is_large(got):
            return self.of_arrays(got, want)
        if isinstance(want, SEQUENCES) or is_large(want):
            return self.of_sequences(without_labels(got), want)
        if isinstance(want, SETS):
            return "", should_be("a set", got)
        if isinstance(want, dict):
            return self.of_dicts(got, want)
        if is_table(want):
            return self.of_tables(got, want)
        if is_from(want, "sympy", "Expr"):
            return formula_difference(got, want)
        return exact_difference(got, want)

    def of_sequences(self, got: Any, want: Any) -> Difference:
        if isinstance(got, Column) and len(want) and not np.iterable(want[0]):
            got = [entry for (entry,) in got]
        if isinstance(want, Column) and isinstance(got, SEQUENCES) and got:
            want = want if np.iterable(got[0]) else [entry for (entry,) in want]
        if not (isinstance(got, SEQUENCES) or is_large(got)):
            return "", should_be(f"a sequence of {len(want)}", got)
        if len(got) != len(want):
            return "", f"should have length {len(want)}, not {len(got)}"
        return self.of_entries(zip(range(len(want)), got, want, strict=True))

    def of_arrays(self, got: Any, want: Any) -> Difference:
        if got.shape != want.shape:
            return "", f"should have the shape {want.shape}, not {got.shape}"
        if (at := self.first_wrong(got, want)) is None:
            return None
        return "".join(f"[{index}]" for index in np.unravel_index(at, want.shape)), NOT_RIGHT[1]

    def first_wrong(self, got: Any, want: Any) -> int | None:
        """The place of the first wrong entry, in two lists or arrays of the same shape."""
        if is_large(got) and is_large(want):
            places = doubtful_places(got, want, self.within, self.largest)
            return next((at for at in places if self.of(got.flat[at], want.flat[at])), None)
        pairs = enumerate(zip(got, want, strict=True))
        return next(
            (
                at
                for at, (one, other) in pairs
                if not is_same_text(one, other) and self.of(one, other)
            ),
            None,
        )

    def of_entries(self, entries: Iterable[tuple[Any, Any, Any]]) -> Difference:
        """Compare entries, each given as its key, what was got and what is wanted."""
        for key, got, want in entries:
            if isinstance(got, float) and isinstance(want, float) and got == want:
                continue  # most entries of most answers
            if found := self.of(got, want):
                where, problem = found
                return f"[{show(key, 40)}]{where}", problem
        return None

    def of_sets(self, got: Collection[Any], want: Collection[Any]) -> Difference:
        if len(got) != len(want):
            return "", f"should have {len(want)} members, not {len(got)}"
        pairs, self.entry = self.pair_up(got, want), None
        return NOT_RIGHT if pairs is None else None

    def of_dicts(self, got: Any, want: dict[Any, Any]) -> Difference:
        if is_from(got, "pandas", "Series") and len(got) == len(want):
            got = dict(zip(got.index, without_labels(got), strict=True))
        if not isinstance(got, dict):
            return "", should_be(f"a dict of {len(want)}", got)
        pairs = self.pair_up(got, want) if len(got) == len(want) else None
        if pairs is None:
            return "", "does not have the right keys"
        return self.of_entries((key, got[key], want[wanted]) for key, wanted in pairs)

    def pair_up(self, got: Collection[Any], want: Collection[Any]) -> list[tuple[Any, Any]] | None:
        """Match each wanted key or member with one of the student's, or return None."""
        if isinstance(got, Members) or isinstance(want, Members):  # these need not be hashable
            pairs, spare, unmatched = [], list(got), list(want)
        else:
            pairs = [(key, key) for key in want if key in got]
            spare = [key for key in got if key not in want]
            unmatched = [key for key in want if key not in got]
        for wanted in unmatched:
            matches = (index for index, key in enumerate(spare) if not self.of(key, wanted))
            if (index := next(matches, None)) is None:
                return None
            pairs.append((spare.pop(index), wanted))
        return pairs

    def of_tables(self, got: Any, want: Any) -> Difference:
        """Compare labels and entries, in order. Names and dtypes are a matter of style."""
        if isinstance(got, dict) and want.ndim == 1 and want.index.is_unique:
            return self.of_dicts(got, dict(zip(want.index, tables.cells(want), strict=True)))
        if not (is_table(got) and got.ndim == want.ndim):
            if (isinstance(got, SEQUENCES) or is_large(got)) and tables.is_unlabelled(want):
                return self.of(got, tables.cells(want))
            return "", should_be(f"a {type(want).__name__}", got)
        for word, wanted in tables.labels(want).items():
            if found := labels_difference(word, tables.labels(got)[word], wanted):
                return found
        return self.of_columns(got, tables.columns_of(want))

    def of_columns(self, got: Any, want: list[Any]) -> Difference:
        """Compare the entries of a table that has the right labels."""
        for column, (gots, wants) in enumerate(zip(tables.columns_of(got), want, strict=True)):
            if (row := self.first_wrong(gots, wants)) is not None:
                where, problem = self.of(gots[row], wants[row]) or NOT_RIGHT
                return in_table(got, row, column) + where, problem
        return None


def is_same_text(one: Any, other: Any) -> bool:
    return type(one) is str and type(other) is str and one == other


def in_table(table: Any, row: int, column: int) -> str:
    labels = tables.place_of(table, row, column)
    return " in " + " and ".join(f"{word} {show(label, 40)}" for word, label in labels)


def wrong_labels(word: str) -> str:
    return f"does not have the right {word}, in the right order"


def labels_difference(word: str, got: list[Any], want: list[Any]) -> Difference:
    """Compare a table's labels. Only the student's own are quoted."""
    for label, wanted in zip(got, want, strict=False):
        is_same = type(label) is type(wanted) and type(label) in (int, str) and label == wanted
        if not is_same and difference(label, wanted):
            return "", f"{wrong_labels(word)}: the first to differ is {show(label, 40)}"
    if len(got) != len(want):
        return "", f"{wrong_labels(word)}: it has {len(got)}, not {len(want)}"
    return None


def formula_difference(got: Any, want: Any) -> Difference:
    from autograder.values.formulas import expect_formula

    try:
        expect_formula(got, want)
    except Wrong:
        return NOT_RIGHT
    return None


def exact_difference(got: Any, want: Any) -> Difference:
    """Compare values that have no tolerance, such as text. Raise Hold if `want` is not data."""
    hold_if_unreadable(got)
    if is_from(want, "sympy", "Basic"):  # a condition or a set, which has many equal forms
        if not is_from(got, "sympy", "Basic") and not isinstance(got, bool):
            return NOT_RIGHT
        if got != want:
            raise opaque(want).hold()
        return None
    if is_from(want, "pandas", "Interval", "Period"):
        return None if type(got) is type(want) and got == want else NOT_RIGHT
    for kind in EXACT_KINDS:
        if isinstance(want, kind):
            return None if isinstance(got, kind) and got == want else NOT_RIGHT
    raise (want if isinstance(want, Opaque) else opaque(want)).hold()


def should_be(wanted: str, got: Any) -> str:
    """Say that an answer is of the wrong kind, or raise Hold if its kind is unknown."""
    hold_if_unreadable(got)
    return f"should be {wanted}, not {kind_of(got)}"


def kind_of(got: Any) -> str:
    """Describe a value's type to a student."""
    if isinstance(got, str):
        return "text (leave out the quotes)" if READS_AS_DATA.fullmatch(got[:200]) else "text"
    if isinstance(got, (*SEQUENCES, np.ndarray)):
        return "a sequence"
    if isinstance(got, SETS):
        return "a set, which has no order"
    if isinstance(got, dict) or is_table(got):
        return f"a {type(got).__name__}"
    return "one number" if isinstance(got, NUMBERS) else show(got, 60)
