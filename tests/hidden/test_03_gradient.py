"""Marks 03_gradient: one unit, its slopes, and a step down them."""

import numpy as np
import sympy as sp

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
from reference import gradient as reference

properties = released("03_gradient/properties.py")
x, w, v, t = reference.x, reference.w, reference.v, reference.t
SIZES = [0.25, 0.5, 0.75, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75, 3, 3.5, 4, 4.5, 5, 6, 7, 8]
SIGNS = {"+": 1, "-": -1, "0": 0}


def draws(rng, *signs):
    """One point for each string of signs, such as "+-0". Its sizes differ, and none is 1."""
    return [
        tuple(
            SIZES[index] * SIGNS[sign]
            for sign, index in zip(pattern, rng.permutation(len(SIZES)), strict=False)
        )
        for pattern in signs
    ]


def slope_cases(function, label):
    """Points (x, w, v, t), in four groups. Each has live ones, so that always 0 earns nothing."""
    rng = seeded(label)
    groups = (
        [(2, 3, 4, 5), (3, 2, 0.5, 7), *draws(rng, "++++", "++++", "++++")],
        [(2, 3, -1, 4), (-1, -2, 3, 4), *draws(rng, "--++", "++-+", "+++-", "----")],
        [(-1, 2, 1, 3), (2, -1, 3, 1), (1, 2, 3, 4), *draws(rng, "-+--", "+-+-", "++++", "--+-")],
        [
            (2, 0, 3, 1),
            (0, 2, 3, 1),
            (3, 2, 0, 1),
            (2, 3, 4, 0),
            *draws(rng, "+0++", "+++0", "++0+"),
        ],
    )
    return [Cases(function, group) for group in groups]


class TestForward:
    rng = seeded("forward")
    POSITIVE = Cases(reference.forward, [(2, 3, 4), *draws(rng, "+++", "+++", "+++")])
    SIGNED = Cases(
        reference.forward,
        [
            (2, -1, 3),
            (-1, 2, 3),
            (2, 3, -1),
            (-1, -2, 3),
            (0, 2, 3),
            *draws(rng, "---", "-+-", "++-"),
        ],
    )

    def test_positive(self, answer):
        """h and the prediction are right when every number is positive."""
        answer.matches(self.POSITIVE)

    def test_signed(self, answer):
        """The hinge acts on w*x, and on nothing else."""
        answer.matches(self.SIGNED)

    @slip
    def no_hinge(x, w, v):
        """Your h can be negative. Where is the hinge?"""
        return w * x, v * w * x

    @slip
    def hinge_before_weight(x, w, v):
        """Your hinge acts on x alone. Which comes first, the weight or the hinge?"""
        return w * max(0, x), v * w * max(0, x)

    @slip
    def hinge_on_output(x, w, v):
        """Your prediction is never negative. There is no hinge after v."""
        return max(0, w * x), max(0, v * max(0, w * x))

    @slip
    def pair_reversed(x, w, v):
        """Both numbers are right, but in the other order."""
        return v * max(0, w * x), max(0, w * x)


class TestLoss:
    rng = seeded("loss")
    HIGH = Cases(reference.loss, [(4, 1), (5, 0), *draws(rng, "+-", "+-", "+-", "+-")])
    LOW = Cases(reference.loss, [(1, 4), (2, 2), *draws(rng, "-+", "-+", "-+", "--")])

    def test_too_high(self, answer):
        """The loss is right when the prediction is above the target."""
        answer.matches(self.HIGH)

    def test_too_low(self, answer):
        """The loss is right when the prediction is at or below the target."""
        answer.matches(self.LOW)

    @slip
    def no_half(y_hat, t):
        """Your loss is twice the lesson's. Look at the front of its formula."""
        return (y_hat - t) ** 2

    @slip
    def half_squared_too(y_hat, t):
        """Your half is squared along with the gap. Check your brackets."""
        return ((y_hat - t) / 2) ** 2

    @slip
    def not_squared(y_hat, t):
        """Your loss grows in step with the gap. Twice the miss should cost four times as much."""
        return abs(y_hat - t) / 2


def either_side(rng, parts):
    """Three numbers on each side of the bend, up to 1000 / `parts` from it."""
    return [(sign * int(rng.integers(2, 1000)) / parts,) for sign in (1, -1) * 3]


class TestReluSlope:
    rng = seeded("relu_slope")
    SIDES = Cases(reference.relu_slope, [(2,), (-1,), *either_side(rng, 100)])
    BEND = Cases(reference.relu_slope, [(0,), (0.0,), (0.001,), (-0.001,), *either_side(rng, 1000)])

    def test_sides(self, answer):
        """The slope is right on the ramp and on the flat."""
        answer.matches(self.SIDES)

    def test_bend(self, answer):
        """The slope is right at the bend and close to it."""
        answer.matches(self.BEND)

    @slip
    def height_for_slope(z):
        """That is the ReLU's height. Is the ramp any steeper further along?"""
        return max(0, z)

    @slip
    def open_at_the_bend(z):
        """Only the bend itself is wrong. Which side does this course count it with?"""
        return 1 if z >= 0 else 0

    @slip
    def half_at_the_bend(z):
        """You split the difference at the bend, as sympy does. This course picks a side."""
        return 0.5 if z == 0 else int(z > 0)

    @slip
    def sign_for_slope(z):
        """Your left side runs downhill. What does the ReLU's graph do there?"""
        return np.sign(z)


class TestDLDv:
    def test_formula(self, answer):
        """It is the slope of the loss in v, on both sides of the bend."""
        expect_formula(answer.value, reference.slope(v))

    @slip
    def gap_reversed():
        """The sign is backwards. When the prediction is too high, does raising it help?"""
        return (t - v * sp.Max(0, w * x)) * sp.Max(0, w * x)

    @slip
    def no_hinge():
        """This is right on the live side only. What is h when w*x is negative?"""
        return (v * w * x - t) * w * x

    @slip
    def input_of_hinge():
        """Your last factor is what goes into the hinge. What does v really multiply?"""
        return (v * sp.Max(0, w * x) - t) * w * x

    @slip
    def one_link_only():
        """You stopped at the prediction. How much does it move when v is nudged?"""
        return v * sp.Max(0, w * x) - t

    @slip
    def half_forgotten():
        """This is twice too large. What becomes of the half in the loss?"""
        return 2 * (v * sp.Max(0, w * x) - t) * sp.Max(0, w * x)


class TestDLDw:
    def test_formula(self, answer):
        """It is the slope of the loss in w, on both sides of the bend."""
        expect_formula(answer.value, reference.slope(w))

    @slip
    def gate_forgotten():
        """Your formula skips a link. Can a nudge to w reach the loss when w*x is negative?"""
        return (v * sp.Max(0, w * x) - t) * v * x

    @slip
    def height_as_gate():
        """You multiplied by the hinge's output. The chain rule wants each link's slope."""
        return (v * sp.Max(0, w * x) - t) * v * sp.Max(0, w * x) * x

    @slip
    def input_forgotten():
        """You stopped one link short. How much does w*x move when w is nudged?"""
        return (v * sp.Max(0, w * x) - t) * v * sp.Heaviside(w * x, 0)

    @slip
    def second_weight_forgotten():
        """A link is missing. How much does the prediction move when h is nudged?"""
        return (v * sp.Max(0, w * x) - t) * sp.Heaviside(w * x, 0) * x

    @slip
    def gap_reversed():
        """The sign is backwards. When the prediction is too high, does raising it help?"""
        return (t - v * sp.Max(0, w * x)) * v * sp.Heaviside(w * x, 0) * x


class TestGradients:
    POSITIVE, SIGNED, FLAT, ZEROS = slope_cases(reference.gradients, "gradients")

    def test_positive(self, answer):
        """Both slopes are right when every number is positive."""
        answer.matches(self.POSITIVE)

    def test_signed(self, answer):
        """Both slopes are right on the live side, whatever the signs."""
        answer.matches(self.SIGNED)

    def test_flat_side(self, answer):
        """The gate stops the blame on the flat side, and only there."""
        answer.matches(self.FLAT)

    def test_zeros(self, answer):
        """Both slopes are right at the bend, and where v or t is 0."""
        answer.matches(self.ZEROS)

    @slip
    def gate_forgotten(x, w, v, t):
        """Your dL/dw ignores the hinge. What is its slope where w*x is negative?"""
        gap = v * max(0, w * x) - t
        return gap * v * x, gap * max(0, w * x)

    @slip
    def height_as_gate(x, w, v, t):
        """Your dL/dw multiplies by the hinge's output. The chain rule wants each link's slope."""
        h = max(0, w * x)
        return (v * h - t) * v * h * x, (v * h - t) * h

    @slip
    def gate_on_input(x, w, v, t):
        """Your gate looks at x alone. Which number goes into the hinge?"""
        gap = v * max(0, w * x) - t
        return gap * v * (x > 0) * x, gap * max(0, w * x)

    @slip
    def gate_on_prediction(x, w, v, t):
        """Your gate shuts when the prediction is negative. Which number goes into the hinge?"""
        h = max(0, w * x)
        return (v * h - t) * v * (v * h > 0) * x, (v * h - t) * h

    @slip
    def open_at_the_bend(x, w, v, t):
        """Only w*x = 0 goes wrong. Which side does this course count the bend with?"""
        gap = v * max(0, w * x) - t
        return gap * v * (w * x >= 0) * x, gap * max(0, w * x)

    @slip
    def wrong_weight(x, w, v, t):
        """Your dL/dw uses the wrong weight. Which one lies between h and the prediction?"""
        gap = v * max(0, w * x) - t
        return gap * w * (w * x > 0) * x, gap * max(0, w * x)

    @slip
    def input_forgotten(x, w, v, t):
        """Your dL/dw stops one link short. How much does w*x move when w is nudged?"""
        gap = v * max(0, w * x) - t
        return gap * v * (w * x > 0), gap * max(0, w * x)

    @slip
    def hidden_forgotten(x, w, v, t):
        """Your dL/dv stops at the prediction. How much does that move when v is nudged?"""
        gap = v * max(0, w * x) - t
        return gap * v * (w * x > 0) * x, gap

    @slip
    def no_hinge(x, w, v, t):
        """These are the slopes of a network with no hinge. What happens where w*x is negative?"""
        gap = v * w * x - t
        return gap * v * x, gap * w * x

    @slip
    def pair_reversed(x, w, v, t):
        """Both slopes are right, but in the other order."""
        gap = v * max(0, w * x) - t
        return gap * max(0, w * x), gap * v * (w * x > 0) * x

    @slip
    def gap_reversed(x, w, v, t):
        """Both signs are backwards. A gradient points uphill; turning round is the step's job."""
        gap = t - v * max(0, w * x)
        return gap * v * (w * x > 0) * x, gap * max(0, w * x)


class TestDescend:
    rng = seeded("descend")
    TENTH = Cases(
        reference.descend,
        [(*point, 0.1) for point in [(1, 2, 3, 4), *draws(rng, "++++", "++++", "++++")]],
    )
    RATES = Cases(reference.descend, [(1, 2, 3, 4, 0.5), *draws(rng, "+++++", "+++++", "+++++")])
    SIGNED = Cases(
        reference.descend,
        [(-1, -2, 3, 4, 0.25), (-1, 2, 3, 4, 0.25), *draws(rng, "++-++", "----+", "+-+-+")],
    )

    def test_one_step(self, answer):
        """Each weight moves against its own slope, both taken at the old weights."""
        answer.matches(self.TENTH)

    def test_rates(self, answer):
        """The step is in proportion to the rate."""
        answer.matches(self.RATES)

    def test_signed(self, answer):
        """The step is right for negative numbers, and on the flat side."""
        answer.matches(self.SIGNED)

    @slip
    def uphill(x, w, v, t, rate):
        """Your step climbs. Which way does the gradient point?"""
        step = rate * (v * max(0, w * x) - t) * (w * x > 0) * x
        return w + step * v, v + step * w

    @slip
    def w_moves_first(x, w, v, t, rate):
        """Your v uses a slope taken after w had moved. Take both before moving either."""
        w = w - rate * (v * max(0, w * x) - t) * v * (w * x > 0) * x
        return w, v - rate * (v * max(0, w * x) - t) * max(0, w * x)

    @slip
    def v_moves_first(x, w, v, t, rate):
        """Your w uses a slope taken after v had moved. Take both before moving either."""
        v = v - rate * (v * max(0, w * x) - t) * max(0, w * x)
        return w - rate * (v * max(0, w * x) - t) * v * (w * x > 0) * x, v

    @slip
    def slopes_crossed(x, w, v, t, rate):
        """Each weight moves by the other's slope. In which order does gradients return them?"""
        step = rate * (v * max(0, w * x) - t) * (w * x > 0) * x
        return w - step * w, v - step * v

    @slip
    def rate_fixed(x, w, v, t, rate):
        """Your step always uses the worked example's rate. Use the one that is passed in."""
        step = 0.1 * (v * max(0, w * x) - t) * (w * x > 0) * x
        return w - step * v, v - step * w


class TestStepByHand:
    NAMES = ("h", "y_hat", "L", "dL/dw", "dL/dv", "new w", "new v", "new L")

    def compare(self, answer, places):
        got, want = floats(answer.value, (8,)), reference.whole_step(*reference.BY_HAND)
        for place in places:
            expect(got[place], float(want[place]), 0.001, what=f"its {self.NAMES[place]}")

    def test_slopes(self, answer):
        """The forward pass and both slopes are right."""
        self.compare(answer, range(5))

    def test_step(self, answer):
        """The new weights and their loss are right."""
        self.compare(answer, range(5, 8))

    @slip(when=lambda got: np.allclose(floats(got, (8,))[3:7], [-20, 15, -2.3, 2.6]))
    def uphill():
        """Your weights moved with their slopes, and the loss rose. Which way is downhill?"""
        return 3, 6, 12.5, -20, 15, -2.3, 2.6, 60.0608

    @slip(when=lambda got: np.allclose(floats(got, (8,))[:5], [3, 6, 12.5, 20, 15]))
    def sign_of_input_lost():
        """Check the sign of dL/dw. With a negative x, does raising w raise w*x?"""
        return 3, 6, 12.5, 20, 15, -2.3, 1.4, 14.7968

    @slip(when=lambda got: np.allclose(floats(got, (8,))[:3], [0, 0, 0.5]))
    def gate_shut():
        """You shut the gate. It is the sign of w*x that counts, not the sign of w or of x."""
        return 0, 0, 0.5, 0, 0, -1.5, 2, 0.5

    @slip
    def old_hidden_value():
        """Your new loss uses the old h. Once w has moved, go forward from the very start."""
        return 3, 6, 12.5, -20, 15, -0.7, 1.4, 5.12


class TestDeadStart:
    def test_stuck(self, answer):
        """Neither weight is 0, the loss is above 0, and there is no slope."""
        answer.satisfies(properties.is_stuck)

    @slip(when=lambda got: 0 in exact(got, (2,)))
    def zero_weight():
        """Zeros are not the only way to stop the blame. Which link in the chain can stop it?"""
        return 0, 0

    @slip(when=lambda got: properties.gap(*exact(got, (2,))) == 0)
    def already_perfect():
        """This network has stopped because it is right. Find one that stops while it is wrong."""
        return 1, 0.5

    @slip(when=lambda got: exact(got, (2,))[1] < 0)
    def negative_after_the_hinge():
        """A negative v makes the prediction negative, but it does not shut the gate. What does?"""
        return 1, -1


class TestPerfectRate:
    def test_rate(self, answer):
        """One step at this rate brings the loss to 0."""
        expect(floats(answer.value), float(reference.perfect_rate()), 0.001)

    @slip
    def one_weight_moves():
        """That rate would be perfect if only one weight moved. The step moves both."""
        return 1

    @slip(when=lambda got: abs(floats(got) - 0.7071) < 0.001)
    def weight_for_rate():
        """That is where the weights must arrive. Which rate takes them there?"""
        return 0.7071

    @slip(when=lambda got: abs(floats(got) - 0.2071) < 0.001)
    def distance_for_rate():
        """That is how far each weight must move. The rate is multiplied by the slope first."""
        return 0.2071

    @slip
    def straight_line_guess():
        """That treats the slope as true all the way. Write out the new prediction exactly."""
        return 0.5


def gap_after(got):
    return properties.gap(*properties.landing(got))


class TestOvershoot:
    def test_loss_rises(self, answer):
        """The rate is positive, and its step raises the loss."""
        answer.satisfies(properties.raises_the_loss)

    @slip(when=lambda got: exact(got) < 0)
    def walks_uphill():
        """A negative rate simply walks uphill. Set off downhill, and still end up higher."""
        return -0.1

    @slip(when=lambda got: gap_after(got) > 0)
    def only_just_past():
        """Your step passes the target, but lands nearer to it than it began."""
        return 0.5

    @slip(when=lambda got: gap_after(got) < 0)
    def falls_short():
        """Your step does not even reach the valley. What lies on its far side?"""
        return 0.2


class TestInputGradient:
    POSITIVE, SIGNED, FLAT, ZEROS = slope_cases(reference.input_gradient, "input_gradient")

    def test_positive(self, answer):
        """dL/dx is right when every number is positive."""
        answer.matches(self.POSITIVE)

    def test_signed(self, answer):
        """dL/dx is right on the live side, whatever the signs."""
        answer.matches(self.SIGNED)

    def test_flat_side(self, answer):
        """The gate stops the blame on the flat side, and only there."""
        answer.matches(self.FLAT)

    def test_zeros(self, answer):
        """dL/dx is right at the bend, and where v or t is 0."""
        answer.matches(self.ZEROS)

    @slip
    def slope_of_weight(x, w, v, t):
        """That is dL/dw. How much does w*x move when it is x that is nudged?"""
        return (v * max(0, w * x) - t) * v * (w * x > 0) * x

    @slip
    def gate_forgotten(x, w, v, t):
        """The way back to x crosses the hinge too. What is its slope where w*x is negative?"""
        return (v * max(0, w * x) - t) * v * w

    @slip
    def slope_of_prediction(x, w, v, t):
        """That is the slope of the prediction. The walk back begins one link later, at L."""
        return v * (w * x > 0) * w

    @slip
    def second_weight_forgotten(x, w, v, t):
        """A link is missing. How much does the prediction move when h is nudged?"""
        return (v * max(0, w * x) - t) * (w * x > 0) * w


class TestWhoLearns:
    def test_choice(self, answer):
        """Exactly the true statements are chosen."""
        expect_choice(answer.value, reference.WHO_LEARNS)

    @slip(when=ticks("A"))
    def moves_the_data():
        """Moving x would lower the loss by changing the question. Would the network be better?"""
        return {"A", "B", "D"}

    @slip(when=ticks("C"))
    def hinge_learns():
        """Look at what your descend returns. Is there any number inside the ReLU to adjust?"""
        return {"B", "C", "D"}

    @slip(when=ticks("E"))
    def biology():
        """A nerve cell is far more intricate than a hinge. What did the hinge do for your code?"""
        return {"B", "D", "E"}

    @slip(when=omits("B"))
    def roles_overlooked():
        """Which numbers does your descend change? Which change once training is over?"""
        return {"D"}

    @slip(when=omits("D"))
    def live_side_overlooked():
        """What does your relu_slope multiply the blame by on the ramp, and at what cost?"""
        return {"B"}
