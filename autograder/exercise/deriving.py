"""Derive an exercise's check from its hidden tests and slips."""

import contextlib
import inspect
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from autograder.course import CannotRun
from autograder.exercise.outcomes import received
from autograder.exercise.recording import Avoids, Demand, Equal, Matches, Notes, Satisfies
from autograder.exercise.shown import held_back, is_choice, minds_changes, necessary, record
from autograder.exercise.slips import run_here, value_of
from autograder.exercise.suite import Suite
from autograder.notebook.assignment import judges_only_form
from autograder.notebook.code import callables_in
from autograder.notebook.master import Master, MasterCell
from autograder.practice.data import (
    Case,
    Entry,
    Kind,
    KnownSlip,
    Lesson,
    Practice,
    Property,
    flat,
    unflat,
)
from autograder.values.codec import encode, encode_if_small
from autograder.values.compare import largest_in
from autograder.values.failures import Failure
from autograder.values.flat import as_data
from autograder.values.formula_points import as_formula, shown_places, value_at
from autograder.values.formula_values import Undecided, is_integer
from autograder.values.libraries import is_from, is_table, is_tensor
from autograder.values.seals import FORMULA_GRID, SLIP_GRID, Grid, behaviour_digest, digest, sealed
from autograder.values.verdicts import Hold, Wrong

USUAL_SECONDS = 3
LARGEST_CASE = 100_000  # bytes


def derive_lesson(suite: Suite, masters: list[Master]) -> Lesson:
    """Derive the checks of one assignment's notebooks."""
    exercises, form_only = {}, judges_only_form(suite.course, suite.assignment)
    for master in masters:
        for check in (check for check in master.checks if check.is_guarded):
            if not suite.tests(check.name):
                raise CannotRun(f"{suite.path.name} has no tests for {check.name}.")
            try:
                exercises[check.name] = Derivation(suite, master, check, form_only).derive()
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise CannotRun(f"The check of {check.name} cannot be derived ({cause}).") from None
    read_only = (cell for master in masters for cell in master.cells if not cell.is_answer)
    given = {name for cell in read_only for name in callables_in(cell.source)} - set(exercises)
    notebooks = [f"{master.name}.ipynb" for master in masters]
    modules = [module.name for module in masters[0].modules]
    return Lesson(masters[0].folder, exercises, sorted(given), notebooks, modules)


class Derivation:
    """Builds one exercise's Practice, a demand at a time."""

    def __init__(self, suite: Suite, master: Master, check: MasterCell, form_only: bool) -> None:
        self.secret = suite
        self.master = master
        self.check = check
        self.salt = digest(suite.course.settings.seed, suite.assignment, check.name)
        recorded = [record(suite, check, test).notes for test in suite.tests(check.name)]
        self.kind = kind_of(suite, check, recorded)
        # Only a function's inputs are secret. A value is the same for the check as for the mark.
        self.suite = suite.shown if self.kind == "function" else suite
        self.is_form_only = form_only or is_choice(suite, check)
        self.practice = Practice(check.name, self.kind, is_judged=not self.is_form_only)
        self.sent: list[bytes] = []  # the input of each case

    def derive(self) -> Practice:
        practice = self.practice
        practice.module = self.check.module.name if self.check.module else ""
        practice.seconds = patience(self.suite.course.settings.limits.cpu_seconds)
        if self.kind == "function":
            practice.parameters = self.check.parameters
        for test in self.suite.tests(self.check.name):
            notes, raised, is_skipped = record(self.suite, self.check, test)
            if is_skipped:
                continue
            demands = necessary(self.suite, self.check, test, notes)
            if self.kind == "value":
                self.note_form(notes, demands)
            if not self.is_form_only:
                is_whole = not raised and 0 < len(demands) == len(notes.demands)
                is_whole = is_whole and not minds_changes(self.suite, self.check, test)
                practice.is_judged &= all([*map(self.add, demands), is_whole])
        if not (practice.cases or practice.entries or practice.properties):
            practice.is_judged = False
        elif practice.entries or self.kind != "formula":
            self.add_slips()
        return practice

    def note_form(self, notes: Notes, demands: list[Demand]) -> None:
        if notes.shape is not None:
            self.practice.shape = list(notes.shape)
        self.practice.length = notes.length or self.practice.length
        for demand in demands:
            if isinstance(demand, Equal) and not demand.path and self.is_form_only:
                with contextlib.suppress(ValueError, TypeError):
                    self.practice.shape = list(np.array(as_data(demand.want), float).shape)

    def add(self, demand: Demand) -> bool:
        """Add a demand to the check, and return whether that could be done."""
        try:
            match demand, self.kind:
                case Satisfies(), _:
                    return self.add_property(demand)
                case Avoids(words), _:
                    self.practice.avoided += words
                case Matches(cases, unchanged), _ if not cases.compare:
                    places = list(map(self.practice.parameters.index, unchanged))
                    for arguments, want in zip(cases.inputs, cases.wanted, strict=True):
                        self.add_case(
                            Case(arguments, want, cases.within, cases.largest, places, False)
                        )
                case Equal(tuple(arguments), (), want, within, _, is_strict, _), "function":
                    want = as_data(want) if encode_if_small(want) else want
                    self.add_case(Case(arguments, want, within, largest_in(want), [], is_strict))
                case Equal(None, (), want, is_strict=False), "formula":
                    self.add_formula(as_formula(want))
                case Equal(None, path, want, within, what, _, False), "value":
                    seals = sealed(
                        want, digest(self.salt, len(self.practice.entries)), Grid(within)
                    )
                    self.practice.entries.append(Entry(list(path), seals, within, what))
                case _:
                    return False
        except (Hold, Wrong):
            return False
        return True

    def add_case(self, case: Case) -> None:
        if not is_comparable((case.arguments, case.want), case.is_strict):
            raise Hold
        sent, wanted = encode_if_small(tuple(case.arguments)), encode_if_small(case.want)
        if not (sent and wanted) or len(sent + wanted) > LARGEST_CASE:
            return  # a check does without it
        stored = case._replace(arguments=flat(tuple(case.arguments)), want=flat(case.want))
        is_new = sent not in self.sent or (case.unchanged and stored not in self.practice.cases)
        if is_new and sent not in held_back(self.secret, self.check):
            self.sent.append(sent)
            self.practice.cases.append(stored)

    def add_property(self, demand: Satisfies) -> bool:
        """Name a property, if it is a function at the top of a released file."""
        file, name = Path(inspect.getfile(demand.holds)), demand.holds.__qualname__
        if self.master.folder not in file.parents or not name.isidentifier():
            return False
        inputs = None
        if demand.inputs is not None:
            secret = held_back(self.secret, self.check)
            if not is_comparable(demand.inputs):
                return False
            sent = [(each, encode_if_small(tuple(each))) for each in demand.inputs]
            small = (each for each, it in sent if 0 < len(it) <= LARGEST_CASE and it not in secret)
            inputs = [flat(tuple(each)) for each in small]
        path = file.relative_to(self.master.folder).as_posix()
        self.practice.properties.append(Property(path, name, inputs))
        return inputs is None or self.kind == "function"

    def add_formula(self, want: sp.Expr) -> None:
        """Seal a formula's values. The places give values to its slips' symbols too."""
        practice, own = self.practice, {symbol.name: symbol for symbol in want.atoms(sp.Symbol)}
        slipped = {
            each.name: each for slip in self.slip_formulas() for each in slip[1].free_symbols
        }
        domain = tuple(symbol for _, symbol in sorted((slipped | own).items()))
        if want.has(sp.I) or practice.entries or not (places := shown_places(want, domain)):
            raise Hold
        practice.symbols = sorted(own)
        practice.kinks_count = all(map(is_integer, own.values()))
        practice.places = [{name: str(x) for name, x in place.items()} for place, _ in places]
        practice.entries.append(Entry([], self.sealed_formula(want, self.salt), None, ""))

    def sealed_formula(self, formula: sp.Expr, salt: str) -> list[Any]:
        seals = []
        for index, stored in enumerate(self.practice.places):
            value = None
            with contextlib.suppress(Undecided):
                place = {name: sp.Rational(text) for name, text in stored.items()}
                value = value_at(formula, place, kinks_count=True)
            salted = digest(salt, index)
            seals.append(None if value is None else sealed(float(value), salted, FORMULA_GRID, 1))
        return seals

    def slip_values(self) -> list[tuple[str, Any]]:
        """The hint and value of each slip that needs no fixture."""
        slips = self.suite.slips(self.check.name)
        return [
            (each.hint, value_of(each)) for each in slips if not each.function.__code__.co_argcount
        ]

    def slip_formulas(self) -> list[tuple[str, sp.Expr]]:
        found = []
        for hint, value in self.slip_values():
            with contextlib.suppress(Wrong, Hold):
                found.append((hint, as_formula(as_data(value))))
        return found

    def add_slips(self) -> None:
        slips = self.practice.slips
        if self.kind == "function" and not self.practice.has_inputs:
            return
        if self.kind == "function" and not self.practice.cases:
            # A builder's slip may be right on some inputs, so its outputs are not released.
            inputs = [
                unflat(each) for held in self.practice.properties for each in held.inputs or []
            ]
            for slip in self.suite.slips(self.check.name):
                outcomes = (received(run_here(slip.function, encode(each))) for each in inputs)
                slips.append(KnownSlip(slip.hint, behaviour_digest(outcomes)))
        elif self.kind == "function":
            for slip in self.suite.slips(self.check.name):
                outputs = [stored_outcome(run_here(slip.function, sent)) for sent in self.sent]
                slips.append(KnownSlip(slip.hint, outputs))
        elif self.kind == "formula":
            for hint, formula in self.slip_formulas():
                slips.append(KnownSlip(hint, self.sealed_formula(formula, digest(self.salt, hint))))
        else:
            for hint, value in self.slip_values():
                with contextlib.suppress(Hold):
                    slips.append(KnownSlip(hint, sealed(value, digest(self.salt, hint), SLIP_GRID)))


def patience(limit: float) -> float:
    """How long a check waits for a call: less than the grader's limit, since someone is waiting."""
    return min(0.6 * limit, max(USUAL_SECONDS, limit / 10))


def kind_of(suite: Suite, check: MasterCell, recorded: list[Notes]) -> Kind:
    if suite.reads_letters(check.name):
        return "choice"
    demands = [demand for notes in recorded for demand in notes.demands]
    calls = any(notes.batches or notes.calls for notes in recorded)
    calls = calls or any(isinstance(each, Matches) for each in demands)
    if check.is_function or calls:
        return "function"
    wants = [each for each in demands if isinstance(each, Equal) and not each.path]
    is_formula = any(each.is_formula or getattr(each.want, "free_symbols", None) for each in wants)
    return "formula" if is_formula else "value"


def is_comparable(value: Any, is_strict: bool = False) -> bool:
    """Whether a check can hold a value: it is all data, with no formula if == is to compare it."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return all(is_comparable(each, is_strict) for each in value)
    if is_from(value, "sympy", "Basic"):
        return not is_strict and is_from(value, "sympy", "Expr")
    is_large = isinstance(value, np.ndarray) or is_table(value) or is_tensor(value)
    return is_large or bool(encode_if_small(value))


def stored_outcome(reply: bytes | Failure) -> list[Any]:
    got = received(reply)
    if isinstance(got, Failure):
        return [got.name, got.text[:30]]
    return [flat(got if is_comparable(got) else None)]
