"""Search for one small change that mends a formula, and name its part but never the change."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy as sp

from autograder.values.formula_points import DIGITS
from autograder.values.formula_values import Place, Point, Undecided, Undefined
from autograder.values.show import show

CPU_SECONDS = 0.9
MOST_ON_KINKS = 1  # points where it may differ because the change has put a kink there
HOLE = sp.Symbol("<part>", real=True)
Change = Callable[[Any, Place], Any]  # from a part's value at a point to its new value
Target = tuple[Place, Callable[[Any], bool]]  # a point, and a test of a value there

CHANGES: list[Change] = [
    lambda value, _: -value,
    lambda value, _: sp.S.Zero,
    lambda value, _: sp.S.One,
    lambda value, _: value * 2,
    lambda value, _: value / 2,
    lambda value, _: value + 1,
    lambda value, _: value - 1,
    lambda value, _: value + 2,
    lambda value, _: value * value,
]


def changes_with(name: str) -> Iterator[Change]:
    yield lambda value, place: place[name]
    yield lambda value, place: value * place[name]
    yield lambda value, place: value / place[name] if place[name] else value
    yield lambda value, place: value + place[name]


def part_to_change(formula: sp.Expr, targets: Sequence[Target]) -> str:
    """Return a sentence that names the smallest part whose change is right at every target."""
    changes = [*CHANGES, *(each for name in targets[0][0] for each in changes_with(name))]
    give_up = time.process_time() + CPU_SECONDS
    for holed, part, around in holes_in(formula, formula):
        for change in changes:
            if time.process_time() > give_up:
                return ""
            if is_mended(holed, part, change, targets):
                if part is formula:
                    return "The whole of it is out by one factor, or by one term."
                named = around if part.is_Atom and not around.is_Add else part
                return f"One small change in {show(named, 60)} makes it right at every point tried."
    return ""


def holes_in(node: sp.Basic, parent: sp.Basic) -> Iterator[tuple[sp.Basic, sp.Basic, sp.Basic]]:
    """Yield a formula with HOLE in place of each part, with that part and the one around it."""
    if not isinstance(node, sp.Piecewise):
        for at, child in enumerate(node.args):
            for holed, part, around in holes_in(child, node):
                arguments = (*node.args[:at], holed, *node.args[at + 1 :])
                yield node.func(*arguments, evaluate=False), part, around
    yield HOLE, node, parent


def is_mended(holed: sp.Basic, part: sp.Basic, change: Change, targets: Sequence[Target]) -> bool:
    on_kinks = 0
    for place, is_right in targets:
        try:
            filling = change(Point(place, DIGITS).value(part), place)
            point = Point(place | {HOLE.name: filling}, DIGITS)
            if not is_right(point.value(holed)):
                on_kinks += 1
                if not point.on_kink or on_kinks > MOST_ON_KINKS:
                    return False
        except (Undecided, Undefined):
            return False
    return True
