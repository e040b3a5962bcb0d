"""Compare two formulas at a few points. In practice.py, this stands in for the grader's prover."""

import contextlib
import math

import sympy as sp

from autograder.values.formula_points import as_formula, shown_places, value_at, wrong_at
from autograder.values.formula_values import NOISE, Undecided, is_integer


def expect_formula(got: object, want: sp.Expr) -> None:
    formula = as_formula(got)
    symbols = {each.name: each for each in (*formula.atoms(sp.Symbol), *want.atoms(sp.Symbol))}
    domain = tuple(symbols[name] for name in sorted(symbols))
    for place, right in shown_places(want, domain):
        with contextlib.suppress(Undecided):
            value = value_at(formula, place, all(map(is_integer, domain)))
            if value is None or not math.isclose(value, right, abs_tol=float(NOISE)):
                raise wrong_at(place, value)
