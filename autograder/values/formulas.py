"""Decide whether a student's formula is the same function as the reference's."""

import random
from functools import lru_cache
from numbers import Rational, Real

import sympy as sp

from autograder.values.formula_proof import is_integer, unproved_pieces
from autograder.values.formula_values import NOISE, Place, Point, TooLarge, Undecided, Undefined
from autograder.values.opaque import Opaque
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
        case Opaque(description, may_be_right=True):
            raise Hold(f"it is {description}, which the grader does not know")
        case complex(imag=0):
            return sp.Float(answer.real)
        case Real():
            return sp.Rational(answer) if isinstance(answer, Rational) else sp.Float(float(answer))
    raise Wrong("that is not a formula; build one from the symbols given")


@lru_cache(maxsize=1024)
def verdict_on(got: sp.Expr, want: sp.Expr) -> sp.Expr | Wrong | Hold:
    """Return `got` in the symbols of `want` if they are equal, or else the exception to raise.

    The exception is returned, not raised, so that it is cached too.
    """
    if got == want:
        return got
    if want.has(sp.I):
        return Hold("the grader cannot compare formulas in complex numbers")
    known = {symbol.name: symbol for symbol in want.atoms(sp.Symbol)}
    unknown = sorted({symbol.name for symbol in got.atoms(sp.Symbol)} - known.keys())
    domain = [known[name] for name in sorted(known)] + [sp.Symbol(name) for name in unknown]
    fault = Hold() if len(unknown) > MAX_UNKNOWN_SYMBOLS else find_fault(got, want, domain)
    if fault and unknown:
        shown = (name[:20] if name.isidentifier() else ascii(name[:20]) for name in unknown[:3])
        allowed = ", ".join(sorted(known)) or "numbers"
        return Wrong(f"it uses {', '.join(shown)}, but may use only {allowed}")
    renamed = {
        symbol: known[symbol.name]
        for symbol in got.atoms(sp.Symbol)
        if known.get(symbol.name, symbol) != symbol
    }
    if fault or not renamed:
        return fault or got
    with sp.evaluate(False):
        return got.xreplace(renamed)


def find_fault(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Wrong | Hold | None:
    """Look for a point where two formulas differ. Return None if they are proved equal.

    Small points are tried first, since they are quick, and easy for a student to check.
    """
    places = small_places(tuple(domain))
    too_large = 0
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
                if not piece.is_allowed(found):
                    continue
                if fault := fault_at(piece.tidy(found), got, want, piece.is_off_kinks()):
                    return fault
    except Undecided:
        is_proved = False
    return None if is_proved else Hold("the formula could be neither proved right nor shown wrong")


def fault_at(place: Place, got: sp.Expr, want: sp.Expr, kinks_count: bool) -> Wrong | None:
    """Compare two formulas at one point. Return Wrong only if they certainly differ there.

    A difference exactly on a kink is ignored, unless `kinks_count` is true.
    """
    gaps = []
    for digits in (50, 150):  # a gap that is only rounding changes with the precision
        point = Point(place, digits)
        right = None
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
            {name: rng.choice(allowed) for name, allowed in options.items()}
            for _ in range(PLACES_A_ROW)
        ]
        for place in sorted(drawn, key=lambda place: sum(map(abs, place.values()))):
            if place not in places:
                places.append(place)
    return places
