"""The hidden tests' fixtures. pytest loads this everywhere, so it imports little until used."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.marking.answer import Answer
    from autograder.marking.standalone import Standalone
    from autograder.marking.suite import Trial

TRIAL: pytest.StashKey[Trial] = pytest.StashKey()
collected: list[Course] = []


def course_in_hand() -> Course:
    return collected[-1]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("foldlab")
    group.addoption("--submission", type=Path, help="a notebook or folder for tests/hidden to mark")
    group.addoption("--student", help="the id that the submission is filed under")


def pytest_pycollect_makemodule(module_path: Path) -> None:
    """Before a hidden test is imported, make its course's seed and reference/ available."""
    if module_path.parent.parts[-2:] == ("tests", "hidden"):
        from autograder.course import load_course

        root = module_path.parents[2]
        if not collected or collected[-1].root != root:
            collected.append(load_course(root))
            sys.path[:0] = [str(root), str(module_path.parent)]


@pytest.fixture(scope="session")
def foldlab_standalone(pytestconfig: pytest.Config) -> Iterator[Standalone]:
    from autograder.marking.standalone import Standalone

    option = pytestconfig.option
    with Standalone(course_in_hand(), option.submission, option.student) as standalone:
        yield standalone


@pytest.fixture
def foldlab_trial(request: pytest.FixtureRequest) -> Trial:
    """The grader leaves its trial in the stash. Plain pytest has to set one up."""
    if TRIAL in request.config.stash:
        return request.config.stash[TRIAL]
    standalone: Standalone = request.getfixturevalue("foldlab_standalone")
    return standalone.trial_for(request.node)


@pytest.fixture
def answer(foldlab_trial: Trial) -> Answer:
    return foldlab_trial.answer


@pytest.fixture
def student(foldlab_trial: Trial) -> str | None:
    return foldlab_trial.student


@pytest.fixture
def earlier(foldlab_trial: Trial) -> Callable[[str], Any]:
    return foldlab_trial.earlier


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
    """Under plain pytest, a failure also says which call it was about."""
    try:
        return (yield)
    except AssertionError as error:
        trial: Any = pyfuncitem.funcargs.get("foldlab_trial")
        if trial and TRIAL not in pyfuncitem.config.stash:
            error.add_note(trial.describe(error, pyfuncitem))
        raise
