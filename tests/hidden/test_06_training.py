"""Marks for lesson 6: backpropagation, descent, and the repairs that real networks use."""

import math

import numpy as np
import sympy as sp
from networks import arrays, case, random_layers

from autograder.marking.kit import (
    Cases,
    expect_choice,
    expect_formula,
    omits,
    released,
    seeded,
    slip,
    ticks,
)
from reference import training as reference

# Slips call these two as a student calls their own earlier answers.
from reference.training import backprop, predict

properties = released("06_training/properties.py")
GIVEN = ["layers", "X", "T"]  # the lesson says to leave these as they were


def random_case(rng, widths, rows, reach=2):
    """Halves and odd quarters: floats hold them exactly, so no rounding decides a gate."""
    layers = random_layers(rng, widths, [-1, -0.5, 0.5, 1], [-0.25, 0.25, 0.75])
    X, T = (rng.integers(-reach, reach + 1, (rows, size)) for size in (widths[0], widths[-1]))
    return case(layers, X, T)


# The reference differentiates once for each list of widths, so the tests share these few.
STRAIGHT, CHAIN, PLANE, FORKED, DEEP = (2, 2), (1, 1, 1), (2, 2, 1), (1, 3, 2), (1, 2, 2, 1)
CHAIN_LAYERS = [([[-2]], [1]), ([[-0.5]], [1])]
PLANE_LAYERS = [([[1, -0.5], [-1, 0.5]], [0.25, 0.75]), ([[0.5, -1]], [0.25])]
FORKED_LAYERS = [([[1], [-1], [0.5]], [0.25, 0.25, 0.75]), ([[1, 0.5, -1], [-1, 1, 0.5]], [0, 1])]
DEEP_LAYERS = [
    ([[1], [-0.5]], [0.75, 0.25]),
    ([[1, -1], [-0.5, 1]], [0.25, 0.75]),
    ([[-1, 0.5]], [0.25]),
]
TABLE = [[1, 0], [-1, 1], [0, -1], [1, 1], [0, 1]], [[1], [-1], [0], [2], [1]]


class TestPredict:
    rng = seeded("predict")
    SHALLOW = Cases(
        predict,
        [
            case(CHAIN_LAYERS, [[-3], [2]]),
            case(PLANE_LAYERS, [[2, 1], [-1, 3]]),
            random_case(rng, STRAIGHT, 3)[:2],
            random_case(rng, PLANE, 4)[:2],
        ],
    )
    LARGER = Cases(
        predict,
        [
            case(FORKED_LAYERS, [[2]]),
            case(DEEP_LAYERS, [[-2], [0], [3]]),
            random_case(rng, FORKED, 4)[:2],
            random_case(rng, DEEP, 4)[:2],
        ],
    )

    def test_shallow(self, answer):
        """One row of outputs for each row of X."""
        answer.matches(self.SHALLOW)

    def test_larger(self, answer):
        """Any number of layers and outputs."""
        answer.matches(self.LARGER, unchanged=["layers", "X"])

    @slip
    def bends_the_output(layers, X):
        """Your outputs are never negative. Does the last layer have a ReLU?"""
        for W, b in layers:
            X = np.maximum(0, X @ W.T + b)
        return X

    @slip
    def never_bends(layers, X):
        """Your layers collapse into one. Where are the ReLUs?"""
        for W, b in layers:
            X = X @ W.T + b
        return X

    @slip
    def examples_in_columns(layers, X):
        """The numbers are right, but each example should be a row."""
        for number, (W, b) in enumerate(layers):
            X = (np.maximum(0, X) if number else X) @ W.T + b
        return X.T

    @slip
    def bends_the_input(layers, X):
        """Your negative inputs are lost. A ReLU comes after a layer, never before the first."""
        for W, b in layers:
            X = np.maximum(0, X) @ W.T + b
        return X


class TestMeanLoss:
    rng = seeded("mean_loss")
    ONE_OUTPUT = Cases(
        reference.mean_loss,
        [
            case(CHAIN_LAYERS, [[-3], [2]], [[1], [4]]),
            random_case(rng, PLANE, 4),
            random_case(rng, DEEP, 3),
        ],
    )
    TWO_OUTPUTS = Cases(
        reference.mean_loss,
        [
            case(FORKED_LAYERS, [[2]], [[1, 3]]),
            random_case(rng, STRAIGHT, 3),
            random_case(rng, FORKED, 5),
        ],
    )

    def test_one_output(self, answer):
        """Half the squared gap, averaged over the rows."""
        answer.matches(self.ONE_OUTPUT)

    def test_two_outputs(self, answer):
        """A row's squared gaps are added up."""
        answer.matches(self.TWO_OUTPUTS, unchanged=GIVEN)

    @slip
    def rows_summed(layers, X, T):
        """Your loss grows with the number of rows. It should be their mean."""
        return np.sum((predict(layers, X) - T) ** 2) / 2

    @slip
    def outputs_averaged(layers, X, T):
        """You average over the outputs as well as the rows. Within a row, the squares are added."""
        return np.mean((predict(layers, X) - T) ** 2) / 2

    @slip
    def half_forgotten(layers, X, T):
        """Your loss is twice too large. Where is the half?"""
        return np.sum((predict(layers, X) - T) ** 2) / len(X)

    @slip
    def squared_too_late(layers, X, T):
        """Your gaps can cancel each other. Square each one before you add them."""
        return np.mean(np.sum(predict(layers, X) - T, axis=1) ** 2) / 2


def backward(layers, X, T, gate=lambda Z: Z > 0, recall=lambda Z: np.maximum(0, Z)):
    """Backpropagation for the slips, with a part to swap wherever learners go wrong."""
    sums, H = [], X
    for W, b in layers:
        sums.append(H @ W.T + b)
        H = np.maximum(0, sums[-1])
    blame, slopes = (sums.pop() - T) / len(X), []
    for (W, _), Z in zip(layers[:0:-1], sums[::-1], strict=True):
        slopes.append((blame.T @ recall(Z), blame.sum(axis=0)))
        blame = blame @ W * gate(Z)
    return [(blame.T @ X, blame.sum(axis=0)), *slopes[::-1]]


class TestBackprop:
    rng = seeded("backprop")
    ONE_ROW = Cases(
        backprop,
        [
            case(CHAIN_LAYERS, [[-3]], [[5]]),
            case(CHAIN_LAYERS, [[2]], [[5]]),
            case(PLANE_LAYERS, [[2, 1]], [[3]]),
            random_case(rng, PLANE, 1),
            random_case(rng, PLANE, 1),
            random_case(rng, PLANE, 1),
        ],
    )
    MANY_ROWS = Cases(
        backprop,
        [
            case(CHAIN_LAYERS, [[-1], [2]], [[2], [-3]]),
            random_case(rng, STRAIGHT, 3),
            random_case(rng, PLANE, 2),
            random_case(rng, PLANE, 5),
        ],
    )
    LARGER = Cases(
        backprop,
        [
            case(FORKED_LAYERS, [[2]], [[1, 3]]),
            case(DEEP_LAYERS, [[-2], [0], [3]], [[1], [2], [-1]]),
            random_case(rng, FORKED, 4),
            random_case(rng, DEEP, 4),
        ],
    )
    AT_THE_BEND = Cases(
        backprop,
        [
            case(CHAIN_LAYERS, [[0.5]], [[3]]),
            case(PLANE_LAYERS, [[0.25, 1]], [[2]]),
            *(
                case(DEEP_LAYERS, [[1.75]], [[t]])
                for t in rng.choice(range(1, 100), 3, replace=False)
            ),
        ],
    )

    def test_one_row(self, answer):
        """The slopes for one example, with units on and off."""
        answer.matches(self.ONE_ROW)

    def test_many_rows(self, answer):
        """The slopes are averaged over the rows."""
        answer.matches(self.MANY_ROWS, unchanged=GIVEN)

    def test_larger(self, answer):
        """Blame passes back through any number of layers, from any number of outputs."""
        answer.matches(self.LARGER)

    def test_at_the_bend(self, answer):
        """A unit whose z is exactly 0 passes no blame."""
        answer.matches(self.AT_THE_BEND)

    @slip
    def gate_forgotten(layers, X, T):
        """Blame gets through units that were off. Is the gate missing, or testing h >= 0, which
        always holds?"""
        return backward(layers, X, T, gate=np.ones_like)

    @slip
    def output_as_gate(layers, X, T):
        """You multiply the blame by the ReLU's output. It should be multiplied by the ReLU's
        slope."""
        return backward(layers, X, T, gate=lambda Z: np.maximum(0, Z))

    @slip
    def open_at_zero(layers, X, T):
        """Your gate is open where z is exactly 0. In this course the slope there is 0."""
        return backward(layers, X, T, gate=lambda Z: Z >= 0)

    @slip
    def input_before_the_bend(layers, X, T):
        """Your dW uses the earlier layer's z. What did this layer really receive?"""
        return backward(layers, X, T, recall=lambda Z: Z)

    @slip
    def rows_summed(layers, X, T):
        """Your slopes add up over the rows, but the loss is their mean."""
        return [(dW * len(X), db * len(X)) for dW, db in backward(layers, X, T)]

    @slip
    def offsets_averaged_twice(layers, X, T):
        """Your dW is right, but db has been divided by the number of rows twice."""
        return [(dW, db / len(X)) for dW, db in backward(layers, X, T)]

    @slip
    def outputs_averaged(layers, X, T):
        """You divide by the number of outputs too. The mean is over the rows only."""
        return [(dW / T.shape[1], db / T.shape[1]) for dW, db in backward(layers, X, T)]

    @slip
    def last_layer_first(layers, X, T):
        """Your list is in the order in which you found the slopes. It should run first to last."""
        return backward(layers, X, T)[::-1]

    @slip
    def transposed(layers, X, T):
        """Each dW is transposed. Like W, it has a row for each of the layer's outputs."""
        return [(dW.T, db) for dW, db in backward(layers, X, T)]

    @slip
    def gap_reversed(layers, X, T):
        """Every sign is flipped. A slope points uphill: which way round is the gap?"""
        return [(-dW, -db) for dW, db in backward(layers, X, T)]


def moved(layers, slopes, rate):
    pairs = zip(layers, slopes, strict=True)
    return [(W - rate * dW, b - rate * db) for (W, b), (dW, db) in pairs]


# With a factor of 7 in the rate, a step cannot carry a z from an odd quarter on to the bend.
RATES = SLOW, FAST = 0.035, 0.07


class TestTrain:
    rng = seeded("train")
    ONE_STEP = Cases(
        reference.train,
        [
            (*case(CHAIN_LAYERS, [[-1]], [[2]]), 0.5, 1),
            (*case(PLANE_LAYERS, *TABLE), 0.1, 1),
            (*random_case(rng, FORKED, 3), 0.25, 1),
        ],
    )
    FEW_STEPS = Cases(
        reference.train,
        [
            (*case(CHAIN_LAYERS, [[-1]], [[2]]), FAST, 2),
            (*case(CHAIN_LAYERS, [[-1]], [[2]]), FAST, 0),
            (*random_case(rng, STRAIGHT, 2, reach=1), FAST, 3),
            (*random_case(rng, PLANE, 4, reach=1), FAST, 4),
        ],
    )
    MANY_STEPS = Cases(
        reference.train,
        [
            (*case(PLANE_LAYERS, *TABLE), FAST, 12),
            (*random_case(rng, FORKED, 3, reach=1), SLOW, 8),
            (*random_case(rng, DEEP, 4, reach=1), SLOW, 10),
        ],
    )

    def test_one_step(self, answer):
        """Every weight and offset moves against its slope."""
        answer.matches(self.ONE_STEP)

    def test_few_steps(self, answer):
        """Each step starts where the last one landed."""
        answer.matches(self.FEW_STEPS, unchanged=GIVEN)

    def test_many_steps(self, answer):
        """A longer run, on larger networks."""
        answer.matches(self.MANY_STEPS)

    @slip
    def climbs(layers, X, T, rate, steps):
        """Your steps raise the loss. A slope points uphill."""
        for _ in range(steps):
            layers = moved(layers, backprop(layers, X, T), -rate)
        return layers

    @slip
    def stale_slopes(layers, X, T, rate, steps):
        """You use the starting slopes for every step. They change as the weights move."""
        return moved(layers, backprop(layers, X, T), rate * steps)

    @slip
    def offsets_stay(layers, X, T, rate, steps):
        """Your offsets never move. They have slopes too."""
        for _ in range(steps):
            layers = moved(layers, [(dW, 0) for dW, _ in backprop(layers, X, T)], rate)
        return layers

    @slip
    def one_step_only(layers, X, T, rate, steps):
        """You get only one step from the start. Is the return inside the loop, or does each step
        begin from the old layers?"""
        return moved(layers, backprop(layers, X, T), rate * min(steps, 1))

    @slip
    def nothing_moves(layers, X, T, rate, steps):
        """The layers come back as they went in. Assigning to W inside a loop does not change the
        list that it came from."""
        return layers


def peaking_at(rng, peaks, inputs, rows):
    """The arguments (W, b, X) of a layer whose units' greatest z are the `peaks`, in any order."""
    W, X = rng.integers(-2, 3, (len(peaks), inputs)), rng.integers(-2, 3, (rows, inputs))
    return arrays(W, rng.permutation(peaks) - (X @ W.T).max(axis=0), X)


class TestDeadUnits:
    rng = seeded("dead_units")
    CLEAR = Cases(
        reference.dead_units,
        [
            arrays([[-1], [1]], [0.5, -1.5], [[1], [2], [3]]),
            arrays([[1], [-1]], [0, 0], [[-3], [1]]),
            arrays([[1, 1], [-1, 2], [0, 1]], [-9, 1, -4], [[1, 2], [3, -1]]),
            peaking_at(rng, [-2.5, -0.5, 0.5, 1.5, 3.5], 2, 3),
            peaking_at(rng, [-3.5, -1.5, -0.5, 0.5, 2.5, 4.5], 3, 4),
        ],
    )
    AT_THE_BEND = Cases(
        reference.dead_units,
        [
            arrays([[1]], [-2], [[1], [2]]),
            arrays([[1, -1], [1, 1], [0, 0]], [0, -3.5, 0], [[1, 1], [2, 2]]),
            arrays([[2], [1]], [-1, -0.25], [[0.5], [-3]]),
            peaking_at(rng, [0, 0.5, 1], 2, 3),
            peaking_at(rng, [-1, 0, 0, 0.25], 2, 3),
        ],
    )

    def test_clear(self, answer):
        """A unit is dead when it is off for every row."""
        answer.matches(self.CLEAR, unchanged=["W", "b", "X"])

    def test_at_the_bend(self, answer):
        """A z of exactly 0 does not switch a unit on."""
        answer.matches(self.AT_THE_BEND)

    @slip
    def off_for_some_row(W, b, X):
        """You list units that are off for some row. One row that switches a unit on keeps it
        alive."""
        return np.flatnonzero((X @ W.T + b <= 0).any(axis=0))

    @slip
    def on_at_zero(W, b, X):
        """You count a z of exactly 0 as on. How much blame passes there?"""
        return np.flatnonzero((X @ W.T + b < 0).all(axis=0))

    @slip
    def rows_not_units(W, b, X):
        """You list rows that switch no unit on. Look along the other axis."""
        return np.flatnonzero((X @ W.T + b <= 0).all(axis=1))

    @slip
    def offset_forgotten(W, b, X):
        """You decide without the offset. It is part of z."""
        return np.flatnonzero((X @ W.T <= 0).all(axis=0))

    @slip
    def flags_not_indices(W, b, X):
        """You return a True or False for every unit. Give the positions of the dead ones."""
        return (X @ W.T + b <= 0).all(axis=0)


class TestStuckStart:
    def test_stuck(self, answer):
        """From a 2-2-1 start with no zero weight, 2,000 steps leave XOR unsolved."""
        answer.satisfies(properties.stays_stuck)

    @slip(when=properties.has_zero_weight)
    def zero_weights():
        """Zeros do block the blame, but they are ruled out. What else keeps blame from reaching a
        unit?"""
        return [([[0, 0], [0, 0]], [0, 0]), ([[0, 0]], [0])]

    @slip(when=lambda got: not properties.solves_xor(properties.as_numbers(got)))
    def only_starts_wrong():
        """Your start is wrong on XOR, but descent repairs it. It has to stay wrong: what can a step
        never change?"""
        return [([[1, -1], [-1, 1]], [0.1, 0.1]), ([[-0.1, -0.1]], [1])]


def bend_inputs(label, sign):
    return [(sign * at,) for at in [0.5, 3.0, *(seeded(label).integers(10, 401, 3) / 100).tolist()]]


class TestGelu:
    RIGHT = Cases(reference.gelu, [(0.0,), (1.0,), *bend_inputs("gelu", 1)])
    LEFT = Cases(reference.gelu, bend_inputs("gelu", -1))

    def test_right(self, answer):
        """GELU approaches z on the right."""
        answer.matches(self.RIGHT)

    def test_left(self, answer):
        """GELU dips below 0 on the left."""
        answer.matches(self.LEFT)

    @slip
    def tanh_approximation(z):
        """This is the tanh approximation: close, but not exact. Use math.erf."""
        return z * (1 + math.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z**3))) / 2

    @slip
    def root_two_forgotten(z):
        """Your dimmer turns up too fast. What is z divided by inside erf?"""
        return z * (1 + math.erf(z)) / 2

    @slip
    def dimmer_only(z):
        """That is the dimmer alone, which never passes 1. What does it multiply?"""
        return (1 + math.erf(z / math.sqrt(2))) / 2

    @slip
    def half_forgotten(z):
        """Your dimmer runs from 0 to 2. It should stop at 1."""
        return z * (1 + math.erf(z / math.sqrt(2)))


class TestSilu:
    RIGHT = Cases(reference.silu, [(0.0,), (1.0,), *bend_inputs("silu", 1)])
    LEFT = Cases(reference.silu, bend_inputs("silu", -1))

    def test_right(self, answer):
        """SiLU approaches z on the right."""
        answer.matches(self.RIGHT)

    def test_left(self, answer):
        """SiLU dips below 0 on the left."""
        answer.matches(self.LEFT)

    @slip
    def sigmoid_only(z):
        """That is the sigmoid alone, which never passes 1. What does it multiply?"""
        return 1 / (1 + math.exp(-z))

    @slip
    def dimmer_reversed(z):
        """Your dimmer turns down as z grows. Check the sign inside the exponential."""
        return z / (1 + math.exp(z))

    @slip
    def left_side_cut(z):
        """Your left side is flat, like a ReLU's. The dimmer multiplies z itself."""
        return max(0, z) / (1 + math.exp(-z))


class TestSiluSlope:
    def test_formula(self, answer):
        """The derivative of z times the sigmoid of z."""
        expect_formula(answer.value, reference.silu_slope())

    @slip
    def dimmer_held_still():
        """You treat the sigmoid as a constant. It changes with z too: use the product rule."""
        return 1 / (1 + sp.exp(-sp.Symbol("z", real=True)))

    @slip
    def z_held_still():
        """You differentiate only the sigmoid. The product rule has a second term."""
        z = sp.Symbol("z", real=True)
        return z * sp.exp(-z) / (1 + sp.exp(-z)) ** 2

    @slip
    def slopes_multiplied():
        """That is the slope of the sigmoid alone. The slope of a product is not the product of the
        slopes."""
        z = sp.Symbol("z", real=True)
        return sp.exp(-z) / (1 + sp.exp(-z)) ** 2

    @slip
    def inner_sign_lost():
        """One sign is wrong. The sigmoid rises, so its slope is positive: what is the slope of
        exp(-z)?"""
        z = sp.Symbol("z", real=True)
        return 1 / (1 + sp.exp(-z)) - z * sp.exp(-z) / (1 + sp.exp(-z)) ** 2


def vectors(*entries):
    return [(np.array(vector, float),) for vector in entries]


class TestSoftmax:
    rng = seeded("softmax")
    MODEST = Cases(
        reference.softmax, vectors([1, 2], [-3], [0, -1, 2.5], rng.integers(-8, 9, 5) / 2)
    )
    HUGE = Cases(
        reference.softmax,
        vectors(
            [1000, 999],
            [-1000, -1002],
            [-999, 1000, -1000, 998],
            1000 + rng.integers(-4, 5, 4),
            rng.integers(-4, 5, 3) - 1000,
        ),
    )

    def test_modest(self, answer):
        """Scores become shares that add up to 1."""
        answer.matches(self.MODEST)

    def test_huge(self, answer):
        """Scores near 1000 or -1000 do not overflow."""
        answer.matches(self.HUGE)

    @slip
    def overflows(z):
        """The formula is right, but exp(1000) does not fit in a float. Shift the scores first."""
        with np.errstate(all="ignore"):
            return np.exp(z) / np.exp(z).sum()

    @slip
    def shifted_too_little(z):
        """After your shift, a score far above the rest still overflows. Which shift leaves none
        above 0?"""
        with np.errstate(all="ignore"):
            return np.exp(z - z.mean()) / np.exp(z - z.mean()).sum()

    @slip
    def not_normalised(z):
        """Your shares do not add up to 1. What should they be divided by?"""
        return np.exp(z - z.max())

    @slip
    def scaled_not_shifted(z):
        """Dividing the scores changes the shares. Only subtracting the same number from each leaves
        them alone."""
        powers = np.exp(z / np.abs(z).max())
        return powers / powers.sum()


class TestLayerNorm:
    rng = seeded("layer_norm")
    SPREAD = Cases(reference.layer_norm, vectors([2, -4], [1, 2, 6], rng.integers(-9, 10, 5) / 2))
    NARROW = Cases(
        reference.layer_norm,
        vectors([0, 0.002], [3, 3, 3], rng.integers(-9, 10, 4) / 1000),
    )

    def test_spread(self, answer):
        """The result has mean 0 and a standard size."""
        answer.matches(self.SPREAD)

    def test_narrow(self, answer):
        """The 1e-5 under the root matters when the entries are nearly equal."""
        answer.matches(self.NARROW)

    @slip
    def sample_variance(z):
        """Your variance divides by n - 1. Here it is the plain mean of the squares."""
        return (z - z.mean()) / np.sqrt(z.var(ddof=1) + 1e-5)

    @slip
    def guard_outside_root(z):
        """Your 1e-5 is added after the root is taken. It belongs under it."""
        return (z - z.mean()) / (z.std() + 1e-5)

    @slip
    def root_forgotten(z):
        """You divide by the variance, which is a squared size."""
        return (z - z.mean()) / (z.var() + 1e-5)

    @slip
    def not_centred(z):
        """The size is right, but the mean of your result is not 0."""
        return z / np.sqrt(z.var() + 1e-5)


class TestSgdEpoch:
    rng = seeded("sgd_epoch")
    PAIR = case(CHAIN_LAYERS, [[-1], [0]], [[2], [-1]])
    SINGLE_ROWS = Cases(
        reference.sgd_epoch,
        [
            (*PAIR, FAST, 1),
            (*random_case(rng, PLANE, 3, reach=1), FAST, 1),
            (*random_case(rng, DEEP, 4, reach=1), SLOW, 1),
        ],
    )
    EQUAL_BATCHES = Cases(
        reference.sgd_epoch,
        [
            (*PAIR, FAST, 2),
            (*case(PLANE_LAYERS, TABLE[0][:4], TABLE[1][:4]), FAST, 2),
            (*random_case(rng, FORKED, 6, reach=1), SLOW, 3),
        ],
    )
    SHORT_BATCH = Cases(
        reference.sgd_epoch,
        [
            (*PAIR, FAST, 3),
            (*case(PLANE_LAYERS, *TABLE), FAST, 2),
            (*random_case(rng, PLANE, 6, reach=1), FAST, 4),
        ],
    )

    def test_single_rows(self, answer):
        """One step for each row, in order."""
        answer.matches(self.SINGLE_ROWS)

    def test_equal_batches(self, answer):
        """One step for each batch, on the mean loss of its rows."""
        answer.matches(self.EQUAL_BATCHES, unchanged=GIVEN)

    def test_short_batch(self, answer):
        """The rows left over at the end make a batch of their own."""
        answer.matches(self.SHORT_BATCH)

    @slip
    def short_batch_dropped(layers, X, T, rate, batch):
        """The rows left over at the end are never used. They make one more, shorter batch."""
        for i in range(0, len(X) - batch + 1, batch):
            layers = moved(layers, backprop(layers, X[i : i + batch], T[i : i + batch]), rate)
        return layers

    @slip
    def slopes_from_the_start(layers, X, T, rate, batch):
        """Every batch's slopes are taken at the starting layers. Take them where the step before
        landed."""
        start = layers
        for i in range(0, len(X), batch):
            layers = moved(layers, backprop(start, X[i : i + batch], T[i : i + batch]), rate)
        return layers

    @slip
    def all_rows_each_step(layers, X, T, rate, batch):
        """Each of your steps uses every row. Give backprop only the rows of the batch."""
        for _ in range(0, len(X), batch):
            layers = moved(layers, backprop(layers, X, T), rate)
        return layers

    @slip
    def averaged_twice(layers, X, T, rate, batch):
        """You divide by the batch size, but backprop has already averaged over its rows."""
        for i in range(0, len(X), batch):
            slopes = backprop(layers, X[i : i + batch], T[i : i + batch])
            layers = moved(layers, slopes, rate / batch)
        return layers

    @slip
    def batches_overlap(layers, X, T, rate, batch):
        """Your batches overlap. Each should begin where the one before it ended."""
        for i in range(len(X)):
            layers = moved(layers, backprop(layers, X[i : i + batch], T[i : i + batch]), rate)
        return layers


def adam_case(p, g, m, s, k, rate):
    return *(np.array(entries, float) for entries in (p, g, m, s)), k, rate


class TestAdamStep:
    rng = seeded("adam_step")
    FIRST = Cases(
        reference.adam_step,
        [
            adam_case([2], [-3], [0], [0], 1, 0.5),
            adam_case([1, -1], [0.5, 20], [0, 0], [0, 0], 1, 0.01),
            adam_case(*rng.integers(1, 9, (2, 3)), [0] * 3, [0] * 3, 1, 0.1),
        ],
    )
    LATER = Cases(
        reference.adam_step,
        [
            adam_case([2], [-3], [1], [0.5], 2, 0.5),
            adam_case(*rng.integers(-6, 7, (3, 3)) / 2, rng.integers(1, 9, 3) / 4, 5, 0.1),
            adam_case(*rng.integers(-6, 7, (3, 2, 2)) / 2, rng.integers(1, 9, (2, 2)), 200, 0.2),
        ],
    )
    FAINT = Cases(
        reference.adam_step,
        [
            adam_case([1], [1e-8], [0], [0], 1, 0.5),
            adam_case([1, 2], [0, -1], [0, 0], [0, 0], 1, 0.1),
            adam_case([0, 1], rng.integers(1, 90, 2) / 1e7, [0, 0], [0, 0], 3, 0.2),
        ],
    )

    def test_first(self, answer):
        """The first step, from averages of 0."""
        answer.matches(self.FIRST)

    def test_later(self, answer):
        """A later step carries the averages on, and corrects them for its k."""
        answer.matches(self.LATER)

    def test_faint(self, answer):
        """The 1e-8 outside the root matters when a slope is tiny or 0."""
        answer.matches(self.FAINT)

    @slip
    def no_hats(p, g, m, s, k, rate):
        """Your step uses the averages as they stand. They began at 0: correct them for k first."""
        m, s = 0.9 * m + 0.1 * g, 0.999 * s + 0.001 * g**2
        return p - rate * m / (np.sqrt(s) + 1e-8), m, s

    @slip
    def hats_returned(p, g, m, s, k, rate):
        """Your p is right, but you return the corrected averages. The next step needs them without
        hats."""
        m, s = (0.9 * m + 0.1 * g) / (1 - 0.9**k), (0.999 * s + 0.001 * g**2) / (1 - 0.999**k)
        return p - rate * m / (np.sqrt(s) + 1e-8), m, s

    @slip
    def hats_ignore_k(p, g, m, s, k, rate):
        """Your correction is the first step's at every step. It should fade as k grows."""
        m, s = 0.9 * m + 0.1 * g, 0.999 * s + 0.001 * g**2
        return p - rate * (m / 0.1) / (np.sqrt(s / 0.001) + 1e-8), m, s

    @slip
    def guard_under_root(p, g, m, s, k, rate):
        """Your 1e-8 is under the root. In Adam it is added afterwards."""
        m, s = 0.9 * m + 0.1 * g, 0.999 * s + 0.001 * g**2
        return p - rate * m / (1 - 0.9**k) / np.sqrt(s / (1 - 0.999**k) + 1e-8), m, s

    @slip
    def root_forgotten(p, g, m, s, k, rate):
        """You divide by an average of squared slopes. What turns that back into a size?"""
        m, s = 0.9 * m + 0.1 * g, 0.999 * s + 0.001 * g**2
        return p - rate * m / (1 - 0.9**k) / (s / (1 - 0.999**k) + 1e-8), m, s


class TestResidualSlope:
    def test_formula(self, answer):
        """The slope of a residual block, with its unit on or off."""
        expect_formula(answer.value, reference.residual_slope())

    @slip
    def skip_forgotten():
        """That is the slope through the unit alone. x also reaches y by a second path."""
        x, w, v = sp.symbols("x w v", real=True)
        return v * w * sp.Heaviside(w * x, 0)

    @slip
    def gate_forgotten():
        """That holds only while the unit is on. What gets through it when it is off?"""
        w, v = sp.symbols("w v", real=True)
        return 1 + v * w

    @slip
    def inner_slope_forgotten():
        """A factor is missing. By the chain rule, how fast does the inside of the ReLU change with
        x?"""
        x, w, v = sp.symbols("x w v", real=True)
        return 1 + v * sp.Heaviside(w * x, 0)

    @slip
    def gate_watches_x():
        """Your gate looks at x. What does the ReLU really receive, and what if w is negative?"""
        x, w, v = sp.symbols("x w v", real=True)
        return 1 + v * w * sp.Heaviside(x, 0)

    @slip
    def skip_gated():
        """Your gate shuts the skip too. Does the skip pass through the ReLU?"""
        x, w, v = sp.symbols("x w v", real=True)
        return (1 + v * w) * sp.Heaviside(w * x, 0)


class TestNonlinearIsNotRandom:
    def test_choice(self, answer):
        """Where chance enters a network, and what decides whether it trains."""
        expect_choice(answer.value, reference.NONLINEAR_IS_NOT_RANDOM)

    @slip(when=ticks("B"))
    def relu_tosses_a_coin():
        """Run your train twice from one start and compare. What differed between the XOR runs
        before their first step?"""
        return {"A", "B", "D"}

    @slip(when=ticks("C"))
    def softmax_samples():
        """Call your softmax twice on the same scores. Working out shares is one thing; drawing a
        word by them is another."""
        return {"A", "C", "D"}

    @slip(when=ticks("E"))
    def smoothness_cures_all():
        """Drag the starting offset down in the picture of the waking unit. Does GELU always learn
        the ramp?"""
        return {"A", "D", "E"}

    @slip(when=omits("A"))
    def bend_taken_for_a_jump():
        """Run your predict twice on one input. And does a ReLU jump at its bend?"""
        return {"D"}

    @slip(when=omits("D"))
    def start_overlooked():
        """The XOR runs shared their widths and their bend. Did they all end alike?"""
        return {"A"}
