"""The hidden pytest tests: collected once, then run against one answer after another."""

import contextlib
import io
import os
import sys
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from autograder.course import Course
from autograder.exercise import fixtures as plugin
from autograder.exercise.choices import reads_a_choice
from autograder.exercise.runner import Runner, seeding
from autograder.exercise.slips import Slip
from autograder.notebook.files import as_text
from autograder.values.show import show


def key_of(name: str) -> str:
    """Normalise a name, so that the class TestXorFeatures can be matched with xor_features."""
    return name.replace("_", "").lower()


def exercise_key(test: pytest.Function) -> str:
    return key_of(test.cls.__name__.removeprefix("Test")) if test.cls else ""


class Suite:
    """One assignment's tests, in tests/hidden/test_ASSIGNMENT.py.

    Their inputs are secret, and decide the marks. `shown` is the same tests under another seed.
    """

    def __init__(self, course: Course, assignment: str, is_shown: bool = False) -> None:
        self.course = course
        self.assignment = assignment
        self.is_shown = is_shown
        self.root = course.root
        self.folder = course.hidden_tests
        self.path = course.tests_for(assignment)
        self.by_exercise: dict[str, list[pytest.Function]] = defaultdict(list)
        self.fault = ""
        self.runner = Runner(is_shown)
        with seeding(is_shown):
            self.collect()

    @cached_property
    def shown(self) -> "Suite":
        """Load the tests again, and with them their helpers, which may draw inputs too."""
        secret = {name: sys.modules.pop(name) for name in self.loaded_modules()}
        try:
            return Suite(self.course, self.assignment, is_shown=True)
        finally:
            for name in self.loaded_modules():
                del sys.modules[name]
            sys.modules.update(secret)

    def loaded_modules(self) -> list[str]:
        folder = f"{self.folder}{os.sep}"
        files = (
            (name, vars(module).get("__file__"))
            for name, module in list(sys.modules.items())
            if isinstance(module, ModuleType)
        )
        return [name for name, file in files if str(file).startswith(folder)]

    def collect(self) -> None:
        """Load the tests, or set `fault` if they cannot be loaded.

        pytest refuses a path with [ or ] in it, which a course's or an assignment's name may have.
        So it is given only tests/hidden, from the course's root, and `pytest_ignore_collect` picks
        the file.
        """
        for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            os.environ.pop(variable, None)
        sys.dont_write_bytecode = True  # a .pyc would miss an edit made within the same second
        unused = (
            "cacheprovider",
            "faulthandler",
            "terminal",
            "threadexception",
            "unraisableexception",
        )
        folder = self.folder.relative_to(self.root)
        arguments = [
            str(folder),
            "--collect-only", "--disable-plugin-autoload", "--assert=plain", "--capture=no",
            *(f"-pno:{name}" for name in unused),
            "-o", "tmp_path_retention_policy=failed",
            "-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}",
        ]  # fmt: skip
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            status = pytest.main(arguments, plugins=[plugin, self, self.runner])
        if status != pytest.ExitCode.OK:
            self.fault = f"{self.path.name} cannot be loaded; `pytest tests/hidden` shows why"

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool:
        return collection_path.name != self.path.name

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for test in session.items:
            if isinstance(test, pytest.Function) and not test.get_closest_marker("skip"):
                self.by_exercise[exercise_key(test)].append(test)

    def tests(self, name: str) -> list[pytest.Function]:
        return self.by_exercise.get(key_of(name), [])

    @cached_property
    def choices(self) -> set[str]:
        """The keys of the exercises whose tests call `expect_choice` or `letters`."""
        tests = (test for tests in self.by_exercise.values() for test in tests)
        return {exercise_key(test) for test in tests if reads_a_choice(test, self.folder)}

    def reads_letters(self, name: str) -> bool:
        return key_of(name) in self.choices

    def slips(self, name: str) -> list[Slip]:
        tests = self.tests(name)
        members = vars(tests[0].cls).values() if tests else ()
        return [member for member in members if isinstance(member, Slip)]

    def hook(self, name: str) -> Any:
        """Return the test module's function of this name, or None."""
        modules = (test.module for tests in self.by_exercise.values() for test in tests)
        return getattr(next(modules, None), name, None)

    def model_answers(self, exercises: list[str], student: str) -> dict[str, str]:
        """Ask the `model_answer` hook for this student's right answers, as text for the staff.

        An exercise is left out if the hook returns None for it, or raises.
        """
        hook = self.hook("model_answer")
        if hook is None:
            return {}
        answers = {}
        for name in exercises:
            with contextlib.suppress(Exception, pytest.fail.Exception, pytest.skip.Exception):
                value = hook(name, student)
                if value is not None:
                    answers[name] = as_text(value if isinstance(value, str) else show(value))
        return answers
