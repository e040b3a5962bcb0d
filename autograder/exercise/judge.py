"""Run one exercise's hidden tests on one answer, to get a score and a message."""

import contextlib
import hashlib
import signal
import traceback
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from autograder.course import CannotRun
from autograder.exercise.answer import Answer, Outcome, RestIsSecret
from autograder.exercise.hints import about_ending, hints_on
from autograder.exercise.score import Exercise, blank, scored, unscored
from autograder.exercise.slips import slip_like
from autograder.exercise.suite import Suite
from autograder.values.failures import STOPPED, Failure, OutOfPatience, Overtime, Stopped
from autograder.values.messages import SHORT, Message
from autograder.values.verdicts import Hold

TEST_CPU_SECONDS = 20


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Raise Hold if the block uses more than TEST_CPU_SECONDS of this process's time."""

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


class FailedTest(NamedTuple):
    message: Message
    error: BaseException
    call: Outcome | None  # the call of the student's function that it failed on, if any
    failure: Failure | None  # the student's exception that the message quotes, if any


class Judgement:
    """One answer's run through its tests. After `exercise()`, it also says how they failed."""

    def __init__(self, suite: Suite, answer: Answer) -> None:
        self.suite = suite
        self.answer = answer
        self.check = answer.check
        self.failed: list[FailedTest] = []
        self.fixtures: dict[str, Any] = {}
        self.was_stopped = False

    def exercise(self) -> Exercise:
        """Run the tests and return the score.

        A fault in a test or in the grader gives the status `error`, for a person to mark. It never
        gives a zero.
        """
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
        try:
            results = [self.passes(test, then) for test, then in zip_longest(tests, tests[1:])]
        finally:
            self.suite.runner.finish(tests[0])
        outcomes = [result for result in results if result is not None]
        if not outcomes:
            raise Hold("all its hidden tests were skipped")
        if all(outcomes):
            return scored(self.check, 1)
        if not any(outcomes) and not self.was_stopped and self.is_blank():
            return blank(self.check)
        share = sum(outcomes) / len(outcomes)
        exercise = scored(self.check, share)
        messages = "\n".join(test.message.text() for test in self.failed)
        behaviour = hashlib.sha256(messages.encode()).hexdigest()[:16]
        slips = [] if self.was_stopped else self.suite.slips(self.check.name)
        reported = self.test_to_report()
        known = slip_like(slips, self.answer, self.failing_calls(), self.fixtures)
        hints = [known.hint] if known else []
        if not (known or self.was_stopped):
            hints = hints_on(self.answer, reported.error, reported.call, slips)
        message = reported.message.text(about_ending(self.answer, reported.call), *hints)
        slip, hint = (known.name, known.hint) if known else (None, "")
        return replace(exercise, message=message, slip=slip, hint=hint, behaviour=behaviour)

    def passes(self, test: pytest.Function, then: pytest.Function | None) -> bool | None:
        """Run one test, and return whether it passed, or None if it was skipped."""
        if self.was_stopped:
            return False  # without running it, so that an endless loop costs only one time limit
        self.answer.current = None
        verdict = self.suite.runner.run(test, self.answer, then, self.fixtures)
        raised = [each for each in verdict.raised if not isinstance(each.error, RestIsSecret)]
        if not raised:
            return None if verdict.is_skipped else True
        reasons = []
        for error, call in raised:
            if (reason := self.suite.reason_from(error)) is None:
                raise error
            reasons.append((reason, call))
        stops = [(reason, call) for reason, call in reasons if isinstance(reason, Stopped)]
        self.was_stopped = bool(stops)
        reason, self.answer.current = (stops or reasons)[0]
        message = self.answer.describe(reason, test.function)
        failure = None if self.was_stopped else self.answer.failure_in_view()
        self.was_stopped |= failure is not None and failure.name == STOPPED
        self.failed.append(FailedTest(message, reason, self.answer.current, failure))
        return False

    def test_to_report(self) -> FailedTest:
        """Choose the failed test that the student is told about.

        Tests run from simple to hard, so it is the first one with a short message, or else the one
        with the shortest. A test that had to be stopped comes before all others.
        """
        if self.was_stopped:
            return self.failed[-1]
        return min(self.failed, key=lambda test: max(len(test.message.text()), SHORT))

    def failing_calls(self) -> list[Outcome]:
        return [test.call for test in self.failed if test.call]

    def failures(self) -> list[Failure]:
        """List the exceptions from reading the answer's name, and from its failing calls."""
        found = vars(self.answer).get("found")  # only if cached: do not ask the sandbox now
        outcomes = [found, *(call.got for call in self.failing_calls())]
        return [outcome for outcome in outcomes if isinstance(outcome, Failure)]

    def saw_a_value(self) -> bool:
        """Whether the tests judged a value, formula or choice that the notebook did give."""
        found = vars(self.answer).get("found", ...)
        is_missing = found is ... or (isinstance(found, Failure) and found.name == "NameError")
        return not (is_missing or self.answer.is_function or self.check.is_function)

    def is_blank(self) -> bool:
        """Whether the answer is still `...`, or every test met the stub's NotImplementedError."""
        from_stub = sum(
            failure.name == "NotImplementedError" and failure.function == self.check.name
            for failure in self.failures()
        )
        return self.answer.found is ... or (from_stub > 0 and from_stub == len(self.failed))
