"""Read a network that was built by hand, in exact fractions."""

from fractions import Fraction
from typing import Any

from practice import exact, parts

Layers = list[tuple[list[list[Fraction]], list[Fraction]]]

# A third typed as 1 / 3 is not quite a third. Nothing closer than this counts as different.
ROUNDING = Fraction(1, 10**9)


def as_network(got: Any, inputs: int) -> Layers:
    """Read a list of (W, b) whose shapes lead from this many inputs to one output."""
    layers, width = [], inputs
    for number, layer in enumerate(parts(got, what="the list of layers"), 1):
        W, b = parts(layer, 2, what=f"layer {number}, a pair (W, b),")
        W = exact(W, (None, width), what=f"W of layer {number}")
        width = len(W)
        layers.append((W, exact(b, (width,), what=f"b of layer {number}")))
    assert layers, "it has no layers"
    assert width == 1, f"its last layer has {width} outputs, not 1"
    return layers


def hidden_widths(layers: Layers) -> list[int]:
    return [len(b) for _, b in layers[:-1]]


def as_two_units(got: Any, inputs: int) -> Layers:
    layers = as_network(got, inputs)
    assert hidden_widths(layers) == [2], "it should have one hidden layer, of two units"
    return layers
