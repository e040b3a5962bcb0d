"""Lesson 2's reference, against the worked table, a published count and brute force."""

from itertools import product

import numpy as np
import pytest
import sympy as sp

from reference import xor as reference

POINTS = list(product([-2, -0.75, 0, 0.25, 0.5, 3], repeat=2))


@pytest.mark.parametrize(
    ("corner", "features", "target"),
    [((0, 0), (0, 0), 0), ((1, 0), (1, 0), 1), ((0, 1), (0, 1), 1), ((1, 1), (0, 0), 0)],
)
def test_worked_table(corner, features, target):
    assert reference.xor_features(*corner) == features
    assert reference.xor_predict(*corner) == reference.XOR[corner] == target


def test_a_total_of_one_half_is_not_enough():
    assert [reference.xor_predict(x, 0) for x in (-0.625, -0.5, 0.5, 0.625)] == [1, 0, 0, 1]


def test_relu_keeps_the_shape():
    assert [reference.relu(z) for z in (-3, 0, 4)] == [0, 0, 4]
    assert reference.relu(np.array([[-1.5], [2.5]])) == [[0], [sp.Rational(5, 2)]]


def test_both_diagonals_cross_at_the_centre():
    assert reference.shared_midpoint() == [sp.S.Half, sp.S.Half]


def test_separable_rules_are_those_that_a_search_finds():
    found = {
        tuple(int(w1 * p + w2 * q + b > 0) for p, q in reference.XOR)
        for w1, w2, b in product(range(-2, 3), repeat=3)
    }
    assert set(filter(reference.separable, product((0, 1), repeat=4))) == found
    assert len(found) == 14


def test_formulas_are_the_distance_and_the_larger():
    for p, q in POINTS:
        at = {reference.x1: p, reference.x2: q}
        assert float(reference.xor_formula().subs(at)) == abs(p - q)
        assert float(reference.max_from_hinges().subs(at)) == max(p, q)
