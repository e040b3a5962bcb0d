"""Lets plain pytest run tests/hidden. pytest loads this everywhere, so it imports little."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from autograder.marking.standalone import Standalone

pytest_plugins = ["autograder.exercise.fixtures"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("foldlab")
    group.addoption("--submission", type=Path, help="a notebook or folder for tests/hidden to mark")
    group.addoption("--student", help="the id that the submission is filed under")


@pytest.fixture(scope="session")
def foldlab_standalone(pytestconfig: pytest.Config) -> Iterator[Standalone]:
    from autograder.exercise.fixtures import collected
    from autograder.marking.standalone import Standalone

    option = pytestconfig.option
    with contextlib.closing(Standalone(collected[-1], option.submission, option.student)) as made:
        yield made
