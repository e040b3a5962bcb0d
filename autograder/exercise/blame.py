"""Tell whether a test's exception is about the answer, or is the test's own fault."""

import ast
import linecache
import re
import traceback
from fractions import Fraction
from pathlib import Path
from types import FrameType, NoneType

import numpy as np
import pytest

from autograder.course import Course
from autograder.exercise.answer import Answer
from autograder.notebook.code import FUNCTIONS, bound_by, read_by, tree_of
from autograder.objects.link import is_a_name_of_data
from autograder.values.failures import Stopped
from autograder.values.libraries import is_from, is_table, is_tensor
from autograder.values.verdicts import Wrong

ASSERTION_HELPERS = (
    *("unittest.", "_pytest.raises", "numpy.testing", "torch.testing", "sklearn.utils._testing"),
    *("pandas._testing", "pandas._libs.testing", "pandas.util._decorators"),
)
# What Python and its libraries say when an output is of a kind or size that no right one could be.
MISUSES = {
    TypeError: r"is not callable|NoneType",
    ValueError: r"values to unpack|not be broadcast|inconsistent numbers of samples",
    IndexError: r"(list|tuple) index out of range|out of bounds|too many indices|^Dimension",
    RuntimeError: r"must match the size of tensor",
}
DATA = (NoneType, int, float, Fraction, str, list, tuple, dict, set, np.ndarray)
NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class '(?:\w+\.)*)?(\w+)")
JOINS = (ast.BoolOp, ast.Is, ast.IsNot, ast.NotEq, ast.Tuple)


class NotRaised(Wrong):
    """A test expected an exception, and none came. The message has no subject."""


def reason_from(error: BaseException, answer: Answer, course: Course) -> BaseException | None:
    """Return what to tell the student, if a test's exception is about their answer.

    Otherwise it is a fault in the test: an assert in reference/, say, or a mistyped name.
    """
    if is_from_answer(error, answer):
        return error if isinstance(error, Wrong) else Wrong()
    if isinstance(error, pytest.fail.Exception) and (found := NOT_RAISED.match(str(error))):
        return NotRaised(f"should have raised {found[1]}")
    if isinstance(error, Wrong | Stopped | pytest.fail.Exception):
        return error
    # A library's own text is left out, because it may quote the right answer.
    if isinstance(error, Warning):  # raised because of a filterwarnings mark
        return Wrong()
    if not isinstance(error, AssertionError):
        return misuse_in(error, answer, course)
    *callers, last = frames_of(error)
    if is_in_tests(last, course):
        return error
    outside = [frame for frame in (*callers, last) if not is_assertion_helper(frame)]
    return Wrong() if outside and is_in_tests(outside[-1], course) else None


def is_from_answer(error: BaseException, answer: Answer) -> bool:
    """Whether the student's code raised this, or raised what led to it."""
    errors = [event.error for event in answer.link.events] if answer.link else []
    return any(each is not None and each in errors for each in (error, error.__cause__))


def misuse_in(error: BaseException, answer: Answer, course: Course) -> Wrong | None:
    """Recognise the error of using an output as what it should have been, such as `None.shape`.

    `[1, 2].shape` is not one, since a list may be the right answer in another style.
    """
    files = (Path(frame.f_code.co_filename) for frame in frames_of(error))
    is_references = any(file.is_relative_to(course.root / "reference") for file in files)
    is_tried = answer.is_function or answer.link or isinstance(error, AttributeError)
    if is_references or not (answer.was_run and is_tried):
        return None
    text, handles = str(error), answer.link.handles.values() if answer.link else ()
    if answer.terms.folder or answer.has_read_files:  # a file is missing, or cannot be parsed
        is_from_a_library = not is_in_tests(frames_of(error)[-1], course)
        if isinstance(error, OSError | LookupError | ValueError | EOFError) and is_from_a_library:
            return Wrong()
    if isinstance(error, TypeError) and "is not an iterator" in text:
        return Wrong("that should be a generator")
    if isinstance(error, AttributeError):
        is_data = isinstance(error.obj, DATA) or is_table(error.obj) or is_tensor(error.obj)
        is_data = is_data or is_from(error.obj, "sympy", "Basic")
        is_style = is_a_name_of_data(error.name or "") and not isinstance(error.obj, str | None)
        if isinstance(error.obj, int | float):
            is_style = hasattr(np.ndarray, error.name or "")
        return Wrong() if is_data and error.name and not is_style else None
    if isinstance(error, TypeError) and any(type(each).__name__ in text for each in handles):
        return Wrong()
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        return Wrong() if handles or has_labelled_output(answer) else None
    is_known = (isinstance(error, kind) and re.search(said, text) for kind, said in MISUSES.items())
    return Wrong() if any(is_known) else None


def has_labelled_output(answer: Answer) -> bool:
    outputs = [event.output for event in answer.link.events] if answer.link else []
    outputs += [answer.current.got] if answer.current else []
    return any(isinstance(each, dict) or is_table(each) for each in outputs)


def frames_of(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]


def is_in_tests(frame: FrameType, course: Course) -> bool:
    """Whether a frame is in a hidden test, or in a property that is released."""
    folders = Path(frame.f_code.co_filename).parents
    return course.hidden_tests in folders or course.source in folders


def is_assertion_helper(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(ASSERTION_HELPERS)


def failed_statement(error: BaseException, course: Course) -> tuple[ast.stmt, set[str]] | None:
    """Find the statement at which a test failed, and the test's names that come from `answer`."""
    steps = traceback.walk_tb(error.__traceback__)
    frame, line = next((step for step in steps if is_in_tests(step[0], course)), (None, 0))
    source = "".join(linecache.getlines(frame.f_code.co_filename)) if frame else ""
    around = [
        node
        for node in ast.walk(tree_of(source))
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    functions = [node for node in around if isinstance(node, FUNCTIONS)]
    if not functions:
        return None
    outputs = {"answer"}
    for node in sorted(assignments_in(functions[0]), key=lambda each: each.lineno):
        if outputs & set(map(read_by, ast.walk(node))):
            outputs |= set(map(bound_by, ast.walk(node))) - {""}
    return around[-1], outputs


def assignments_in(function: ast.AST) -> list[ast.Assign]:
    return [node for node in ast.walk(function) if isinstance(node, ast.Assign)]


def is_about_output(error: BaseException, course: Course, and_nothing_else: bool = False) -> bool:
    """Whether a test failed at a statement that looks at what the answer gave."""
    if not (found := failed_statement(error, course)):
        return True
    statement, outputs = found
    nodes = list(ast.walk(statement))
    if and_nothing_else and any(isinstance(node, JOINS) for node in nodes):
        return False
    return bool(outputs & set(map(read_by, nodes)))
