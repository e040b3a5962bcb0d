"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import sympy as sp
from network_reader import ROUNDING, Layers, as_two_units
from practice import exact

XOR = {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0}
LESSONS_NETWORK = as_two_units([([[1, -1], [-1, 1]], [0, 0]), ([[1, 1]], [0])], inputs=2)
EDGES = [(1, 0, 0), (1, 0, -1), (0, 1, 0), (0, 1, -1)]


def decimal(number: Any) -> str:
    return f"{float(number):.10g}"


def score(point: Sequence[Any], w1: Any, w2: Any, b: Any) -> Any:
    return w1 * point[0] + w2 * point[1] + b


def as_corner(got: Any) -> tuple[int, int]:
    corner: tuple[int, int] = tuple(exact(got, (2,), what="the corner"))
    assert corner in XOR, "that is not a corner of the square"
    return corner


def is_stranded(got: Any, *cut: float) -> None:
    corner = as_corner(got)
    its_score = score(corner, *cut)
    says = int(its_score > 0)
    assert says != XOR[corner], (
        f"that corner scores {decimal(its_score)}, so the cut says {says}, and so does XOR"
    )


def has_no_hinge(got: Any) -> None:
    assert not got.has(sp.Max), "it has the right values, but a ReLU or Max is still in it"


def creases(layers: Layers) -> list[tuple[Fraction, ...]]:
    """The line (w1, w2, b) along which each hidden unit switches."""
    return [(*row, offset) for row, offset in zip(*layers[0], strict=True)]


def height(layers: Layers, point: Sequence[Any]) -> Any:
    """The output of a 2-2-1 network."""
    (first, second), ([(u, v)], [c]) = creases(layers), layers[1]
    return u * max(0, score(point, *first)) + v * max(0, score(point, *second)) + c


def wrong_corners(layers: Layers) -> dict[tuple[int, int], Fraction]:
    outputs = {corner: height(layers, corner) for corner in XOR}
    return {corner: y for corner, y in outputs.items() if abs(y - XOR[corner]) > ROUNDING}


def crossings(lines: Sequence[Sequence[Any]]) -> Iterator[tuple[Fraction, Fraction]]:
    """Yield each point of the square where two of the lines meet."""
    for (a, b, c), (d, e, f) in combinations(lines, 2):
        if determinant := Fraction(a * e - b * d):
            point = (b * f - c * e) / determinant, (c * d - a * f) / determinant
            if all(0 <= coordinate <= 1 for coordinate in point):
                yield point


def is_new(layers: Layers) -> bool:
    """Whether a network differs from the lesson's somewhere in the square."""
    # The gap between two networks is flat between their creases, so it peaks at a crossing.
    points = crossings([*EDGES, *creases(LESSONS_NETWORK), *creases(layers)])
    return any(abs(height(layers, at) - height(LESSONS_NETWORK, at)) > ROUNDING for at in points)


def is_another_xor(got: Any) -> None:
    layers = as_two_units(got, inputs=2)
    wrong = [f"{decimal(y)} at {corner}" for corner, y in wrong_corners(layers).items()]
    assert not wrong, f"it gives {' and '.join(wrong)}, unlike XOR"
    assert is_new(layers), "it equals the lesson's network all over the square"


def measured(got: Any) -> tuple[Fraction, Fraction, str]:
    """Try a unit at a few points, to find its bend, its slope and the side on which it is on."""
    w, b, v = exact(got, (3,), what="(w, b, v)")
    at_0, at_1 = (w * x + b for x in (0, 1))
    assert at_0 != at_1 and v != 0, "that unit is level everywhere, so it has no bend"
    bend = at_0 / (at_0 - at_1)
    before, after = (v * max(0, w * x + b) for x in (bend - 1, bend + 1))
    return bend, after - before, "right" if after else "left"


def is_placed(got: Any, bend: float, slope: float, side: str) -> None:
    its_bend, its_slope, its_side = measured(got)
    assert abs(its_bend - bend) <= ROUNDING, f"that unit bends at {decimal(its_bend)}"
    assert its_side == side, f"that unit is on at the {its_side}"
    assert abs(its_slope - slope) <= ROUNDING, f"that unit's slope is {decimal(its_slope)}"


def has_only_hinges(got: Any) -> None:
    """It is built from sums, constant multiples and ReLUs alone."""
    terms = [term for term in got.args if not term.is_number]
    is_relu = got.func == sp.Max and len(got.args) == 2 and 0 in got.args
    is_multiple = got.is_Mul and len(terms) == 1
    assert got.is_Symbol or got.is_Add or is_multiple or is_relu, (
        "it has the right values, but uses more than ReLUs, sums and constant multiples"
    )
    for term in terms:
        has_only_hinges(term)
