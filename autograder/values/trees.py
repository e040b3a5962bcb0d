"""Convert sympy formulas to flat lists and back.

A formula is rebuilt only from allowed operations, and without being evaluated, so a student's
formula can neither run code nor take long to load.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

MAX_NODES = 2_000
MAX_DEPTH = 50
MAX_CONSTANT_ARGUMENT = 10_000  # keeps out towers such as exp(exp(exp(9)))

ASSUMPTIONS = (
    "positive", "negative", "nonnegative", "nonpositive", "nonzero",
    "integer", "even", "odd", "prime",
)  # fmt: skip
CONSTANTS = {
    type(constant).__name__: constant
    for constant in (sp.pi, sp.E, sp.I, sp.nan, sp.oo, -sp.oo, sp.zoo, sp.true, sp.false)
}
OPERATIONS = {
    operation.__name__: operation
    for operation in (
        sp.Add,
        sp.Mul,
        sp.Pow,
        sp.Abs,
        sp.Max,
        sp.Min,
        sp.sign,
        sp.Heaviside,
        sp.DiracDelta,
        sp.Piecewise,
        ExprCondPair,
        sp.And,
        sp.Or,
        sp.Not,
        sp.ITE,
        sp.Lt,
        sp.Le,
        sp.Gt,
        sp.Ge,
        sp.Eq,
        sp.Ne,
        sp.exp,
        sp.log,
        sp.erf,
        sp.erfc,
        sp.tanh,
        sp.sinh,
        sp.cosh,
        sp.sin,
        sp.cos,
        sp.floor,
        sp.ceiling,
        sp.Mod,
        sp.binomial,
        sp.factorial,
    )  # fmt: skip
}


class Unsupported(Exception):
    """The formula cannot be rebuilt. The message completes "a formula that ..."."""


class Unknown(Unsupported):
    """The formula uses an operation that is not among those allowed."""


def simplify(value: Any, column: type[list[Any]] = list, members: type[list[Any]] = list) -> Any:
    """Convert a sympy number or container to a Python one, and evaluate derivatives and sums."""
    if isinstance(value, sp.MatrixBase):
        return column(value.tolist()) if value.cols == 1 else value.tolist()
    if not isinstance(value, sp.Basic):
        return value
    if isinstance(value, sp.FiniteSet) or value is sp.EmptySet:
        return members(value)
    if isinstance(value, sp.Dict):
        return dict(value.items())
    if isinstance(value, sp.Tuple | sp.NDimArray):
        return list(value)
    if isinstance(value, sp.Poly):
        return value.as_expr()
    if value.is_Rational:
        return number_of(value)
    if value in (sp.true, sp.false):
        return bool(value)
    if value.is_number:
        number = complex(value)
        return number if number.imag and not value.has(sp.nan, sp.zoo) else number.real
    if value.has(sp.Derivative, sp.Subs, sp.Sum, sp.Product, sp.UnevaluatedExpr):
        done = value.doit()
        return value if done == value else done
    return value


def number_of(number: sp.Number) -> int | float | Fraction:
    if number.is_Float:
        return float(number)
    return int(number) if number.is_Integer else Fraction(int(number.p), int(number.q))


def to_postfix(formula: sp.Basic) -> Iterator[Any]:
    """Yield a formula's nodes in postfix order.

    A number is given as itself, a symbol as its name, and any other node as (type name, argument
    count). A symbol that is assumed to be more than real is given as (name, assumptions).
    """
    for node in sp.postorder_traversal(formula):
        if node.is_Symbol:
            assumed = tuple(name for name in ASSUMPTIONS if node.assumptions0.get(name))
            yield (str(node.name), assumed) if assumed else str(node.name)
        elif node.is_Rational or node.is_Float:
            yield number_of(node)
        else:
            yield type(node).__name__, len(node.args)


@lru_cache(maxsize=256)
def from_postfix(steps: tuple[Any, ...]) -> sp.Basic:
    """Rebuild a formula from the output of `to_postfix`, within limits on its size."""
    if len(steps) > MAX_NODES:
        raise Unsupported(f"has more than {MAX_NODES:,} parts")
    stack: list[tuple[sp.Basic, int]] = []
    for step in steps:
        match step:
            case str(name) if len(name) <= 50:
                stack.append((sp.Symbol(name, real=True), 0))
            case str(name), tuple(assumed) if len(name) <= 50 and set(assumed) <= set(ASSUMPTIONS):
                stack.append((sp.Symbol(name, real=True, **dict.fromkeys(assumed, True)), 0))
            case float(number):
                stack.append((sp.Float(number), 0))
            case int() | Fraction():
                stack.append((sp.Rational(step.numerator, step.denominator), 0))
            case str(name), 0 if name in CONSTANTS:
                stack.append((CONSTANTS[name], 0))
            case str(name), int(count) if name in OPERATIONS and 0 < count <= len(stack):
                arguments, depths = zip(*stack[-count:], strict=True)
                if max(depths) >= MAX_DEPTH:
                    raise Unsupported(f"is nested more than {MAX_DEPTH} deep")
                stack[-count:] = [(apply(OPERATIONS[name], arguments), max(depths) + 1)]
            case str(name), _:
                raise Unknown(f"uses {name}")
            case _:
                raise Unsupported("is damaged")
    ((formula, _),) = stack
    return formula


def apply(operation: Any, arguments: tuple[sp.Basic, ...]) -> sp.Basic:
    """Build one unevaluated node, refusing arguments that are invalid or too large."""
    if operation is ExprCondPair:
        return operation(*arguments)
    is_arithmetic = issubclass(operation, sp.Expr) and operation is not sp.Piecewise
    if is_arithmetic and not all(isinstance(argument, sp.Expr) for argument in arguments):
        raise Unsupported("does arithmetic on a comparison")
    is_constant = operation not in (sp.Add, sp.Mul) and all(each.is_number for each in arguments)
    if is_constant and not all(abs(complex(each)) <= MAX_CONSTANT_ARGUMENT for each in arguments):
        raise Unsupported("holds a number too large to work with")
    return operation(*arguments, evaluate=False)
