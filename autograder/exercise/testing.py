"""Run one exercise's hidden tests on one answer, and note how each of them ends."""

import contextlib
import math
from collections.abc import Collection
from itertools import zip_longest
from typing import Any, NamedTuple

import pytest

from autograder.exercise.answer import Answer, RestIsSecret
from autograder.exercise.behaviour import Behaviour, seen_in
from autograder.exercise.blame import NotRaised, is_about_output, is_from_answer, reason_from
from autograder.exercise.describing import describe, has_a_story
from autograder.exercise.outcomes import Outcome
from autograder.exercise.runner import Raised
from autograder.exercise.suite import Suite
from autograder.values.failures import STOPPED, Failure, Stopped
from autograder.values.messages import Message
from autograder.values.opaque import holds_objects
from autograder.values.verdicts import BrokenRule, Hold


class FailedTest(NamedTuple):
    message: Message
    error: BaseException
    call: Outcome | None  # the call of the student's function that it failed on, if any
    failure: Failure | None  # the student's exception that the message quotes, if any
    is_about_output: bool  # and not about an object, an argument, a file or an exception


class Testing:
    """One answer's run through its tests."""

    def __init__(self, suite: Suite, answer: Answer) -> None:
        self.suite = suite
        self.answer = answer
        self.check = answer.check
        self.failed: list[FailedTest] = []
        self.fixtures: dict[str, Any] = {}
        self.was_stopped = False
        self.has_worked = False  # whether it passed a test that ran it or read its value
        self.is_plain = True  # whether only data passed, as arguments and outputs
        self.behaviour: Behaviour = []
        self.cleanups = contextlib.ExitStack()

    def share_passed(self) -> float:
        """Run the tests, and return the share of their weight that passed."""
        tests = self.suite.tests(self.check.name)
        if self.suite.fault or not tests:
            raise Hold(self.suite.fault or f"{self.suite.path.name} has no tests for it")
        try:
            results = {
                test: self.passes(test, then) for test, then in zip_longest(tests, tests[1:])
            }
        finally:
            self.suite.runner.finish(tests[0])
            self.cleanups.close()
        weights = {test: weight_of(test) for test in tests if results[test] is not None}
        if not (total := sum(weights.values())):
            raise Hold("all its hidden tests were skipped")
        return sum(weight for test, weight in weights.items() if results[test]) / total

    def passes(self, test: pytest.Function, then: pytest.Function | None) -> bool | None:
        """Run one test, and return whether it passed, or None if it was skipped."""
        if self.was_stopped:
            return False  # without running it, so that an endless loop costs only one time limit
        answer = self.answer
        raised, is_skipped = self.run(test, then)
        if answer.link and answer.link.changed:
            # A change must neither cost marks by spoiling the test's data, nor earn them that way.
            is_unusual, steps = answer.link.has_unusual_changes(), answer.link.steps
            if self.may_have_spoilt_the_test(raised[0].error) if raised else is_unusual:
                usual = (answer.terms.usual or ()) if is_unusual else ()
                raised, is_skipped = self.run(test, then, usual)
                if raised and not is_unusual and steps > 1:
                    # Later steps may build on the change, so tell of the run in which they saw it.
                    raised, is_skipped = self.run(test, then)
        if link := answer.link:
            was_caught = not raised and any(event.error for event in link.events)
            self.is_plain &= link.is_plain and not was_caught
            self.behaviour += [seen for event in link.events for seen in seen_in(event)]
        if not raised:
            self.has_worked |= not is_skipped and answer.was_run
            return None if is_skipped else True
        self.failed.append(self.failure_of(test, raised))
        self.behaviour.append(("failed", test.name))
        return False

    def run(
        self,
        test: pytest.Function,
        then: pytest.Function | None,
        written_back: Collection[str] | None = None,
    ) -> tuple[list[Raised], bool]:
        """Run one test, and return its exceptions and whether it was skipped."""
        answer = self.answer
        answer.start_test(test=test.name, written_back=written_back)
        verdict = self.suite.runner.run(test, answer, then, self.fixtures)
        raised = [each for each in verdict.raised if not isinstance(each.error, RestIsSecret)]
        # No `pytest.raises` may take a hang or a missing answer for the exception that it wants.
        fatal = answer.stopped or answer.unusable or (answer.link.fatal if answer.link else None)
        return [Raised(fatal, answer.current)] if fatal else raised, verdict.is_skipped

    def may_have_spoilt_the_test(self, error: BaseException) -> bool:
        """Whether a test found fault with an output, after the call changed the test's own data."""
        link = self.answer.link
        if not (link and link.originals) or link.fatal or is_from_answer(error, self.answer):
            return False
        gave_an_argument = any(id(event.output) in link.originals for event in link.events)
        return not gave_an_argument and is_about_output(error, self.suite.course, True)

    def failure_of(self, test: pytest.Function, raised: list[Raised]) -> FailedTest:
        answer, course, reasons = self.answer, self.suite.course, []
        for error, call in raised:
            if (reason := reason_from(error, answer, course)) is None:
                raise error
            reasons.append((reason, error, call))
        stops = [each for each in reasons if isinstance(each[0], Stopped)]
        self.was_stopped = bool(stops)
        reason, error, answer.current = (stops or reasons)[0]
        message = describe(answer, reason, test.function, error, course)
        failure = None if self.was_stopped else answer.failure_in_view()
        self.was_stopped |= failure is not None and failure.name == STOPPED
        is_about_more = isinstance(reason, NotRaised | BrokenRule)
        is_about_more = is_about_more or has_a_story(answer, error, course)
        if isinstance(reason, BrokenRule):
            self.behaviour.append(("used", reason.word))
        return FailedTest(message, reason, answer.current, failure, not is_about_more)

    def whole_behaviour(self) -> Behaviour:
        """What it did step by step, and then in the calls that were made in one trip."""
        gots = [call.got for call in self.answer.calls if not holds_objects(call.got)]
        named = [got.name if isinstance(got, Failure) else got for got in gots if got is not None]
        return self.behaviour + [("gave", each) for each in named]


def weight_of(test: pytest.Function) -> float:
    if (mark := test.get_closest_marker("weight")) is None:
        return 1
    match mark.args:
        case [int() | float() as weight] if 0 <= weight < math.inf:
            return weight
    raise Hold(f"the weight of {test.name} must be one number, 0 or more")
