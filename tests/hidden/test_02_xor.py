"""Marks 02_xor."""

from itertools import product

import numpy as np
import sympy as sp

from autograder.marking.kit import (
    Cases,
    exact,
    expect,
    expect_choice,
    expect_formula,
    omits,
    released,
    seeded,
    slip,
    ticks,
)
from reference import xor as reference

properties = released("02_xor/properties.py")
x1, x2 = sp.symbols("x1 x2", real=True)


def quarters(rng, low, high, shape):
    """Multiples of 1/4, which floating point adds and compares exactly."""
    return rng.integers(4 * low, 4 * high + 1, shape) / 4


def in_the_square(rng, count):
    """Points on a grid that is finer than quarters, and still exact."""
    return rng.integers(0, 33, (count, 2)) / 32


def scaled(rng, cuts):
    return [tuple((np.array(cut) * rng.integers(3, 100)).tolist()) for cut in cuts]


def is_or(cut):
    """Whether a cut is wrong at (1, 1) alone. Many different mistakes find no fault with it."""
    return all((properties.score(corner, *cut) > 0) == any(corner) for corner in reference.XOR)


class TestStrandedCorner:
    rng = seeded("stranded_corner")
    # Each of these strands a different corner, and only that one.
    CLOSE = [(-1, -1, 1.5), (1, -1, -0.5), (-1, 1, -0.5), (2, 3, -1)]
    NEAR_MISSES = [*CLOSE, *scaled(rng, CLOSE)]
    ANY = [
        (0, 0, 1),
        (0, 0, -1),
        *scaled(rng, CLOSE),
        *(quarters(rng, -4, 4, (4, 3)) + 1 / 16).tolist(),
    ]
    ON_THE_LINE = [
        (1, 1, 0),
        (1, -1, 0),
        (0, 0, 0),
        (-1, -1, 2),
        *scaled(rng, [(-1, 1, 0), (1, 1, -1), (1, -1, 0), (1, 1, 0), (-1, -1, 2)]),
    ]

    def test_near_misses(self, answer):
        """Cuts that get three corners right."""
        answer.satisfies(properties.is_stranded, self.NEAR_MISSES)

    def test_any(self, answer):
        """Cuts at any angle, and cuts that miss the square."""
        answer.satisfies(properties.is_stranded, self.ANY)

    def test_on_the_line(self, answer):
        """Cuts that run through a corner."""
        answer.satisfies(properties.is_stranded, self.ON_THE_LINE)

    @slip
    def or_for_xor(w1, w2, b):
        """You compare the cut with "either or both". What does XOR say at (1, 1)?"""
        corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
        return next(((p, q) for p, q in corners if (w1 * p + w2 * q + b > 0) != (p or q)), None)

    @slip(when=lambda got, *cut: got is None and not is_or(cut))
    def looks_one_way(w1, w2, b):
        """You return no corner. Do you look for both ways of being wrong, and return the find?"""
        for corner in [(0, 0), (1, 1)]:
            if w1 * corner[0] + w2 * corner[1] + b > 0:
                return corner
        return None

    @slip(when=lambda got, *cut: properties.score(properties.as_corner(got), *cut) == 0)
    def zero_counts_as_one(w1, w2, b):
        """Your corner lies on the line itself. What does a cut answer to a score of exactly 0?"""
        corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
        return next((p, q) for p, q in corners if (w1 * p + w2 * q + b >= 0) != (p != q))

    @slip
    def finds_a_right_corner(w1, w2, b):
        """You return corners that the cut gets right. Check your comparison, and XOR's table."""
        corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
        return next((p, q) for p, q in corners if (w1 * p + w2 * q + b > 0) == (p != q))

    @slip
    def offset_forgotten(w1, w2, b):
        """Your corner does not depend on b. What is the score at (0, 0)?"""
        corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
        return next((p, q) for p, q in corners if (w1 * p + w2 * q > 0) != (p != q))

    @slip
    def weights_swapped(w1, w2, b):
        """Your corners are mirrored. Which coordinate does w1 multiply?"""
        corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
        return next((p, q) for p, q in corners if (w2 * p + w1 * q + b > 0) != (p != q))

    @slip
    def always_the_far_corner(w1, w2, b):
        """You always return the same corner. Another cut may get that one right."""
        return 1, 1


def as_point(got):
    return tuple(exact(got, (2,), what="the point"))


class TestSharedMidpoint:
    POINT = reference.shared_midpoint()

    def test_point(self, answer):
        """The rule forces a right cut to answer both 1 and 0 there."""
        expect(answer.value, self.POINT)

    @slip(when=lambda got: as_point(got) in reference.XOR)
    def a_corner():
        """That is a corner, and a corner wants only one answer. Did you add without averaging?"""
        return 1, 1

    @slip(when=lambda got: sorted(as_point(got)) in ([0, 0.5], [0.5, 1]))
    def middle_of_an_edge():
        """The ends of that edge want different answers, so the rule says nothing about it."""
        return 0.5, 0


class TestSeparable:
    RULES = sorted(product((0, 1), repeat=4), key=sum)
    FEW = Cases(
        reference.separable, [(labels,) for labels in RULES if sum(labels) <= 2], complete=True
    )
    MANY = Cases(
        reference.separable,
        [(labels,) for labels in RULES[::-1] if sum(labels) >= 2],
        complete=True,
    )

    def test_few(self, answer):
        """Rules that label up to two corners 1."""
        answer.matches(self.FEW)

    def test_many(self, answer):
        """Rules that label two or more corners 1."""
        answer.matches(self.MANY)

    @slip
    def only_xor_fails(labels):
        """You reject XOR alone. Did the midpoint proof depend on which answer was called 1?"""
        return tuple(labels) != (0, 1, 1, 0)

    @slip
    def needs_both_labels(labels):
        """You reject rules whose labels are all alike. Must a cut pass through the square?"""
        return labels[0] != labels[3] or labels[1] != labels[2]

    @slip
    def corners_in_a_ring(labels):
        """You take the corners in order round the square. Read their order in the docstring."""
        return tuple(labels) not in [(0, 1, 0, 1), (1, 0, 1, 0)]

    @slip
    def every_even_split_fails(labels):
        """You reject every rule with two 1s. Does it matter where the two are?"""
        return sum(labels) != 2

    @slip
    def no_offset(labels):
        """All your cuts pass through (0, 0). What lets a cut slide?"""
        small = range(-2, 3)
        return any(tuple(labels) == (0, v > 0, w > 0, w + v > 0) for w in small for v in small)


class TestRelu:
    rng = seeded("relu")
    NUMBERS = Cases(
        reference.relu,
        [
            (2,),
            (-1,),
            (0,),
            (0.25,),
            (-0.5,),
            (100,),
            (1e9,),
            *zip(quarters(rng, 1, 50, 3).tolist()),
            *zip(quarters(rng, -50, -1, 2).tolist()),
        ],
    )
    ARRAYS = Cases(
        reference.relu,
        [
            (np.array([3.0, -2.0]),),
            (np.array([-4.0, -0.5]),),
            (np.array([[0.5, -1.0], [-3.0, 7.0]]),),
            (quarters(rng, -9, 9, 5),),
            (quarters(rng, -9, 9, (2, 3)),),
            (quarters(rng, -9, 9, (2, 1, 2)),),
        ],
    )

    def test_numbers(self, answer):
        """One number at a time."""
        answer.matches(self.NUMBERS)

    def test_arrays(self, answer):
        """Arrays keep their shape."""
        answer.matches(self.ARRAYS)

    @slip
    def numbers_only(z):
        """Python's max and if want a single number. Which numpy functions work entry by entry?"""
        return max(0, z)

    @slip
    def largest_entry(z):
        """np.max picks the largest entry of an array. You need a result for each entry."""
        return np.max(z, 0)

    @slip
    def size(z):
        """Your negative numbers turn positive. What does the flat side give?"""
        return np.abs(z)

    @slip
    def step(z):
        """You say whether z is positive. A hinge also keeps how large it is."""
        return np.where(z > 0, 1, 0)

    @slip
    def keeps_the_negatives(z):
        """You flatten the wrong side. Which numbers pass through a hinge?"""
        return np.minimum(0, z)


class TestXorFeatures:
    rng = seeded("xor_features")
    SQUARE = Cases(
        reference.xor_features,
        [(0, 1), (0, 0), (0.75, 0.25), (0.25, 1), *in_the_square(rng, 4).tolist()],
    )
    BEYOND = Cases(
        reference.xor_features, [(5, 2), (1, 4), (3, 3), *quarters(rng, 0, 9, (4, 2)).tolist()]
    )
    NEGATIVE = Cases(
        reference.xor_features,
        [(-1, 2), (-1, -3), (0.5, -2), *quarters(rng, -9, 0, (4, 2)).tolist()],
    )

    def test_square(self, answer):
        """Points in the square."""
        answer.matches(self.SQUARE)

    def test_beyond(self, answer):
        """Inputs larger than 1."""
        answer.matches(self.BEYOND)

    def test_negative(self, answer):
        """Negative inputs."""
        answer.matches(self.NEGATIVE)

    @slip
    def no_hinge(x1, x2):
        """One of your features goes negative. What should it be when its input is behind?"""
        return x1 - x2, x2 - x1

    @slip
    def swapped(x1, x2):
        """Your features are in the wrong order. Which input does h1 speak for?"""
        return max(0, x2 - x1), max(0, x1 - x2)

    @slip
    def step_for_hinge(x1, x2):
        """You say whether an input is ahead. That fits the corners, but a feature says how far."""
        return int(x1 > x2), int(x2 > x1)

    @slip
    def size_for_hinge(x1, x2):
        """Your two features are always equal. Can both inputs be ahead at once?"""
        return abs(x1 - x2), abs(x2 - x1)

    @slip
    def bends_the_inputs(x1, x2):
        """You bend each input before comparing them. Where does a hidden unit put its hinge?"""
        return max(0, x1) - max(0, x2), max(0, x2) - max(0, x1)

    @slip
    def returns_the_total(x1, x2):
        """You return one number. The two features are wanted separately, as a pair."""
        return max(0, x1 - x2) + max(0, x2 - x1)


def three_of_each(points):
    """The first three points that the cut labels 0, and the first three that it labels 1."""
    is_far = abs(points[:, 0] - points[:, 1]) > 0.5
    return [*points[~is_far][:3].tolist(), *points[is_far][:3].tolist()]


class TestXorPredict:
    rng = seeded("xor_predict")
    SQUARE = Cases(
        reference.xor_predict,
        [
            (0.25, 0),
            (0.25, 1),
            (0.875, 0.25),
            (0.5, 0),
            (0.25, 0.75),
            *three_of_each(in_the_square(rng, 200)),
        ],
    )
    OFF_THE_CUT = quarters(rng, -3, 3, (200, 2)) + [0, 1 / 8]  # so > or >= is charged once
    BEYOND = Cases(
        reference.xor_predict,
        [(3, 1), (-2, -2), (-1, -3), (-2, 0.5), (4, 4.375), *three_of_each(OFF_THE_CUT)],
    )

    def test_square(self, answer):
        """Points in the square, and on the cut itself."""
        answer.matches(self.SQUARE)

    def test_beyond(self, answer):
        """Points outside the square."""
        answer.matches(self.BEYOND)

    @slip
    def half_counts(x1, x2):
        """You answer 1 to a total of exactly 0.5. Is that more than 0.5?"""
        return int(abs(x1 - x2) >= 0.5)

    @slip
    def any_difference(x1, x2):
        """You answer 1 however little the inputs differ. Where does 0.5 come in?"""
        return int(x1 != x2)

    @slip
    def returns_the_total(x1, x2):
        """You return the features' total. The cut has yet to turn it into 0 or 1."""
        return abs(x1 - x2)

    @slip
    def one_feature(x1, x2):
        """You only notice when x1 is ahead. What became of h2?"""
        return int(x1 - x2 > 0.5)

    @slip
    def cuts_the_inputs(x1, x2):
        """You add the inputs, which is a cut of the unfolded square. Fold it first."""
        return int(x1 + x2 > 0.5)


def uses(got, part):
    return isinstance(got, sp.Expr) and got.has(part)


class TestXorFormula:
    def test_formula(self, answer):
        """It equals the features' total everywhere."""
        expect_formula(answer.value, reference.xor_formula())
        answer.satisfies(properties.has_no_hinge)

    @slip
    def squared():
        """That fits the corners, but it curves. Try your features at (3, 0)."""
        return (x1 - x2) ** 2

    @slip
    def switch_algebra():
        """That is XOR for 0s and 1s only. What do your features give when both inputs are 0.5?"""
        return x1 + x2 - 2 * x1 * x2

    @slip
    def one_case():
        """That is the total while x1 is ahead. Can a total of two hinges be negative?"""
        return x1 - x2

    @slip
    def brackets_opened():
        """The two differences cancel only if you open the ReLUs' brackets, and you may not."""
        return 0

    @slip(when=lambda got: uses(got, sp.Max))
    def hinges_kept():
        """Work out the total in each of the two cases, and look for one function that does both."""
        return sp.Max(0, x1 - x2) + sp.Max(0, x2 - x1)


def as_rival(got):
    return properties.as_two_units(got, inputs=2)


def right_after_a_cut(layers):
    wrong = properties.wrong_corners(layers)
    return all((y > 0.5) == reference.XOR[corner] for corner, y in wrong.items())


class TestAnotherXor:
    def test_rival(self, answer):
        """It is exact on the corners, and differs from the lesson's network in the square."""
        answer.satisfies(properties.is_another_xor)

    @slip(when=lambda got: not properties.is_new(as_rival(got)))
    def same_function():
        """New numbers, but the same function. Try putting the crease somewhere else."""
        return [([[-2, 2], [1, -1]], [0, 0]), ([[0.5, 1]], [0])]

    @slip(when=lambda got: right_after_a_cut(as_rival(got)))
    def needs_the_cut():
        """Your outputs are on the right sides of 0.5, but the task asks for 0 and 1 exactly."""
        return [([[1, -1], [-1, 1]], [0, 0]), ([[2, 2]], [0])]

    @slip(when=lambda got: properties.wrong_corners(as_rival(got)) == {(1, 1): 1})
    def levels_off():
        """You have built "either or both". With both switches up, the output must fall again."""
        return [([[1, 1], [1, 1]], [0, -1]), ([[1, -1]], [0])]


as_unit = properties.measured


def hinges(rng, sides, signs):
    return [
        (float(quarters(rng, -5, 5, ())), sign * int(rng.integers(3, 20)) / 2, side)
        for side, sign in product(sides, signs)
    ]


class TestPlaceHinge:
    rng = seeded("place_hinge")
    RIGHT = [(1, 2, "right"), (0, 1, "right"), (-3, 0.5, "right"), *hinges(rng, ["right"], [1, 1])]
    LEFT = [(3, -2, "left"), (0, -1, "left"), (-2, -0.5, "left"), *hinges(rng, ["left"], [-1, -1])]
    BELOW = [
        (1, -2, "right"),
        (3, 2, "left"),
        *hinges(rng, ["right"], [-1]),
        *hinges(rng, ["left"], [1]),
    ]

    def test_right(self, answer):
        """Hinges that rise to the right."""
        answer.satisfies(properties.is_placed, self.RIGHT)

    def test_left(self, answer):
        """Hinges that come down from the left."""
        answer.satisfies(properties.is_placed, self.LEFT)

    def test_below(self, answer):
        """Hinges that go below 0."""
        answer.satisfies(properties.is_placed, self.BELOW)

    @slip(when=lambda got, bend, slope, side: as_unit(got)[0] == -bend != 0)
    def bend_mirrored(bend, slope, side):
        """Your bend is on the wrong side of 0. At which x is w*x + b zero?"""
        w = 1 if side == "right" else -1
        return w, w * bend, w * slope

    @slip(when=lambda got, bend, slope, side: as_unit(got)[0] != bend == abs(exact(got, (3,))[1]))
    def offset_ignores_w(bend, slope, side):
        """Your b would suit a w of size 1. The place of the bend depends on w as well."""
        w = abs(slope) if side == "right" else -abs(slope)
        return w, -np.sign(w) * bend, slope / w

    @slip(when=lambda got, bend, slope, side: as_unit(got) == (bend, -slope, side))
    def slope_mirrored(bend, slope, side):
        """Your slope has the wrong sign. While the unit is on, which numbers multiply x?"""
        w = 1 if side == "right" else -1
        return w, -w * bend, slope

    @slip(
        when=lambda got, bend, slope, side: (
            side == "left" and as_unit(got) == (bend, slope, "right")
        )
    )
    def side_ignored(bend, slope, side):
        """Your unit faces right when asked for left. What makes w*x + b grow as x falls?"""
        return 1, -bend, slope

    @slip(when=lambda got, bend, slope, side: slope < 0 and as_unit(got) == (bend, slope, "left"))
    def slope_inside_the_hinge(bend, slope, side):
        """A negative slope turns your unit round. Which number can flip it upside down instead?"""
        return slope, -slope * bend, 1


class TestMaxFromHinges:
    def test_formula(self, answer):
        """It is the larger of x1 and x2 everywhere."""
        expect_formula(answer.value, reference.max_from_hinges())
        answer.satisfies(properties.has_only_hinges)

    @slip
    def only_the_lead():
        """That is how far x1 leads. What must a lead be added to, to get the leader?"""
        return sp.Max(0, x1 - x2)

    @slip
    def lead_added_to_the_leader():
        """When x1 is ahead, you count its lead twice. Try the formula at (5, 3)."""
        return x1 + sp.Max(0, x1 - x2)

    @slip
    def the_smaller():
        """That is the smaller of the two. Should a lead be added or taken away?"""
        return x1 - sp.Max(0, x1 - x2)

    @slip
    def positive_only():
        """Your formula can never be negative. What is the larger of -1 and -2?"""
        return sp.Max(0, x2) + sp.Max(0, x1 - x2)

    @slip(when=lambda got: uses(got, sp.Abs))
    def size_for_hinges():
        """Abs is not allowed here. Have you seen it built from hinges?"""
        return (x1 + x2 + sp.Abs(x1 - x2)) / 2

    @slip(when=lambda got: uses(got, sp.Max(x1, x2)))
    def max_itself():
        """That is the question again. A ReLU can compare a number only with 0."""
        return sp.Max(x1, x2)


class TestWhatXorProves:
    def test_choice(self, answer):
        """Every true statement is ticked, and no false one."""
        expect_choice(answer.value, "AD")

    @slip(when=ticks("B"))
    def exists_so_it_is_found():
        """You say that training must succeed. Who found the weights in this lesson?"""
        return {"A", "B", "D"}

    @slip(when=ticks("C"))
    def patience_is_enough():
        """You say that long training can replace the bend. Did the midpoint proof mention time?"""
        return {"A", "C", "D"}

    @slip(when=ticks("E"))
    def corners_fix_the_square():
        """You say that the corners settle the square. What did another_xor ask you to build?"""
        return {"A", "D", "E"}

    @slip(when=omits("A"))
    def construction_overlooked():
        """What did your another_xor give on the four corners, and what were its widths?"""
        return {"D"}

    @slip(when=omits("D"))
    def cut_taken_for_bent():
        """Plot the four corners by their features. What shape of boundary parts them?"""
        return {"A"}
