"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from fractions import Fraction
from itertools import product
from typing import Any

import sympy as sp
from practice import exact


def can_all_hold(conditions: list[list[Fraction]]) -> bool:
    """Whether some point has a*x1 + b*x2 + c > 0 for every one of these triples."""
    # A positive mix of two conditions holds too, and one such mix is rid of an unknown.
    for unknown in (0, 1):
        mixes = [
            [p * -second[unknown] + q * first[unknown] for p, q in zip(first, second, strict=True)]
            for first, second in product(conditions, repeat=2)
            if first[unknown] > 0 > second[unknown]
        ]
        conditions = [each for each in conditions if each[unknown] == 0] + mixes
    return all(c > 0 for _, _, c in conditions)


def regions_of_three(got: Any) -> int:
    """Count the ways to pick a side of each of three lines that leave some of the plane."""
    lines = exact(got, (3, 3))
    assert all(a or b for a, b, _ in lines), "a triple whose a and b are both 0 is not a line"
    first, second, third = ([line, [-number for number in line]] for line in lines)
    return sum(can_all_hold([p, q, r]) for p in first for q in second for r in third)


def expect_regions(got: Any, wanted: int) -> None:
    made = regions_of_three(got)
    assert made == wanted, f"its lines make {made} regions, not {wanted}"


def makes_seven_regions(got: Any) -> None:
    expect_regions(got, 7)


def makes_six_regions(got: Any) -> None:
    expect_regions(got, 6)


def rounds_down(got: Any) -> bool:
    return isinstance(got, sp.Expr) and bool(got.has(sp.floor))


def has_no_rounding(got: Any) -> None:
    assert not rounds_down(got), "it rounds down, which no polynomial does"


def is_polynomial(got: Any) -> None:
    assert not got.atoms(sp.Function), "it is equal, but not written as a polynomial"
