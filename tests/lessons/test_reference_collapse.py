"""Lesson 1's reference, against worked numbers, published values and numpy."""

from itertools import pairwise

import numpy as np
import pytest
import sympy as sp

from reference import collapse as reference

W1, W2, ZERO = [[2, 0], [1, 1]], [[1, 1], [0, 1]], [0, 0]


def test_worked_input_takes_both_routes_to_the_same_place():
    assert reference.affine(W1, ZERO, [1, 1]) == [2, 2]
    assert reference.affine(W2, ZERO, [2, 2]) == [4, 2]
    assert reference.product(W1, W2) == [[3, 1], [1, 1]]
    assert reference.affine(reference.product(W1, W2), ZERO, [1, 1]) == [4, 2]


def test_first_offset_passes_through_the_second_layer():
    assert reference.compose((W1, [1, -2]), (W2, [3, 5])) == ([[3, 1], [1, 1]], [2, 3])


def test_a_stack_that_forgets_its_input_keeps_its_shape():
    assert reference.compose(([[1, 2]], [3]), ([[0], [0]], [0, 4])) == ([[0, 0], [0, 0]], [0, 4])


@pytest.mark.parametrize("depth", [1, 2, 7, 100])
def test_collapse_does_what_the_stack_does(depth):
    rng = np.random.default_rng(depth)
    widths = rng.integers(1, 5, depth + 1)
    layers = [(rng.normal(0, n**-0.5, (m, n)), rng.normal(size=m)) for n, m in pairwise(widths)]
    W, b = (np.array(part, dtype=float) for part in reference.collapse(layers))
    for x in rng.normal(size=(5, widths[0])):
        y = x
        for V, c in layers:
            y = V @ y + c
        assert W @ x + b == pytest.approx(y)


def test_each_offset_picks_up_the_later_weights():
    a2, a3, b1, b2, b3 = sp.symbols("a2 a3 b1 b2 b3", real=True)
    assert reference.offset_formula() == a3 * a2 * b1 + a3 * b2 + b3


def test_parameter_counts():
    assert reference.count_parameters([2, 3, 1]) == 13
    assert reference.count_parameters([784, 16, 16, 10]) == 13_002


def test_fit_line_on_anscombes_first_set():
    xs = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
    ys = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]
    assert [*map(float, reference.fit_line(xs, ys))] == pytest.approx([0.5, 3], abs=1e-3)


def test_fit_line_agrees_with_numpy():
    xs, ys = np.random.default_rng(0).normal(size=(2, 9))
    assert [*map(float, reference.fit_line(xs, ys))] == pytest.approx(np.polyfit(xs, ys, 1))
