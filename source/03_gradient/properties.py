"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from fractions import Fraction
from typing import Any

from practice import exact

START = Fraction(1, 2)  # both weights, at the worked start


def gap(w: Fraction, v: Fraction) -> Fraction:
    """How far the prediction is above the target, on the lesson's one example."""
    return v * max(2 * w, Fraction(0)) - 1


def cost(w: Fraction, v: Fraction) -> Fraction:
    return gap(w, v) ** 2 / 2


def measured_slopes(w: Fraction, v: Fraction) -> tuple[Fraction, Fraction]:
    """Measure both slopes by nudging each weight, which must not be 0, by half of itself."""
    # Such a nudge never crosses the bend, and on a parabola a nudge to both sides is exact.
    return (
        (cost(w + w / 2, v) - cost(w - w / 2, v)) / w,
        (cost(w, v + v / 2) - cost(w, v - v / 2)) / v,
    )


def is_stuck(got: Any) -> None:
    w, v = exact(got, (2,))
    assert w != 0 and v != 0, "neither weight may be 0"
    assert cost(w, v) > 0, "the loss there is 0, and it should be above 0"
    assert not any(measured_slopes(w, v)), "the loss has a slope there, so descent would move on"


def landing(got: Any) -> list[Fraction]:
    """The weights after one step from the worked start, at this rate."""
    return [START - exact(got) * slope for slope in measured_slopes(START, START)]


def raises_the_loss(got: Any) -> None:
    assert exact(got) > 0, "the rate must be positive"
    before, after = cost(START, START), cost(*landing(got))
    assert after > before, (
        f"its step takes the loss to {in_decimals(after)}, which is not above {in_decimals(before)}"
    )


def in_decimals(number: Fraction) -> str:
    return f"{float(number):.4g}"
