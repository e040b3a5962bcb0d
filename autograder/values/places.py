"""Find the place in a student's code where a call raised, or ended without a value."""

import dis
import linecache
import re
import sys
import traceback
from collections.abc import Callable
from itertools import pairwise
from types import FrameType
from typing import Any

import numpy as np

from autograder.values.failures import HAS_NO_RETURN, MISSED_RETURNS, RETURNED_NONE, Failure
from autograder.values.show import show

IsStudents = Callable[[FrameType], bool]

MOST_NAMES = 5
LONGEST_VALUE = 60  # characters
WRITTEN_NONE = re.compile(r"\breturn\s*(#.*)?$|\breturn\b.*\bNone\b")


def failure_from(error: BaseException, text: str, is_students: IsStudents) -> Failure:
    """Convert an exception to a Failure at the innermost line of the student's that it passed."""
    own = [step for step in traceback.walk_tb(error.__traceback__) if is_students(step[0])]
    if isinstance(error, SyntaxError) and (error.filename or "").endswith(".py"):
        place = error.lineno or 0, (error.text or "").strip()[:200], "", file_name(error.filename)
        return Failure(type(error).__name__, str(error.msg), "", *place)
    if not own:
        return Failure(type(error).__name__, text)
    return failure_at(*own[-1], type(error).__name__, text)


def failure_at(frame: FrameType, line: int | None, name: str, text: str) -> Failure:
    code = linecache.getline(frame.f_code.co_filename, line or 0).strip()[:200]
    function = frame.f_code.co_qualname.partition(".<locals>")[0]
    module = frame.f_globals.get("__file__")  # a notebook has none
    file = file_name(module) if module == frame.f_code.co_filename else ""
    return Failure(name, text, function, line or 0, code, names_on(code, frame), file)


def file_name(path: object) -> str:
    return re.split(r"[/\\]", str(path))[-1]


def names_on(code: str, frame: FrameType) -> str:
    """Describe the local variables that a line mentions: "h has the shape (5, 2) and k is 3"."""
    if frame.f_locals is frame.f_globals:
        return ""
    mentioned = dict.fromkeys(re.findall(r"(?<![\w.])[^\W\d]\w*", code.partition("#")[0]))
    described = (described_as(name, frame.f_locals) for name in mentioned if name in frame.f_locals)
    return listed(list(filter(None, described))[:MOST_NAMES])


def described_as(name: str, variables: dict[str, Any]) -> str:
    """Describe a variable, or return "" if that could run the student's code or take long."""
    value = variables[name]
    if type(value) is np.ndarray:
        return f"{name} has the shape {value.shape}"
    if is_simple(value, depth=2):
        text = show(value, LONGEST_VALUE)
        if len(text) <= LONGEST_VALUE:
            return f"{name} is {text}"
    if type(value) in (list, tuple, dict, set):
        return f"{name} is a {type(value).__name__} of {len(value)}"
    return ""


def is_simple(value: Any, depth: int) -> bool:
    if type(value) in (list, tuple):
        is_short = depth > 0 and len(value) < LONGEST_VALUE
        return is_short and all(is_simple(item, depth - 1) for item in value)
    if type(value) is str:
        return len(value) < LONGEST_VALUE and value.isprintable()
    return type(value) in (int, float, bool, type(None)) or isinstance(value, np.number)


def listed(phrases: list[str]) -> str:
    """Join phrases as "a, b and c"."""
    *others, last = phrases or [""]
    return f"{', '.join(others)} and {last}" if others else last


def ending_of(call: Callable[[], Any], is_students: IsStudents) -> Failure | None:
    """Repeat a call that gave None, to see where the student's function ended.

    The Failure's name says how it ended there.
    """
    found: list[Failure] = []
    outermost: list[FrameType] = []

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if not outermost and is_students(frame):
            outermost.append(frame)
        if event == "return":
            found.append(failure_at(frame, frame.f_lineno, how_it_ends(frame), ""))
        return trace if frame in outermost else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        output = call()
    finally:
        sys.settrace(before)
    return found[-1] if found and output is None else None


def how_it_ends(frame: FrameType) -> str:
    """Tell from a function's bytecode why it is giving None."""
    steps = list(dis.get_instructions(frame.f_code))
    value_returns = [
        step.offset
        for before, step in pairwise(steps)
        if step.opname.startswith("RETURN_") and not (is_none(step) or is_none(before))
    ]
    code = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    if frame.f_lasti in value_returns or WRITTEN_NONE.search(code):
        return RETURNED_NONE
    return MISSED_RETURNS if value_returns else HAS_NO_RETURN


def is_none(step: dis.Instruction) -> bool:
    return step.opname in ("LOAD_CONST", "RETURN_CONST") and step.argval is None
