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
)
from autograder.values.failures import Failure
from autograder.values.flat import Members
from autograder.values.libraries import is_from, is_table
from autograder.values.opaque import Opaque, hold_if_unreadable, opaque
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
    if isinstance(want, SEQUENCES) and not isinstance(want, Members):
        return [sealed(item, digest(salt, at), grid, largest) for at, item in enumerate(want)]
    if is_table(want) or is_from(want, "sympy", "Basic") or isinstance(want, Opaque):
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
    if isinstance(value, SEQUENCES):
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


def sealed_difference(got: Any, want: Any, grid: Grid) -> Difference:
    """Like `difference`, for a `want` that `sealed` made."""
    return SealedComparison(None, 0, grid).of(got, with_seals(want))


def with_seals(stored: Any) -> Any:
    return list(map(with_seals, stored)) if isinstance(stored, list) else Seal(**stored)
