"""Networks to test with."""

from itertools import pairwise

import numpy as np


def arrays(*values):
    """The arrays of floats that the lessons promise as arguments."""
    return tuple(np.array(value, float) for value in values)


def case(layers, *inputs):
    """A network and its inputs, from lists."""
    return [arrays(*layer) for layer in layers], *arrays(*inputs)


def random_layers(rng, widths, weights, offsets):
    return [(rng.choice(weights, (m, n)), rng.choice(offsets, m)) for n, m in pairwise(widths)]
