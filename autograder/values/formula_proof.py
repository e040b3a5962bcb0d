"""Prove two formulas equal, one piece at a time.

A piece fixes the sign of everything on which either formula branches. On it neither has a kink, so
sympy can multiply out their difference. Where that is not 0, z3 says whether the piece is empty.

The search is depth first, by replay. Meeting Max(0, x), a piece takes x > 0 and leaves x < 0 as a
neighbour: a list of choices, with which another piece will work the formulas out from the start.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy as sp

from autograder.values.formula_values import Place, Point, TooLarge, Undecided, Undefined, expanded

MAX_PIECES = 1000
FREE_SPLITS = 4  # up to this many, visiting empty pieces is quicker than asking z3 about them
Z3_DEGREE, Z3_STEPS, Z3_MILLISECONDS = 12, 200_000, 20_000


class Empty(Exception):
    """No place has the signs that were chosen."""


class Piece(Point):
    """Values on the piece that takes these signs, in the order in which they are asked for."""

    def __init__(self, domain: list[sp.Symbol], choices: list[int]) -> None:
        super().__init__({symbol.name: symbol for symbol in domain})
        self.domain, self.choices = domain, choices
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
        if value == 0 or value.is_positive:
            return int(value != 0)
        if value not in self.signs:
            if len(self.signs) == len(self.choices):
                if len(self.signs) >= FREE_SPLITS and self.find_place() is None:
                    raise Empty
                # A real polynomial's zeros are a kink, and left out. Others may fill a region.
                is_thin = self.polynomial(value) and not any(map(is_integer, value.free_symbols))
                self.neighbours += [[*self.choices, s] for s in ([-1] if is_thin else [-1, 0])]
                self.choices = [*self.choices, 1]
            self.signs[value] = self.choices[len(self.signs)]
        return self.signs[value]

    def smooth(self, function: Any, *arguments: sp.Expr) -> sp.Expr:
        """In one spelling, so that equal values cancel."""
        value = function(*map(expanded, arguments))
        return value.rewrite(sp.erfc, sp.erf).rewrite([sp.sinh, sp.cosh, sp.tanh], sp.exp)

    def floor(self, value: sp.Expr) -> sp.Expr:
        """Decides N*(N+1)//2: a fractional part that is fixed up to the degree is fixed for all."""
        polynomial = self.polynomial(expanded(value))
        if polynomial is None or not all(map(is_integer, value.free_symbols)):
            raise Undecided
        grid = product(*(range(max(degree, 0) + 1) for degree in polynomial.degree_list()))
        remainder, *others = {polynomial(*place) % 1 for place in grid}
        if others:
            raise Undecided
        return value - remainder

    def polynomial(self, value: sp.Expr) -> sp.Poly | None:
        """If it is one, with rational coefficients and a degree fit for z3."""
        found = value.as_poly(*self.domain) if self.domain else None
        if found is None or found.domain not in (sp.ZZ, sp.QQ):
            return None
        return found if found.total_degree() <= Z3_DEGREE else None

    def conditions(self) -> list[tuple[sp.Poly, set[int]]]:
        """The signs allowed where the formulas differ. Leaving some out only widens the piece."""
        wanted = [*((value, {sign}) for value, sign in self.signs.items()), (self.gap, {-1, 1})]
        return [(found, signs) for value, signs in wanted if (found := self.polynomial(value))]

    def is_off_kinks(self) -> bool:
        """Whether each zero met at a place in this piece is known to be more than a kink."""
        return all(
            self.polynomial(value) and (sign or all(map(is_integer, value.free_symbols)))
            for value, sign in self.signs.items()
        )

    def find_place(self) -> Place | None:
        """Somewhere that meets the conditions, or None if there is provably nowhere."""
        import z3  # slow to load, and most answers are settled without it

        context = z3.Context()  # a fresh one, so that earlier answers cannot sway this one
        xs = [(z3.Int if s.is_integer else z3.Real)(n, context) for n, s in enumerate(self.domain)]
        has_integers = any(map(is_integer, self.domain))
        solver = z3.SimpleSolver(context) if has_integers else z3.SolverFor("QF_NRA", context)
        solver.set(rlimit=Z3_STEPS, timeout=Z3_MILLISECONDS)
        for symbol, x in zip(self.domain, xs, strict=True):
            if symbol.is_nonnegative:
                solver.add(x > 0 if symbol.is_positive else x >= 0)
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

    def tidy(self, place: Place) -> Place:
        """Round each coordinate as far as the piece allows, so that a student can check it."""
        conditions = self.conditions()

        def is_inside(near: Place) -> bool:
            return all(sp.sign(each(*near.values())) in signs for each, signs in conditions)

        for name, x in place.items():
            roundings = (sp.floor(x * 10**digits + sp.S.Half) / 10**digits for digits in range(20))
            moved = (place | {name: near} for near in roundings if near or not x)
            place = next(filter(is_inside, moved), place)
        return place


def is_integer(symbol: sp.Symbol) -> bool:
    return bool(symbol.is_integer)


def unproved_pieces(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Iterator[Piece]:
    """Each piece, possibly empty, on which algebra does not show that the formulas agree."""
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
