"""Search for one small edit that mends a function, and name its line but never the edit.

Edited copies run apart from the notebook's names, and only if they could not touch a file.
"""

import ast
import builtins
import contextlib
import copy
import inspect
import linecache
import random
import re
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from autograder.practice.data import unflat
from autograder.practice.functions import Attempt, Function, FunctionCheck
from autograder.practice.limits import TimeUp, run_within
from autograder.practice.mutations import Edit, edits_of
from autograder.practice.sources import functions_used_by, globals_in
from autograder.values.failures import Failure
from autograder.values.flat import as_data
from autograder.values.messages import place_of

CPU_SECONDS = 0.9
WALL_SECONDS = 4  # for one copy that hangs, or a busy machine
FEWEST_INPUTS = 4  # with fewer, too many edits would pass by chance
FEWEST_STEPS = 3_000  # lines that a copy may run, on top of three times the original's
# One step cannot be interrupted, and may square a list's length, or multiply it by a number.
LONGEST = 2_000  # items in a list, or bits in a number
LARGEST_FACTOR = 10_000
FILE = "<edited copy>"

LIBRARIES = {
    *("bisect", "collections", "copy", "fractions", "functools", "heapq", "itertools", "math"),
    *("numpy", "operator", "statistics", "string", "sympy", "typing"),
}
UNSAFE_BUILTINS = {
    *("__import__", "breakpoint", "compile", "delattr", "eval", "exec", "exit", "getattr"),
    *("globals", "help", "input", "locals", "open", "quit", "setattr", "vars"),
}
UNSAFE_NAME = re.compile(
    r"^_|save|load|file|dump|write|read|open|memmap|from(txt|regex)|^set_|^seterr|^to_|lib$|"
    r"source|ctypes|f2py|test|preview|plot|sympify|parse|attrgetter|methodcaller|^(os|sys)$",
    re.IGNORECASE,
)
DATA = (int, float, complex, str, bytes, Fraction, type(None), np.number, np.ndarray)


class Runaway(BaseException):
    """An edited copy has run too many lines, or made something too large."""


def line_to_edit(run: FunctionCheck) -> str:
    """Return a sentence that names a line on which one edit passes every input, or ""."""
    definitions = functions_used_by(run.practice.name, run.names)
    used = {name for each in definitions.values() for name in globals_in(each)} - set(definitions)
    others = {name: run.names[name] for name in used if name in run.names}
    is_safe = all(map(is_safe_code, definitions.values())) and all(
        map(is_safe_value, others.values())
    )
    unknown = {name for name in used - set(others) if not hasattr(builtins, name)}
    if not definitions or len(run.with_results) < FEWEST_INPUTS or not is_safe:
        return ""
    if unknown or used & UNSAFE_BUILTINS:
        return ""
    states = random.getstate(), np.random.get_state()
    try:
        found = run_within(WALL_SECONDS, Search(run, definitions, others).first_mended)
    except TimeUp:
        return ""
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
    if found is None:
        return ""
    name, line, is_whole = found
    code = linecache.getline(inspect.unwrap(run.names[name]).__code__.co_filename, line).strip()
    place = place_of(Failure("", "", name, line), run.practice.name)
    effect = "makes it right on every input tried"
    if not is_whole:
        effect = "mends that, though another input fails in another way"
    return f"One small change on {place} {effect}:\n    {code}"


def is_safe_code(definition: ast.FunctionDef) -> bool:
    for node in ast.walk(definition):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) if UNSAFE_NAME.search(name):
                return False
            case ast.Import(aliases) if not all(is_library(each.name) for each in aliases):
                return False
            case ast.ImportFrom(module) if not is_library(module):
                return False
            case ast.Attribute(ctx=ast.Store() | ast.Del()):  # it may belong to a module
                return False
    return True


def is_library(module: object) -> bool:
    return str(module).lstrip("_").partition(".")[0] in LIBRARIES


def is_safe_value(value: Any) -> bool:
    """Whether a global is plain data, a library that only computes, or a function of one."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return len(value) < LONGEST and all(map(is_safe_value, value))
    if isinstance(value, ModuleType):
        return is_library(value.__name__) and not UNSAFE_NAME.search(value.__name__)
    if isinstance(value, (*DATA, np.ufunc)):
        return getattr(value, "size", 0) < LONGEST and not isinstance(value, np.memmap)
    name = getattr(value, "__name__", "")
    return is_library(getattr(value, "__module__", "")) and not UNSAFE_NAME.search(name)


class Search:
    def __init__(
        self, run: FunctionCheck, definitions: dict[str, ast.FunctionDef], others: dict[str, Any]
    ) -> None:
        self.run = run
        self.definitions = definitions
        self.others = others
        self.compiled = {name: compiled(each) for name, each in definitions.items()}
        self.steps = 0
        self.most_steps = sys.maxsize

    def first_mended(self) -> tuple[str, int, bool] | None:
        """Return the function and line of the first edit that mends the wrong results.

        The last item says whether it mends the inputs that gave no result, too.
        """
        self.runs({}, self.call_on_every_input)
        self.most_steps = FEWEST_STEPS + 3 * self.steps
        name, lesson = self.run.practice.name, self.run.lesson
        others = {*lesson.given, *lesson.exercises} - {name}
        own = {name: each for name, each in self.definitions.items() if name not in others}
        # The answer's own lines come first: a helper could often be bent to make up for them.
        edits = ((edit, name) for name, each in own.items() for edit in likeliest_first(each))
        for edit, name in edits:
            if time.thread_time() > CPU_SECONDS:  # the search has a thread of its own
                break
            with edit.made():
                try:
                    code = compiled(own[name])
                except (SyntaxError, ValueError):
                    continue
            if self.runs({name: code}, partial(passes, self.run.with_results)):
                return name, edit.line, self.runs({name: code}, partial(passes, self.run.attempts))
        return None

    def call_on_every_input(self, function: Function) -> bool:
        for test in self.run.tests:
            with contextlib.suppress(Exception):
                function(*unflat(test.arguments))
        return True

    def runs(self, edited: dict[str, CodeType], trial: Callable[[Function], bool]) -> bool:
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
            return False
        finally:
            sys.settrace(None)

    def count_step(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != FILE:
            return None
        self.steps += 1
        if self.steps > self.most_steps or could_explode(list(frame.f_locals.values())):
            raise Runaway
        return self.count_step


def likeliest_first(definition: ast.FunctionDef) -> list[Edit]:
    return sorted(edits_of(definition), key=lambda edit: edit.rank)


def passes(attempts: list[Attempt], function: Function) -> bool:
    """Whether an edited copy is right on these inputs. Those that failed are tried first."""
    try:
        for attempt in sorted(attempts, key=lambda attempt: attempt.is_right):
            arguments = unflat(attempt.test.arguments, with_tensors=True)
            attempt.test.expect_right(as_data(function(*arguments)), arguments)
    except AssertionError:
        return False
    return True


def fresh(value: Any) -> Any:
    return value if callable(value) or isinstance(value, ModuleType) else copy.deepcopy(value)


def could_explode(values: list[Any]) -> bool:
    lengths = [len(each) for each in values if type(each) in (list, tuple, str)]
    sizes = [each.size for each in values if type(each) is np.ndarray]
    largest = max((abs(each) for each in values if type(each) is int), default=0)
    is_long = max(*lengths, *sizes, largest.bit_length(), 0) > LONGEST
    return is_long or (bool(lengths) and largest > LARGEST_FACTOR)


def compiled(definition: ast.FunctionDef) -> CodeType:
    return compile(ast.Module([definition], []), FILE, "exec")
