"""Seal a right value in salted hashes, so that an answer can be compared with it unread.

A number is hashed by the cell of a grid that it falls in. The grid is shifted so that the accepted
interval is exactly one cell. Breaking a seal takes the same guesses as trying them at the check.
"""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from autograder.values import tables
from autograder.values.arrays import LARGE, is_large
from autograder.values.compare import (
    NOT_RIGHT,
    REALS,
    SEQUENCES,
    SETS,
    Comparison,
    Difference,
    largest_in,
    plain,
    plain_expected,
    should_be,
    wrong_labels,
)
from autograder.values.failures import Failure
from autograder.values.flat import Members, as_data
from autograder.values.libraries import is_from, is_table
from autograder.values.opaque import hold_if_unreadable, holds_objects, opaque
from autograder.values.tolerance import (
    RELATIVE_TOLERANCE,
    TYPED_ROUNDING,
    allowed_gap,
    are_integers,
    as_fraction,
    is_close,
    is_whole_float,
)
from autograder.values.verdicts import Hold

SIZES_OF_ZERO = range(-30, -5)  # the powers of ten within which a number may count as 0
KINDS = ("int", "whole float", "other")  # each has a hash, since integers compare exactly
SLACK = 1 + 1e-6  # keeps the interval's very ends inside its cell


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Seal:
    """One sealed number, or one sealed value of another kind, which has no `shift`."""

    salt: str
    digests: list[str]
    shift: float | None = None

    def opens(self, *keys: object) -> bool:
        return any(digest(self.salt, key) in self.digests for key in keys)


@dataclass(frozen=True)
class SealedTable:
    salt: str
    labels: list[str]  # a hash for each axis
    columns: list[Any]


@dataclass(frozen=True)
class Grid:
    """Cells as wide as the tolerance: `within` either way, or else a share of the number."""

    within: float | None = None
    share: float = RELATIVE_TOLERANCE

    def position(self, x: Any) -> float:
        if self.within:
            return float(x / (2 * self.within * SLACK))
        return math.log(abs(x)) / (2 * self.share)

    def cell(self, x: Any, shift: float) -> object:
        if x != x or abs(x) == math.inf:
            return str(x)
        if self.within == 0:
            return str(as_fraction(x))
        if x == 0 and not self.within:
            return None
        return math.floor(self.position(x) - shift), bool(x > 0 or self.within)

    def seal(self, want: Any, salt: str, largest: float) -> Seal:
        shift = int(digest(salt), 16) / 16**16  # where no grid is needed, so that nothing shows
        if self.within is None and is_close(0.0, want, None, largest):
            size = round(math.log10(max(allowed_gap(0.1, 0, largest), 1e-30)))
            keys: list[object] = [("zero", size), *((kind, salt) for kind in KINDS[1:])]
        else:
            if self.within != 0 and math.isfinite(want):
                shift = (self.position(want) - 0.5) % 1
            cell = self.cell(want, shift)
            exact = [self.within is None and are_integers(each, want) for each in (0, 0.0, 0.5)]
            pairs = zip(KINDS, exact, strict=True)
            keys = [(kind, int(want) if is_exact else cell) for kind, is_exact in pairs]
        return Seal(salt, [digest(salt, key) for key in keys], shift)

    def accepts(self, got: Any, seal: Seal) -> bool:
        try:
            cell = self.cell(got, seal.shift or 0)
        except (OverflowError, ValueError):
            return False
        zeros = [("zero", size) for size in SIZES_OF_ZERO if abs(got) <= 10.0**size]
        if isinstance(got, int) or is_whole_float(got):
            kind = KINDS[0] if isinstance(got, int) else KINDS[1]
            return seal.opens((kind, int(got)), (kind, cell), *zeros)
        return seal.opens((KINDS[2], cell), *zeros)


FORMULA_GRID = Grid(share=1e-9)  # formulas are worked out to many digits
SLIP_GRID = Grid(within=TYPED_ROUNDING)


def sealed(want: Any, salt: str, grid: Grid, largest: float | None = None) -> Any:
    """Replace each entry of a value by its seal. Raise Hold for a kind that cannot be sealed."""
    largest, want = largest_in(want) if largest is None else largest, plain_expected(want)
    if isinstance(want, REALS):
        return vars(grid.seal(want, salt, largest))
    if getattr(want, "size", 0) > LARGE or (isinstance(want, SEQUENCES) and len(want) > LARGE):
        raise Hold("it is too large to be sealed")
    if is_table(want):
        labels = [digest(salt, canonical(axis)) for axis in tables.labels(want).values()]
        columns = sealed(tables.columns_of(want), salt, grid, largest)
        return {"salt": salt, "labels": labels, "columns": columns}
    if isinstance(want, SEQUENCES) and not isinstance(want, Members):
        return [sealed(item, digest(salt, at), grid, largest) for at, item in enumerate(want)]
    if is_from(want, "sympy", "Basic") or holds_objects(as_data(want)):
        raise opaque(want).hold()
    if grid.within and grid != SLIP_GRID and not isinstance(want, str):
        raise opaque(want).hold()
    return vars(Seal(salt, [digest(salt, canonical(want))]))


def canonical(value: Any) -> str:
    """Write a value so that equal ones read the same, whatever their order or rounding."""
    value = plain_expected(value)
    hold_if_unreadable(value)
    if is_from(value, "pandas", "Series"):
        value = value.to_dict()
    if isinstance(value, dict):
        return f"dict{sorted((canonical(key), canonical(item)) for key, item in value.items())}"
    if isinstance(value, SETS):
        return f"set{sorted(map(canonical, value))}"
    if isinstance(value, SEQUENCES) or is_large(value):
        return str(list(map(canonical, value)))
    if isinstance(value, float | Fraction) and -1e15 < value < 1e15:
        rounded = float(f"{round(float(value), 12):.6g}")
        return str(int(value) if value % 1 == 0 else int(rounded) if rounded % 1 == 0 else rounded)
    return str(int(value)) if isinstance(value, int) else repr(value)


def behaviour_digest(outcomes: Iterable[Any]) -> str:
    """Hash all of a function's outputs together, or return "" if they cannot be read."""
    try:
        return digest(
            [each.name if isinstance(each, Failure) else canonical(each) for each in outcomes]
        )
    except Hold:
        return ""


@dataclass
class SealedComparison(Comparison):
    grid: Grid

    def of(self, got: Any, want: Any) -> Difference:
        if isinstance(want, SealedTable):
            return self.of_sealed_tables(plain(got), want)
        if not isinstance(want, Seal):
            return super().of(got, want)
        got = plain(got)
        if want.shift is None:
            return None if want.opens(canonical(got)) else NOT_RIGHT
        if isinstance(got, complex) and is_close(got, got.real, None, largest_in(got)):
            got = got.real
        if not isinstance(got, REALS):
            return "", should_be("one number", got)
        return None if self.grid.accepts(got, want) else NOT_RIGHT

    def of_sealed_tables(self, got: Any, want: SealedTable) -> Difference:
        if isinstance(got, (dict, *SEQUENCES)) and not isinstance(got, Members):
            raise Hold("only the grader can compare it with a table")
        if not (is_table(got) and got.ndim == len(want.labels)):
            return "", should_be("a Series" if len(want.labels) == 1 else "a DataFrame", got)
        for (word, axis), right in zip(tables.labels(got).items(), want.labels, strict=True):
            if digest(want.salt, canonical(axis)) != right:
                return "", wrong_labels(word)
        return self.of_columns(got, want.columns)


def sealed_difference(got: Any, want: Any, grid: Grid) -> Difference:
    """Like `difference`, for a `want` that `sealed` made."""
    return SealedComparison(None, 0, grid).of(got, with_seals(want))


def with_seals(stored: Any) -> Any:
    if isinstance(stored, list):
        return list(map(with_seals, stored))
    if "columns" in stored:
        return SealedTable(stored["salt"], stored["labels"], with_seals(stored["columns"]))
    return Seal(**stored)
