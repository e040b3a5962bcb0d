"""Decide whether edited copies of a student's code may be run, and stop one that runs away."""

import ast
import builtins
import contextlib
import re
import sys
from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

# One step cannot be interrupted, and may square a list's length, or multiply it by a number.
LONGEST = 2_000  # items in a list, or bits in a number
LARGEST_FACTOR = 10_000
SPARE_BYTES = 500_000_000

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


def is_safe(
    definitions: Collection[ast.FunctionDef], used: set[str], names: dict[str, Any]
) -> bool:
    """Whether these functions, and the global names that they use, could only compute."""
    unknown = {name for name in used if name not in names and not hasattr(builtins, name)}
    if unknown or used & UNSAFE_BUILTINS:
        return False
    values = (names[name] for name in used if name in names)
    return all(map(is_safe_code, definitions)) and all(map(is_safe_value, values))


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


def could_explode(values: Collection[Any]) -> bool:
    sequences = [each for each in values if type(each) in (list, tuple, str)]
    sizes = [each.size for each in values if type(each) is np.ndarray]
    largest = max((abs(each) for each in values if type(each) is int), default=0)
    is_long = max(*map(items_in, sequences), *sizes, largest.bit_length(), 0) > LONGEST
    return is_long or (bool(sequences) and largest > LARGEST_FACTOR)


def items_in(sequence: Any) -> int:
    """Count the items at every depth, but stop past LONGEST, since a list may hold itself."""
    count, waiting = 0, [sequence]
    while waiting and count <= LONGEST:
        count += len(items := waiting.pop())
        if items and type(items[-1]) in (list, tuple):
            waiting += [each for each in items if type(each) in (list, tuple)]
    return count


def short_range(*arguments: int) -> range:
    """Stands in for `range`, which `sum` and `list` would run through in one step."""
    if (numbers := range(*arguments))[LONGEST * LONGEST // 10 :]:
        raise Runaway
    return numbers


@contextlib.contextmanager
def little_memory() -> Iterator[None]:
    """On Linux, turn a step that would take all the machine's memory into a MemoryError."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    if soft == resource.RLIM_INFINITY or in_use + SPARE_BYTES < soft:
        resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
