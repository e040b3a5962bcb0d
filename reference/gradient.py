"""Lesson 3. Only the network and its loss are written down: every slope is differentiated."""

from functools import cache

import sympy as sp

x, w, v, t, z, y_hat, rate = sp.symbols("x w v t z y_hat rate", real=True)

HINGE = sp.Piecewise((z, z > 0), (0, True))  # The bend is on the flat side, so its slope is 0.
LOSS = (y_hat - t) ** 2 / 2
HIDDEN = HINGE.xreplace({z: w * x})

WORKED_START = (2, 0.5, 0.5, 1)
BY_HAND = (-2, -1.5, 2, 1, 0.04)
WHO_LEARNS = "BD"


def at(formula: sp.Expr, *point: float) -> sp.Expr:
    """The exact value of a formula at (x, w, v, t), or at the first few of them."""
    return formula.xreplace(dict(zip((x, w, v, t), map(rational, point), strict=False)))


def rational(number: float) -> sp.Expr:
    """0.1 is one tenth."""
    return number if isinstance(number, sp.Expr) else sp.Rational(str(number))


@cache
def slope(symbol: sp.Symbol) -> sp.Expr:
    """The derivative of the network's loss."""
    return LOSS.xreplace({y_hat: v * HIDDEN}).diff(symbol)


def forward(x: float, w: float, v: float) -> tuple[sp.Expr, sp.Expr]:
    h = at(HIDDEN, x, w)
    return h, rational(v) * h


def loss(prediction: float, target: float) -> sp.Expr:
    return LOSS.xreplace({y_hat: rational(prediction), t: rational(target)})


def relu_slope(point: float) -> sp.Expr:
    return HINGE.diff(z).xreplace({z: rational(point)})


def gradients(*point: float) -> tuple[sp.Expr, sp.Expr]:
    return at(slope(w), *point), at(slope(v), *point)


def input_gradient(*point: float) -> sp.Expr:
    return at(slope(x), *point)


def descend(x: float, w: float, v: float, t: float, rate: float) -> tuple[sp.Expr, sp.Expr]:
    slope_w, slope_v = gradients(x, w, v, t)
    return rational(w) - rational(rate) * slope_w, rational(v) - rational(rate) * slope_v


@cache
def whole_step(x: float, w: float, v: float, t: float, rate: float) -> tuple[sp.Expr, ...]:
    """h, the prediction, the loss, both slopes, both new weights and the new loss."""
    h, before = forward(x, w, v)
    moved = descend(x, w, v, t, rate)
    _, after = forward(x, *moved)
    return h, before, loss(before, t), *gradients(x, w, v, t), *moved, loss(after, t)


@cache
def perfect_rate() -> sp.Expr:
    """The positive root of the gap after one step. The gate stays open on the way there."""
    given, _, _, target = WORKED_START
    new_w, new_v = descend(*WORKED_START, rate)
    return max(sp.roots(new_v * new_w * given - target, rate))
