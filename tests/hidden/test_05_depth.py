"""Marks for lesson 5: folds built by hand, and what a matrix does to a signal."""

import math

import numpy as np
import sympy as sp
from networks import arrays, case, random_layers

from autograder.marking.kit import (
    Cases,
    exact,
    expect_choice,
    expect_formula,
    omits,
    released,
    seeded,
    slip,
    ticks,
)
from reference import depth as reference

properties = released("05_depth/properties.py")


def random_graph(rng, widths):
    """A network, and an x for each of its units, so that even two level graphs differ."""
    halves = np.arange(-4, 5) / 2
    return random_layers(rng, widths, halves, halves), rng.integers(-8, 9, sum(widths)) / 2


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


def heights(got):
    """The heights of a network's graph at 0, 1/2 and 1."""
    xs = exact([0, 0.5, 1], (3,))
    chain = properties.chain_of(properties.as_network(got, 1), xs[0], xs[-1])
    return [properties.height_of(chain, x) for x in xs]


class TestTent:
    def test_shape(self, answer):
        """A 1-2-1 network rises straight to (1/2, 1) and falls straight to (1, 0)."""
        answer.satisfies(properties.is_tent)

    @slip(when=lambda got: heights(got) == [0, 1, 1])
    def levels_off():
        """Past the peak your graph is flat. The first unit is still climbing there: what must the
        second undo?"""
        return [([[1], [1]], [0, -0.5]), ([[2, -2]], [0])]

    @slip(when=lambda got: heights(got) == [0, 0.5, 0])
    def half_height():
        """The shape is right but too low. How steep is a side that rises by 1 in half a step?"""
        return [([[1], [1]], [0, -0.5]), ([[1, -2]], [0])]

    @slip(when=lambda got: heights(got) == [1, 0, 1])
    def upside_down():
        """You have built a valley. How could the output layer turn it over?"""
        return [([[1], [-1]], [-0.5, 0.5]), ([[2, 2]], [0])]

    @slip
    def bend_on_the_wrong_side():
        """One unit bends left of 0. A unit bends where w*x + b is 0: check the sign of its
        offset."""
        return [([[1], [1]], [0, 0.5]), ([[2, -4]], [0])]


def widths_of(got):
    return properties.hidden_widths(properties.as_network(got, 1))


class TestSawtooth:
    def test_few_folds(self, answer):
        """A few folds make 2^k pieces from at most 2k hidden units."""
        answer.satisfies(properties.doubles_its_pieces, [(1,), (2,), (3,), (4,)])

    def test_many_folds(self, answer):
        """The pieces keep doubling."""
        answer.satisfies(properties.doubles_its_pieces, [(5,), (6,), (7,)])

    @slip(when=lambda got, k: widths_of(got) == ([2, 1] * k)[:-1] and k > 1)
    def tents_end_to_end(k):
        """Each tent's output has become a third hidden unit. It needs no bend: can it merge with
        the layer after it?"""
        return [([[1], [1]], [0, -0.5]), ([[2, -4]], [0])] * k

    @slip(when=lambda got, k: len(widths_of(got)) == 1 and sum(widths_of(got)) > 2 * k > 2)
    def one_wide_layer(k):
        """In one hidden layer, every bend costs a unit. How can a later layer reuse the bends of an
        earlier one?"""
        n = 2**k
        turns = [n] + [2 * n * (-1) ** i for i in range(1, n)]
        return [(np.ones((n, 1)), -np.arange(n) / n), ([turns], [0])]

    @slip(when=lambda got, k: widths_of(got) == [2] * (k + 1))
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
        [
            ([1, 4, 1],),
            ([2, 5, 3],),
            ([4, 2, 1],),
            ([2, 4],),
            *zip(rng.integers([2, 6, 1], [5, 40, 4], (3, 3)).tolist()),
        ],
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

    def test_even(self, answer):
        """Points at 0, 1, 2 and so on are joined by straight lines."""
        answer.satisfies(properties.joins_the_points, self.EVEN)

    def test_uneven(self, answer):
        """So are points with any spacing, on either side of 0."""
        answer.satisfies(properties.joins_the_points, self.UNEVEN)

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
        of_rank(rng, 3, 3, 2),
        of_rank(rng, 4, 4, 2),
    ]
    OBLONG = [
        (np.array([[3, 1]]),),
        (np.array([[2, -1], [4, -2], [-2, 1]]),),
        (np.array([[1, 2, 3], [0, 1, 1]]),),
        of_rank(rng, 3, 5, 3),
        of_rank(rng, 5, 3, 2),
    ]

    def test_square(self, answer):
        """A square matrix of low rank sends the direction to zero."""
        answer.satisfies(properties.is_lost, self.SQUARE)

    def test_oblong(self, answer):
        """So does a wide or a tall one."""
        answer.satisfies(properties.is_lost, self.OBLONG)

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

    def test_rank_one(self, answer):
        """The best single column and row."""
        answer.satisfies(properties.is_closest, self.RANK_ONE)

    def test_higher_rank(self, answer):
        """The best product of a larger inner size, up to W itself."""
        answer.satisfies(properties.is_closest, self.HIGHER_RANK)

    def test_oblong(self, answer):
        """W may be wide or tall."""
        answer.satisfies(properties.is_closest, self.OBLONG)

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

    @slip(when=omits("B"))
    def ceilings_not_compared():
        """Try your piece_bound on the widths [1, 10, 10, 1], and then on [1, 20, 1]."""
        return {"C", "E"}

    @slip(when=omits("C"))
    def loss_taken_for_repairable():
        """Add a lost_direction to an input. What difference does the second layer see?"""
        return {"B", "E"}

    @slip(when=omits("E"))
    def approximation_doubted():
        """How close to a smooth curve can your interpolate come, given ever more points?"""
        return {"B", "C"}
