"""Search for one small change that mends a formula, and name its part but never the change."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy as sp

from autograder.values.formula_points import DIGITS
from autograder.values.formula_values import Place, Point, Undecided, Undefined
from autograder.values.show import show

CPU_SECONDS = 0.9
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


class EditedPoint(Point):
    """Evaluates a formula as if one of its parts had been changed."""

    def __init__(self, place: Place, part: sp.Basic, change: Change) -> None:
        super().__init__(place, DIGITS)
        self.part = part
        self.change = change

    def value(self, node: sp.Basic) -> sp.Expr:
        value = super().value(node)
        return self.change(value, self.symbols) if node == self.part else value


def changes_with(name: str) -> Iterator[Change]:
    yield lambda value, place: place[name]
    yield lambda value, place: value * place[name]
    yield lambda value, place: value / place[name] if place[name] else value
    yield lambda value, place: value + place[name]


def part_to_change(formula: sp.Expr, targets: Sequence[Target]) -> str:
    """Return a sentence that names the smallest part whose change is right at every target."""
    changes = [*CHANGES, *(each for name in targets[0][0] for each in changes_with(name))]
    give_up = time.process_time() + CPU_SECONDS
    for part in dict.fromkeys(sp.postorder_traversal(formula)):
        for change in changes if isinstance(part, sp.Expr) else ():
            if time.process_time() > give_up:
                return ""
            if is_mended(formula, part, change, targets):
                if part == formula:
                    return "The whole of it is out by one factor, or by one term."
                return f"One small change to its {show(part, 60)} makes it right at every point."
    return ""


def is_mended(formula: sp.Expr, part: sp.Basic, change: Change, targets: Sequence[Target]) -> bool:
    agreed = 0
    for place, is_right in targets:
        point = EditedPoint(place, part, change)
        with contextlib.suppress(Undecided, Undefined):
            if is_right(point.value(formula)):
                agreed += 1
            elif not point.on_kink:
                return False
    return 2 * agreed > len(targets)
