"""Networks to test with, and reading and running one that a student built, exactly."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from autograder.marking.kit import exact, parts

# A third typed as 1 / 3 is not quite a third. Nothing closer than this counts as different.
ROUNDING = Fraction(1, 10**9)


def arrays(*values):
    """The arrays of floats that the lessons promise as arguments."""
    return tuple(np.array(value, float) for value in values)


def case(layers, *inputs):
    """A network and its inputs, from lists."""
    return [arrays(*layer) for layer in layers], *arrays(*inputs)


def random_layers(rng, widths, weights, offsets):
    return [(rng.choice(weights, (m, n)), rng.choice(offsets, m)) for n, m in pairwise(widths)]


def as_network(got, inputs, outputs=1):
    """A list of (W, b) in fractions whose shapes chain from `inputs` to `outputs`."""
    layers, width = [], inputs
    for number, layer in enumerate(parts(got, what="the list of layers"), 1):
        W, b = parts(layer, 2, what=f"layer {number}, a pair (W, b),")
        W = exact(W, (None, width), what=f"W of layer {number}")
        width = len(W)
        layers.append((W, exact(b, (width,), what=f"b of layer {number}")))
    assert layers, "it has no layers"
    assert width == outputs, f"its last layer has {width} outputs, not {outputs}"
    return layers


def hidden_widths(layers):
    return [len(b) for _, b in layers[:-1]]


def as_two_units(got, inputs):
    layers = as_network(got, inputs)
    assert hidden_widths(layers) == [2], "it should have one hidden layer, of two units"
    return layers


def run_exactly(layers, x):
    for number, (W, b) in enumerate(layers, 1):
        x = [
            sum(w * v for w, v in zip(row, x, strict=True)) + c for row, c in zip(W, b, strict=True)
        ]
        if number < len(layers):
            x = [max(0, z) for z in x]
    return x
