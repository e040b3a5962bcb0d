"""Lesson 1: send symbols through the layers, and read off what multiplies them."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import sympy as sp

Vector = list[sp.Expr]
Layer = tuple[Any, Any]  # W and b, as arrays or nested lists


def affine(W: Iterable[Any], b: Iterable[Any], x: Sequence[Any]) -> Vector:
    """Each output is one row's weighted sum of the inputs, and its offset."""
    return [
        sp.Add(c, *(sp.S(w) * v for w, v in zip(row, x, strict=True)))
        for row, c in zip(W, b, strict=True)
    ]


def collapse(layers: Sequence[Layer]) -> tuple[list[Vector], Vector]:
    """Run the stack on an unknown input. W is its coefficients, and b is what is left."""
    y = x = sp.symbols(f"x:{len(layers[0][0][0])}")
    for W, b in layers:
        y = affine(W, b, y)
    slopes, minus_offsets = sp.linear_eq_to_matrix(y, x)
    return slopes.tolist(), list(-minus_offsets)


def compose(first: Layer, second: Layer) -> tuple[list[Vector], Vector]:
    return collapse([first, second])


def product(W1: Sequence[Any], W2: Sequence[Any]) -> list[Vector]:
    """The matrix that does W1 and then W2."""
    return compose((W1, [0] * len(W1)), (W2, [0] * len(W2)))[0]


@cache
def offset_formula() -> sp.Expr:
    weights, offsets = sp.symbols("a1:4", real=True), sp.symbols("b1:4", real=True)
    _, (offset,) = collapse([([[a]], [b]) for a, b in zip(weights, offsets, strict=True)])
    return sp.expand(offset)


def count_parameters(widths: Sequence[int]) -> int:
    """The entries of every W and b."""
    shapes = [shape for n, m in pairwise(widths) for shape in [(m, n), (m,)]]
    return sum(map(prod, shapes))


def fit_line(xs: Iterable[float], ys: Iterable[float]) -> tuple[sp.Expr, ...]:
    """Where the total squared miss is level in both the slope and the offset."""
    ring, slope, offset = sp.ring("slope offset", sp.QQ)
    points = zip(map(sp.Rational, xs), map(sp.Rational, ys), strict=True)
    total = ring.add(*((slope * x + offset - y) ** 2 for x, y in points))
    level = [total.diff(unknown).as_expr() for unknown in (slope, offset)]
    (line,) = sp.linsolve(level, ring.symbols)
    return tuple(line)
