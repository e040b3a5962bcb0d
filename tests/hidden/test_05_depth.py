"""Marks for lesson 5: folds built by hand, and what a matrix does to a signal."""

import functools
import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import sympy as sp
from networks import (
    ROUNDING,
    arrays,
    as_network,
    as_two_units,
    case,
    hidden_widths,
    random_layers,
    run_exactly,
)

from autograder.marking.kit import (
    Cases,
    exact,
    expect_choice,
    expect_formula,
    floats,
    parts,
    seeded,
    slip,
    ticks,
)
from reference import depth as reference


def corners(layers, low, high):
    """Exact points (x, y) of a network's graph, from low to high, with no bend between two."""
    points = [(x, [x]) for x in (Fraction(low), Fraction(high))]
    for layer in layers[:-1]:
        points = [(x, run_exactly([layer], h)) for x, h in points]
        split = points[:1]
        for (x0, z0), (x1, z1) in pairwise(points):
            ends = list(zip(z0, z1, strict=True))
            for t in sorted({a / (a - b) for a, b in ends if a < 0 < b or b < 0 < a}):
                split.append((x0 + t * (x1 - x0), [a + t * (b - a) for a, b in ends]))
            split.append((x1, z1))
        points = [(x, [max(0, entry) for entry in z]) for x, z in split]
    return [(x, run_exactly(layers[-1:], h)[0]) for x, h in points]


def count_pieces(points, blur):
    """Straight pieces, overlooking any that is no wider, or turns no more, than `blur`."""
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(points) if x1 - x0 > blur]
    return 1 + sum(abs(a - b) > blur * abs(a) for a, b in pairwise(slopes))


def expect_joined(layers, xs, ys):
    """Two chains of straight pieces are furthest apart at a corner of one of them."""
    given = list(zip(exact(xs, (None,)), exact(ys, (None,)), strict=True))
    for x, y in given:
        (height,) = run_exactly(layers, [x])
        assert abs(height - y) <= ROUNDING, (
            f"at x = {float(x):g} its graph has the height {float(height):.10g}, not {float(y):g}"
        )
    for x, y in corners(layers, given[0][0], given[-1][0]):
        (x0, y0), (x1, y1) = next(pair for pair in pairwise(given) if x <= pair[1][0])
        assert abs(y - y0 - (y1 - y0) * (x - x0) / (x1 - x0)) <= ROUNDING, (
            f"its graph meets the points, but bends at x = {float(x):g}, between two of them"
        )


def heights(got, xs):
    return [run_exactly(as_network(got, 1), [Fraction(x)])[0] for x in xs]


def random_graph(rng, widths):
    halves = np.arange(-4, 5) / 2
    return random_layers(rng, widths, halves, halves), rng.integers(-8, 9, 4) / 2


class TestGraph:
    rng = seeded("graph")
    SHALLOW = Cases(
        reference.graph,
        [
            case([([[2]], [1]), ([[-3]], [2])], [-2, 0.5]),
            case([([[-2]], [1])], [-1, 2]),
            random_graph(rng, [1, 2, 1]),
            random_graph(rng, [1, 4, 1]),
        ],
    )
    DEEP = Cases(
        reference.graph,
        [
            case([([[1]], [1]), ([[-1]], [2]), ([[-2]], [1])], [-3, 0, 4]),
            random_graph(rng, [1, 3, 2, 1]),
            random_graph(rng, [1, 2, 3, 2, 1]),
        ],
    )

    def test_shallow(self, answer):
        """The graph of a network with at most one hidden layer."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """Every hidden layer is followed by a ReLU."""
        answer.matches(self.DEEP)

    @slip
    def bends_the_output(layers, xs):
        """Your graph never goes below 0. Does the last layer have a ReLU?"""
        h = np.array([xs])
        for W, b in layers:
            h = np.maximum(0, W @ h + b[:, None])
        return h[0]

    @slip
    def never_bends(layers, xs):
        """Your graph is always one straight line. Where are the ReLUs?"""
        h = np.array([xs])
        for W, b in layers:
            h = W @ h + b[:, None]
        return h[0]

    @slip
    def bends_once(layers, xs):
        """Only your first layer bends. Which other layers are hidden?"""
        h = np.array([xs])
        for number, (W, b) in enumerate(layers):
            h = W @ (np.maximum(0, h) if number == 1 else h) + b[:, None]
        return h[0]

    @slip
    def keeps_a_column(layers, xs):
        """The numbers are right, but each is wrapped in an array. Return one flat row."""
        h = np.array([xs])
        for number, (W, b) in enumerate(layers):
            h = W @ (np.maximum(0, h) if number else h) + b[:, None]
        return h.T


class TestTent:
    def test_shape(self, answer):
        """A 1-2-1 network rises straight to (1/2, 1) and falls straight to (1, 0)."""
        expect_joined(as_two_units(answer.value, 1), *reference.TENT_POINTS)

    @slip(when=lambda got: heights(got, [0, 0.5, 1]) == [0, 1, 1])
    def levels_off():
        """Past the peak your graph is flat. The first unit is still climbing there: what must the
        second undo?"""
        return [([[1], [1]], [0, -0.5]), ([[2, -2]], [0])]

    @slip(when=lambda got: heights(got, [0, 0.5, 1]) == [0, 0.5, 0])
    def half_height():
        """The shape is right but too low. How steep is a side that rises by 1 in half a step?"""
        return [([[1], [1]], [0, -0.5]), ([[1, -2]], [0])]

    @slip(when=lambda got: heights(got, [0, 0.5, 1]) == [1, 0, 1])
    def upside_down():
        """You have built a valley. How could the output layer turn it over?"""
        return [([[1], [-1]], [-0.5, 0.5]), ([[2, 2]], [0])]

    @slip
    def bend_on_the_wrong_side():
        """One unit bends left of 0. A unit bends where w*x + b is 0: check the sign of its
        offset."""
        return [([[1], [1]], [0, 0.5]), ([[2, -4]], [0])]


@functools.lru_cache(maxsize=256)
def piece_counts(layers):
    """Exactly, and with the slivers that rounded weights leave between pieces overlooked."""
    points = corners(layers, 0, 1)
    return count_pieces(points, 0), count_pieces(points, ROUNDING)


def hidden_units(got):
    return sum(hidden_widths(as_network(got, 1)))


def sawtooth_pieces(got):
    layers = as_network(got, 1)
    return piece_counts(tuple((tuple(map(tuple, W)), tuple(b)) for W, b in layers))


class TestSawtooth:
    @staticmethod
    def expect_doubling(answer, folds):
        for (k,), got in answer.each([(k,) for k in folds]):
            units = hidden_units(got)
            assert units <= 2 * k, f"it has {units} hidden units, and may have {2 * k}"
            counts = sawtooth_pieces(got)
            assert 2**k in counts, f"its number of pieces on [0, 1] is {counts[1]}, not {2**k}"

    def test_few_folds(self, answer):
        """A few folds make 2^k pieces from at most 2k hidden units."""
        self.expect_doubling(answer, [1, 2, 3, 4])

    def test_many_folds(self, answer):
        """The pieces keep doubling."""
        self.expect_doubling(answer, [5, 6, 7])

    @slip(when=lambda got, k: hidden_widths(as_network(got, 1)) == ([2, 1] * k)[:-1] and k > 1)
    def tents_end_to_end(k):
        """Each tent's output has become a third hidden unit. It needs no bend: can it merge with
        the layer after it?"""
        return [([[1], [1]], [0, -0.5]), ([[2, -4]], [0])] * k

    @slip(when=lambda got, k: len(as_network(got, 1)) == 2 and k > 1)
    def one_wide_layer(k):
        """In one hidden layer, every bend costs a unit. How can a later layer reuse the bends of an
        earlier one?"""
        n = 2**k
        turns = [n] + [2 * n * (-1) ** i for i in range(1, n)]
        return [(np.ones((n, 1)), -np.arange(n) / n), ([turns], [0])]

    @slip(when=lambda got, k: hidden_widths(as_network(got, 1)) == [2] * (k + 1))
    def one_fold_too_many(k):
        """You fold once too often. The first layer is already a fold."""
        middle = [([[2, -4], [2, -4]], [0, -0.5])] * k
        return [([[1], [1]], [0, -0.5]), *middle, ([[2, -4]], [0])]

    @slip
    def middle_transposed(k):
        """Your middle matrix is transposed. Each row is one new unit, and each must read the whole
        of the tent before it."""
        middle = [([[2, 2], [-4, -4]], [0, -0.5])] * (k - 1)
        return [([[1], [1]], [0, -0.5]), *middle, ([[2, -4]], [0])]

    @slip
    def middle_offsets_lost(k):
        """Your middle layers have no offsets, so their units never bend at the middle of the
        strip."""
        middle = [([[2, -4], [2, -4]], [0, 0])] * (k - 1)
        return [([[1], [1]], [0, -0.5]), *middle, ([[2, -4]], [0])]


class TestShallowPieces:
    def test_formula(self, answer):
        """The most pieces that N units in one layer make on a line."""
        expect_formula(answer.value, reference.shallow_pieces())

    @slip
    def counts_bends():
        """You have counted the bends. How many pieces does a single bend leave?"""
        return sp.Symbol("N", real=True)

    @slip
    def counts_patterns():
        """That counts every on/off pattern. Walking along a line, how often can one unit switch?"""
        return 2 ** sp.Symbol("N", real=True)

    @slip
    def two_for_each_unit():
        """Each unit has two pieces, but they share one line. How many old pieces does a new bend
        split?"""
        return 2 * sp.Symbol("N", real=True)


class TestPieceBound:
    rng = seeded("piece_bound")
    SHALLOW = Cases(
        reference.piece_bound,
        [([1, 4, 1],), ([2, 5, 3],), ([4, 2, 1],), ([2, 4],), ([3, int(rng.integers(5, 12)), 2],)],
        within=0,
    )
    DEEP = Cases(
        reference.piece_bound,
        [
            ([2, 3, 3, 1],),
            ([1, 2, 3, 1],),
            ([2, 5, 4, 2],),
            ([3, 1, 5, 1],),
            ([2, *rng.integers(2, 9, 4).tolist()],),
            ([3, *rng.integers(2, 9, 5).tolist()],),
        ],
        within=0,
    )

    def test_shallow(self, answer):
        """One hidden layer is one count of regions, and none is one piece."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """The hidden layers' counts multiply, each in the dimension of the input."""
        answer.matches(self.DEEP)

    @slip
    def output_layer_cuts(widths):
        """You count the output layer too. Has it a ReLU to cut with?"""
        return math.prod(sum(math.comb(n, i) for i in range(widths[0] + 1)) for n in widths[1:])

    @slip
    def dimension_from_layer_before(widths):
        """You take m from the layer before. Which space is being cut into pieces?"""
        pairs = zip(widths[:-2], widths[1:-1], strict=True)
        return math.prod(sum(math.comb(n, i) for i in range(m + 1)) for m, n in pairs)

    @slip
    def counts_added(widths):
        """You add the layers' counts. A later layer cuts every region of an earlier one."""
        return sum(math.comb(n, i) for n in widths[1:-1] for i in range(widths[0] + 1))

    @slip
    def every_pattern(widths):
        """You count every on/off pattern. With few inputs, most of them never occur."""
        return 2 ** sum(widths[1:-1])

    @slip
    def last_term_missing(widths):
        """Your r works in one dimension too few. Where does range(m) stop?"""
        return math.prod(sum(math.comb(n, i) for i in range(widths[0])) for n in widths[1:-1])


class TestInterpolate:
    rng = seeded("interpolate")
    EVEN = [
        arrays([0, 1], [2, -1]),
        arrays([0, 1, 2], [0, 2, 1]),
        arrays(range(5), rng.integers(-5, 6, 5)),
    ]
    UNEVEN = [
        arrays([0, 1, 3], [1, 3, 2]),
        arrays([-3, -1, 2], [-2, 4, 1]),
        arrays([0.5, 1, 4, 4.25], [1, 1, -2, 0]),
        arrays(np.cumsum(rng.integers(1, 6, 7)) / 2 - 5, rng.integers(-9, 10, 7) / 2),
    ]

    @staticmethod
    def expect_lines(answer, inputs):
        for (xs, ys), got in answer.each(inputs):
            layers = as_network(got, 1)
            widths = hidden_widths(layers)
            assert len(widths) == 1, f"it has {len(widths)} hidden layers, not one"
            assert widths[0] <= 100, f"it has {widths[0]} hidden units, and may have 100"
            expect_joined(layers, xs, ys)

    def test_even(self, answer):
        """Points at 0, 1, 2 and so on are joined by straight lines."""
        self.expect_lines(answer, self.EVEN)

    def test_uneven(self, answer):
        """So are points with any spacing, on either side of 0."""
        self.expect_lines(answer, self.UNEVEN)

    @slip
    def slopes_not_changes(xs, ys):
        """Each unit supplies its segment's whole slope. But the earlier units are still on: what is
        left to supply?"""
        slopes = np.diff(ys) / np.diff(xs)
        return [(np.ones((len(slopes), 1)), -xs[:-1]), ([slopes], ys[:1])]

    @slip
    def starts_from_zero(xs, ys):
        """The shape is right but it starts at height 0. What sets the height where every unit is
        off?"""
        turns = np.diff(np.diff(ys) / np.diff(xs), prepend=0)
        return [(np.ones((len(turns), 1)), -xs[:-1]), ([turns], [0])]

    @slip
    def rise_without_run(xs, ys):
        """You use each segment's rise as its slope. What if the points are not 1 apart?"""
        turns = np.diff(np.diff(ys), prepend=0)
        return [(np.ones((len(turns), 1)), -xs[:-1]), ([turns], ys[:1])]

    @slip
    def bends_mirrored(xs, ys):
        """Your units bend at -x instead of x. Where is w*x + b equal to 0?"""
        turns = np.diff(np.diff(ys) / np.diff(xs), prepend=0)
        return [(np.ones((len(turns), 1)), xs[:-1]), ([turns], ys[:1])]


def of_rank(rng, rows, columns, rank):
    left, right = (rng.choice([-2, -1, 1, 2, 3], size) for size in [(rows, rank), (rank, columns)])
    return (left @ right,)


class TestLostDirection:
    rng = seeded("lost_direction")
    SQUARE = [
        (np.array([[1, 3], [2, 6]]),),
        (np.array([[0, 2], [0, 0]]),),
        (np.array([[0, 0], [3, 0]]),),
        (np.array([[1, 2, 0], [0, 1, 3], [1, 3, 3]]),),
        (np.zeros((2, 2), int),),
        of_rank(rng, 4, 4, 2),
    ]
    OBLONG = [
        (np.array([[3, 1]]),),
        (np.array([[2, -1], [4, -2], [-2, 1]]),),
        (np.array([[1, 2, 3], [0, 1, 1]]),),
        of_rank(rng, 3, 5, 3),
        of_rank(rng, 5, 3, 2),
    ]

    @staticmethod
    def expect_lost(answer, inputs):
        for (W,), got in answer.each(inputs):
            x = np.array(exact(got, (W.shape[1],), what="the direction"))
            assert any(x), "every matrix sends that to zero, so it shows nothing about this one"
            image = W.astype(object) @ x
            assert 10**6 * max(abs(image)) <= max(abs(x)), (
                f"W sends it to [{', '.join(f'{float(entry):.4g}' for entry in image)}], not to 0"
            )

    def test_square(self, answer):
        """A square matrix of low rank sends the direction to zero."""
        self.expect_lost(answer, self.SQUARE)

    def test_oblong(self, answer):
        """So does a wide or a tall one."""
        self.expect_lost(answer, self.OBLONG)

    @slip
    def zero_vector(W):
        """Zero is not a direction. Solving W @ x = 0 directly finds only that; look for an input
        that W stretches by 0."""
        return np.zeros(W.shape[1])

    @slip
    def column_of_vt(W):
        """You took a column of Vt. Which way do its directions lie?"""
        return np.linalg.svd(W)[2][:, -1]

    @slip
    def most_stretched(W):
        """That is the direction that W stretches most. In what order do the singular values
        come?"""
        return np.linalg.svd(W)[2][0]

    @slip
    def output_direction(W):
        """U holds directions among the outputs. You need one among the inputs."""
        return np.linalg.svd(W)[0][:, -1]

    @slip
    def spare_rows_dropped(W):
        """A wide matrix has more input directions than singular values. What happens to the spare
        ones?"""
        return np.linalg.svd(W, full_matrices=False)[2][-1]


def invertible(rng, size):
    """Well clear of singular, where the root of a rounded eigenvalue would lose its digits."""
    while True:
        W = rng.integers(-6, 7, (size, size)) / 2
        if np.linalg.cond(W) < 100:
            return (W,)


class TestGainRange:
    rng = seeded("gain_range")
    PLANE = Cases(
        reference.gain_range,
        [
            (np.array([[-4.0, 0], [0, 2]]),),
            (np.array([[0.0, 2], [0, 0]]),),
            (np.array([[3.0, 0], [4, 5]]),),
            (np.array([[3.0, -4], [4, 3]]),),
            invertible(rng, 2),
        ],
    )
    OTHER_SIZES = Cases(
        reference.gain_range, [(np.array([[-2.5]]),), invertible(rng, 3), invertible(rng, 4)]
    )

    def test_plane(self, answer):
        """The gains of a 2 by 2 matrix that stretches, shears or turns."""
        answer.matches(self.PLANE)

    def test_other_sizes(self, answer):
        """The gains of a matrix of any size."""
        answer.matches(self.OTHER_SIZES)

    @slip
    def eigenvalues(W):
        """These are the sizes of eigenvalues. A direction that W turns can be stretched more, or
        less."""
        sizes = np.abs(np.linalg.eigvals(W))
        return sizes.min(), sizes.max()

    @slip
    def greatest_first(W):
        """Your two gains are the wrong way round."""
        stretches = np.linalg.svd(W, compute_uv=False)
        return stretches[0], stretches[-1]

    @slip
    def squared(W):
        """These are the squares of the lengths."""
        squares = np.linalg.eigvalsh(W.T @ W)
        return squares[0], squares[-1]

    @slip
    def axes_only(W):
        """You tried only inputs along the axes. The extremes may lie between them."""
        lengths = np.linalg.norm(W, axis=0)
        return lengths.min(), lengths.max()


class TestSignalAfter:
    def test_formula(self, answer):
        """The length of a unit signal after L layers of gain s."""
        expect_formula(answer.value, reference.signal_after())

    @slip
    def gains_added():
        """You add the gains up. Each layer scales what the one before hands it: try three layers
        that each halve."""
        return sp.Symbol("s", real=True) * sp.Symbol("L", real=True)

    @slip
    def one_layer_short():
        """You are one layer short. What should your formula give for a single layer?"""
        return sp.Symbol("s", real=True) ** (sp.Symbol("L", real=True) - 1)

    @slip
    def roles_swapped():
        """Which of s and L is a factor, and which one counts? Try a gain of 1."""
        return sp.Symbol("L", real=True) ** sp.Symbol("s", real=True)


@functools.cache
def least_error(rows, k):
    return reference.least_error(rows, k)


class TestCompress:
    rng = seeded("compress")
    RANK_ONE = [
        (np.array([[1.0, 0], [0, -4]]), 1),
        (np.array([[3.0, 0], [4, 5]]), 1),
        (np.array([[2.0, 0], [0, 2]]), 1),
        (rng.integers(-5, 6, (3, 3)) / 2, 1),
    ]
    HIGHER_RANK = [
        (np.array([[2.0, 1], [0, 3]]), 2),
        (np.array([[1.0, 2, 0], [0, 3, 1], [4, 0, 2]]), 2),
        (rng.integers(-5, 6, (4, 4)) / 2, 3),
    ]
    OBLONG = [
        (np.array([[1.0, 2, 0], [3, 0, 4]]), 1),
        (rng.integers(-5, 6, (4, 3)) / 2, 2),
        (rng.integers(-5, 6, (2, 4)) / 2, 2),
    ]

    @staticmethod
    def expect_best(answer, inputs):
        """Where singular values tie, many products are best, so only the error is compared."""
        for (W, k), got in answer.each(inputs):
            B, C = parts(got, 2, what="the pair (B, C)")
            product = floats(B, (len(W), k), what="B") @ floats(C, (k, W.shape[1]), what="C")
            error, least = np.sum((W - product) ** 2), least_error(tuple(map(tuple, W)), k)
            assert error <= least + 1e-9, (
                f"the squared differences between B @ C and W add up to {error:.6g},"
                f" and the best matrix of rank {k} leaves {least:.6g}"
            )

    def test_rank_one(self, answer):
        """The best single column and row."""
        self.expect_best(answer, self.RANK_ONE)

    def test_higher_rank(self, answer):
        """The best product of a larger inner size, up to W itself."""
        self.expect_best(answer, self.HIGHER_RANK)

    def test_oblong(self, answer):
        """W may be wide or tall."""
        self.expect_best(answer, self.OBLONG)

    @slip
    def stretches_dropped(W, k):
        """You kept the directions but not their stretches. Where did S go?"""
        U, _, Vt = np.linalg.svd(W)
        return U[:, :k], Vt[:k]

    @slip
    def stretches_twice(W, k):
        """Both B and C carry the singular values, so their product has them twice."""
        U, S, Vt = np.linalg.svd(W)
        return U[:, :k] * S[:k], S[:k, None] * Vt[:k]

    @slip
    def vt_transposed(W, k):
        """You took columns of Vt. numpy has transposed it already."""
        U, S, Vt = np.linalg.svd(W)
        return U[:, :k] * S[:k], Vt.T[:k]

    @slip
    def smallest_kept(W, k):
        """You kept the terms that matter least. Which end of S holds the greatest?"""
        U, S, Vt = np.linalg.svd(W, full_matrices=False)
        return U[:, -k:] * S[-k:], Vt[-k:]

    @slip
    def first_columns_kept(W, k):
        """Keeping k columns of W gives rank k, but not the closest matrix. Which directions matter
        most?"""
        return W[:, :k], np.eye(k, W.shape[1])

    @slip
    def multiplied_out(W, k):
        """That is the best matrix, multiplied out. Return its two thin factors, as a pair."""
        U, S, Vt = np.linalg.svd(W)
        return U[:, :k] * S[:k] @ Vt[:k]


class TestDepthOrWidth:
    def test_choice(self, answer):
        """What depth multiplies, what rank loses, and what universal approximation promises."""
        expect_choice(answer.value, reference.DEPTH_OR_WIDTH)

    @slip(when=ticks("A"))
    def ceiling_as_promise():
        """Depth raises the ceiling on pieces. Look again at how many the random networks made."""
        return {"A", "B", "C", "E"}

    @slip(when=ticks("D"))
    def approximation_extrapolates():
        """What did your interpolating network do beyond its last point, however many points it
        had?"""
        return {"B", "C", "D", "E"}
