"""Work out a formula with bounded effort. sympy's own subs and evalf have no bound."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import mpmath
import sympy as sp

from autograder.marking.rounding import as_fraction

MAX_BITS = 8192
MAX_EXPONENT = 1000
MAX_STEPS = 10_000  # At one point; a step on a long number counts as several.
NOISE = Fraction(1, 10**40)  # Below this, a rounded value cannot be told from 0.
SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
ENDS = {-sp.oo: -1, sp.oo: 1}

Value = Any  # A Fraction at a point, a ratio of polynomials on a piece.


class Undefined(Exception):
    """The formula has no real value here."""


class Undecided(Exception):
    """The formula may have a value here, but it is out of reach."""


class TooLarge(Undecided):
    """The value is past a limit on size."""


class Evaluator(ABC):
    """What each kind of node means. Every kink, jump and pole goes through `sign`."""

    def __init__(self, symbols: dict[str, Value]) -> None:
        self.symbols = symbols

    @abstractmethod
    def number(self, constant: Fraction | int) -> Value: ...

    @abstractmethod
    def constant(self, value: Value) -> Fraction | None: ...

    @abstractmethod
    def sign(self, value: Value) -> int: ...

    @abstractmethod
    def bounded(self, value: Value) -> Value: ...

    @abstractmethod
    def floor(self, value: Value) -> Value: ...

    @abstractmethod
    def exact_root(self, value: Value) -> Value | None: ...

    @abstractmethod
    def special(self, name: str, *args: Value) -> Value:
        """exp, log, erf or pi."""

    def value(self, node: sp.Basic) -> Value:
        if node.is_Symbol:
            return self.symbols[node.name]
        if node.is_Rational:
            return self.bounded(self.number(Fraction(node.p, node.q)))
        if node.is_Float:
            return self.decimal(node)
        if node.is_Piecewise:
            for branch, condition in node.args:
                if self.holds(condition):
                    return self.value(branch)
            raise Undefined
        if isinstance(node, sp.Heaviside):  # Its value at 0 may be nan, so is read only if needed.
            sign = self.sign(self.value(node.args[0]))
            return self.number(max(sign, 0)) if sign else self.value(node.args[1])
        return self.bounded(self.apply(type(node).__name__, [self.value(a) for a in node.args]))

    def decimal(self, node: sp.Float) -> Value:
        x = float(node)
        if not math.isfinite(x) or (x == 0 and not node.is_zero):
            raise TooLarge
        return self.value(sp.E) if x == math.e else self.number(as_fraction(x))

    def holds(self, node: sp.Basic) -> bool:
        match node:
            case sp.Rel() if ENDS.keys() & node.args:
                left, right = (ENDS.get(side, 0) for side in node.args)
                return (left > right) - (left < right) in SIGNS[node.rel_op]
            case sp.Rel():
                return self.sign(self.value(node.lhs) - self.value(node.rhs)) in SIGNS[node.rel_op]
            case sp.And():
                return all(map(self.holds, node.args))
            case sp.Or():
                return any(map(self.holds, node.args))
            case sp.Not():
                return not self.holds(node.args[0])
            case sp.ITE():
                return self.holds(node.args[1 if self.holds(node.args[0]) else 2])
            case sp.true | sp.false:
                return bool(node)
        raise Undefined

    def apply(self, name: str, args: list[Value]) -> Value:
        zero, one, two = map(self.number, (0, 1, 2))
        match name, args:
            case "Add" | "Mul", [total, *rest]:
                for x in rest:
                    total = self.bounded(total + x if name == "Add" else total * x)
                return total
            case "Max" | "Min", [best, *rest]:
                for x in rest:
                    best = x if self.sign(x - best) == (1 if name == "Max" else -1) else best
                return best
            case "Pow", [base, exponent]:
                return self.power(base, exponent)
            case "Abs", [x]:
                return x * self.number(self.sign(x))
            case "sign", [x]:
                return self.number(self.sign(x))
            case "DiracDelta", [x, *_] if self.sign(x):
                return zero
            case "floor", [x]:
                return self.floor(x)
            case "ceiling", [x]:
                return zero - self.floor(zero - x)
            case "Pi", []:
                return self.special("pi")
            case "Exp1", []:
                return self.special("exp", one)
            case "exp" | "erf", [x]:
                return self.special(name, x)
            case "erfc", [x]:
                return one - self.special("erf", x)
            case "log", [x] if self.sign(x) > 0:
                return self.special("log", x)
            case "log", [x, base]:
                return self.divide(self.apply("log", [x]), self.apply("log", [base]))
            case "sinh" | "cosh" | "tanh", [x]:
                up, down = self.special("exp", x), self.special("exp", zero - x)
                above = up + down if name == "cosh" else up - down
                return self.divide(above, up + down if name == "tanh" else two)
            case "binomial", [n, k]:
                count = self.whole(k)
                if count < 0:
                    return zero
                return self.falling(n, count) * self.number(Fraction(1, math.factorial(count)))
            case "factorial", [n] if self.whole(n) >= 0:
                return self.falling(n, self.whole(n))
            case "DiracDelta" | "log" | "factorial" | "ImaginaryUnit" | "NaN", _:
                raise Undefined
            case "Infinity" | "NegativeInfinity" | "ComplexInfinity", _:
                raise Undefined
        raise Undecided

    def whole(self, value: Value) -> int:
        count = self.constant(value)
        if count is None or count.denominator != 1:
            raise Undecided
        if abs(count) > MAX_EXPONENT:
            raise TooLarge
        return int(count)

    def falling(self, n: Value, count: int) -> Value:
        return self.apply("Mul", [self.number(1), *(n - self.number(i) for i in range(count))])

    def divide(self, above: Value, below: Value) -> Value:
        sign = self.number(self.sign(below))
        if not self.constant(sign):
            raise Undefined
        return self.bounded((above * sign) / (below * sign))

    def power(self, base: Value, exponent: Value) -> Value:
        constant = self.constant(exponent)
        if constant is not None and constant.denominator == 1:
            count, result = self.whole(exponent), self.number(1)
            for bit in f"{abs(count):b}":
                result = self.bounded(result * result)
                result = self.bounded(result * base) if bit == "1" else result
            return result if count >= 0 else self.divide(self.number(1), result)
        if constant and constant.denominator == 2 and (root := self.exact_root(base)) is not None:
            return self.power(self.apply("Abs", [root]), exponent + exponent)
        sign = self.sign(base)
        if sign > 0:
            return self.special("exp", self.bounded(exponent * self.special("log", base)))
        if sign == 0 and self.sign(exponent) >= 0:
            return self.number(1 - self.sign(exponent))
        raise Undecided if constant is None else Undefined


class Point(Evaluator):
    """Values at one point: exact, except that exp, log, erf and pi are rounded to `digits`."""

    def __init__(self, symbols: dict[str, Fraction], digits: int) -> None:
        super().__init__(symbols)
        self.digits, self.steps = digits, 0
        self.rounded = self.on_kink = False

    def number(self, constant: Fraction | int) -> Fraction:
        return Fraction(constant)

    def constant(self, value: Fraction) -> Fraction:
        return value

    def sign(self, value: Fraction) -> int:
        if self.rounded and 0 < abs(value) < NOISE:
            raise Undecided
        self.on_kink |= value == 0
        return (value > 0) - (value < 0)

    def bounded(self, value: Fraction) -> Fraction:
        bits = max(value.numerator.bit_length(), value.denominator.bit_length())
        self.steps += 1 + bits // 128
        if bits > MAX_BITS or self.steps > MAX_STEPS:
            raise TooLarge
        return value

    def floor(self, value: Fraction) -> Fraction:
        nearest = round(value)
        return Fraction(nearest - (self.sign(value - nearest) < 0))

    def exact_root(self, value: Fraction) -> Fraction | None:
        return square_root(value)

    def special(self, name: str, *args: Fraction) -> Fraction:
        if name == "exp" and abs(args[0]) > MAX_EXPONENT:
            raise TooLarge
        self.rounded = True
        with mpmath.workdps(self.digits):
            result = getattr(mpmath, name)(*(mpmath.mpf(x.numerator) / x.denominator for x in args))
            return Fraction(*map(int, mpmath.libmp.to_rational(result._mpf_)))


def square_root(value: Fraction) -> Fraction | None:
    root = Fraction(math.isqrt(abs(value.numerator)), math.isqrt(value.denominator))
    return root if root * root == value else None
