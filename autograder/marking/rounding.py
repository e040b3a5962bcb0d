"""Read a float as the fraction that was meant."""

import math
from fractions import Fraction

ULPS = 4  # Room for the rounding in a few steps of arithmetic, as in 0.1 + 0.2.


def as_fraction(x: float) -> Fraction:
    """The short decimal, or else the simplest fraction, that a finite x is a rounding of."""
    exact = Fraction(x)
    if exact.denominator == 1 and abs(x) <= 2**53:
        return exact
    slack = ULPS * Fraction(math.ulp(x))
    decimal = Fraction(f"{float(x):.10g}")
    if abs(decimal - exact) <= slack:
        return decimal
    return exact if slack >= 0.5 else _simplest(exact - slack, exact + slack)


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator from low to high, by continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))
