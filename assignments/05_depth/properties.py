"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import Any

import numpy as np
from network_reader import ROUNDING, Layers, as_network, as_two_units, hidden_widths
from practice import exact, floats, parts

Corner = tuple[Fraction, list[Fraction]]  # an x, and the height there of each unit of one layer
Chain = list[tuple[Fraction, Fraction]]  # points (x, y), joined by straight lines


def folded(corners: list[Corner]) -> list[Corner]:
    """Add a corner wherever a unit crosses 0, and flatten all that lies below."""
    split = corners[:1]
    for (x0, z0), (x1, z1) in pairwise(corners):
        ends = list(zip(z0, z1, strict=True))
        for t in sorted({a / (a - b) for a, b in ends if a < 0 < b or b < 0 < a}):
            split.append((x0 + t * (x1 - x0), [a + t * (b - a) for a, b in ends]))
        split.append((x1, z1))
    return [(x, [max(z, Fraction(0)) for z in zs]) for x, zs in split]


def chain_of(layers: Layers, low: Fraction, high: Fraction) -> Chain:
    """Find the corners of a network's graph, from low to high."""
    corners = [(low, [low]), (high, [high])]
    for depth, layer in enumerate(layers):
        units = list(zip(*layer, strict=True))
        corners = [
            (x, [sum(map(mul, weights, heights), offset) for weights, offset in units])
            for x, heights in (folded(corners) if depth else corners)
        ]
    return [(x, y) for x, (y,) in corners]


def height_of(chain: Chain, x: Fraction) -> Fraction:
    index = bisect_left(chain, x, lo=1, key=lambda point: point[0])
    (x0, y0), (x1, y1) = chain[index - 1 : index + 1]
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


def expect_joined(layers: Layers, xs: Any, ys: Any) -> None:
    """The network's graph joins the points with straight lines."""
    wanted = list(zip(exact(xs, (None,)), exact(ys, (None,)), strict=True))
    chain = chain_of(layers, wanted[0][0], wanted[-1][0])
    # Two chains are furthest apart at a corner of one of them.
    for x, y in wanted:
        height = height_of(chain, x)
        assert abs(height - y) <= ROUNDING, (
            f"at x = {float(x):g} its graph has the height {float(height):.10g}, not {float(y):g}"
        )
    for x, y in chain:
        assert abs(y - height_of(wanted, x)) <= ROUNDING, (
            f"its graph meets the points, but bends at x = {float(x):g}, between two of them"
        )


def is_tent(got: Any) -> None:
    expect_joined(as_two_units(got, 1), [0, 0.5, 1], [0, 1, 0])


def count_pieces(chain: Chain, blur: Fraction) -> int:
    """Count straight pieces, overlooking any that is no wider, or turns no more, than `blur`."""
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(chain) if x1 - x0 > blur]
    return 1 + sum(abs(a - b) > blur * abs(a) for a, b in pairwise(slopes))


@lru_cache(maxsize=256)  # most of a class hands in the same network
def piece_counts(layers: Any) -> tuple[int, int]:
    """Count the pieces on [0, 1]: exactly, and without the slivers that rounded weights leave."""
    chain = chain_of(layers, Fraction(0), Fraction(1))
    return count_pieces(chain, Fraction(0)), count_pieces(chain, ROUNDING)


def doubles_its_pieces(got: Any, k: int) -> None:
    layers = as_network(got, 1)
    units = sum(hidden_widths(layers))
    assert units <= 2 * k, f"it has {units} hidden units, and may have {2 * k}"
    counts = piece_counts(tuple((tuple(map(tuple, W)), tuple(b)) for W, b in layers))
    assert 2**k in counts, f"its number of pieces on [0, 1] is {counts[1]}, not {2**k}"


def joins_the_points(got: Any, xs: Any, ys: Any) -> None:
    layers = as_network(got, 1)
    widths = hidden_widths(layers)
    assert len(widths) == 1, f"it has {len(widths)} hidden layers, not one"
    assert widths[0] <= 100, f"it has {widths[0]} hidden units, and may have 100"
    expect_joined(layers, xs, ys)


def is_lost(got: Any, W: Any) -> None:
    x = np.array(exact(got, (W.shape[1],), what="the direction"))
    assert any(x), "every matrix sends that to zero, so it shows nothing about this one"
    image = W.astype(object) @ x
    assert 10**6 * max(abs(image)) <= max(abs(x)), (
        f"W sends it to [{', '.join(f'{float(entry):.4g}' for entry in image)}], not to 0"
    )


def least_error(W: Any, k: int) -> float:
    """The least sum of squared differences from W that a matrix of rank k can have."""
    return float(np.sum(W**2) - np.linalg.eigvalsh(W @ W.T)[-k:].sum())


def is_closest(got: Any, W: Any, k: int) -> None:
    B, C = parts(got, 2, what="the pair (B, C)")
    product = floats(B, (len(W), k), what="B") @ floats(C, (k, W.shape[1]), what="C")
    # Many products can be equally close, so only the error is compared.
    error, least = np.sum((W - product) ** 2), least_error(W, k)
    assert error <= least + 1e-9, (
        f"the squared differences between B @ C and W add up to {error:.6g},"
        f" and the best matrix of rank {k} leaves {abs(round(least, 9)):.6g}"
    )
