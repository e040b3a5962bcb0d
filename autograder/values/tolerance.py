"""Decide whether two numbers are the same, but for rounding."""

import math
import struct
from fractions import Fraction
from typing import Any

RELATIVE_TOLERANCE = 1e-6
ULPS = 4  # room for the rounding in a few steps of arithmetic, as in 0.1 + 0.2
EXACT_IN_A_FLOAT = 2**53
ROUNDING = 1e-13  # what arithmetic on numbers of size 1 may leave in place of 0
LEAST_ROUNDING = 1e-18  # such arithmetic leaves nothing smaller, so a smaller number is meant
LEAST_TYPED = 1e-15  # a smaller number is lost when it is added to one of size 10
NEAR_ZERO = 1e-9  # a student's route to 0 may be longer than the reference's
TYPED_ROUNDING = 5e-4  # a wrong value is often typed to three decimals
SINGLE_TOLERANCE = 1e-3  # for a small float32, which may be the difference of two larger ones


def is_close(got: Any, want: Any, within: float | None, largest: float) -> bool:
    """Whether two numbers agree: to `within` if it is given, else to a relative tolerance.

    `largest` is the size of the largest number that is expected together with `want`.
    """
    if got == want:
        return True
    if within == 0:
        is_float = isinstance(got, float) and abs(got) < EXACT_IN_A_FLOAT
        return is_float and as_fraction(got) == want
    if within is None and are_integers(got, want):
        return False
    try:
        if got != got:  # only NaN differs from itself; math.isnan overflows on a large int
            return bool(want != want)
        # `within` is widened slightly, or rounding would put 0.078 over 0.001 away from 0.079.
        allowed = allowed_gap(got, want, largest) if within is None else within * (1 + 1e-9)
        return bool(abs(got - want) <= allowed < math.inf)
    except OverflowError:
        return False


def are_integers(got: Any, want: Any) -> bool:
    """Whether one number is an int, and the other is an int or a float that holds one exactly."""
    if isinstance(got, int):
        return isinstance(want, int) or is_whole_float(want)
    return isinstance(want, int) and is_whole_float(got)


def is_whole_float(x: Any) -> bool:
    return isinstance(x, float) and x.is_integer() and abs(x) < EXACT_IN_A_FLOAT


def allowed_gap(got: Any, want: Any, largest: float) -> Any:
    """Return how far `got` may be from `want`: a millionth of it, or more if it is nearly 0.

    Rounding is in proportion to the numbers that were worked with, and `largest` stands for those.
    """
    scale = 1 if largest == 0 or is_rounding(largest) else largest
    rounding = min(ROUNDING * scale, NEAR_ZERO)
    if abs(want) <= rounding:
        share = RELATIVE_TOLERANCE if is_single_precision(got) else NEAR_ZERO
        return min(share * scale, RELATIVE_TOLERANCE)
    if is_single_precision(got):
        rounding = max(rounding, min(SINGLE_TOLERANCE * abs(want), RELATIVE_TOLERANCE))
    return max(RELATIVE_TOLERANCE * abs(want), rounding)


def is_rounding(x: float) -> bool:
    """Whether a number is what arithmetic leaves in place of 0. That is never a round decimal."""
    is_typed = x >= LEAST_TYPED and x == float(f"{x:.6g}")
    return LEAST_ROUNDING < x < ROUNDING and not is_typed


def is_single_precision(x: Any) -> bool:
    """Whether a number may have been a float32. Its type cannot say, since `.item()` hides it."""
    if isinstance(x, complex):
        return is_single_precision(x.real) and is_single_precision(x.imag)
    return isinstance(x, float) and abs(x) < 1 and struct.unpack("f", struct.pack("f", x)) == (x,)


def as_fraction(x: float | Fraction) -> Fraction:
    """Convert a finite float to the fraction that was meant: 0.1 + 0.2 gives 3/10.

    A float that is not near a short decimal or a simple fraction keeps its exact value.
    """
    itself = Fraction(x)
    if not isinstance(x, float) or (itself.denominator == 1 and abs(x) <= EXACT_IN_A_FLOAT):
        return itself
    slack = ULPS * Fraction(math.ulp(x))
    if abs((decimal := Fraction(f"{x:.10g}")) - itself) <= slack:
        return decimal
    simple = itself.limit_denominator(10**7)
    return simple if abs(simple - itself) <= slack else itself
