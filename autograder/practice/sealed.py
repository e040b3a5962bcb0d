"""Check a value or a formula against its seals, and name the slip that it matches."""

import contextlib
from functools import partial
from typing import Any

from autograder.practice.data import Entry, Practice
from autograder.values.compare import in_words
from autograder.values.diagnosis import rounding_hint
from autograder.values.reading import floats, parts
from autograder.values.seals import FORMULA_GRID, SLIP_GRID, Grid, sealed_difference
from autograder.values.verdicts import Hold, Wrong

STRAY_VALUE = "7/3"  # for a symbol that is not one of the question's


def expect_form(practice: Practice, got: Any) -> None:
    if practice.shape is not None:
        floats(got, tuple(practice.shape))
    if practice.length is not None:
        parts(got, practice.length)


def expect_entries(entries: list[Entry], got: Any) -> None:
    for path, sealed, within, what in entries:
        part = got
        for index in path:
            if not -len(items := parts(part)) <= index < len(items):
                raise Wrong("it has too few entries")
            part = items[index]
        if found := sealed_difference(part, sealed, Grid(within)):
            where, problem = found
            place = "" if what else "".join(f"[{index}]" for index in path)
            raise Wrong(in_words((place + where, problem), what))


def value_hint(practice: Practice, got: Any) -> str:
    for hint, sealed in practice.slips:
        with contextlib.suppress(Hold):
            if not sealed_difference(got, sealed, SLIP_GRID):
                return hint
    for path, sealed, within, _ in practice.entries:
        if not path and (hint := rounding_hint(got, within, partial(is_sealed, sealed, within))):
            return hint
    return ""


def is_sealed(sealed: Any, within: float | None, got: Any) -> bool:
    return not sealed_difference(got, sealed, Grid(within))


class FormulaCheck:
    """A formula's values at the shown places, apart from those that are on its kinks."""

    def __init__(self, practice: Practice, got: Any) -> None:
        # Imported here, since sympy is slow to load and some lessons do without it.
        import sympy as sp

        from autograder.values.formula_points import as_formula, value_at
        from autograder.values.formula_values import Undecided

        self.practice = practice
        formula = self.formula = as_formula(got)
        self.symbols = sorted({symbol.name for symbol in formula.atoms(sp.Symbol)})
        self.values: dict[int, tuple[dict[str, Any], Any]] = {}
        for index, stored in enumerate(practice.places):
            given = dict.fromkeys(self.symbols, STRAY_VALUE) | stored
            place = {name: sp.Rational(text) for name, text in given.items()}
            with contextlib.suppress(Undecided):
                value = value_at(formula, place, practice.kinks_count)
                self.values[index] = {name: place[name] for name in practice.symbols}, value

    def differs_at(self, sealed: list[Any]) -> int | None:
        """The first place where the formula differs from a sealed one, if there is one."""
        differing = (at for at, (_, value) in self.values.items() if not opens(sealed[at], value))
        return next(differing, None)

    def expect_right(self) -> None:
        from autograder.values.formula_points import stray_symbols, wrong_at

        for entry in self.practice.entries:
            if (index := self.differs_at(entry.sealed)) is not None:
                strays = [name for name in self.symbols if name not in self.practice.symbols]
                raise stray_symbols(strays) if strays else wrong_at(*self.values[index])
        if 2 * len(self.values) < len(self.practice.places):
            raise Hold("it could not be worked out at enough points")

    def hint(self) -> str:
        from autograder.practice.formula_edits import parts_to_change
        from autograder.values.formula_points import EVERYWHERE, diagnose_formula

        for hint, sealed in self.practice.slips:
            if self.differs_at(sealed) is None:
                return hint
        if not set(self.symbols) <= set(self.practice.symbols):
            return ""
        right = self.practice.entries[0].sealed
        values = [(*found, partial(opens, right[at])) for at, found in self.values.items()]
        relation = diagnose_formula(values, self.symbols)
        if relation.startswith(EVERYWHERE):
            return relation
        wrong_first = sorted(values, key=lambda each: each[2](each[1]))
        edit = parts_to_change(self.formula, [(place, test) for place, _, test in wrong_first])
        return "\n".join(filter(None, (relation, edit)))


def opens(sealed: Any, value: Any) -> bool:
    """Whether a formula's value is the sealed one. None, for either, is no real value."""
    if sealed is None or value is None:
        return sealed is value
    return not sealed_difference(float(value), sealed, FORMULA_GRID)
