"""The hidden tests' fixtures. pytest loads this everywhere, so it imports little until used."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.exercise.answer import Answer

ANSWER: pytest.StashKey[Answer] = pytest.StashKey()
collected: list[Course] = []  # the last one's tests are being loaded or run
IS_SHOWN = ContextVar("is_shown", default=False)  # whether `seeded` now draws the shown inputs


def pytest_pycollect_makemodule(module_path: Path) -> None:
    """Before a hidden test is imported, make its course's seed and reference/ available."""
    if module_path.parent.parts[-2:] == ("tests", "hidden"):
        from autograder.course import load_course

        root = module_path.parents[2]
        if not collected or collected[-1].root != root:
            collected.append(load_course(root))
            sys.path[:0] = [str(root), str(module_path.parent)]


@pytest.fixture
def answer(request: pytest.FixtureRequest) -> Answer:
    """The answer under test.

    The grader puts it in the stash. Under plain pytest, the notebook has to be run first.
    """
    if ANSWER in request.config.stash:
        return request.config.stash[ANSWER]
    found: Answer = request.getfixturevalue("foldlab_standalone").answer_for(request.node)
    return found


@pytest.fixture
def student(answer: Answer) -> str | None:
    return answer.student


@pytest.fixture
def earlier(answer: Answer) -> Callable[[str], Any]:
    return answer.earlier


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
    """Under plain pytest, add the message that a student would read to each failure."""
    try:
        return (yield)
    except AssertionError as error:
        # Not isinstance: another project's `answer` fixture should not make us import numpy.
        answer: Any = pyfuncitem.funcargs.get("answer")
        if hasattr(answer, "earlier") and ANSWER not in pyfuncitem.config.stash:
            error.add_note(answer.describe(error, pyfuncitem.function).text())
        raise
