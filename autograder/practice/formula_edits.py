"""Search for small changes that mend a formula, and name their parts but never the changes."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

import sympy as sp

from autograder.values.formula_values import Place
from autograder.values.places import listed
from autograder.values.show import show

CPU_SECONDS = 0.9
MOST_ON_KINKS = 1  # points where it may differ because a change has put a kink there
FEWEST_FOR_TWO = 12  # with fewer points, two changes could fit by chance
Point = dict[str, float]
Change = Callable[[float, Point], float]  # from a part's value at a point to its new value
Target = tuple[Place, Callable[[Any], bool]]  # a point, and a test of a value there

# In floats, which are a thousand times quicker than sympy. A hint needs no more.
OPERATIONS: dict[Any, Callable[..., float]] = {
    sp.Add: lambda *terms: math.fsum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Heaviside: lambda x, at_zero: at_zero if x == 0 else float(x > 0),
    sp.sign: lambda x: float(x > 0) - float(x < 0),
    sp.factorial: lambda n: math.gamma(n + 1),
    sp.binomial: lambda n, k: math.comb(int(n), int(k)),
    sp.Pow: math.pow,
    sp.Max: max,
    sp.Min: min,
    sp.Abs: abs,
    sp.floor: math.floor,
    **{getattr(sp, name): getattr(math, name) for name in ("exp", "log", "erf", "tanh")},
}
KINKED = (sp.Max, sp.Min, sp.Abs, sp.Heaviside, sp.sign)
CHANGES: list[Change] = [
    lambda value, _: -value,
    lambda value, _: 0,
    lambda value, _: 1,
    lambda value, _: value * 2,
    lambda value, _: value / 2,
    lambda value, _: value + 1,
    lambda value, _: value - 1,
    lambda value, _: value + 2,
    lambda value, _: value * value,
    lambda value, _: max(value, 0),
    lambda value, _: float(value > 0),
]


def changes_with(name: str) -> Iterator[Change]:
    yield lambda value, point: point[name]
    yield lambda value, point: value * point[name]
    yield lambda value, point: value / point[name] if point[name] else value
    yield lambda value, point: value + point[name]


class Part:
    """One node of a formula, at its own place in it."""

    def __init__(self, node: sp.Basic, around: "Part | None") -> None:
        self.node, self.around = node, around
        self.operation = OPERATIONS[node.func] if node.args else None
        self.number = float(node) if node.is_number and not node.args else 0
        self.children = [Part(child, self) for child in node.args]

    def smallest_first(self) -> Iterator["Part"]:
        for child in self.children:
            yield from child.smallest_first()
        yield self

    def value(self, point: Point, changes: dict["Part", Change]) -> float:
        if self.operation:
            value = self.operation(*[child.value(point, changes) for child in self.children])
        else:
            value = point[self.node.name] if self.node.is_Symbol else self.number
        return changes[self](value, point) if self in changes else value

    def is_on_a_kink(self, point: Point, changes: dict["Part", Change]) -> bool:
        inner = (child.value(point, changes) for child in self.children if not child.number)
        if isinstance(self.node, KINKED) and not any(inner):
            return True
        return any(child.is_on_a_kink(point, changes) for child in self.children)

    def __str__(self) -> str:
        around = self.around.node if self.around else self.node
        return show(around if self.node.is_Atom and not around.is_Add else self.node, 60)


def copy_of(other: Part) -> Change:
    return lambda _, point: other.value(point, {})


def parts_to_change(formula: sp.Expr, targets: Sequence[Target]) -> str:
    """Return a sentence that names the smallest parts whose change is right at every target."""
    try:
        whole = Part(formula, None)
    except (KeyError, TypeError):  # it has an operation or a number that floats lack
        return ""
    points = [({name: float(x) for name, x in place.items()}, test) for place, test in targets]
    changes = [*CHANGES, *(each for name in points[0][0] for each in changes_with(name))]
    copies = [copy_of(part) for part in whole.smallest_first() if part.children]
    give_up = time.process_time() + CPU_SECONDS
    for count in (1, 2) if len(points) >= FEWEST_FOR_TWO else (1,):
        options = [*changes, *copies] if count == 1 else changes
        for parts in combinations(whole.smallest_first(), count):
            for chosen in product(options, repeat=count):
                if is_mended(whole, dict(zip(parts, chosen, strict=True)), points):
                    return in_words(parts, whole)
            if time.process_time() > give_up:
                return ""
    return ""


def is_mended(
    whole: Part, changes: dict[Part, Change], points: list[tuple[Point, Callable[[Any], bool]]]
) -> bool:
    on_kinks = 0
    for point, is_right in points:
        try:
            if not is_right(whole.value(point, changes)):
                on_kinks += 1
                if on_kinks > MOST_ON_KINKS or not whole.is_on_a_kink(point, changes):
                    return False
        except (ArithmeticError, ValueError):
            return False
    return True


def in_words(parts: tuple[Part, ...], whole: Part) -> str:
    names = list(dict.fromkeys("the whole" if str(p) == str(whole) else str(p) for p in parts))
    if len(parts) > 1:
        return f"Two small changes, in {listed(names)}, make it right at every point tried."
    if parts[0] is whole:
        return "The whole of it is out by one factor or term, or lacks a function around it."
    return f"One small change in {parts[0]} makes it right at every point tried."
