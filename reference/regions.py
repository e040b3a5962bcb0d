"""Lesson 4. Networks are run on symbols, and regions are counted by adding one cut at a time."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import Any

import sympy as sp

Layers = Sequence[tuple[Any, Any]]
Vector = Sequence[float]
Line = Sequence[int | Fraction]
Pattern = tuple[int, ...]

N = sp.Symbol("N", real=True)

THREE_UNITS = [(1, 1, -1), (0, 1, 1), (2, -1, 2)]
WHY_NOT_TWO_TO_THE_N = "AC"


def rational(number: float) -> Any:
    return sp.QQ(*float(number).as_integer_ratio())


def unfold(layers: Layers, x: Vector) -> tuple[list[Any], Pattern]:
    """Each output as a polynomial in the inputs, with every switch set as x sets it."""
    _, *signal = sp.ring([f"x{index}" for index in range(len(x))], sp.QQ)
    point, states = [rational(number) for number in x], list[int]()
    for depth, (W, b) in enumerate(layers):
        if depth:
            gates = [int(z(*point) > 0) for z in signal]
            signal = [z * gate for z, gate in zip(signal, gates, strict=True)]
            states += gates
        signal = [
            sum(h * rational(w) for h, w in zip(signal, row, strict=True)) + rational(offset)
            for row, offset in zip(W, b, strict=True)
        ]
    return signal, tuple(states)


def network(layers: Layers, x: Vector) -> list[sp.Expr]:
    return [sp.QQ.to_sympy(y(*map(rational, x))) for y in unfold(layers, x)[0]]


def pattern(layers: Layers, x: Vector) -> Pattern:
    return unfold(layers, x)[1]


def local_affine(layers: Layers, x: Vector) -> tuple[list[list[sp.Expr]], list[sp.Expr]]:
    """The coefficients of those polynomials, which are all of degree 1 or less."""
    outputs, _ = unfold(layers, x)
    W = [[sp.QQ.to_sympy(y.coeff(symbol)) for symbol in y.ring.gens] for y in outputs]
    return W, [sp.QQ.to_sympy(y.coeff(1)) for y in outputs]


@cache
def r(N: int, m: int) -> int:
    return 1 if N == 0 or m == 0 else r(N - 1, m) + regions_added(N, m)


def regions_added(N: int, m: int) -> int:
    """The older hyperplanes cut the new one into pieces, and each piece splits one region."""
    return r(N - 1, m - 1)


@cache
def r_plane() -> sp.Expr:
    """By the recurrence, each dimension raises the degree by one: three values fix a quadratic."""
    return sp.interpolate({n: r(n, 2) for n in range(3)}, N)


def patterns(lines: Sequence[Line]) -> set[Pattern]:
    """Every region's pattern, found by walking along each line and looking to both sides."""
    found: set[Pattern] = set()
    for a, b, c in lines:
        # Each unit's input where the walk starts, and its slopes along the line and across it.
        units = [
            (s - Fraction(c * (a * p + b * q), a * a + b * b), a * q - b * p, a * p + b * q)
            for p, q, s in lines
        ]
        cuts = sorted({-start / along for start, along, _ in units if along}) or [Fraction(0)]
        for left, right in pairwise([cuts[0] - 1, *cuts, cuts[-1] + 1]):
            stop = (left + right) / 2
            inputs = [(start + along * stop, across) for start, along, across in units]
            for side in (1, -1):
                found.add(tuple(int((z or side * across) > 0) for z, across in inputs))
    return found or {()}


def count_regions(lines: Sequence[Line]) -> int:
    return len(patterns(lines))


@cache
def missing_pattern() -> Pattern:
    (missing,) = set(product((0, 1), repeat=3)) - patterns(THREE_UNITS)
    return missing
