from itertools import pairwise

import numpy as np
import sympy as sp

from autograder.marking.kit import Cases, expect, expect_choice, expect_formula, seeded, slip, ticks
from reference import layers as reference

rng = seeded("lab3")
a2, a3, b1, b2, b3 = sp.symbols("a2 a3 b1 b2 b3", real=True)


def numbers(*shape):
    return rng.choice([-3.0, -2.0, 2.0, 3.0, 4.0], shape)


def stack(*widths):
    return [(numbers(m, n), numbers(m)) for n, m in pairwise(widths)]


class TestAffine:
    SQUARE = Cases(reference.affine, [(*stack(n, n)[0], numbers(n)) for n in (1, 2, 3)])
    OBLONG = Cases(reference.affine, [(*stack(n, n + 1)[0], numbers(n)) for n in (1, 2, 3)])

    def test_square(self, answer):
        """A layer with as many outputs as inputs."""
        answer.matches(self.SQUARE)

    def test_oblong(self, answer):
        """A layer that changes the width."""
        answer.matches(self.OBLONG)

    @slip
    def offset_forgotten(W, b, x):
        """Your output does not depend on b."""
        return W @ x

    @slip
    def offset_subtracted(W, b, x):
        """You take b away."""
        return W @ x - b


class TestProductByHand:
    def test_it(self, answer):
        """It is the product of the two matrices."""
        expect(answer.value, np.array([[2, 1], [-1, 4]]) @ [[1, 2], [3, -1]])

    @slip
    def wrong_order():
        """You multiplied them in the other order."""
        return [[0, 9], [7, -1]]

    @slip
    def entry_by_entry():
        """You multiplied matching entries."""
        return [[2, 2], [-3, -4]]


class TestCompose:
    CASES = Cases(lambda *two: reference.collapse(two), [stack(2, 2, 2), stack(3, 2, 4)])

    def test_it(self, answer):
        """It does what the two layers do."""
        answer.matches(self.CASES)

    @slip
    def offsets_added(first, second):
        """You add the offsets as they stand."""
        return second[0] @ first[0], first[1] + second[1]

    @slip
    def first_offset_lost(first, second):
        """You leave out the first offset."""
        return second[0] @ first[0], second[1]


class TestCollapse:
    CASES = Cases(reference.collapse, [[stack(2, 3)], [stack(2, 2, 2)], [stack(3, 2, 4, 1)]])

    def test_it(self, answer):
        """It does what the whole stack does."""
        answer.matches(self.CASES)

    @slip
    def first_only(layers):
        """You keep only the first layer."""
        return layers[0]

    @slip
    def last_only(layers):
        """You keep only the last layer."""
        return layers[-1]


class TestOffsetFormula:
    def test_it(self, answer):
        """It is what three layers make of 0."""
        expect_formula(answer.value, a3 * a2 * b1 + a3 * b2 + b3)

    @slip
    def offsets_added():
        """You add the offsets as they stand."""
        return b1 + b2 + b3

    @slip
    def last_offset_lost():
        """You leave out the last offset."""
        return a3 * (a2 * b1 + b2)


class TestCountParameters:
    CASES = Cases(reference.count_parameters, [[[5, 7]], [[3, 4, 2]], [[6, 2, 9, 3]]])

    def test_it(self, answer):
        """It counts every weight and offset."""
        answer.matches(self.CASES)

    @slip
    def weights_only(widths):
        """You leave out the offsets."""
        return int(np.dot(widths[:-1], widths[1:]))

    @slip
    def offsets_only(widths):
        """You leave out the weights."""
        return sum(widths[1:])


class TestFitLine:
    CASES = Cases(lambda xs, ys: np.polyfit(xs, ys, 1), [(np.arange(5.0), rng.normal(size=5))])

    def test_it(self, answer):
        """It is the least-squares line."""
        answer.matches(self.CASES)

    @slip
    def offset_first(xs, ys):
        """The slope comes first."""
        return np.polyfit(xs, ys, 1)[::-1]

    @slip
    def level(xs, ys):
        """Your line is level."""
        return 0, ys.mean()


class TestWhyCollapse:
    def test_it(self, answer):
        """It has all the true statements."""
        expect_choice(answer.value, "BE")

    @slip(when=ticks("A"))
    def depth():
        """Depth alone adds nothing."""
        return {"A"}

    @slip(when=ticks("C"))
    def width():
        """Width alone adds nothing."""
        return {"C"}
