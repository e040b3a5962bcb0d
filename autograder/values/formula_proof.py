"""Prove two formulas equal, one piece at a time.

A piece is a region in which every expression that either formula branches on has a fixed sign.
Neither formula has a kink there, so sympy can expand their difference. If that is not 0, z3 decides
whether the piece has any points.

The search is depth first. On meeting Max(0, x), a piece assumes x > 0 and records x < 0 as a
neighbour. A neighbour is a list of signs, with which the formulas are later evaluated afresh.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy as sp

from autograder.values.formula_values import (
    Place,
    Point,
    TooLarge,
    Undecided,
    Undefined,
    expanded,
    is_integer,
)

MAX_PIECES = 1000
FREE_SPLITS = 4  # up to this many, visiting empty pieces is quicker than asking z3 about them
Z3_DEGREE = 12
Z3_STEPS = 200_000
Z3_MILLISECONDS = 20_000


class Empty(Exception):
    """No point has the signs that were chosen."""


class Piece(Point):
    """Evaluates formulas symbolically on one piece.

    `choices` gives the sign of each expression that is branched on, in the order in which they are
    met.
    """

    def __init__(self, domain: list[sp.Symbol], choices: list[int]) -> None:
        super().__init__({symbol.name: symbol for symbol in domain})
        self.domain = domain
        self.choices = choices
        self.signs: dict[sp.Expr, int] = {}
        self.neighbours: list[list[int]] = []  # the choices that were not taken
        self.gap = sp.S.One

    def sign(self, value: sp.Expr) -> int:
        if value.is_Rational:
            return int(sp.sign(value))
        above, below = value.as_numer_denom()
        if not below.is_Rational:
            return self.sign(above) * self.sign(below)
        _, above = expanded(above).as_content_primitive()
        if above.could_extract_minus_sign():
            return -self.choose(-above)
        return self.choose(above)

    def choose(self, value: sp.Expr) -> int:
        """Return this expression's sign on the piece, splitting the piece if it is new."""
        if value == 0 or value.is_positive:
            return int(value != 0)
        if value not in self.signs:
            if len(self.signs) == len(self.choices):
                if len(self.signs) >= FREE_SPLITS and self.find_place() is None:
                    raise Empty
                # The zeros of a polynomial in real symbols are only a kink, so they are skipped.
                # The zeros of anything else may fill a region, which needs its own piece.
                is_thin = self.polynomial(value) and not any(map(is_integer, value.free_symbols))
                other_signs = [-1] if is_thin else [-1, 0]
                self.neighbours += [[*self.choices, sign] for sign in other_signs]
                self.choices = [*self.choices, 1]
            self.signs[value] = self.choices[len(self.signs)]
        return self.signs[value]

    def smooth(self, function: Any, *arguments: sp.Expr) -> sp.Expr:
        """Apply a function, rewritten in terms of exp and erf so that equal values cancel."""
        value = function(*map(expanded, arguments))
        return value.rewrite(sp.erfc, sp.erf).rewrite([sp.sinh, sp.cosh, sp.tanh], sp.exp)

    def floor(self, value: sp.Expr) -> sp.Expr:
        """Take the floor of a polynomial in integers, such as N*(N+1)/2.

        If its fractional part is the same at every integer point up to its degree, it is the same
        everywhere. Otherwise this raises Undecided.
        """
        polynomial = self.polynomial(expanded(value))
        if polynomial is None or not all(map(is_integer, value.free_symbols)):
            raise Undecided
        grid = product(*(range(max(degree, 0) + 1) for degree in polynomial.degree_list()))
        remainder, *others = {polynomial(*place) % 1 for place in grid}
        if others:
            raise Undecided
        return value - remainder

    def polynomial(self, value: sp.Expr) -> sp.Poly | None:
        """Convert to a polynomial that z3 can handle, or return None.

        It must have rational coefficients and a degree of at most Z3_DEGREE.
        """
        found = value.as_poly(*self.domain) if self.domain else None
        if found is None or found.domain not in (sp.ZZ, sp.QQ):
            return None
        return found if found.total_degree() <= Z3_DEGREE else None

    def conditions(self) -> list[tuple[sp.Poly, set[int]]]:
        """List the polynomials, with their signs, that say where the formulas differ.

        A condition that is not a polynomial is left out. That is safe, since it only widens the
        piece.
        """
        wanted = [*((value, {sign}) for value, sign in self.signs.items()), (self.gap, {-1, 1})]
        return [(found, signs) for value, signs in wanted if (found := self.polynomial(value))]

    def is_off_kinks(self) -> bool:
        """Whether a difference at a point of this piece counts, even on a branch.

        It does if every branch is on a polynomial that is non-zero here or has only integer
        symbols.
        """
        return all(
            self.polynomial(value) and (sign or all(map(is_integer, value.free_symbols)))
            for value, sign in self.signs.items()
        )

    def find_place(self) -> Place | None:
        """Ask z3 for a point that meets the conditions. Return None if there is none."""
        import z3  # slow to load, and most answers are settled without it

        context = z3.Context()  # a fresh one, so that earlier answers cannot sway this one
        xs = [
            z3.Int(index, context) if symbol.is_integer else z3.Real(index, context)
            for index, symbol in enumerate(self.domain)
        ]
        has_integers = any(map(is_integer, self.domain))
        solver = z3.SimpleSolver(context) if has_integers else z3.SolverFor("QF_NRA", context)
        solver.set(rlimit=Z3_STEPS, timeout=Z3_MILLISECONDS)
        for symbol, x in zip(self.domain, xs, strict=True):
            if symbol.is_nonnegative:
                solver.add(x > 0 if symbol.is_positive else x >= 0)
            if symbol.is_nonpositive:
                solver.add(x < 0 if symbol.is_negative else x <= 0)
            if symbol.is_nonzero:
                solver.add(x != 0)
            if symbol.is_even or symbol.is_odd:
                solver.add(x % 2 == (0 if symbol.is_even else 1))
        for polynomial, signs in self.conditions():
            total = z3.IntVal(0, context) if has_integers else z3.RealVal(0, context)
            for powers, scale in polynomial.clear_denoms()[1].terms():
                factors = (x for x, power in zip(xs, powers, strict=True) for _ in range(power))
                total += math.prod(factors, start=int(scale))
            solver.add(z3.Or([total * sign > 0 if sign else total == 0 for sign in signs]))
        if (outcome := solver.check()) == z3.unsat:
            return None
        if outcome == z3.unknown:
            raise Undecided
        values = [solver.model().eval(x, model_completion=True) for x in xs]
        if any(map(z3.is_algebraic_value, values)):
            raise Undecided
        return dict(zip(self.symbols, (sp.Rational(x.as_string()) for x in values), strict=True))

    def is_allowed(self, place: Place) -> bool:
        """Whether a point meets all the symbols' assumptions. z3 is told only the usual ones."""
        return all(sp.check_assumptions(place[symbol.name], symbol) for symbol in self.domain)

    def tidy(self, place: Place) -> Place:
        """Round each coordinate as far as the piece allows, so that a student can check it."""
        conditions = self.conditions()

        def is_inside(near: Place) -> bool:
            return self.is_allowed(near) and all(
                sp.sign(each(*near.values())) in signs for each, signs in conditions
            )

        for name, x in place.items():
            roundings = (sp.floor(x * 10**digits + sp.S.Half) / 10**digits for digits in range(20))
            moved = (place | {name: near} for near in roundings if near or not x)
            place = next(filter(is_inside, moved), place)
        return place


def unproved_pieces(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Iterator[Piece]:
    """Yield each piece on which the formulas' difference does not expand to 0.

    Such a piece may turn out to be empty.
    """
    pending: list[list[int]] = [[]]
    for _ in range(MAX_PIECES):
        piece = Piece(domain, pending.pop())
        try:
            piece.gap = expanded((piece.value(want) - piece.value(got)).as_numer_denom()[0])
        except Empty:
            piece.gap = sp.S.Zero
        except TooLarge:
            raise
        except (Undefined, Undecided):
            pass
        pending += piece.neighbours
        if piece.gap != 0:
            yield piece
        if not pending:
            return
    raise TooLarge
