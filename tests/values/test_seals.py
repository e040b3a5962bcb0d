"""A seal accepts just what the grader's own comparison accepts."""

import json
import math
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from autograder.values.compare import difference
from autograder.values.seals import Grid, sealed, sealed_difference

SIZES = st.floats(1e-6, 1e12) | st.integers(1, 10**30) | st.fractions(Fraction(1, 99), 99)
NUMBERS = st.builds(lambda size, sign: size * sign, SIZES, st.sampled_from([1, -1]))
# As a multiple of the tolerance, clear of its very edge.
GAPS = st.sampled_from([0, 0.5, 0.98, 1.02, 2, 1e3, -0.5, -0.98, -1.02, -2e6])


def opens(got, want, within=None):
    stored = json.loads(json.dumps(sealed(want, "salt", Grid(within))))
    return not sealed_difference(got, stored, Grid(within))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(NUMBERS, GAPS)
def test_a_relative_tolerance_survives(want, gap):
    got = want * (1 + gap * 1e-6) if gap else want
    assume(abs(want) < 2**53 or not gap)
    assert opens(got, want) == (not difference(got, want))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.floats(-1e4, 1e4), st.sampled_from([1e-3, 0.05, 2]), GAPS | st.sampled_from([1, -1]))
def test_an_absolute_tolerance_survives(want, within, gap):
    assert opens(want + gap * within, want, within) == (abs(gap) <= 1)


@pytest.mark.parametrize(
    "got, want",
    [
        (10_000_001, 10_000_000),
        (1e7 + 0.5, 10_000_000),
        (0.1 + 0.2 - 0.3, 0),
        (1e-7, 0),
        (0, 9e-7),
        (True, 1),
        (math.nan, math.nan),
        (math.inf, 3),
        (10**400, 3.5),
        ("3", 3),
        ("no", "yes"),
        ("yes", "yes"),
        ([3], 3),
        ((1, [2, 3]), [1, (2, 3)]),
        ([1, 2], [2, 1]),
        ({2: 0.5, 1: 3.0}, {1: 3, 2: Fraction(1, 2)}),
        ({1: 3}, {1: 4}),
        ({1.0, 2}, {2, 1}),
        ([1, 2], {1, 2}),
    ],
)
def test_other_values_agree_too(got, want):
    assert opens(got, want) == (not difference(got, want))


def test_equal_entries_have_different_hashes():
    one, other = sealed([5, 5], "salt", Grid())
    assert not set(one["digests"]) & set(other["digests"])
