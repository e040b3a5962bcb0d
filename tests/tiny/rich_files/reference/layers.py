"""The right answers to lab3, worked out otherwise than the master works them."""

import numpy as np


def affine(W, b, x):
    return [sum(row * x) + offset for row, offset in zip(W, b, strict=True)]


def collapse(layers):
    """Follow the zero vector and each unit vector through the layers."""

    def through(x):
        for W, b in layers:
            x = np.array(affine(W, b, x))
        return x

    units = np.eye(layers[0][0].shape[1])
    offset = through(0 * units[0])
    return np.transpose([through(unit) - offset for unit in units]), offset


def count_parameters(widths):
    return int(np.dot(widths[:-1], widths[1:])) + sum(widths[1:])
