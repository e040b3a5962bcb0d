"""The released properties, against the reference, which reaches the same numbers another way."""

import sys
from fractions import Fraction
from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest

from autograder import practice
from autograder.practice.data import run_released
from reference import depth, gradient, regions, training
from tests.support import ROOT


@pytest.fixture
def properties_of(monkeypatch):
    monkeypatch.setitem(sys.modules, "practice", practice)
    return lambda name: SimpleNamespace(**run_released(ROOT / "source" / name / "properties.py"))


def test_nudging_measures_the_slopes_exactly(properties_of):
    properties = properties_of("03_gradient")
    for w, v in product([-2, -0.25, 0.25, 0.5, 3], repeat=2):
        assert properties.measured_slopes(Fraction(w), Fraction(v)) == gradient.gradients(
            2, w, v, 1
        )


def test_three_lines_are_counted_as_the_reference_counts_them(properties_of):
    properties = properties_of("04_regions")
    drawn = np.random.default_rng(0).integers(-1, 2, (400, 3, 3))
    triples = [lines.tolist() for lines in drawn if lines[:, :2].any(axis=1).all()]
    counts = [properties.regions_of_three(lines) for lines in triples]
    assert counts == [regions.count_regions(lines) for lines in triples]
    assert set(counts) == {2, 3, 4, 6, 7}


def test_a_chain_of_corners_is_the_networks_graph(properties_of):
    properties, rng = properties_of("05_depth"), np.random.default_rng(0)
    xs = [Fraction(n, 8) for n in range(-24, 25)]
    for widths in [(1, 1), (1, 5, 1), (1, 4, 4, 4, 1)]:
        shapes = pairwise(widths)
        layers = [(rng.integers(-3, 4, (m, n)), rng.integers(-3, 4, m)) for n, m in shapes]
        chain = properties.chain_of(properties.as_network(layers, 1), xs[0], xs[-1])
        assert [properties.height_of(chain, x) for x in xs] == depth.graph(layers, xs)


@pytest.mark.parametrize("shape", [(2, 2), (4, 3), (2, 4)])
def test_the_least_error_is_the_references(properties_of, shape):
    properties = properties_of("05_depth")
    for W in (np.random.default_rng(0).integers(-5, 6, shape) / 2, 2 * np.eye(*shape)):
        for k in range(1, min(shape) + 1):
            assert properties.least_error(W, k) == pytest.approx(depth.least_error(W, k), abs=1e-11)


@pytest.mark.parametrize(
    ("start", "is_solved"),
    [
        ([([[1, -1], [-1, 1]], [0.1, 0.1]), ([[-0.1, -0.1]], [1])], True),
        ([([[1, -1], [1, -1]], [0.5, 0.5]), ([[1, 1]], [0])], False),  # twins
        ([([[-1, -2], [-2, -1]], [0, 0]), ([[1, 1]], [0])], False),  # z is 0 at (0, 0)
    ],
)
def test_imaginary_nudges_descend_as_the_reference_does(properties_of, start, is_solved):
    properties = properties_of("06_training")
    end = properties.descended(properties.as_numbers(start))
    wanted = training.train(start, *training.XOR, 0.1, 2000)
    assert end == pytest.approx(properties.as_numbers(wanted), abs=1e-9)
    assert properties.solves_xor(end) == is_solved
