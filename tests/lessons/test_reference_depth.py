"""reference/depth.py against numbers worked on paper, and against numpy's own SVD."""

import numpy as np
import pytest
import sympy as sp

from reference import depth as reference


def test_graph_bends_after_every_layer_but_the_last():
    assert reference.graph([([[1]], [-1]), ([[-2]], [1])], [0, 1, 3]) == [1, 1, -3]


def test_tent_is_two_hinges():
    (W, b), (V, c) = reference.tent()
    assert [list(part) for part in (W, b, V, c)] == [[1, 1], [0, -sp.S.Half], [2, -4], [0]]


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_sawtooth_swings_between_0_and_1_in_each_of_its_pieces(k):
    layers, half = reference.sawtooth(k), sp.S.Half
    xs = [sp.Rational(i, 2 ** (k + 1)) for i in range(2 ** (k + 1) + 1)]
    assert reference.graph(layers, xs) == [0, half, 1, half] * 2 ** (k - 1) + [0]
    assert sum(len(b) for _, b in layers[:-1]) == 2 * k


def test_one_layer_on_a_line_reaches_its_bound():
    for units in range(1, 8):
        pieces = reference.shallow_pieces().subs(reference.N, units)
        assert pieces == units + 1 == reference.piece_bound([1, units, 1])


def test_piece_bound_multiplies_published_counts():
    """OEIS A000124 has r(3, 2) = 7; A000125 has r(4, 3) = 15 and r(6, 3) = 42."""
    assert reference.piece_bound([2, 3, 3, 1]) == 49
    assert reference.piece_bound([3, 4, 6, 9]) == 15 * 42
    assert reference.piece_bound([3, 2]) == 1


def test_interpolate_agrees_with_numpy_between_the_points():
    xs, ys, probes = [-3, -1, 0.5, 4], [2, -1, -1, 6], np.arange(-12, 17) / 4
    heights = reference.graph(reference.interpolate(xs, ys), probes)
    assert np.array(heights, float) == pytest.approx(np.interp(probes, xs, ys))


def test_lost_direction_is_at_right_angles_to_the_rows():
    assert reference.lost_direction([[1, 2], [3, 6]]) == [-2, 1]


def test_gains_of_worked_matrices():
    golden = (1 + 5**0.5) / 2
    assert reference.gain_range([[1, 1], [0, 1]]) == pytest.approx((1 / golden, golden))
    assert reference.gain_range([[3, 0], [4, 5]]) == pytest.approx((5**0.5, 45**0.5))
    assert reference.gain_range([[3, -4], [4, 3]]) == pytest.approx((5, 5))
    assert reference.gain_range([[0, 2], [0, 0]]) == pytest.approx((0, 2))


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (4, 4), (2, 4), (4, 3)])
def test_least_error_is_what_a_truncated_svd_leaves(shape):
    for W in np.random.default_rng(0).integers(-4, 5, (10, *shape)) / 2:
        U, S, Vt = np.linalg.svd(W)
        for k in range(1, min(shape) + 1):
            error = np.sum((W - U[:, :k] * S[:k] @ Vt[:k]) ** 2)
            assert reference.least_error(W, k) == pytest.approx(error, abs=1e-11)


def test_ten_doublings():
    assert reference.signal_after().subs({reference.s: 2, reference.L: 10}) == 1024
