"""Marks 04_regions: a network's flat pieces, and how many there can be."""

import math
from itertools import combinations

import numpy as np
from networks import case, random_layers

from autograder.marking.kit import (
    Cases,
    exact,
    expect,
    expect_choice,
    expect_formula,
    floats,
    omits,
    released,
    seeded,
    slip,
    ticks,
)
from reference import regions as reference

properties = released("04_regions/properties.py")
N = reference.N
ENTRIES = [-3.0, -2.0, -1.5, -0.5, 0.5, 1.5, 2.0, 3.0]


def written(*layers, x):
    """The arguments (layers, x), from lists."""
    return case(layers, x)


def drawn(rng, *widths, offsets=ENTRIES):
    """A network and an input off its folds, with a unit on and a unit off in each hidden layer."""
    while True:
        layers = random_layers(rng, widths, ENTRIES, offsets)
        x = h = rng.choice(ENTRIES, widths[0])
        for W, b in layers[:-1]:
            z = W @ h + b
            if not (z.all() and z.min() < 0 < z.max()):
                break
            h = np.maximum(0, z)
        else:
            return layers, x


def one_hidden_layer(rng):
    return [
        written(([[2], [-1]], [1, -2]), ([[3, 2]], [-4]), x=[3]),
        written(([[2], [-1]], [1, -2]), ([[3, -2]], [-4]), x=[-4]),
        *(drawn(rng, *widths) for widths in [(2, 2, 2), (2, 3, 1), (3, 2, 2)]),
    ]


def more_hidden_layers(rng):
    return [
        # The first unit is off, and what went into it would turn the next layer's units round.
        written(([[1], [-1]], [0, 1]), ([[2, 1], [-2, -1]], [0, 0]), ([[2, 3]], [-9]), x=[-2]),
        *(drawn(rng, *widths) for widths in [(2, 2, 2, 2), (2, 3, 2, 1), (3, 2, 3, 2, 2)]),
    ]


class TestNetwork:
    rng = seeded("network")
    SHALLOW = Cases(reference.network, one_hidden_layer(rng))
    DEEP = Cases(reference.network, more_hidden_layers(rng))
    EXTREMES = Cases(
        reference.network,
        [
            written(([[2]], [1]), x=[-3]),
            written(([[1]], [-2]), ([[3]], [-4]), x=[1]),
            drawn(rng, 2, 3),
            drawn(rng, 1, 2, 2, 2, 2, 2, 1),
        ],
    )

    def test_shallow(self, answer):
        """A network with one hidden layer."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """A network with several hidden layers."""
        answer.matches(self.DEEP)

    def test_extremes(self, answer):
        """A network of one layer, of many, or with every unit off."""
        answer.matches(self.EXTREMES)

    @slip
    def relu_after_last(layers, x):
        """Your output is never negative. Which layer has no ReLU after it?"""
        for W, b in layers:
            x = np.maximum(0, W @ x + b)
        return x

    @slip
    def no_relu(layers, x):
        """Nothing bends between your layers, so they collapse to one, as in lesson 1."""
        for W, b in layers:
            x = W @ x + b
        return x

    @slip
    def relu_on_input(layers, x):
        """Your first ReLU acts on the input itself. A layer comes first, and then its bend."""
        for W, b in layers:
            x = W @ np.maximum(0, x) + b
        return x

    @slip
    def offset_after_relu(layers, x):
        """You add each offset after the ReLU. It belongs to the layer, which comes before."""
        for W, b in layers[:-1]:
            x = np.maximum(0, W @ x) + b
        return layers[-1][0] @ x + layers[-1][1]

    @slip
    def last_layer_skipped(layers, x):
        """You stop at the last hidden layer. The final layer has no ReLU, but it still acts."""
        for W, b in layers[:-1]:
            x = np.maximum(0, W @ x + b)
        return x


class TestPattern:
    rng = seeded("pattern")
    SHALLOW = Cases(reference.pattern, one_hidden_layer(rng))
    DEEP = Cases(reference.pattern, more_hidden_layers(rng))
    ON_A_FOLD = Cases(
        reference.pattern,
        [
            written(([[2]], [-4]), ([[3]], [1]), x=[2]),
            written(([[2]], [-4]), ([[3]], [1]), x=[2.125]),
            written(([[1, 1], [1, -1]], [0, 0]), ([[1, 2]], [0]), x=[2, 2]),
            written(([[1]], [1]), ([[1], [2]], [-3, -3]), ([[1, 1]], [0]), x=[2]),
            written(([[1]], [0]), ([[-2]], [-1]), ([[1]], [0]), x=[-3]),
            drawn(rng, 2, 4, 1),
            drawn(rng, 2, 3, 1),
        ],
    )

    def test_shallow(self, answer):
        """One state for each unit of one hidden layer."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """The states of several hidden layers, in order, in one flat sequence."""
        answer.matches(self.DEEP)

    def test_on_a_fold(self, answer):
        """A unit whose input is exactly 0 is off."""
        answer.matches(self.ON_A_FOLD)

    @slip
    def zero_is_on(layers, x):
        """Only points on a fold go wrong. Is a unit on or off when its input is exactly 0?"""
        states = []
        for W, b in layers[:-1]:
            states += [int(z >= 0) for z in W @ x + b]
            x = np.maximum(0, W @ x + b)
        return states

    @slip
    def outputs_included(layers, x):
        """Your pattern is too long. Does the last layer have any switches?"""
        states = []
        for W, b in layers:
            x = np.maximum(0, W @ x + b)
            states += [int(h > 0) for h in x]
        return states

    @slip
    def relu_not_applied(layers, x):
        """You note which units are off, but still pass their numbers on to the next layer."""
        states = []
        for W, b in layers[:-1]:
            x = W @ x + b
            states += [int(z > 0) for z in x]
        return states

    @slip
    def states_passed_on(layers, x):
        """Your next layer receives the 0s and 1s. It should receive what leaves the ReLU."""
        states = []
        for W, b in layers[:-1]:
            x = (W @ x + b > 0).astype(int)
            states += x.tolist()
        return states

    @slip
    def first_layer_only(layers, x):
        """You report the first hidden layer only. Later ones have switches too."""
        W, b = layers[0]
        return [int(z > 0) for z in W @ x + b]

    @slip
    def one_list_a_layer(layers, x):
        """The states are right, but grouped by layer. Join them into one flat sequence."""
        states = []
        for W, b in layers[:-1]:
            x = np.maximum(0, W @ x + b)
            states.append([int(h > 0) for h in x])
        return states


class TestLocalAffine:
    rng = seeded("local_affine")
    NO_OFFSETS = Cases(
        reference.local_affine,
        [
            written(([[2], [-1]], [0, 0]), ([[3, 2]], [0]), x=[1]),
            written(([[2], [-1]], [0, 0]), ([[3, 2]], [0]), x=[-1]),
            written(([[1, 2], [-3, 1]], [0, 0]), ([[2, 1], [-1, 3]], [0, 0]), x=[2, 1]),
            written(([[1, 2], [-3, 1]], [0, 0]), ([[2, 1]], [0]), x=[2.5, 2.1]),
            drawn(rng, 2, 2, 1, offsets=[0.0]),
            drawn(rng, 2, 3, 2, offsets=[0.0]),
        ],
    )
    SHALLOW = Cases(reference.local_affine, one_hidden_layer(rng))
    DEEP = Cases(reference.local_affine, more_hidden_layers(rng))
    ALL_ALIKE = Cases(
        reference.local_affine,
        [
            written(([[2]], [1]), ([[-3]], [4]), x=[1]),
            written(([[2]], [1]), ([[-3]], [4]), x=[-1]),
            written(([[1, 2]], [-9]), ([[2], [1]], [3, -1]), ([[2, 5]], [1]), x=[1, 2]),
            drawn(rng, 3, 4, 2),
        ],
    )

    def test_no_offsets(self, answer):
        """Units that are off drop out of the product of the weights."""
        answer.matches(self.NO_OFFSETS)

    def test_shallow(self, answer):
        """The map of a network with one hidden layer."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """The map of a network with several hidden layers, which are left as they were."""
        answer.matches(self.DEEP, unchanged=["layers"])

    def test_whole_layers(self, answer):
        """The map where a whole layer is on, or off."""
        answer.matches(self.ALL_ALIKE)

    @slip
    def switches_ignored(layers, x):
        """Your map is the same for every x. What becomes of a unit that is off?"""
        A, c = layers[0]
        for W, b in layers[1:]:
            A, c = W @ A, W @ c + b
        return A, c

    @slip
    def offset_not_switched(layers, x):
        """Your W is right. A unit that is off gives exactly 0: does its offset still get out?"""
        A, c = layers[0]
        z = A @ x + c
        for W, b in layers[1:]:
            A, c, z = (W * (z > 0)) @ A, W @ c + b, W @ np.maximum(0, z) + b
        return A, c

    @slip
    def output_for_offset(layers, x):
        """Your b is the network's output at x. But b is what the flat map gives at the origin."""
        A, c = layers[0]
        z = A @ x + c
        for W, b in layers[1:]:
            A, z = (W * (z > 0)) @ A, W @ np.maximum(0, z) + b
        return A, z

    @slip
    def last_offset_only(layers, x):
        """Your b is the last layer's alone. Earlier offsets reach the output too."""
        A, c = layers[0]
        z = A @ x + c
        for W, b in layers[1:]:
            A, z = (W * (z > 0)) @ A, W @ np.maximum(0, z) + b
        return A, layers[-1][1]

    @slip
    def last_layer_switched(layers, x):
        """Your map vanishes where the output is negative. The last layer has no switches."""
        A, c = np.eye(len(x)), np.zeros(len(x))
        for W, b in layers:
            on = W @ (A @ x + c) + b > 0
            A, c = on[:, None] * (W @ A), on * (W @ c + b)
        return A, c


count = properties.regions_of_three


def parallel_pairs(got):
    pairs = combinations(exact(got, (3, 3)), 2)
    return sum(a * q == b * p for (a, b, _), (p, q, _) in pairs)


class TestSevenRegions:
    def test_count(self, answer):
        """The lines make seven regions."""
        answer.satisfies(properties.makes_seven_regions)

    @slip(when=lambda got: count(got) == 6 and not parallel_pairs(got))
    def through_one_point():
        """All three pass through one point. What opens up if one of them slides away?"""
        return [(1, 0, 0), (0, 1, 0), (1, 1, 0)]

    @slip(when=lambda got: count(got) < 7 and parallel_pairs(got))
    def same_direction():
        """Two of your lines run the same way, so they never cross. Compare their a and b."""
        return [(1, 1, 0), (2, 2, -3), (0, 1, 0)]


class TestSixRegions:
    def test_count(self, answer):
        """The lines make six regions."""
        answer.satisfies(properties.makes_six_regions)

    @slip(when=lambda got: count(got) == 7)
    def no_coincidence():
        """Your lines enclose a triangle, however small or far away. How could you be rid of it?"""
        return [(1, 0, 0), (0, 1, 0), (10, 10, -1)]

    @slip(when=lambda got: count(got) == 4 and parallel_pairs(got) == 3)
    def all_parallel():
        """None of your lines cross, so each adds just one strip. That wastes too much."""
        return [(1, 0, 0), (1, 0, -1), (1, 0, -2)]

    @slip(when=lambda got: count(got) <= 4)
    def line_repeated():
        """Two of your triples are the same line: scaling a, b and c together moves nothing."""
        return [(1, 0, -1), (2, 0, -2), (0, 1, 0)]


class TestMissingPattern:
    def test_pattern(self, answer):
        """No input has this pattern."""
        expect(exact(answer.value, (3,)), reference.missing_pattern(), within=0)

    @slip
    def the_triangle():
        """That is the triangle in the middle. Label the six regions around it as well."""
        return 0, 1, 1

    @slip
    def all_off():
        """All off is a pattern like any other. Is there a place behind all three arrows?"""
        return 0, 0, 0

    @slip
    def all_on():
        """Follow the three arrows: is there a place that they all point to?"""
        return 1, 1, 1

    @slip
    def third_off():
        """That pattern does occur. Which units are on at the point (0, 3)?"""
        return 1, 1, 0

    @slip
    def second_off():
        """That pattern does occur. Which units are on at the point (4, -2)?"""
        return 1, 0, 1

    @slip
    def second_on():
        """That pattern does occur. Which units are on at the point (-2, 0)?"""
        return 0, 1, 0

    @slip
    def third_on():
        """That pattern does occur. Which units are on at the point (0, -2)?"""
        return 0, 0, 1


def sizes(rng, count, ns, ms):
    """Pairs (N, m), each drawn from its range. No two have the same N."""
    return sorted((int(n), int(rng.choice(ms))) for n in rng.choice(ns, count, replace=False))


class TestR:
    """Only the last test is large, so a slow or rounded answer keeps the other three."""

    rng = seeded("r")
    PLANE = Cases(reference.r, [(4, 2), (6, 2), *sizes(rng, 4, range(7, 41), [2])], within=0)
    SPACES = Cases(
        reference.r, [(4, 1), (4, 3), *sizes(rng, 4, range(7, 17), range(3, 7))], within=0
    )
    EDGES = Cases(
        reference.r,
        [(0, 0), (0, 3), (3, 0), (1, 2), (3, 3), *sizes(rng, 4, range(3, 11), range(11, 31))],
        within=0,
    )
    LARGE = Cases(
        reference.r,
        [(64, 31), (200, 3), *sizes(rng, 2, range(120, 200), range(40, 110)), (200, 200)],
        within=0,
    )

    def test_plane(self, answer):
        """Lines in the plane."""
        answer.matches(self.PLANE)

    def test_other_dimensions(self, answer):
        """Hyperplanes in other numbers of dimensions."""
        answer.matches(self.SPACES)

    def test_edges(self, answer):
        """No hyperplanes, no dimensions, or more dimensions than hyperplanes."""
        answer.matches(self.EDGES)

    def test_large(self, answer):
        """Large counts are exact, and do not take long."""
        answer.matches(self.LARGE)

    @slip
    def last_term_missing(N, m):
        """Your sum stops one term early. Where does Python's range end?"""
        return sum(math.comb(N, k) for k in range(m))

    @slip
    def first_term_missing(N, m):
        """You are always one short. How many regions are there before the first cut?"""
        return sum(math.comb(N, k) for k in range(1, m + 1))

    @slip
    def every_pattern(N, m):
        """That counts every pattern, and some have no region. Where does m come in?"""
        return 2**N

    @slip
    def last_term_only(N, m):
        """That counts only the marbles that rest in a corner. What about the others?"""
        return math.comb(N, m)

    @slip
    def plane_only(N, m):
        """That is the count for the plane. The number of terms depends on m."""
        return 1 + N + math.comb(N, 2)

    @slip
    def arguments_swapped(N, m):
        """N and m have changed places. Which one counts the hyperplanes?"""
        return sum(math.comb(m, k) for k in range(N + 1))

    @slip(when=lambda got, N, m: math.isclose(floats(got), reference.r(N, m)))
    def divides_into_floats(N, m):
        """Only the last digits are wrong: / makes a float, which rounds. Stay with integers."""
        factorial = math.factorial
        return sum(factorial(N) / (factorial(k) * factorial(N - k)) for k in range(min(N, m) + 1))


class TestRPlane:
    def test_formula(self, answer):
        """It is r(N, 2), as a polynomial."""
        answer.satisfies(properties.has_no_rounding)
        expect_formula(answer.value, reference.r_plane())
        answer.satisfies(properties.is_polynomial)

    @slip
    def pairs_counted_twice():
        """You count each crossing twice: lines 1 and 2 meet where lines 2 and 1 do."""
        return 1 + N + N * (N - 1)

    @slip
    def first_region_missing():
        """You are one short. What should it give when there are no lines?"""
        return N + N * (N - 1) / 2

    @slip
    def line_paired_with_itself():
        """Your count of crossings is too high. How many can a single line make?"""
        return 1 + N + N * (N + 1) / 2

    @slip
    def middle_term_missing():
        """You have the marbles in corners, but too few on the floor. Try it for one line."""
        return 1 + N * (N - 1) / 2

    @slip(when=properties.rounds_down)
    def floor_division():
        """In a formula, // stays as a rounding. Divide with / instead."""
        return 1 + N + N * (N - 1) // 2


class TestRegionsAdded:
    rng = seeded("regions_added")
    LOW = Cases(
        reference.regions_added,
        [(2, 1), (4, 2), (6, 1), *sizes(rng, 4, range(5, 61), [2])],
        within=0,
    )
    HIGH = Cases(
        reference.regions_added,
        [(1, 3), (3, 5), (4, 3), *sizes(rng, 4, range(6, 21), range(3, 6))],
        within=0,
    )

    def test_line_and_plane(self, answer):
        """Points on a line, and lines in the plane."""
        answer.matches(self.LOW)

    def test_higher(self, answer):
        """Three or more dimensions."""
        answer.matches(self.HIGH)

    @slip
    def next_hyperplane(N, m):
        """That is what the following hyperplane adds. How many are there before the N-th?"""
        return sum(math.comb(N, k) for k in range(m))

    @slip
    def plane_only(N, m):
        """That holds for lines in the plane, but not in other dimensions. Use m too."""
        return N

    @slip
    def splits_every_region(N, m):
        """That would split every region there was. Can one flat cut reach them all?"""
        return sum(math.comb(N - 1, k) for k in range(m + 1))

    @slip
    def total_for_added(N, m):
        """That is the new total. How many of those regions are extra?"""
        return sum(math.comb(N, k) for k in range(m + 1))


DIRECTIONS = [(1, 0), (0, 1), (1, 1), (1, -1), (1, 2), (2, -1), (3, 1), (2, 3), (1, -3)]


def tangents(rng, count):
    """Tangents to one parabola: no two are parallel, and no three meet."""
    return [(2 * k, -1, -k * k) for k in (rng.permutation(15)[:count] - 7).tolist()]


def parallels(rng, count):
    a, b = DIRECTIONS[rng.integers(len(DIRECTIONS))]
    return [(a, b, c) for c in (rng.permutation(13)[:count] - 6).tolist()]


def through_a_point(rng, count):
    """The point is in thirds, which floats cannot hold."""
    x, y = rng.integers(-4, 5, 2).tolist()
    return [(3 * a, 3 * b, -a * x - b * y) for a, b in rng.permutation(DIRECTIONS)[:count].tolist()]


def with_repeats(rng, lines):
    copies = [tuple(k * n for n in line) for k, line in zip((-1, 2), lines, strict=False)]
    return [tuple(line) for line in rng.permutation(lines + copies).tolist()]


def line_cases(*arrangements):
    return Cases(reference.count_regions, [(lines,) for lines in arrangements], within=0)


class TestCountRegions:
    rng = seeded("count_regions")
    GENERAL = line_cases(
        [],
        [(1, 2, 3)],
        [(1, 0, 0), (0, 1, 0), (1, 1, -1)],
        [(1, 0, 0), (0, 1, 0), (100, 99, -1)],  # a tiny triangle
        [(1, 0, 0), (9, 10, 0), (10, 11, -90)],  # a far crossing
        tangents(rng, 4),
        tangents(rng, 6),
    )
    PARALLEL = line_cases(
        [(0, 1, 0), (0, 1, -1)],
        [(1, 2, 0), (-2, -4, 1), (1, 0, 0)],
        [(1, 0, 0), (1, 0, -1), (0, 1, 0), (0, 2, -1)],
        parallels(rng, 5),
        parallels(rng, 3) + [(7, 5, 1), (7, 5, -2)],
    )
    CONCURRENT = line_cases(
        [(1, 0, -1), (0, 1, -2), (1, 1, -3)],
        [(1, 0, 0), (0, 1, 0), (1, 0, -1), (0, 1, -1), (1, -1, 0), (1, 1, -1)],
        through_a_point(rng, 5),
        through_a_point(rng, 3) + tangents(rng, 2),
    )
    REPEATED = line_cases(
        [(1, 1, 0), (1, 1, 0)],
        [(0, 2, -2), (0, -3, 3), (1, 0, 0)],
        [(1, 0, -1), (2, 0, -2), (2, 0, -1)],
        with_repeats(rng, tangents(rng, 3)),
        with_repeats(rng, through_a_point(rng, 3) + parallels(rng, 2)),
    )

    def test_general(self, answer):
        """Lines in general position, however small or far away their regions."""
        answer.matches(self.GENERAL)

    def test_parallel(self, answer):
        """Parallel lines."""
        answer.matches(self.PARALLEL)

    def test_concurrent(self, answer):
        """Three or more lines through one point."""
        answer.matches(self.CONCURRENT)

    def test_repeated(self, answer):
        """One line given more than once."""
        answer.matches(self.REPEATED)

    @slip
    def always_the_most(lines):
        """That is the most that so many lines can make. These lines have a coincidence."""
        return 1 + len(lines) + math.comb(len(lines), 2)

    @slip
    def pairs_for_points(lines):
        """You count pairs that cross. If a line meets two others at one point, is it cut twice?"""
        kept = []
        for line in lines:
            if all(np.cross(line, old).any() for old in kept):
                kept.append(line)
        crossings = sum(a * q != b * p for a, b, _ in kept for p, q, _ in kept) // 2
        return 1 + len(kept) + crossings

    @slip
    def each_point_once(lines):
        """You count each crossing point once in all. But it cuts every later line through it."""
        kept = []
        for line in lines:
            if all(np.cross(line, old).any() for old in kept):
                kept.append(line)
        meetings = [np.cross(one, other) for one in kept for other in kept]
        return 1 + len(kept) + len({(x / d, y / d) for x, y, d in meetings if d})

    @slip
    def repeats_counted(lines):
        """A line that is already there cuts nothing new. Do you notice when one is repeated?"""
        total = 1
        for number, line in enumerate(lines):
            meetings = [np.cross(line, old) for old in lines[:number]]
            total += 1 + len({(x / d, y / d) for x, y, d in meetings if d})
        return total

    @slip
    def disguised_repeats_counted(lines):
        """You drop identical triples, but a multiple of a triple is the same line too."""
        lines, total = list(dict.fromkeys(lines)), 1
        for number, line in enumerate(lines):
            meetings = [np.cross(line, old) for old in lines[:number]]
            total += 1 + len({(x / d, y / d) for x, y, d in meetings if d})
        return total

    @slip
    def parallels_dropped(lines):
        """You treat parallel lines as one line. They never meet, but each still makes a cut."""
        kept, total = [], 1
        for line in lines:
            meetings = [np.cross(line, old) for old in kept]
            if all(d for _, _, d in meetings):
                total += 1 + len({(x / d, y / d) for x, y, d in meetings})
                kept.append(line)
        return total


class TestWhyNotTwoToTheN:
    def test_choice(self, answer):
        """Exactly the true statements are chosen."""
        expect_choice(answer.value, reference.WHY_NOT_TWO_TO_THE_N)

    @slip(when=ticks("B"))
    def ceiling_for_count():
        """Think of your six_regions. Did those three lines make r(3, 2) regions?"""
        return {"A", "B", "C"}

    @slip(when=ticks("D"))
    def too_small_to_see():
        """Write missing_pattern as three inequalities. Could any point, however far, meet them?"""
        return {"A", "D"}

    @slip(when=ticks("E"))
    def width_only_adds():
        """Try r(100, 2) / r(50, 2), and then the same with one input. What is r_plane's degree?"""
        return {"A", "C", "E"}

    @slip(when=omits("A"))
    def few_units_overlooked():
        """Work out r(2, 2), r(3, 3) and r(3, 5). How many patterns are missing in each?"""
        return {"C"}

    @slip(when=omits("C"))
    def contradiction_overlooked():
        """Three units on two inputs had a missing_pattern. What kept it from occurring?"""
        return {"A"}
