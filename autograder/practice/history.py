"""What the student last ran for an answer, and whether that cell failed to give it a value."""

import ast
import sys
import traceback
from typing import Any

from autograder.notebook.code import names_in, names_under, tree_of
from autograder.values.failures import Failure
from autograder.values.places import failure_at

errors: dict[int, Failure] = {}  # by the number of the run, since IPython keeps only the last


def kernel() -> Any:
    """IPython's shell, or None if this is not a notebook."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def runs() -> list[str]:
    """The Python source of each cell that has been run, in order."""
    return list(kernel().history_manager.input_hist_parsed) if kernel() else []


def last_run_of(name: str) -> int | None:
    """The number of the last run whose cell defines a name."""
    sources = list(enumerate(runs()))[::-1]
    binding = (at for at, source in sources if name in source and name in names_in(source).binds)
    return next(binding, None)


def failure_in_cell(error: BaseException) -> Failure:
    """Convert an exception to a Failure at the line of the cell that was running."""
    if isinstance(error, SyntaxError):
        code = (error.text or "").strip()
        return Failure(type(error).__name__, error.msg, "", error.lineno or 0, code)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is kernel().user_ns:
            return failure_at(frame, line, type(error).__name__, str(error))
    return Failure(type(error).__name__, str(error))


def note_error(result: Any) -> None:
    error = result and (result.error_before_exec or result.error_in_exec)
    if error and result.info.store_history:
        errors[len(runs()) - 1] = failure_in_cell(error)


def start_noting() -> None:
    """Note each error from now on, and the last one from before this module was imported."""
    kernel().events.register("post_run_cell", note_error)
    if error := getattr(sys, "last_value", None):
        failure = failure_in_cell(error)
        for number, source in reversed(list(enumerate(runs()))):
            lines = source.splitlines()[failure.line - 1 : failure.line]
            if failure.code and [failure.code] == [line.strip()[:200] for line in lines]:
                errors[number] = failure
                break


def why_stale(name: str) -> tuple[Failure | None, str]:
    """Return the error, if any, that kept a name from its new value, and that cell's source."""
    if (number := last_run_of(name)) is None:
        return None, ""
    source, failure = runs()[number], errors.get(number)
    if not (statements := tree_of(source).body):
        try:
            ast.parse(source)
        except SyntaxError as error:
            return failure_in_cell(error), source
    ends = [each.end_lineno or 0 for each in statements if name in names_under(each).binds]
    return failure if failure and failure.line <= max(ends, default=0) else None, source


if kernel():
    start_noting()
