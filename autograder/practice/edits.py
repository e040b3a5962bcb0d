"""Search for a small edit that mends a function, and name its lines but never the edit.

Edited copies run apart from the notebook's names, and only if they could not touch a file.
"""

import ast
import contextlib
import copy
import inspect
import linecache
import random
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from autograder.notebook.code import names_under
from autograder.practice.data import unflat
from autograder.practice.functions import Attempt, Function, FunctionCheck
from autograder.practice.limits import TimeUp, run_within
from autograder.practice.mutations import ADD, Edit, edits_of
from autograder.practice.safety import (
    Runaway,
    could_explode,
    is_safe,
    little_memory,
    short_range,
)
from autograder.practice.sources import functions_used_by, globals_in
from autograder.values.arguments import call_with
from autograder.values.failures import Failure
from autograder.values.flat import as_data
from autograder.values.messages import place_of
from autograder.values.places import listed

CPU_SECONDS = 0.9
SECONDS_FOR_A_SECOND_EDIT = 0.4
WALL_SECONDS = 4  # for one copy that hangs, or a busy machine
FEWEST_INPUTS = 4  # with fewer, too many edits would pass by chance
FEWEST_FOR_TWO = 8
FEWEST_STEPS = 3_000  # lines that a copy may run, on top of three times the original's
STEPS_ALL_MEASURED = 300
MOST_LINES = 3
FILE = "<edited copy>"


class Mending(NamedTuple):
    """Edits that make every wrong result right."""

    edits: list[tuple[str, Edit]]  # each with the name of its function
    is_whole: bool  # whether they mend the inputs that gave no result, too


def line_to_edit(run: FunctionCheck) -> str:
    """Return a sentence that names the lines on which a small edit passes every input, or ""."""
    definitions = functions_used_by(run.practice.name, run.names)
    used = {name for each in definitions.values() for name in globals_in(each)} - set(definitions)
    if not definitions or len(run.attempts) < FEWEST_INPUTS:
        return ""
    if not is_safe(definitions.values(), used, run.names):
        return ""
    search = Search(run, definitions, {name: run.names[name] for name in used & run.names.keys()})
    states = random.getstate(), np.random.get_state()
    try:
        with little_memory():
            found = run_within(WALL_SECONDS, search.first_mending)
    except TimeUp:
        return ""
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
    return in_words(found, run) + about_variable(found, run, search) if found else ""


def in_words(mending: Mending, run: FunctionCheck) -> str:
    changes = [(name, change.line) for name, edit in mending.edits for change in edit.changes]
    places, quoted = [], ""
    for name, line in sorted(set(changes)):
        places.append(
            place_of(Failure("", "", name, line, file=run.practice.module), run.practice.name)
        )
        quoted += quote(name, line, run)
    if len(changes) == 1:
        subject, ending = "One small change", "s"
    else:
        subject, ending = "Small changes", ""
    effect = f"make{ending} it right on every input tried"
    if not mending.is_whole:
        effect = f"mend{ending} that, though another input fails in another way"
    return f"{subject} on {listed(places)} {effect}:{quoted}"


def quote(function: str, line: int, run: FunctionCheck) -> str:
    file = inspect.unwrap(run.names[function]).__code__.co_filename
    return f"\n    {linecache.getline(file, line).strip()}"


def about_variable(mending: Mending, run: FunctionCheck, search: "Search") -> str:
    """If an edit works on a variable where it is used, the mistake may be where it is set."""
    (function, edit), *others = mending.edits
    variable = edit.changes[0].old
    if others or edit.rank < ADD or edit.is_plain or not isinstance(variable, ast.Name):
        return ""
    lines = [
        node.lineno
        for node in ast.walk(search.definitions[function])
        if isinstance(node, ast.Assign) and variable.id in names_under(node).binds
        if all(node.lineno < change.line for change in edit.changes)
    ]
    if not 0 < len(lines) <= MOST_LINES:
        return ""
    quoted = "".join(quote(function, line, run) for line in sorted(lines))
    return f"\nThat change is to {variable.id}, so look also at where it is set:{quoted}"


class Search:
    def __init__(
        self, run: FunctionCheck, definitions: dict[str, ast.FunctionDef], others: dict[str, Any]
    ) -> None:
        self.run = run
        self.definitions = definitions
        self.others = {"range": short_range} | others
        self.compiled = {name: compiled(each) for name, each in definitions.items()}
        self.steps = 0
        self.most_steps = sys.maxsize
        # Those that failed are tried first, so that most copies need only one call.
        attempts = run.with_results if len(run.with_results) >= FEWEST_INPUTS else run.attempts
        self.attempts = sorted(attempts, key=lambda attempt: attempt.is_right)

    def first_mending(self) -> Mending | None:
        """Try each edit alone. Failing that, try a second on top of the one that helped most."""
        self.runs({}, self.call_on_every_input)
        self.most_steps = FEWEST_STEPS + 3 * self.steps
        helpful, right_before = [], sum(attempt.is_right for attempt in self.attempts)
        for name, edit in self.edits(until=CPU_SECONDS):
            if self.passed(name, edit, self.attempts[:1]):
                count = self.passed(name, edit, self.attempts, gives_up=False)
                if count == len(self.attempts):
                    return Mending([(name, edit)], self.is_whole(name, edit))
                if edit.is_plain and count > right_before + 1:
                    helpful.append((count, name, edit))
        if not helpful:
            return self.pair_of_edits()
        _, name, edit = max(helpful, key=lambda each: each[0])
        return self.second_edit(name, edit)

    def pair_of_edits(self) -> Mending | None:
        """In a short function, there is time to try every two of the plainest edits."""
        name = self.run.practice.name
        plain = [edit for own, edit in self.edits(CPU_SECONDS) if own == name and edit.is_plain]
        for one, other in combinations(plain if len(self.attempts) >= FEWEST_FOR_TWO else [], 2):
            if time.thread_time() > CPU_SECONDS:
                break
            both = Edit(one.rank, one.changes + other.changes)
            if self.passed(name, both, self.attempts) == len(self.attempts):
                return Mending([(name, both)], self.is_whole(name, both))
        return None

    def second_edit(self, first_name: str, first: Edit) -> Mending | None:
        with first.made():
            self.compiled[first_name] = compiled(self.definitions[first_name])
            self.attempts.sort(key=lambda each: self.runs({}, partial(count_passed, [each], True)))
            for name, edit in self.edits(until=time.thread_time() + SECONDS_FOR_A_SECOND_EDIT):
                if self.passed(name, edit, self.attempts) == len(self.attempts):
                    return Mending([(first_name, first), (name, edit)], self.is_whole(name, edit))
        return None

    def edits(self, until: float) -> Iterator[tuple[str, Edit]]:
        """Yield edits to the student's own functions, until this thread has had so much time."""
        lesson = self.run.lesson
        others = {*lesson.given, *lesson.exercises} - {self.run.practice.name}
        # The answer's own lines come first: a helper could often be bent to make up for them.
        for name, definition in self.definitions.items():
            for edit in edits_of(definition) if name not in others else ():
                if time.thread_time() > until:
                    return
                yield name, edit

    def is_whole(self, name: str, edit: Edit) -> bool:
        return self.passed(name, edit, self.run.attempts) == len(self.run.attempts)

    def passed(self, name: str, edit: Edit, attempts: list[Attempt], gives_up: bool = True) -> int:
        """Count the inputs on which an edited copy is right."""
        try:
            with edit.made():
                code = compiled(self.definitions[name])
        except (SyntaxError, ValueError, TypeError, IndexError):
            return 0
        return self.runs({name: code}, partial(count_passed, attempts, gives_up))

    def call_on_every_input(self, function: Function) -> int:
        for test in self.run.tests:
            with contextlib.suppress(Exception):
                call_with(function, unflat(test.arguments))
        return 0

    def runs(self, edited: dict[str, CodeType], trial: Callable[[Function], int]) -> int:
        """Define the functions afresh, on copies of the data that they use, and try the answer."""
        self.steps = 0
        names = {name: fresh(value) for name, value in self.others.items()}
        try:
            for name, code in reversed((self.compiled | edited).items()):
                exec(code, names)
                names[name] = names[self.definitions[name].name]
            sys.settrace(self.count_step)
            return trial(names[self.run.practice.name])
        except (Exception, Runaway):
            return 0
        finally:
            sys.settrace(None)

    def count_step(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != FILE:
            return None
        self.steps += 1
        is_due = self.steps < STEPS_ALL_MEASURED or self.steps % 8 == 0  # measuring is slow
        if self.steps > self.most_steps or (is_due and could_explode(frame.f_locals.values())):
            raise Runaway
        return self.count_step


def count_passed(attempts: list[Attempt], gives_up: bool, function: Function) -> int:
    """Count the inputs on which a function is right. One that used to be right must still be."""
    count = 0
    for attempt in attempts:
        arguments = unflat(attempt.test.arguments, with_tensors=True)
        try:
            attempt.test.expect_right(as_data(call_with(function, arguments)), arguments)
            count += 1
        except AssertionError:
            if gives_up or attempt.is_right:
                return 0
    return count


def fresh(value: Any) -> Any:
    return value if callable(value) or isinstance(value, ModuleType) else copy.deepcopy(value)


def compiled(definition: ast.FunctionDef) -> CodeType:
    return compile(ast.Module([definition], []), FILE, "exec")
