"""Lesson 2: the fold as a symbolic layer, and the proof that no cut can do without it."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

x1, x2 = sp.symbols("x1 x2", real=True)

XOR = {corner: sum(corner) % 2 for corner in product((0, 1), repeat=2)}
FOLD = sp.Matrix([[1, -1], [-1, 1]])


def hinge(z: Any) -> sp.Expr:
    """The average of z and its size: z where it is positive, and 0 elsewhere."""
    return (z + sp.Abs(z)) / 2


def relu(z: Any) -> Any:
    return np.vectorize(lambda entry: hinge(sp.Rational(entry)), [object])(z).tolist()


def xor_features(first: Any, second: Any) -> tuple[sp.Expr, ...]:
    return tuple(map(hinge, FOLD * sp.Matrix([first, second])))


def xor_predict(first: float, second: float) -> int:
    return int(bool(sum(xor_features(first, second)) > sp.S.Half))


@cache
def xor_formula() -> sp.Expr:
    """The two hinges' straight halves cancel."""
    return sp.Add(*xor_features(x1, x2))


@cache
def max_from_hinges() -> sp.Expr:
    """The mean of two numbers, plus half the distance between them."""
    return (x1 + x2 + xor_formula()) / 2


@cache
def balance() -> list[sp.Expr]:
    """Weights under which the four corners' scores add up to 0, whatever the cut."""
    (weights,) = sp.Matrix([(*corner, 1) for corner in XOR]).T.nullspace()
    return list(weights)


def shared_midpoint() -> list[sp.Expr]:
    """The average of the corners on one side of the balance, and so of those on the other."""
    side = sp.Matrix([[hinge(weight) for weight in balance()]])
    return list(side * sp.Matrix(list(XOR)) / sum(side))


def separable(labels: Sequence[int]) -> bool:
    """The balance is all that binds the scores, and it fails if every term pulls the same way."""
    pulls = {
        bool(weight > 0) == bool(label) for weight, label in zip(balance(), labels, strict=True)
    }
    return len(pulls) == 2
