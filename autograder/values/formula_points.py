"""Try a formula at chosen points. This needs only sympy, so the notebook's check does it too."""

import contextlib
import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from numbers import Rational, Real
from typing import Any

import sympy as sp

from autograder.values.formula_values import Place, Point, Undecided, Undefined, is_integer
from autograder.values.opaque import Opaque
from autograder.values.places import listed
from autograder.values.regions import region_of
from autograder.values.show import show
from autograder.values.verdicts import Hold, Wrong

# Test points are drawn from each row in turn, so the first counterexample is the easiest to check.
COORDINATES = [
    ("1", "2", "-1", "-2"),
    ("0", "1", "2", "3", "-1", "-2", "-3"),
    ("1/2", "3/2", "-1/2", "-3/2", "4", "5", "-4"),
    ("1/8", "-1/8", "7", "-9", "30", "-30"),
]
PLACES_A_ROW = 6
MAX_UNKNOWN_SYMBOLS = 6
DIGITS = 50
PLACES_SEARCHED = 40  # in each row, for a side of a kink that the first few missed
PLACES_A_SIDE = 2
MOST_PLACES = 40
FACTORS = {
    -1: "has the right size but the wrong sign",
    2: "is twice what it should be",
    0.5: "is half of what it should be",
}
SHIFTS = {n: f"is too {'high' if n > 0 else 'low'} by {abs(n)}" for n in (1, -1, 2, -2)}
EVERYWHERE = "At every point tried"


def as_formula(answer: object) -> sp.Expr:
    match answer:
        case str():
            advice = ", and use ** for a power, not ^" if "^" in answer else ""
            raise Wrong(f"that is text; type the formula without quotes{advice}")
        case sp.Expr():
            return answer
        case bool() | sp.logic.boolalg.Boolean():
            raise Wrong("that is true or false, not a formula; for a power, use ** and not ^")
        case Opaque(description, may_be_right=True):
            raise Hold(f"it is {description}, which the grader does not know")
        case complex(imag=0):
            return sp.Float(answer.real)
        case Real():
            return sp.Rational(answer) if isinstance(answer, Rational) else sp.Float(float(answer))
    raise Wrong("that is not a formula; build one from the symbols given")


def stray_symbols(names: Sequence[str]) -> Wrong:
    shown = (name[:20] if name.isidentifier() else ascii(name[:20]) for name in names[:3])
    return Wrong(f"it uses {', '.join(shown)}, on which the right formula does not depend")


def exactly(number: sp.Rational) -> str:
    """Write a number as a short decimal if it is one, and else as a fraction."""
    decimal = show(number)
    return decimal if abs(number) < 10**8 and sp.Rational(decimal) == number else str(number)


def wrong_at(place: Place, value: sp.Expr | None) -> Wrong:
    """Say that a formula has this wrong value at a point, or has none."""
    coordinates = ", ".join(f"{name}={exactly(x)}" for name, x in place.items())
    where = f"at {coordinates} " if place else ""
    if value is None:
        return Wrong(f"{where}it has no real value")
    is_short = value.is_Rational and abs(value.p) * value.q < 10**24
    shown = exactly(value) if is_short else f"about {value.evalf(6)}"
    return Wrong(f"{where}it gives {shown}, which is not right")


@lru_cache(maxsize=64)
def small_places(domain: tuple[sp.Symbol, ...], count: int = PLACES_A_ROW) -> list[Place]:
    """Return a fixed list of simple points that meet the symbols' assumptions."""
    rng = random.Random(0)
    places = []
    for row in COORDINATES:
        numbers = [sp.Rational(text) for text in row]
        options = {
            symbol.name: [number for number in numbers if sp.check_assumptions(number, symbol)]
            for symbol in domain
        }
        if not all(options.values()):
            continue
        drawn = [
            {name: rng.choice(allowed) for name, allowed in options.items()} for _ in range(count)
        ]
        for place in sorted(drawn, key=lambda place: sum(map(abs, place.values()))):
            if place not in places:
                places.append(place)
    return places


def value_at(formula: sp.Expr, place: Place, kinks_count: bool) -> sp.Expr | None:
    """Evaluate a formula, giving None if it has no real value there.

    Raise Undecided if that cannot be done, or if the point is on a kink that does not count.
    """
    point, value = Point(place, DIGITS), None
    with contextlib.suppress(Undefined):
        value = point.value(formula)
    if (point.on_kink and not kinks_count) or not math.isfinite(value or 0):
        raise Undecided
    return value


@lru_cache(maxsize=64)
def shown_places(want: sp.Expr, domain: tuple[sp.Symbol, ...]) -> list[tuple[Place, sp.Expr]]:
    """Choose simple points on every side of a formula's kinks, and give its value at each."""
    first, kinks_count = small_places(domain), all(map(is_integer, domain))
    chosen: list[tuple[Place, sp.Expr]] = []
    sides: Counter[tuple[int, ...]] = Counter()
    others = [place for place in small_places(domain, PLACES_SEARCHED) if place not in first]
    for place in [*first, *others]:
        with contextlib.suppress(Undecided, Undefined):
            point = Point(place, DIGITS)
            value, side = point.value(want), tuple(point.sides)
            is_needed = place in first or sides[side] < PLACES_A_SIDE
            if is_needed and (kinks_count or not point.on_kink) and math.isfinite(value):
                sides[side] += 1
                chosen.append((place, value))
    return chosen[:MOST_PLACES]


def diagnose_formula(
    values: Sequence[tuple[Place, Any, Callable[[Any], bool]]], used: Collection[str]
) -> str:
    """Say how a wrong formula is related to the right one, or where it is wrong, if that is clear.

    Each item is a point, the formula's value there, and a test of whether a value is right there.
    `used` names the symbols in the formula.
    """
    if missing := [name for name in values[0][0] if name not in used]:
        return f"It leaves out {listed(missing)}."
    if all(value is not None for _, value, _ in values):
        for factor, words in FACTORS.items():
            if all(is_right(value / factor) for _, value, is_right in values):
                return f"{EVERYWHERE}, it {words}."
        for shift, words in SHIFTS.items():
            if all(is_right(value - shift) for _, value, is_right in values):
                return f"{EVERYWHERE}, it {words}."
    verdicts = [
        (list(place.values()), value is not None and is_right(value))
        for place, value, is_right in values
    ]
    if not any(value for _, value, is_right in values if value is not None and is_right(value)):
        return ""  # it is right only where it is 0, which says nothing of the mistake
    return region_of(verdicts, list(values[0][0]))
