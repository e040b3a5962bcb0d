"""The hidden pytest tests: collected once, then run against one answer after another."""

import contextlib
import io
import os
import signal
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from autograder.course import Course
from autograder.marking import pytest_plugin
from autograder.marking.answer import Answer, received
from autograder.marking.compare import Mismatch
from autograder.marking.show import show
from autograder.marking.slips import Slip
from autograder.marking.verdicts import Hold, Wrong
from autograder.sandbox.messages import Failure
from autograder.sandbox.watch import Stopped

TEST_CPU_SECONDS = 20


@dataclass
class Trial:
    """One answer put to one exercise's tests."""

    answer: Answer
    student: str | None = None

    def earlier(self, name: str) -> Any:
        """The value of another name in the notebook as it now stands, or None."""
        found = received(self.answer.source.look(name))
        return None if isinstance(found, Failure) or found is ... else found

    def describe(self, error: BaseException, test: pytest.Function) -> str:
        """The sentence that the student reads. Only a function's expected output is shown."""
        answer, call = self.answer, self.answer.current
        subject = answer.written(call) if call else answer.name
        if isinstance(error, Stopped):
            return f"{subject} {error}."
        got = call.got if call else answer.found
        if isinstance(got, Failure):
            unusable = got.name == "BadData" or not call
            return (
                f"{subject} cannot be used: {got.text}." if unusable else f"{subject} raised {got}"
            )
        reason = str(error) or f"it fails this test: {test.function.__doc__ or test.name}"
        if call and isinstance(error, Mismatch):
            form = f" ({error})" if error.is_about_form and got is not None else ""
            reason = f"expected {show(error.want)}{form}"
        advice = " Does it end with a return?" if call and got is None else ""
        return f"{subject} {'gave' if call else 'is'} {show(got)}; {reason.rstrip('.')}.{advice}"


def key_of(name: str) -> str:
    """TestXorFeatures and xor_features have the same key."""
    return name.replace("_", "").lower()


def exercise_key(test: pytest.Function) -> str:
    return key_of(test.cls.__name__.removeprefix("Test")) if test.cls else ""


class Suite:
    """One assignment's tests, in tests/hidden/test_ASSIGNMENT.py."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.folder = course.hidden_tests
        self.path = self.folder / f"test_{assignment}.py"
        self.by_exercise: dict[str, list[pytest.Function]] = defaultdict(list)
        self.fault = ""
        self.collect()

    def collect(self) -> None:
        for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            os.environ.pop(variable, None)
        sys.dont_write_bytecode = True  # a .pyc would miss an edit made within the same second
        options = "--collect-only --disable-plugin-autoload --assert=plain --capture=no"
        unused = ("cacheprovider", "faulthandler", "logging", "unraisableexception")
        arguments = [str(self.path), *options.split(), *(f"-pno:{name}" for name in unused)]
        arguments += ["-c", os.devnull, f"--rootdir={self.folder}", f"--confcutdir={self.folder}"]
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            status = pytest.main(arguments, plugins=[pytest_plugin, self])
        if status != pytest.ExitCode.OK:
            self.fault = f"{self.path.name} cannot be loaded; `pytest tests/hidden` shows why"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for test in session.items:
            if isinstance(test, pytest.Function) and not test.get_closest_marker("skip"):
                self.by_exercise[exercise_key(test)].append(test)

    def tests(self, name: str) -> list[pytest.Function]:
        return self.by_exercise.get(key_of(name), [])

    def slips(self, name: str) -> list[Slip]:
        members = [vars(test.cls).values() for test in self.tests(name)[:1]]
        return [member for group in members for member in group if isinstance(member, Slip)]

    def hook(self, name: str) -> Any:
        """The test module's own function of this name, or None."""
        modules = (test.module for tests in self.by_exercise.values() for test in tests)
        return getattr(next(modules, None), name, None)

    def run(self, test: pytest.Function, trial: Trial, fixtures: dict[str, Any]) -> None:
        """Fixtures, call and teardown only: pytest's reports would cost more than the test."""
        test.config.stash[pytest_plugin.TRIAL] = trial
        test._initrequest()
        try:
            test.session._setupstate.setup(test)
            fixtures.update(test.funcargs)
            test.runtest()
        finally:
            # With no next item, every fixture is torn down: none reaches another submission.
            test.session._setupstate.teardown_exact(None)

    def is_verdict(self, error: AssertionError) -> bool:
        """An assert that fails in reference/ or in a library is no verdict on the student."""
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        return isinstance(error, Wrong) or Path(frame.f_code.co_filename).is_relative_to(
            self.folder
        )


class Overtime(BaseException):
    """Not an Exception, so that no library swallows it."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Bounds this process's own work on one answer."""

    def give_up(*_: object) -> None:
        raise Overtime

    previous = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, TEST_CPU_SECONDS)
    try:
        yield
    except Overtime:
        raise Hold(f"it could not be judged in {TEST_CPU_SECONDS} s") from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
