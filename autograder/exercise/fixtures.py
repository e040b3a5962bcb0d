"""The hidden tests' fixtures. pytest loads this everywhere, so it imports little until used."""

from __future__ import annotations

import hashlib
import random
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.exercise.answer import Answer

ANSWER: pytest.StashKey[Answer] = pytest.StashKey()
CAPTURES = {"capsys", "capsysbinary", "capfd", "capfdbinary"}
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


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "weight(n): this test's share of its exercise's points")


@pytest.fixture
def answer(request: pytest.FixtureRequest) -> Iterator[Answer]:
    """The answer under test.

    The grader puts it in the stash. Under plain pytest, the notebook has to be run first.
    """
    if ANSWER in request.config.stash:
        found = request.config.stash[ANSWER]
    else:
        found = request.getfixturevalue("foldlab_standalone").answer_for(request.node)
    names = request.fixturenames
    found.start_test(
        root=collected[-1].root,
        folder=request.getfixturevalue("tmp_path") if "tmp_path" in names else None,
        hears=not CAPTURES.isdisjoint(names),
        with_tensors=uses_torch(request.module),
    )
    fix_random_numbers(request.node.name)
    yield found
    found.end_test()


def fix_random_numbers(test: str) -> None:
    """Give every student the same numbers from the generators that a test does not seed itself."""
    seed = zlib.crc32(f"{seed_now()} {test}".encode())
    random.seed(seed)
    sys.modules["numpy"].random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.random.default_generator.manual_seed(seed)


def seed_now() -> int:
    """The course's seed. For the shown inputs it is a hash of that, which tells nothing of it."""
    seed = collected[-1].settings.seed
    if IS_SHOWN.get():
        return int.from_bytes(hashlib.sha256(f"shown {seed}".encode()).digest())
    return seed


@cache
def uses_torch(tests: ModuleType) -> bool:
    """Whether a test module has imported torch, and so wants tensors and not arrays."""
    modules = (each for each in vars(tests).values() if isinstance(each, ModuleType))
    return any(module.__name__.partition(".")[0] == "torch" for module in modules)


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
    except Exception as error:
        # Not isinstance: another project's `answer` fixture should not make us import numpy.
        answer: Any = pyfuncitem.funcargs.get("answer")
        if hasattr(answer, "earlier") and ANSWER not in pyfuncitem.config.stash:
            from autograder.exercise.blame import reason_from
            from autograder.exercise.describing import describe

            answer.end_test()
            if reason := reason_from(error, answer, collected[-1]):
                message = describe(answer, reason, pyfuncitem.function, error, collected[-1])
                error.add_note(message.text())
        raise
