"""reference/training.py against worked numbers, published values and finite differences."""

import math

import numpy as np
import pytest
import sympy as sp

from reference import training as reference
from reference.training import flatten, v, w, x, z

WORKED = [([[0.5]], [0]), ([[0.5]], [0])], [[2]], [[1]]


def test_worked_step():
    assert reference.predict(*WORKED[:2]).tolist() == [[0.5]]
    assert reference.mean_loss(*WORKED) == 0.125
    assert flatten(reference.backprop(*WORKED)) == [-0.5, -0.25, -0.5, -0.5]
    assert flatten(reference.train(*WORKED, 0.1, 1)) == pytest.approx([0.55, 0.025, 0.55, 0.05])


def test_no_blame_passes_at_the_bend():
    layers = [([[1]], [-2]), ([[3]], [0])]
    assert flatten(reference.backprop(layers, [[2]], [[1]])) == [0, 0, 0, -1]


@pytest.mark.parametrize("widths", [(2, 2), (2, 2, 1), (1, 3, 2), (1, 2, 2, 1)])
def test_backprop_agrees_with_finite_differences(widths):
    rng = np.random.default_rng(len(widths))
    start = rng.normal(size=len(reference.network(widths)[0][0]))
    X, T = rng.normal(size=(6, widths[0])), rng.normal(size=(6, widths[-1]))

    def loss(parameters):
        return reference.mean_loss(reference.unflatten(parameters, widths), X, T)

    measured = [(loss(start + h) - loss(start - h)) / 2e-6 for h in 1e-6 * np.eye(len(start))]
    derived = reference.backprop(reference.unflatten(start, widths), X, T)
    assert flatten(derived) == pytest.approx(measured, abs=1e-7)


def test_sgd_keeps_the_short_last_batch():
    X, T = np.array([[1], [1], [2]]), np.array([[6], [2], [7]])
    assert flatten(reference.sgd_epoch([([[0]], [0])], X, T, 0.25, 2)) == [3, 2]


def test_descent_solves_xor_from_one_start_and_not_from_a_dead_one():
    X, T = reference.XOR
    alive = [([[1, -0.5], [-0.5, 1]], [0.1, 0.1]), ([[0.5, 0.5]], [0])]
    dead = [([[-1, -2], [-2, -1]], [-1, -1]), ([[1, 1]], [0])]
    assert reference.dead_units(*alive[0], X) == []
    assert reference.dead_units(*dead[0], X) == [0, 1]
    assert reference.mean_loss(reference.train(alive, X, T, 0.1, 2000), X, T) < 1e-6
    assert reference.predict(reference.train(dead, X, T, 0.1, 2000), X) == pytest.approx(0.5)


def test_a_unit_that_only_reaches_zero_is_dead():
    assert reference.dead_units([[1], [1]], [-2, -1.5], [[1], [2]]) == [0]


def test_published_values_of_the_smooth_bends():
    assert reference.gelu(1) == pytest.approx(0.8413447, abs=1e-7)
    assert reference.silu(1) == pytest.approx(0.731059, abs=1e-6)


def test_gelu_dims_by_the_area_under_the_bell_curve():
    bell = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
    assert reference.bell_area().diff(z) == bell
    assert reference.bell_area().subs(z, -sp.oo) == 0


def test_where_the_smooth_bends_dip():
    gelu_slope = (z * reference.bell_area()).diff(z)
    assert float(sp.nsolve(gelu_slope, -1)) == pytest.approx(-0.7518, abs=1e-4)
    assert float(sp.nsolve(reference.silu_slope(), -1)) == pytest.approx(-1.2785, abs=1e-4)


@pytest.mark.parametrize("shift", [0, 1000, -1000])
def test_softmax_ignores_a_shift(shift):
    assert reference.softmax([shift, shift + math.log(3)]) == pytest.approx([0.25, 0.75])


def test_layer_norm_uses_the_population_variance_with_a_guard_under_the_root():
    assert reference.layer_norm([1, 5]) == pytest.approx([-1, 1], abs=2e-6)
    assert reference.layer_norm([0, 0.002])[1] == pytest.approx(11**-0.5)
    assert reference.layer_norm([3, 3]) == [0, 0]


def test_adam_moves_by_the_rate_under_a_steady_slope_of_any_size():
    slopes, (p, m, s) = np.array([0.1, -2, 500]), np.zeros((3, 3))
    for k in range(1, 6):
        p, m, s = reference.adam_step(p, slopes, m, s, k, 0.1)
        assert p == pytest.approx(-0.1 * k * np.sign(slopes))
    assert m == pytest.approx((1 - 0.9**5) * slopes)
    assert s == pytest.approx((1 - 0.999**5) * slopes**2)


def test_a_skip_keeps_a_slope_of_one_where_the_unit_is_off():
    slope = reference.residual_slope().subs({w: -2, v: 3})
    assert [slope.subs(x, at) for at in (-1, 0, 1)] == [-5, 1, 1]
