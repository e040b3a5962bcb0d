"""Evaluate a formula at a point, refusing values that would be too large to compute."""

import math
from functools import cmp_to_key
from typing import Any

import sympy as sp

from autograder.values.tolerance import as_fraction

MAX_BITS = 2048
MAX_EXPONENT = 1000
MAX_DEGREE = 40
MAX_TERMS = 2000
NOISE = sp.Rational(1, 10**40)  # below this, a rounded value cannot be told from 0
SMOOTH = (sp.exp, sp.sinh, sp.cosh, sp.tanh, sp.sin, sp.cos, sp.erf, sp.erfc)
Place = dict[str, sp.Rational]


class Undefined(Exception):
    """The formula has no real value here."""


class Undecided(Exception):
    """The formula may have a value here, but the grader cannot compute it."""


class TooLarge(Undecided):
    """The value is past a limit on size."""


def is_integer(symbol: sp.Symbol) -> bool:
    return bool(symbol.is_integer)


class Point:
    """Evaluates formulas at one point.

    Values are exact, except that functions such as exp are rounded to `digits` digits.
    """

    def __init__(self, symbols: Place, digits: int = 0) -> None:
        self.symbols = symbols
        self.digits = digits
        self.sides: list[int] = []  # the side taken at each branch

    @property
    def on_kink(self) -> bool:
        return 0 in self.sides

    def sign(self, value: sp.Expr) -> int:
        """Return -1, 0 or 1, and note it. Every branch in a formula is decided here."""
        if value.is_Float and abs(value) < NOISE:
            raise Undecided
        self.sides.append(int(sp.sign(value)))
        return self.sides[-1]

    def order(self, one: sp.Expr, other: sp.Expr) -> int:
        return self.sign(one - other)

    def smooth(self, function: Any, *arguments: sp.Expr) -> sp.Expr:
        """Apply a function that has no kinks, such as exp."""
        return function(*(each.evalf(self.digits) for each in arguments)).evalf(self.digits)

    def floor(self, value: sp.Expr) -> sp.Expr:
        nearest = sp.floor(value + sp.S.Half)
        return nearest - 1 if self.sign(value - nearest) < 0 else nearest

    def value(self, node: sp.Basic) -> sp.Expr:
        match node:
            case sp.Symbol():
                return self.symbols[node.name]
            case sp.Rational():
                return bounded(node)
            case sp.Float():
                return self.value(number_meant(node))
            case sp.NumberSymbol():
                return self.smooth(sp.Add, node)
            case sp.Piecewise():
                taken = (branch for branch, condition in node.args if self.holds(condition))
                return self.value(next(taken, sp.nan))
            case sp.Heaviside():  # its value at 0 may be nan, so is read only if needed
                sign = self.sign(self.value(node.args[0]))
                return sp.Integer(max(sign, 0)) if sign else self.value(node.args[1])
        return bounded(self.apply(node.func, *map(self.value, node.args)))

    def holds(self, node: sp.Basic) -> bool:
        """Evaluate a condition, such as that of a Piecewise branch."""
        match node:
            case sp.And() | sp.Or():  # lazily, since one condition may guard the next
                return (all if isinstance(node, sp.And) else any)(map(self.holds, node.args))
            case sp.Not(args=[condition]):
                return not self.holds(condition)
            case sp.ITE(args=[condition, then, otherwise]):
                return self.holds(then if self.holds(condition) else otherwise)
            case sp.Rel(args=sides) if {sp.oo, -sp.oo} & {*sides}:
                # Any finite number compares with infinity as 0 does.
                return bool(node.func(*(side if side in (sp.oo, -sp.oo) else 0 for side in sides)))
            case sp.Rel(args=[left, right]):
                return bool(node.func(self.order(self.value(left), self.value(right)), 0))
            case sp.true | sp.false:
                return bool(node)
        raise Undefined

    def apply(self, operation: Any, *arguments: sp.Expr) -> sp.Expr:
        match operation, arguments:
            case sp.Add | sp.Mul, _:
                return operation(*arguments)
            case sp.Max | sp.Min, _:
                return (max if operation is sp.Max else min)(arguments, key=cmp_to_key(self.order))
            case sp.Abs, [x]:
                return x * self.sign(x)
            case sp.sign, [x]:
                return sp.Integer(self.sign(x))
            case sp.DiracDelta, [x, *_] if self.sign(x):
                return sp.S.Zero
            case sp.floor | sp.ceiling, [x]:
                return self.floor(x) if operation is sp.floor else -self.floor(-x)
            case sp.Mod, [x, size]:
                return x - size * self.floor(x * self.power(size, sp.S.NegativeOne))
            case sp.Pow, [base, exponent]:
                return self.power(base, exponent)
            case _, [x] if operation in SMOOTH:
                return self.smooth(operation, modest(x))
            case sp.log, [x] if self.sign(x) > 0:
                return self.smooth(sp.log, x)
            case sp.factorial, [n] if modest(n).is_nonnegative:
                return sp.factorial(n) if n.is_integer else self.smooth(operation, n)
            case sp.binomial, [n, k] if modest(k).is_Integer:
                return sp.S.Zero if k < 0 else sp.Mul(*((n - i) / (i + 1) for i in range(k)))
            case (sp.DiracDelta | sp.log, [_]) | (_, []):  # also nan, infinity and i
                raise Undefined
        raise Undecided

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if modest(exponent).is_Integer:
            if exponent < 0 and not self.sign(base):
                raise Undefined
            return base**exponent
        if (2 * exponent).is_Integer and (root := exact_root(base)) is not None:
            return self.power(root * self.sign(root), 2 * exponent)
        if (sign := self.sign(base)) > 0:
            return self.apply(sp.exp, exponent * self.smooth(sp.log, base))
        if sign == 0 and self.sign(exponent) >= 0:
            return sp.S.Zero if self.sign(exponent) else sp.S.One  # 0**0 is 1
        raise Undefined if exponent.is_number else Undecided


def number_meant(number: sp.Float) -> sp.Expr:
    """Convert a float to the exact number that was meant: 0.1 to 1/10, math.e to e."""
    x = float(number)
    if not math.isfinite(x * x) or (x == 0 and not number.is_zero):
        raise TooLarge
    square = as_fraction(x * x)
    if 0 < square.numerator * square.denominator < 1000:
        return sp.sign(number) * sp.sqrt(sp.Rational(square))
    return {math.e: sp.E, math.pi: sp.pi}.get(x) or sp.Rational(as_fraction(x))


def exact_root(value: sp.Expr) -> sp.Expr | None:
    """Return the square root if it is a rational function, or else None."""
    above, below = value.as_numer_denom()
    try:
        scale, factors = sp.sqf_list(expanded(above * below))
    except sp.BasePolynomialError:
        return None
    if not sp.sqrt(scale).is_Rational or any(power % 2 for _, power in factors):
        return None
    return sp.sqrt(scale) * sp.Mul(*(factor ** (power // 2) for factor, power in factors)) / below


def bounded(value: sp.Expr) -> sp.Expr:
    """Return the value, or raise TooLarge if it holds a huge number or a high power."""
    for part in sp.preorder_traversal(value):
        if part.is_Rational and max(abs(part.p), part.q).bit_length() > MAX_BITS:
            raise TooLarge
        if part.is_Pow and part.exp.is_Rational and abs(part.exp) > MAX_DEGREE:
            raise TooLarge
    return value


def modest(exponent: sp.Expr) -> sp.Expr:
    """Return the value, or raise TooLarge if it is too large to be an exponent."""
    if exponent.is_number and abs(exponent) > MAX_EXPONENT:
        raise TooLarge
    return exponent


def expanded(value: sp.Expr) -> sp.Expr:
    if count_terms(value) > MAX_TERMS:
        raise TooLarge
    return sp.expand(value)


def count_terms(node: sp.Basic) -> int:
    """Return an upper bound on the number of terms in the expanded formula."""
    counts = [min(count_terms(each), MAX_TERMS + 1) for each in node.args]
    if node.is_Pow and node.exp.is_Rational:
        power = min(abs(int(node.exp)) or 1, MAX_TERMS)
        return math.comb(counts[0] + power - 1, power)
    return sum(counts) if node.is_Add else math.prod(counts)
