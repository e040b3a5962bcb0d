"""Lesson 5: pieces by composition, and what a matrix does by the eigenvalues of WᵀW."""

import math
from collections.abc import Sequence
from typing import Any

import sympy as sp

from reference.regions import r

Layers = list[tuple[sp.Matrix, sp.Matrix]]

N, L = sp.symbols("N L", positive=True, integer=True)
s = sp.Symbol("s", positive=True)

DEPTH_OR_WIDTH = "BCE"


def rational(numbers: Any) -> sp.Matrix:
    return sp.Matrix(numbers).applyfunc(sp.Rational)


def graph(layers: Sequence[Any], xs: Any) -> list[sp.Expr]:
    """Every x is a column, and each layer acts on what the one before left positive."""
    h = rational(xs).T
    for W, b in layers:
        z = rational(W) * h + rational(b) * sp.ones(1, h.cols)
        h = z.applyfunc(lambda entry: (entry + abs(entry)) / 2)
    return list(z)


def interpolate(xs: Any, ys: Any) -> Layers:
    """Put a hinge at every point but the last, and solve for the output layer."""
    W, b = sp.ones(len(xs) - 1, 1), -rational(xs[:-1])
    features = sp.Matrix([[*(max(0, x + offset) for offset in b), 1] for x in rational(xs)])
    *weights, offset = features.solve(rational(ys))
    return [(W, b), (sp.Matrix([weights]), sp.Matrix([offset]))]


def tent() -> Layers:
    return interpolate([0, 0.5, 1], [0, 1, 0])


def sawtooth(k: int) -> Layers:
    """k tents, with each one's output layer multiplied into the next one's first."""
    (W, b), (V, c) = tent()
    return [(W, b), *[(W * V, W * c + b)] * (k - 1), (V, c)]


def shallow_pieces() -> sp.Expr:
    """r(N, 1): the ways to choose at most one of the N bends."""
    return sum(sp.binomial(N, chosen) for chosen in range(2))


def piece_bound(widths: Sequence[int]) -> int:
    return math.prod(r(width, widths[0]) for width in widths[1:-1])


def lost_direction(W: Any) -> list[sp.Expr]:
    return list(rational(W).nullspace()[0])


def squared_gains(W: Any) -> list[sp.Rational]:
    """The eigenvalues of WᵀW, least first: |Wx|² is stationary on the sphere at just these."""
    W = rational(W)
    roots = (W.T * W).charpoly().intervals(eps=1e-18, fast=True)
    return [low for (low, _), times in roots for _ in range(times)]


def gain_range(W: Any) -> tuple[float, float]:
    squares = squared_gains(W)
    return math.sqrt(squares[0]), math.sqrt(squares[-1])


def signal_after() -> sp.Expr:
    return sp.product(s, (sp.Dummy("layer"), 1, L))


def least_error(W: Any, k: int) -> float:
    """Eckart and Young: the best rank k loses just the squared gains below the top k."""
    return float(sum(squared_gains(W)[:-k]))
