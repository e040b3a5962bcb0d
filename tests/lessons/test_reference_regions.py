"""reference/regions.py against published counts, Euler's formula and a plain forward pass."""

import math
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
import sympy as sp

from reference import regions as reference


def test_published_counts():
    assert [reference.r(N, 2) for N in range(7)] == [1, 2, 4, 7, 11, 16, 22]  # OEIS A000124
    assert [reference.r(N, 3) for N in range(7)] == [1, 2, 4, 8, 15, 26, 42]  # OEIS A000125


@pytest.mark.parametrize("N", [0, 1, 3, 64, 199, 200])
def test_the_recurrence_gives_the_sum_of_binomials(N):
    reference.r.cache_clear()
    for m in range(200, -1, -1):
        assert reference.r(N, m) == sum(math.comb(N, k) for k in range(m + 1))


def test_the_polynomial_holds_beyond_the_values_that_fixed_it():
    for N in range(50):
        assert reference.r_plane().subs(reference.N, N) == reference.r(N, 2)


@pytest.mark.parametrize("N", range(1, 7))
def test_parallel_concurrent_and_general_lines(N):
    assert reference.count_regions([(1, 2, c) for c in range(N)]) == N + 1
    assert reference.count_regions([(1, b, -1 - b) for b in range(N)]) == 2 * N
    assert reference.count_regions([(2 * k, -1, -k * k) for k in range(N)]) == reference.r(N, 2)


def test_counts_agree_with_eulers_formula():
    """A point where k lines meet adds k - 1 regions. Small entries make many coincidences."""
    rng = np.random.default_rng(0)
    for size in rng.integers(0, 8, 100):
        lines = [line for line in rng.integers(-2, 3, (size, 3)).tolist() if any(line[:2])]
        distinct = {tuple(sp.Rational(n, line[0] or line[1]) for n in line) for line in lines}
        meetings = [np.cross(*np.array(pair)) for pair in combinations(distinct, 2)]
        pairs_at = Counter((x / d, y / d) for x, y, d in meetings if d)
        added = sum(math.isqrt(2 * pairs) for pairs in pairs_at.values())
        assert reference.count_regions(lines) == 1 + len(distinct) + added


def test_the_missing_pattern_is_a_contradiction():
    """Weighted by 2, 3 and 1, its three demands add up to a negative number being positive."""
    signs = 2 * np.array(reference.missing_pattern()) - 1
    assert ((signs * [2, 3, 1]) @ reference.THREE_UNITS).tolist() == [0, 0, -7]


def test_the_xor_network():
    layers = [([[1, -1], [-1, 1]], [0, 0]), ([[1, 1]], [0])]
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
    assert [reference.network(layers, x) for x in corners] == [[0], [1], [1], [0]]
    assert [reference.pattern(layers, x) for x in corners] == [(0, 0), (1, 0), (0, 1), (0, 0)]
    assert reference.local_affine(layers, (1, 0)) == ([[1, -1]], [0])


@pytest.mark.parametrize("seed", range(10))
def test_the_local_map_is_the_network_nearby(seed):
    rng = np.random.default_rng(seed)
    widths = rng.integers(1, 5, 4)
    layers = [(rng.normal(size=(m, n)), rng.normal(size=m)) for n, m in pairwise(widths)]
    x = rng.normal(size=widths[0])
    A, c = (np.array(part, dtype=float) for part in reference.local_affine(layers, x))
    nearby = h = x + 1e-4 * rng.normal(size=len(x))
    for W, b in layers:
        z = W @ h + b
        h = np.maximum(0, z)
    assert A @ nearby + c == pytest.approx(z, abs=1e-12)
