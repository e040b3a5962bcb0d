"""Prove two formulas equal, one piece at a time.

A piece fixes the sign of every polynomial on which either formula branches. On it each formula is
a ratio of polynomials, so equality is algebra. Where the ratios differ, z3 says whether the piece
is empty. Values such as exp(z) are extra unknowns, called atoms: that can miss a proof, but cannot
make a false one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

import sympy as sp

from autograder.marking.formula_values import (
    SIGNS,
    Evaluator,
    TooLarge,
    Undecided,
    Undefined,
    square_root,
)

MAX_ATOMS, MAX_TERMS, MAX_DEGREE, MAX_BITS = 8, 100, 500, 1024
MAX_WORK = 100_000  # Terms computed in one proof.
FREE_SPLITS = 4  # Up to this many, visiting empty pieces is quicker than asking z3 about them.
Z3_DEGREE, Z3_STEPS, Z3_MILLISECONDS = 12, 200_000, 20_000
Z3_WORK = 100  # What one question costs, counted in terms.
EXP_STEP = 12  # The atom is exp(z/12), so exp(z/2) and exp(z/3) are powers of it.

Polynomial = Any  # sympy's sparse PolyElement, a dict from exponents to coefficients.
Place = dict[str, Fraction]


class Empty(Exception):
    """No point has the signs that were chosen."""


@dataclass(frozen=True)
class Ratio:
    """Never reduced, because a gcd has no useful bound on its cost. `below` is positive."""

    above: Polynomial
    below: Polynomial

    def __add__(self, other: "Ratio") -> "Ratio":
        if self.below == other.below:
            return Ratio(self.above + other.above, self.below)
        return Ratio(self.above * other.below + other.above * self.below, self.below * other.below)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + Ratio(-other.above, other.below)

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.above * other.above, self.below * other.below)

    def __truediv__(self, other: "Ratio") -> "Ratio":
        above, below = self.above * other.below, self.below * other.above
        return Ratio(above.quo_ground(abs(below.LC)), below.quo_ground(abs(below.LC)))


class Piece(Evaluator):
    """Values on the piece that takes these signs, in the order in which they are asked for."""

    def __init__(self, domain: list[sp.Symbol], choices: list[int], work: int) -> None:
        self.ring = _ring(len(domain) + MAX_ATOMS)
        self.domain, self.choices, self.work = domain, choices, work
        self.unknowns = [Ratio(x, self.ring.one) for x in self.ring.gens]
        super().__init__({s.name: x for s, x in zip(domain, self.unknowns, strict=False)})
        self.atoms: dict[int, tuple[str, Ratio]] = {}
        self.integers = {i for i, s in enumerate(domain) if s.is_integer}
        self.positive = {
            i
            for i, s in enumerate(domain)
            if s.is_positive or (s.is_nonnegative and not s.is_integer)
        }
        self.signs: dict[Polynomial, int] = {}
        self.neighbours: list[list[int]] = []
        self.gap = self.ring.one

    def number(self, constant: Fraction | int) -> Ratio:
        return Ratio(self.ring.ground_new(sp.QQ(*constant.as_integer_ratio())), self.ring.one)

    def constant(self, value: Ratio) -> Fraction | None:
        scale = value.above.LC / value.below.LC
        return _fraction(scale) if value.above == value.below.mul_ground(scale) else None

    def bounded(self, value: Ratio) -> Ratio:
        terms = [*value.above.items(), *value.below.items()]
        self.work += len(terms)
        if self.work > MAX_WORK or len(terms) > MAX_TERMS:
            raise TooLarge
        for powers, c in terms:
            if sum(powers) > MAX_DEGREE or (c.numerator * c.denominator).bit_length() > MAX_BITS:
                raise TooLarge
        return value

    def sign(self, value: Ratio) -> int:
        above = self.bounded(value).above
        if not above:
            return 0
        shared = tuple(map(min, zip(*above, strict=True)))
        signs = [self.choose(self.ring.gens[i]) ** k for i, k in enumerate(shared) if k]
        rest = self.choose(above.quo_term((shared, above.LC)))
        return int(math.prod(signs)) * rest * (1 if above.LC > 0 else -1)

    def choose(self, factor: Polynomial) -> int:
        if _unknowns(factor) <= self.positive and all(c > 0 for c in factor.values()):
            return 1
        if factor not in self.signs:
            if len(self.signs) == len(self.choices):
                # In real symbols the zeros are a kink, and left out. Other zeros may fill a region.
                has_zeros = _unknowns(factor) & {*self.integers, *self.atoms}
                if len(self.signs) >= FREE_SPLITS and self.find_place() is None:
                    raise Empty
                self.neighbours += [[*self.choices, s] for s in ([-1, 0] if has_zeros else [-1])]
                self.choices = [*self.choices, 1]
            self.signs[factor] = self.choices[len(self.signs)]
        return self.signs[factor]

    def floor(self, value: Ratio) -> Ratio:
        """Decides N*(N+1)//2: a fractional part that is fixed up to the degree is fixed for all."""
        grid = [range(degree + 1) for degree in (value.above or value.below).degrees()]
        if value.below != 1 or _unknowns(value.above) - self.integers:
            raise Undecided
        if math.prod(map(len, grid)) > MAX_TERMS:
            raise TooLarge
        remainders = {_at(value.above, list(place)) % 1 for place in product(*grid)}
        if len(remainders) > 1:
            raise Undecided
        return value - self.number(remainders.pop())

    def exact_root(self, value: Ratio) -> Ratio | None:
        """The long-division square root, one term at a time."""
        square = self.bounded(Ratio(value.above * value.below, self.ring.one)).above
        scale = square_root(_fraction(square.LC))
        if scale is None:
            return None
        root = lead = self.number(scale).above.mul_monom(tuple(k // 2 for k in square.LM))
        while rest := square - root * root:
            step = rest.leading_term().quo_term((2 * lead).LT)
            if not step or step.LM >= lead.LM:
                return None
            root = self.bounded(Ratio(root + step, self.ring.one)).above
        return Ratio(root, value.below)

    def special(self, name: str, *args: Ratio) -> Ratio:
        x = args[0] if args else self.number(1)
        if name == "exp" and x.below == 1:
            factors = [self.exp(powers, _fraction(c)) for powers, c in x.above.items()]
            return self.bounded(self.apply("Mul", [self.number(1), *factors]))
        is_positive = _unknowns(x.above) | _unknowns(x.below) <= self.positive
        if name == "log" and len(x.above) == len(x.below) == 1 and is_positive:
            return self.log(x.above) - self.log(x.below)
        if name == "erf" and x.above.LC < 0:
            return self.number(-1) * self.atom(name, self.number(-1) * x)
        return self.atom(name, x)

    def exp(self, powers: tuple[int, ...], c: Fraction) -> Any:
        """exp of one term: a power of an atom, and exp(k*log(s)) is s**k."""
        term, factor = Ratio(self.ring({powers: 1}), self.ring.one), self.number(1)
        for i, (name, inside) in self.atoms.items():
            if name == "log" and term == self.unknowns[i]:
                factor, c = self.power(inside, self.number(c // 1)), c % 1
        step = Fraction(1, math.lcm(EXP_STEP, c.denominator))
        atom = self.atom("exp", term * self.number(step))
        return factor * self.power(atom, self.number(c / step))

    def log(self, term: Polynomial) -> Ratio:
        """log of one term in positive unknowns, as a sum of logs."""
        total = self.number(0)
        for part, count in ((term.LC.numerator, 1), (term.LC.denominator, -1)):
            if part != 1:
                total += self.number(count) * self.atom("log", self.number(int(part)))
        for i in sorted(_unknowns(term)):
            name, inside = self.atoms.get(i, ("", total))
            log = inside if name == "exp" else self.atom("log", self.unknowns[i])
            total += self.number(term.LM[i]) * log
        return total

    def atom(self, name: str, inside: Ratio) -> Ratio:
        for i, known in self.atoms.items():
            if known[0] == name and not (known[1] - inside).above:
                return self.unknowns[i]
        if len(self.atoms) == MAX_ATOMS:
            raise TooLarge
        i = len(self.domain) + len(self.atoms)
        self.atoms[i] = name, inside
        if name in ("exp", "pi"):
            self.positive.add(i)
        return self.unknowns[i]

    def is_off_kinks(self) -> bool:
        """Whether each zero met at a place in this piece is known to be more than a kink."""
        return all(
            _is_plain(factor, self.domain) and (sign or _unknowns(factor) <= self.integers)
            for factor, sign in self.signs.items()
        )

    def conditions(self) -> list[tuple[Polynomial, str]]:
        """What holds where the formulas differ on this piece. Leaving some out only widens it."""
        found = [(factor, ("==", ">", "<")[sign]) for factor, sign in self.signs.items()]
        return [c for c in [*found, (self.gap, "!=")] if _is_plain(c[0], self.domain)]

    def contains(self, place: Place) -> bool:
        values = [(_at(p, list(place.values())), relation) for p, relation in self.conditions()]
        return all((x > 0) - (x < 0) in SIGNS[relation] for x, relation in values)

    def find_place(self) -> Place | None:
        """Somewhere that meets the conditions, or None if there is provably nowhere."""
        import z3  # Slow to load, and most answers are settled without it.

        self.work += Z3_WORK
        context = z3.Context()  # A fresh one, so that earlier answers cannot sway this one.
        xs = [(z3.Int if s.is_integer else z3.Real)(i, context) for i, s in enumerate(self.domain)]
        solver = z3.SimpleSolver(context) if self.integers else z3.SolverFor("QF_NRA", context)
        solver.set(rlimit=Z3_STEPS, timeout=Z3_MILLISECONDS)
        for symbol, x in zip(self.domain, xs, strict=True):
            if symbol.is_nonnegative:
                solver.add(x >= 0 if symbol.is_integer and not symbol.is_positive else x > 0)
        for polynomial, relation in self.conditions():
            total = z3.IntVal(0, context) if self.integers else z3.RealVal(0, context)
            for powers, c in polynomial.clear_denoms()[1].items():
                factors = (x for x, k in zip(xs, powers, strict=False) for _ in range(k))
                total += math.prod(factors, start=int(c))
            solver.add({"<": total < 0, "==": total == 0, ">": total > 0}.get(relation, total != 0))
        outcome = solver.check()
        if outcome == z3.unsat:
            return None
        if outcome == z3.unknown:
            raise Undecided
        model = solver.model()
        values = [model.eval(x, model_completion=True) for x in xs]
        if any(map(z3.is_algebraic_value, values)):
            raise Undecided
        return {s.name: Fraction(x.as_string()) for s, x in zip(self.domain, values, strict=True)}

    def tidy(self, place: Place) -> Place:
        """Round each coordinate as far as the piece allows, so that a student can check it."""
        for name, x in place.items():
            roundings = (round(x, digits) for digits in range(20))
            moved = (place | {name: near} for near in roundings if near or not x)
            place = next(filter(self.contains, moved), place)
        return place


def unproved_pieces(got: sp.Expr, want: sp.Expr, domain: list[sp.Symbol]) -> Iterator[Piece]:
    """Each piece, possibly empty, on which algebra does not show that the formulas agree."""
    pending: list[list[int]] = [[]]
    work = 0
    while pending:
        piece = Piece(domain, pending.pop(), work)
        try:
            piece.gap = (piece.value(want) - piece.value(got)).above
        except Empty:
            piece.gap = piece.ring.zero
        except TooLarge:
            raise
        except (Undefined, Undecided):
            pass
        pending += piece.neighbours
        if piece.gap:
            yield piece
        work = piece.work


@cache
def _ring(count: int) -> Any:
    return sp.ring(sp.symbols(f"u:{count}"), sp.QQ)[0]


def _fraction(c: Any) -> Fraction:
    return Fraction(int(c.numerator), int(c.denominator))


def _unknowns(polynomial: Polynomial) -> set[int]:
    return {i for powers in polynomial for i, k in enumerate(powers) if k}


def _is_plain(polynomial: Polynomial, domain: list[sp.Symbol]) -> bool:
    """Free of atoms and of low degree, so fit for z3."""
    return all(sum(p) <= Z3_DEGREE and not any(p[len(domain) :]) for p in polynomial)


def _at(polynomial: Polynomial, place: list[Any]) -> Fraction:
    terms = (_fraction(c) * math.prod(map(pow, place, p)) for p, c in polynomial.items())
    return sum(terms, Fraction(0))
