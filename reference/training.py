"""Lesson 6: every slope is sympy's derivative of the whole network's loss."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from sympy.printing.pycode import PythonCodePrinter

Layers = Sequence[tuple[Any, Any]]
Widths = tuple[int, ...]

x, w, v, z = sp.symbols("x w v z", real=True)
gate = sp.Function("gate")

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]
NONLINEAR_IS_NOT_RANDOM = "AD"


class relu(sp.Function):  # type: ignore[misc]
    """Left unevaluated, because sympy is slow to reason about Max."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return gate(self.args[0])


def compiled(arguments: Any, formula: Any) -> Any:
    """A formula as a Python function of floats."""
    bends = {"relu": lambda z: z if z > 0 else 0.0, "gate": lambda z: 1.0 if z > 0 else 0.0}
    unsorted = {"order": "none", "allow_unknown_functions": True, "fully_qualified_modules": False}
    printer = PythonCodePrinter(unsorted)  # sorting the terms takes longer than printing them
    return sp.lambdify(arguments, formula, [bends, "math"], printer, docstring_limit=0)


def flatten(layers: Layers) -> list[float]:
    return [float(number) for layer in layers for part in layer for number in np.ravel(part)]


def unflatten(numbers: Sequence[Any], widths: Widths) -> Layers:
    layers, rest = [], np.array(numbers)
    for m, n in pairwise(widths):
        W, b, rest = np.split(rest, [n * m, n * m + n])
        layers.append((W.reshape(n, m), b))
    return layers


def widths_of(layers: Layers) -> Widths:
    return len(layers[0][0][0]), *(len(b) for _, b in layers)


@functools.cache
def network(widths: Widths) -> tuple[Any, list[sp.Expr], sp.Expr]:
    """The symbols (parameters, input, target), and the outputs and loss on that one row."""
    parameters = sp.symbols(f"p:{sum(n * m + n for m, n in pairwise(widths))}")
    row, target = sp.symbols(f"x:{widths[0]}"), sp.symbols(f"t:{widths[-1]}")
    h = row
    for W, b in unflatten(parameters, widths):
        outputs = list(W @ h + b)
        h = [relu(output) for output in outputs]
    loss = sum((y - t) ** 2 for y, t in zip(outputs, target, strict=True)) / 2
    return (parameters, row, target), outputs, loss


@functools.cache
def on_one_row(widths: Widths) -> Any:
    symbols, outputs, loss = network(widths)
    return compiled(symbols[:2], outputs), compiled(symbols, loss)


@functools.cache
def slopes_on_one_row(widths: Widths) -> Any:
    symbols, _, loss = network(widths)
    return compiled(symbols, [loss.diff(parameter) for parameter in symbols[0]])


def mean_slopes(parameters: list[float], widths: Widths, rows: Sequence[Any]) -> list[float]:
    slopes = [slopes_on_one_row(widths)(parameters, *row) for row in rows]
    return [sum(column) / len(rows) for column in zip(*slopes, strict=True)]


def rows_of(X: Any, T: Any) -> list[Any]:
    return list(zip(np.array(X, float).tolist(), np.array(T, float).tolist(), strict=True))


def predict(layers: Layers, X: Any) -> Any:
    outputs, _ = on_one_row(widths_of(layers))
    return np.array([outputs(flatten(layers), row) for row in np.array(X, float).tolist()])


def mean_loss(layers: Layers, X: Any, T: Any) -> float:
    _, loss = on_one_row(widths_of(layers))
    return float(np.mean([loss(flatten(layers), *row) for row in rows_of(X, T)]))


def backprop(layers: Layers, X: Any, T: Any) -> Layers:
    widths = widths_of(layers)
    return unflatten(mean_slopes(flatten(layers), widths, rows_of(X, T)), widths)


def train(layers: Layers, X: Any, T: Any, rate: float, steps: int) -> Layers:
    parameters, widths, rows = flatten(layers), widths_of(layers), rows_of(X, T)
    for _ in range(steps):
        before, slopes = parameters, mean_slopes(parameters, widths, rows)
        parameters = [p - rate * slope for p, slope in zip(before, slopes, strict=True)]
        if parameters == before:  # A fixed point: every later step is the same.
            break
    return unflatten(parameters, widths)


def sgd_epoch(layers: Layers, X: Any, T: Any, rate: float, batch: int) -> Layers:
    for rows in np.split(np.arange(len(X)), range(batch, len(X), batch)):
        layers = train(layers, X[rows], T[rows], rate, 1)
    return layers


def dead_units(W: Any, b: Any, X: Any) -> list[int]:
    """The units whose greatest z is not positive."""
    Z = sp.Matrix(W) * sp.Matrix(X).T
    return [unit for unit in range(Z.rows) if max(Z.row(unit)) + b[unit] <= 0]


def gelu(at: float) -> float:
    """z times the area to its left under the bell curve."""
    return float((z * bell_area()).subs(z, at))


def bell_area() -> sp.Expr:
    return sp.erfc(-z / sp.sqrt(2)) / 2


def silu_formula() -> sp.Expr:
    """The sigmoid is the slope of log(1 + e^z)."""
    return z * sp.log(1 + sp.exp(z)).diff(z)


def silu(at: float) -> float:
    return float(silu_formula().subs(z, at))


def silu_slope() -> sp.Expr:
    return silu_formula().diff(z)


def softmax(scores: Any) -> list[float]:
    """As defined, with no shift: sympy's floats do not overflow."""
    powers = [sp.exp(sp.Float(score)) for score in scores]
    return [float(power / sum(powers)) for power in powers]


def layer_norm(entries: Any) -> list[float]:
    """In fractions, where the variance can safely be the mean square less the squared mean."""
    entries, n = [sp.Rational(entry) for entry in entries], len(entries)
    mean = sum(entries) / n
    variance = sum(entry**2 for entry in entries) / n - mean**2
    return [float((entry - mean) / sp.sqrt(variance + 1e-5)) for entry in entries]


@functools.cache
def adam_rule() -> Any:
    p, g, m, s, k, rate = symbols = sp.symbols("p g m s k rate")

    def average(old: sp.Expr, new: sp.Expr, memory: sp.Rational) -> tuple[sp.Expr, sp.Expr]:
        """The running average, and the same over the weight that k steps have put into it."""
        moved = old + (1 - memory) * (new - old)
        return moved, moved / (1 - memory**k)

    m, m_hat = average(m, g, sp.Rational("0.9"))
    s, s_hat = average(s, g**2, sp.Rational("0.999"))
    return np.vectorize(compiled(symbols, (p - rate * m_hat / (sp.sqrt(s_hat) + 1e-8), m, s)))


def adam_step(p: Any, g: Any, m: Any, s: Any, k: int, rate: float) -> Any:
    return adam_rule()(p, g, m, s, k, rate)


def residual_slope() -> sp.Expr:
    return (x + v * relu(w * x)).diff(x).replace(gate, lambda z: sp.Heaviside(z, 0))
