"""Lesson 1: send symbols through the layers, and read off what multiplies them."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
import sympy as sp

Vector = list[Any]
Layer = tuple[Any, Any]  # W and b, as arrays or nested lists

as_fractions = np.vectorize(lambda entry: sp.QQ(*float(entry).as_integer_ratio()), [object])


def affine(W: Iterable[Any], b: Iterable[Any], x: Sequence[Any]) -> Vector:
    """Each output is one row's weighted sum of the inputs, and its offset."""
    return [
        sum(v * w for v, w in zip(x, row, strict=True)) + c for row, c in zip(W, b, strict=True)
    ]


def run(layers: Iterable[Layer], x: Vector) -> Vector:
    for W, b in layers:
        x = affine(W, b, x)
    return x


def collapse(layers: Sequence[Layer]) -> tuple[list[Vector], Vector]:
    """Run the stack on an unknown input. W is its coefficients, and b is what is left."""
    _, *x = sp.ring(f"x:{len(layers[0][0][0])}", sp.QQ)
    outputs = run([(as_fractions(W), as_fractions(b)) for W, b in layers], x)
    return [[float(y.coeff(v)) for v in x] for y in outputs], [float(y.coeff(1)) for y in outputs]


def compose(first: Layer, second: Layer) -> tuple[list[Vector], Vector]:
    return collapse([first, second])


def product(W1: Sequence[Any], W2: Sequence[Any]) -> list[Vector]:
    """The matrix that does W1 and then W2."""
    return compose((W1, [0] * len(W1)), (W2, [0] * len(W2)))[0]


@cache
def offset_formula() -> sp.Expr:
    """What three layers make of an input of 0."""
    weights, offsets = sp.symbols("a1:4", real=True), sp.symbols("b1:4", real=True)
    (offset,) = run([([[a]], [b]) for a, b in zip(weights, offsets, strict=True)], [0])
    return sp.expand(offset)


def count_parameters(widths: Sequence[int]) -> int:
    """The entries of every W and b."""
    shapes = [shape for n, m in pairwise(widths) for shape in [(m, n), (m,)]]
    return sum(map(prod, shapes))


def fit_line(xs: Sequence[float], ys: Sequence[float]) -> tuple[sp.Expr, ...]:
    """Where the total squared miss is level in both the slope and the offset."""
    ring, slope, offset = sp.ring("slope offset", sp.QQ)
    points = zip(as_fractions(xs), as_fractions(ys), strict=True)
    total = ring.add(*((slope * x + offset - y) ** 2 for x, y in points))
    level = [total.diff(unknown).as_expr() for unknown in (slope, offset)]
    (line,) = sp.linsolve(level, ring.symbols)
    return tuple(line)
