"""The exam: each question is worked once in symbols, and then takes any paper's numbers."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from itertools import combinations, pairwise
from typing import Any

import sympy as sp

from reference.collapse import affine, run

Derivation = Callable[[], tuple[Sequence[Any], Sequence[Any]]]


def derived(derivation: Derivation) -> Callable[..., Any]:
    """Turns a derivation of (unknowns, results) into a function. It is run when first needed."""

    @cache
    def compiled() -> Any:
        unknowns, results = derivation()
        return sp.lambdify(unknowns, tuple(results), "math", docstring_limit=0)

    return wraps(derivation)(lambda *numbers: compiled()(*numbers))


def vector(name: str, length: int) -> Any:
    return sp.symbols(f"{name}:{length}")


def matrix(name: str, rows: int, columns: int) -> Any:
    return [vector(f"{name}{row}_", columns) for row in range(rows)]


def weights_and_offset(y: sp.Expr, x: Sequence[sp.Symbol]) -> list[sp.Expr]:
    return [*(y.diff(entry) for entry in x), y.xreplace(dict.fromkeys(x, 0))]


@derived
def merged_layer() -> Any:
    W1, b1, W2, b2 = matrix("W", 2, 2), vector("b", 2), matrix("V", 1, 2), sp.Symbol("c")
    x = vector("x", 2)
    (y,) = run([(W1, b1), (W2, [b2])], x)
    return (W1, b1, W2, b2), weights_and_offset(y, x)


@derived
def bend_and_slope() -> Any:
    x, w, b, v = sp.symbols("x w b v")
    return (w, b, v), [*sp.roots(w * x + b, x), sp.diff(v * (w * x + b), x)]


@derived
def last_corner_and_centre() -> Any:
    """Solve for the cut that has the three given scores, and try it at the other two points."""
    (w1, w2, b), scores = sp.symbols("w1 w2 b"), vector("s", 3)
    score = [w1 * x1 + w2 * x2 + b for x1, x2 in [(0, 0), (0, 1), (1, 0), (1, 1), [sp.S.Half] * 2]]
    (cut,) = sp.linsolve([at - given for at, given in zip(score, scores, strict=False)], w1, w2, b)
    return [scores], [at.xreplace(dict(zip((w1, w2, b), cut, strict=True))) for at in score[3:]]


@derived
def folded() -> Any:
    (x1, x2), (v1, v2), c = vector("x", 2), vector("v", 2), sp.Symbol("c")
    return ((x1, x2), (v1, v2), c), [v1 * sp.Max(0, x1 - x2) + v2 * sp.Max(0, x2 - x1) + c]


@derived
def open_unit_slopes() -> Any:
    x, w, v, t = sp.symbols("x w v t")
    loss = (v * w * x - t) ** 2 / 2
    return (x, w, v, t), [loss.diff(w), loss.diff(v)]


@derived
def local_map() -> Any:
    """The 2-3-1 network with each unit's gate held at 0 or 1."""
    W, b, v, c = matrix("W", 3, 2), vector("b", 3), vector("v", 3), sp.Symbol("c")
    gates, x = vector("g", 3), vector("x", 2)
    h = [gate * z for gate, z in zip(gates, affine(W, b, x), strict=True)]
    (y,) = affine([v], [c], h)
    return (W, b, v, c, gates), weights_and_offset(y, x)


def crossings_and_regions(families: Sequence[int]) -> tuple[int, int]:
    """By Euler's formula, with a point at infinity where all the lines' ends meet."""
    crossings = sum(p * q for p, q in combinations(families, 2))
    edges = sum(size * (sum(families) - size + 1) for size in families)
    return crossings, 2 + edges - (crossings + 1)


def segment_slopes(xs: Sequence[int], ys: Sequence[int]) -> list[float]:
    return [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(xs, ys, strict=True))]


def stored_and_largest_rank(rows: int, columns: int, k: int) -> tuple[int, int]:
    """Count the entries of the two thin matrices, at every rank."""
    sizes = [rows * rank + rank * columns for rank in range(min(rows, columns) + 1)]
    return sizes[k], max(rank for rank, size in enumerate(sizes) if size < rows * columns)


@derived
def batch_slopes() -> Any:
    xs, ts, gates, (w, b) = vector("x", 3), vector("t", 3), vector("g", 3), sp.symbols("w b")
    rows = zip(xs, ts, gates, strict=True)
    loss = sp.Add(*((gate * (w * x + b) - t) ** 2 / 2 for x, t, gate in rows)) / 3
    return (xs, ts, w, b, gates), [loss.diff(w), loss.diff(b)]


def block_outputs(x: float, blocks: Sequence[Sequence[int]]) -> list[float]:
    return [x := x + v * max(0, w * x + b) for w, b, v in blocks]


@derived
def skip_slopes() -> Any:
    """Three blocks with their gates held: the output's slopes in x and in the first v."""
    x, blocks, gates = sp.Symbol("x"), matrix("p", 3, 3), vector("g", 3)
    y = x
    for (w, b, v), gate in zip(blocks, gates, strict=True):
        y += v * gate * (w * y + b)
    return (x, blocks, gates), [y.diff(x), y.diff(blocks[0][2])]
