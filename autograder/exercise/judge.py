"""One answer through one exercise's hidden tests, to a score and a message."""

import contextlib
import hashlib
import signal
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from autograder.course import CannotRun
from autograder.exercise.answer import Answer, Outcome
from autograder.exercise.score import Exercise, blank, scored, unscored
from autograder.exercise.slips import slip_like
from autograder.exercise.suite import Suite
from autograder.values.failures import Failure, OutOfPatience, Stopped
from autograder.values.verdicts import Hold

TEST_CPU_SECONDS = 20


class Overtime(BaseException):
    """Not an Exception, so that no library swallows it."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Bounds this process's own work on one answer."""

    def give_up(*_: object) -> None:
        raise Overtime

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, TEST_CPU_SECONDS)
    try:
        yield
    except Overtime:
        raise Hold(f"it could not be judged in {TEST_CPU_SECONDS} s") from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Judgement:
    def __init__(self, suite: Suite, answer: Answer) -> None:
        self.suite, self.answer, self.check = suite, answer, answer.check
        self.messages: list[str] = []
        self.failing: list[Outcome] = []
        self.fixtures: dict[str, Any] = {}
        self.was_stopped = False

    def exercise(self) -> Exercise:
        """A fault on this side is an `error` for a person to see, never a zero."""
        try:
            with time_limit():
                return self.score()
        except (CannotRun, OutOfPatience):
            raise
        except Hold as hold:
            return unscored(self.check, "error", f"A person must mark this: {hold}.")
        except Exception as error:
            # Only type and place: the error's text could quote the test or the right answer.
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
            fault = f"A person must mark this: the hidden test broke ({where})."
            return unscored(self.check, "error", fault)

    def score(self) -> Exercise:
        tests = self.suite.tests(self.check.name)
        if self.suite.fault or not tests:
            raise Hold(self.suite.fault or f"{self.suite.path.name} has no tests for it")
        outcomes = [outcome for test in tests if (outcome := self.passes(test)) is not None]
        if not outcomes:
            raise Hold("all its hidden tests were skipped")
        if all(outcomes):
            return scored(self.check, 1)
        if not any(outcomes) and not self.was_stopped and self.is_blank():
            return blank(self.check)
        exercise = scored(self.check, sum(outcomes) / len(outcomes), self.smallest_failure())
        exercise.behaviour = hashlib.sha256("\n".join(self.messages).encode()).hexdigest()[:16]
        if not self.was_stopped:
            slips = self.suite.slips(self.check.name)
            if known := slip_like(slips, self.answer, self.failing, self.fixtures):
                exercise.slip = known.name
                exercise.message += f"\n{known.hint}"
        return exercise

    def passes(self, test: pytest.Function) -> bool | None:
        if self.was_stopped:
            return False  # one endless loop costs the class one time limit
        self.answer.current = None
        try:
            self.suite.run(test, self.answer, self.fixtures)
        except pytest.skip.Exception:
            return None
        except (AssertionError, Stopped, pytest.fail.Exception) as error:
            if isinstance(error, AssertionError) and not self.suite.is_verdict(error):
                raise
            self.was_stopped = isinstance(error, Stopped)
            self.messages.append(self.answer.describe(error, test.function))
            self.failing += filter(None, [self.answer.current])
            return False
        return True

    def smallest_failure(self) -> str:
        """Tests run from simple to hard, so the first, unless it is long and another is short."""
        if self.was_stopped:
            return self.messages[-1]
        return min(self.messages, key=lambda message: max(len(message), 200))

    def failures(self) -> list[Failure]:
        outcomes = [vars(self.answer).get("found"), *(call.got for call in self.failing)]
        return [outcome for outcome in outcomes if isinstance(outcome, Failure)]

    def is_blank(self) -> bool:
        stub = ("NotImplementedError", self.check.name)
        unwritten = [(failure.name, failure.function) == stub for failure in self.failures()]
        return self.answer.found is ... or 0 < sum(unwritten) == len(self.messages)
