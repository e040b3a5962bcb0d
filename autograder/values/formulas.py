"""Decide whether a student's formula is the same function as the reference's."""

import random
from functools import lru_cache
from numbers import Rational, Real

import sympy as sp

from autograder.values.codec import Opaque
from autograder.values.formula_proof import is_integer, unproved_pieces
from autograder.values.formula_values import NOISE, Place, Point, TooLarge, Undecided, Undefined
from autograder.values.verdicts import Hold, Wrong

# Places are drawn from each row in turn, so the first counterexample is the easiest to check.
COORDINATES = ["1 2 -1 -2", "0 1 2 3 -1 -2 -3", "1/2 3/2 -1/2 -3/2 4 5 -4", "1/8 -1/8 7 -9 30 -30"]
PLACES_A_ROW = 6
MAX_STRANGERS = 6


def expect_formula(got: object, want: sp.Expr) -> sp.Expr:
    """Return got, in want's symbols, if the two are equal away from their kinks.

    The assumptions on want's symbols give the domain. Among integers no point is left out.
    """
    verdict = verdict_on(as_formula(got), as_formula(want))
    if isinstance(verdict, Exception):
        raise type(verdict)(*verdict.args)
    return verdict


def as_formula(answer: object) -> sp.Expr:
    match answer:
        case str():
            advice = ", and use ** for a power, not ^" if "^" in answer else ""
            raise Wrong(f"that is text; type the formula without quotes{advice}")
        case sp.Expr():
            return answer
        case bool() | sp.logic.boolalg.Boolean():
            raise Wrong("that is true or false, not a formula; for a power, use ** and not ^")
        case Opaque(description) if description.startswith("a formula that uses"):
            raise Hold(f"it is {description}, which the grader does not know")
        case Real():
            return sp.Rational(answer) if isinstance(answer, Rational) else sp.Float(float(answer))
    raise Wrong("that is not a formula; build one from the symbols given")


@lru_cache(maxsize=1024)
def verdict_on(got: sp.Expr, want: sp.Expr) -> sp.Expr | Wrong | Hold:
    if got == want:
        return got
    known = {symbol.name: symbol for symbol in want.atoms(sp.Symbol)}
    strangers = sorted({symbol.name for symbol in got.atoms(sp.Symbol)} - known.keys())
    domain = [known[name] for name in sorted(known)] + [sp.Symbol(name) for name in strangers]
    fault = Hold() if len(strangers) > MAX_STRANGERS else find_fault(got, want, domain)
    if fault and strangers:
        names = ", ".join(n[:20] if n.isidentifier() else ascii(n[:20]) for n in strangers[:3])
        return Wrong(f"it uses {names}, but may use only {', '.join(sorted(known)) or 'numbers'}")
    renamed = {s: known[s.name] for s in got.atoms(sp.Symbol) if known.get(s.name, s) != s}
    if fault or not renamed:
        return fault or got
    with sp.evaluate(False):
        return got.xreplace(renamed)


def find_fault(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Wrong | Hold | None:
    """Try small places first. If none shows a difference, prove that there is none, or find it."""
    places, too_large = small_places(tuple(domain)), 0
    for place in places:
        try:
            if fault := fault_at(place, got, want, kinks_count=all(map(is_integer, domain))):
                return fault
        except TooLarge:
            too_large += 1
        if too_large > len(places) / 2:
            return Wrong("its numbers are too extreme to work out; write it more simply")
    is_proved = True
    try:
        for piece in unproved_pieces(got, want, domain):
            if (found := piece.find_place()) is not None:
                is_proved = False
                if fault := fault_at(piece.tidy(found), got, want, piece.is_off_kinks()):
                    return fault
    except Undecided:
        is_proved = False
    return None if is_proved else Hold("the formula could be neither proved right nor shown wrong")


def fault_at(place: Place, got: sp.Expr, want: sp.Expr, kinks_count: bool) -> Wrong | None:
    gaps = []
    for digits in (50, 150):  # a gap that is only rounding changes with the precision
        point, right = Point(place, digits), None
        try:
            right = point.value(want)
            value = point.value(got)
        except TooLarge:
            raise
        except Undecided:
            return None
        except Undefined:
            value = None
        if right is None or (point.on_kink and not kinks_count):
            return None
        gaps.append(gap := sp.S.One if value is None else value - right)
        if abs(gap) <= (NOISE if gap.is_Float else 0):
            return None
    if abs(gaps[0] - gaps[1]) * 1000 > abs(gaps[1]):
        return None
    where = "at " + ", ".join(f"{name}={x}" for name, x in place.items()) + " " if place else ""
    if value is None:
        return Wrong(f"{where}it has no real value")
    is_short = value.is_Rational and abs(value.p) * value.q < 10**24
    shown = value if is_short else f"about {value.evalf(6)}"
    return Wrong(f"{where}it gives {shown}, which is not right")


@lru_cache(maxsize=64)
def small_places(domain: tuple[sp.Symbol, ...]) -> list[Place]:
    rng, places = random.Random(0), []
    for row in COORDINATES:
        numbers = [sp.Rational(x) for x in row.split()]
        options = {s.name: [x for x in numbers if sp.check_assumptions(x, s)] for s in domain}
        drawn = [{n: rng.choice(xs) for n, xs in options.items()} for _ in range(PLACES_A_ROW)]
        for place in sorted(drawn, key=lambda place: sum(map(abs, place.values()))):
            if place not in places:
                places.append(place)
    return places
