"""Decide whether a student's formula is the same function as the reference's."""

import random
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real

import mpmath
import sympy as sp

from autograder.marking.formula_proof import Place, unproved_pieces
from autograder.marking.formula_values import NOISE, Point, TooLarge, Undecided, Undefined
from autograder.marking.verdicts import Hold, Wrong

# Places are drawn from each row in turn, so the first counterexample is the easiest to check.
COORDINATES = ["1 2 -1 -2", "0 1 2 3 -1 -2 -3", "1/2 3/2 -1/2 -3/2 4 5 -4", "1/8 -1/8 7 -9 30 -30"]
PLACES_A_ROW = 6
MAX_STRANGERS = 6


def expect_formula(got: object, want: sp.Expr) -> sp.Expr:
    """Return got, in want's symbols, if the two are equal away from their kinks.

    The assumptions on want's symbols give the domain. Among integers no point is left out.
    """
    verdict = _verdict(_as_formula(got), _as_formula(want))
    if isinstance(verdict, Exception):
        raise type(verdict)(*verdict.args)
    return verdict


def _as_formula(answer: object) -> sp.Expr:
    match answer:
        case sp.Expr():
            return answer
        case str():
            advice = ", and use ** for a power, not ^" if "^" in answer else ""
            raise Wrong(f"that is text; type the formula without quotes{advice}")
        case bool() | sp.logic.boolalg.Boolean():
            raise Wrong("that is true or false, not a formula; for a power, use ** and not ^")
        case Rational():
            return sp.Rational(int(answer.numerator), int(answer.denominator))
        case Real():
            return sp.Float(float(answer))
    raise Wrong("that is not a formula; build one from the symbols given")


@lru_cache(maxsize=1024)
def _verdict(got: sp.Expr, want: sp.Expr) -> sp.Expr | Wrong | Hold:
    if got == want:
        return got
    known = {symbol.name: symbol for symbol in want.atoms(sp.Symbol)}
    used = got.atoms(sp.Symbol)
    strangers = sorted({symbol.name for symbol in used} - known.keys())
    domain = [known[name] for name in sorted(known)] + [sp.Symbol(name) for name in strangers]
    fault = Hold() if len(strangers) > MAX_STRANGERS else _find_fault(got, want, domain)
    if fault and strangers:
        names = ", ".join(n[:20] if n.isidentifier() else ascii(n[:20]) for n in strangers[:3])
        return Wrong(f"it uses {names}, but may use only {', '.join(sorted(known)) or 'numbers'}")
    if fault:
        return fault
    renamed = {s: known[s.name] for s in used if known.get(s.name, s) != s}
    if not renamed:
        return got
    with sp.evaluate(False):
        return got.xreplace(renamed)


def _find_fault(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Wrong | Hold | None:
    places = _small_places(tuple(domain))
    kinks_count = all(symbol.is_integer for symbol in domain)
    too_large = 0
    for place in places:
        try:
            if fault := _fault_at(place, got, want, kinks_count):
                return fault
        except TooLarge:
            too_large += 1
        if too_large > len(places) / 2:
            return Wrong("its numbers are too extreme to work out; write it more simply")
    proved = True
    try:
        for piece in unproved_pieces(got, want, domain):
            inside = [place for place in places if piece.contains(place)]
            found = inside[0] if inside else piece.find_place()
            if found is not None:
                proved = False
                if fault := _fault_at(piece.tidy(found), got, want, piece.is_off_kinks()):
                    return fault
    except Undecided:
        proved = False
    return None if proved else Hold("the formula could be neither proved right nor shown wrong")


def _fault_at(place: Place, got: sp.Expr, want: sp.Expr, kinks_count: bool) -> Wrong | None:
    gaps = []
    for digits in (50, 150):  # A gap that is only rounding changes with the precision.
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
        gaps.append(1 if value is None else value - right)
        if abs(gaps[-1]) <= (NOISE if point.rounded else 0):
            return None
    if abs(gaps[0] - gaps[1]) * 1000 > abs(gaps[1]):
        return None
    where = "at " + ", ".join(f"{name}={x}" for name, x in place.items()) + " " if place else ""
    if value is None:
        return Wrong(f"{where}it has no real value")
    return Wrong(f"{where}it gives {_short(value)}, which is not right")


def _short(value: Fraction) -> str:
    if abs(value.numerator) * value.denominator < 10**24:
        return str(value)
    return f"about {mpmath.nstr(mpmath.mpf(value.numerator) / value.denominator, 6)}"


@lru_cache(maxsize=64)
def _small_places(domain: tuple[sp.Symbol, ...]) -> list[Place]:
    rng = random.Random(0)
    places: list[Place] = []
    for row in COORDINATES:
        options = {s.name: [x for x in map(Fraction, row.split()) if _fits(x, s)] for s in domain}
        drawn = [{n: rng.choice(xs) for n, xs in options.items()} for _ in range(PLACES_A_ROW)]
        for place in sorted(drawn, key=lambda place: sum(map(abs, place.values()))):
            if place not in places:
                places.append(place)
    return places


def _fits(x: Fraction, symbol: sp.Symbol) -> bool:
    if symbol.is_integer and x.denominator != 1:
        return False
    if symbol.is_integer and not symbol.is_positive and x == 0:
        return True
    return x > 0 or not symbol.is_nonnegative
