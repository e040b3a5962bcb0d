"""Decide whether a student's formula is the same function as the reference's."""

import contextlib
import math
from functools import lru_cache, partial

import sympy as sp

from autograder.values.formula_points import (
    MAX_UNKNOWN_SYMBOLS,
    as_formula,
    diagnose_formula,
    shown_places,
    small_places,
    stray_symbols,
    value_at,
    wrong_at,
)
from autograder.values.formula_proof import unproved_pieces
from autograder.values.formula_values import (
    NOISE,
    Place,
    Point,
    TooLarge,
    Undecided,
    Undefined,
    is_integer,
)
from autograder.values.verdicts import Hold, Mismatch, Wrong


def expect_formula(got: object, want: sp.Expr) -> sp.Expr:
    """Return got, in want's symbols, if the two are equal away from their kinks.

    The assumptions on want's symbols give the domain. Among integers no point is left out.
    """
    verdict = verdict_on(as_formula(got), as_formula(want))
    if isinstance(verdict, Wrong):
        raise Mismatch(str(verdict), want, is_about_form=False)
    if isinstance(verdict, Hold):
        raise Hold(*verdict.args)
    return verdict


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
        return stray_symbols(unknown)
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
    return wrong_at(place, value)


@lru_cache(maxsize=1024)
def formula_hint(got: sp.Expr, want: sp.Expr) -> str:
    """Diagnose a wrong formula as the notebook's check would, or return ""."""
    domain = tuple(sorted(want.atoms(sp.Symbol), key=str))
    if not (used := set(map(str, got.atoms(sp.Symbol)))) <= set(map(str, domain)):
        return ""
    values = []
    for place, right in shown_places(want, domain):
        with contextlib.suppress(Undecided):
            value = value_at(got, place, all(map(is_integer, domain)))
            values.append((place, value, partial(math.isclose, right, abs_tol=float(NOISE))))
    return diagnose_formula(values, used) if values else ""
