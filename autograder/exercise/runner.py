"""Run one collected pytest test, as often as asked, and get plain pytest's verdict on it."""

import unittest
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pytest

from autograder.course import CannotRun
from autograder.exercise import fixtures as plugin
from autograder.exercise.answer import Answer
from autograder.exercise.outcomes import Outcome
from autograder.values.failures import MasterNeeded, OutOfPatience, Overtime, Stopped
from autograder.values.verdicts import Hold, Wrong

SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


class Raised(NamedTuple):
    error: BaseException
    call: Outcome | None  # the call of the student's function that the test was looking at


@dataclass
class Verdict:
    """How a test ended. It passed if it raised nothing and was not skipped."""

    raised: list[Raised] = field(default_factory=list)  # several, if it has subtests
    is_skipped: bool = False


@contextmanager
def seeding(is_shown: bool) -> Iterator[None]:
    """Make `seeded` draw the shown inputs, or the secret ones, inside the block."""
    token = plugin.IS_SHOWN.set(is_shown)
    try:
        yield
    finally:
        plugin.IS_SHOWN.reset(token)


class Runner:
    """A pytest plugin that runs tests after their session has ended, and notes how each ends."""

    def __init__(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.verdict = Verdict()
        self.fixtures: dict[str, Any] = {}
        self.cleanups = ExitStack()

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """Take over pytest's cleanups, which would dismantle plugins that the tests will need."""
        self.cleanups = config._cleanup_stack.pop_all()

    def run(
        self,
        test: pytest.Function,
        answer: Answer,
        then: pytest.Function | None,
        fixtures: dict[str, Any],
    ) -> Verdict:
        """Run a test on an answer, and add the values of its fixtures to `fixtures`.

        Only those that it shares with the next test, `then`, stay set up.
        """
        self.fixtures = fixtures
        self.verdict = Verdict()
        test.config.stash[plugin.ANSWER] = answer
        # A new instance of the test's class, since the last may hold another student's values.
        vars(test).pop("_instance", None)
        test._obj = None
        test._initrequest()
        with seeding(self.is_shown):
            if needs_plugins(test):
                self.run_with_plugins(test, then)
            else:
                self.run_directly(test, answer, then)
        return self.verdict

    def run_directly(
        self, test: pytest.Function, answer: Answer, then: pytest.Function | None
    ) -> None:
        """Run an ordinary test without pytest's hooks, which take longer than most tests do."""
        try:
            test.session._setupstate.setup(test)
            self.fixtures.update(test.funcargs)
            test.runtest()
        except SKIPS:
            self.verdict.is_skipped = True
        except (Exception, pytest.fail.Exception) as error:
            self.verdict.raised.append(Raised(error, answer.current))
        finally:
            test.session._setupstate.teardown_exact(then)

    def run_with_plugins(self, test: pytest.Function, then: pytest.Function | None) -> None:
        markers = list(test.own_markers)
        try:
            test.ihook.pytest_runtest_protocol(item=test, nextitem=then)
        finally:
            test.own_markers = markers  # a test may mark itself as it runs
            test._report_sections.clear()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Note how a test's setup, call, teardown or subtest ended, once the plugins have said."""
        report = yield
        if call.when == "setup":
            self.fixtures.update(item.funcargs)
        error = call.excinfo.value if call.excinfo else None
        if report.failed or is_never_expected(error):
            # Only a strict xfail that passes can fail with no exception.
            error = error or Wrong()
            self.verdict.raised.append(Raised(error, item.config.stash[plugin.ANSWER].current))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped and not isinstance(report, pytest.SubtestReport):
            self.verdict.is_skipped = True

    def finish(self, test: pytest.Function) -> None:
        """Tear down every fixture, so that none reaches another submission."""
        test.session._setupstate.teardown_exact(None)


def is_never_expected(error: BaseException | None) -> bool:
    """Whether an exception is the grader's own, which not even an xfail mark may swallow."""
    return isinstance(error, Hold | Stopped | Overtime | OutOfPatience | CannotRun | MasterNeeded)


@cache
def needs_plugins(test: pytest.Function) -> bool:
    """Whether pytest's plugins could have a say in a test's verdict.

    They could if it has a mark, a conftest.py, a unittest class or one of pytest's own fixtures.
    """
    definitions = [each for found in test._fixtureinfo.name2fixturedefs.values() for each in found]
    others = [each for each in definitions if each.func.__module__ != plugin.__name__]
    return (
        any(mark.name != "weight" for mark in test.iter_markers())
        or (test.path.parent / "conftest.py").exists()
        or isinstance(test.instance, unittest.TestCase)
        or "request" in test._fixtureinfo.argnames
        or any("request" in each.argnames for each in others)
        or any(each.func.__module__.startswith("_pytest.") for each in others)
    )
