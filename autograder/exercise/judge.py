"""Run one exercise's hidden tests on one answer, to get a score and a message."""

import contextlib
import hashlib
import math
import signal
import traceback
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from autograder.course import CannotRun
from autograder.exercise.answer import Answer, RestIsSecret
from autograder.exercise.behaviour import Behaviour, is_same_behaviour, seen_in
from autograder.exercise.blame import NotRaised, is_about_output, is_from_answer, reason_from
from autograder.exercise.describing import describe, has_a_story
from autograder.exercise.hints import about_ending, hints_on
from autograder.exercise.outcomes import Outcome
from autograder.exercise.runner import Raised
from autograder.exercise.score import Exercise, blank, scored, unscored
from autograder.exercise.slips import Slip, slip_like
from autograder.exercise.stand_in import StandIn
from autograder.exercise.suite import Suite
from autograder.notebook.master import MasterCell
from autograder.values.failures import STOPPED, Failure, OutOfPatience, Overtime, Stopped
from autograder.values.libraries import is_table, is_tensor
from autograder.values.messages import SHORT, Message
from autograder.values.opaque import holds_objects
from autograder.values.verdicts import BrokenRule, Hold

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
    is_about_output: bool  # and not about an object, an argument, a file or an exception


class Judgement:
    """One answer's run through its tests. After `exercise()`, it also says how they failed."""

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
            frames, tests = traceback.extract_tb(error.__traceback__), str(self.suite.folder)
            place = [frames[-1], *(each for each in frames if each.filename.startswith(tests))][-1]
            where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
            fault = f"A person must mark this: the hidden test broke ({where})."
            return unscored(self.check, "error", fault)

    def score(self) -> Exercise:
        share = self.share_passed()
        if share == 1:
            return scored(self.check, 1)
        if not self.has_worked and not self.was_stopped and self.is_blank():
            return blank(self.check)
        messages = "\n".join(test.message.text() for test in self.failed)
        behaviour = hashlib.sha256(messages.encode()).hexdigest()[:16]
        reported, known = self.test_to_report(), None if self.was_stopped else self.slip()
        hints = [known.hint] if known else []
        if reported.is_about_output:
            if not (known or self.was_stopped):
                slips = self.suite.slips(self.check.name)
                hints = hints_on(self.answer, reported.error, reported.call, slips)
            hints.insert(0, about_ending(self.answer, reported.call))
        message = reported.message.text(*hints)
        slip, hint = (known.name, known.hint) if known else (None, "")
        exercise = scored(self.check, share)
        return replace(exercise, message=message, slip=slip, hint=hint, behaviour=behaviour)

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
        if not sum(weights.values()):
            raise Hold("all its hidden tests were skipped")
        return sum(weight for test, weight in weights.items() if results[test]) / sum(
            weights.values()
        )

    def passes(self, test: pytest.Function, then: pytest.Function | None) -> bool | None:
        """Run one test, and return whether it passed, or None if it was skipped."""
        if self.was_stopped:
            return False  # without running it, so that an endless loop costs only one time limit
        answer = self.answer
        raised, is_skipped = self.run(test, then)
        if answer.link and answer.link.changed:
            # A change must neither cost marks by spoiling the test's data, nor earn them that way.
            is_unusual = answer.link.has_unusual_changes()
            if self.may_have_spoilt_the_test(raised[0].error) if raised else is_unusual:
                usual = (answer.terms.usual or ()) if is_unusual else ()
                raised, is_skipped = self.run(test, then, usual)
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
        is_unusual = isinstance(reason, NotRaised | BrokenRule) or has_a_story(
            answer, error, course
        )
        if isinstance(reason, BrokenRule):
            self.behaviour.append(("used", reason.word))
        return FailedTest(message, reason, answer.current, failure, not is_unusual)

    def slip(self) -> Slip | None:
        """Return the first slip that the answer behaves exactly like, or None."""
        slips, answer = self.suite.slips(self.check.name), self.answer
        if self.is_plain and all(test.is_about_output for test in self.failed):
            return slip_like(slips, answer, self.failing_calls(), self.fixtures)
        by_rule = [each for each in slips if each.when]
        if known := slip_like(by_rule, answer, self.failing_calls(), self.fixtures):
            return known
        own = self.whole_behaviour()
        for each in slips:
            if is_same_behaviour(own, behaviour_of(each, self.suite, self.check, answer.held_back)):
                return each
        return None

    def whole_behaviour(self) -> Behaviour:
        """What it did step by step, and then in the calls that were made in one trip."""
        gots = [call.got for call in self.answer.calls if not holds_objects(call.got)]
        named = [got.name if isinstance(got, Failure) else got for got in gots if got is not None]
        return self.behaviour + [("gave", each) for each in named]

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
        """List the exceptions from reading the answer's name, and from its failed tests."""
        found = vars(self.answer).get("found")  # only if cached: do not ask the sandbox now
        outcomes = [found, *(test.failure for test in self.failed if test.failure is not found)]
        return [outcome for outcome in outcomes if isinstance(outcome, Failure)]

    def goes_beyond_plain_data(self) -> bool:
        """Whether the tests met an object, callback, file, exception, table or tensor."""
        outputs = [vars(self.answer).get("found"), *(call.got for call in self.answer.calls)]
        has_tables = any(is_table(each) or is_tensor(each) for each in outputs)
        return (
            has_tables
            or self.answer.has_own_comparison
            or not self.is_plain
            or (self.answer.was_used and not self.answer.calls)
        )

    def saw_a_value(self) -> bool:
        """Whether the tests judged a value, formula or choice that the notebook did give."""
        found = vars(self.answer).get("found", ...)
        is_missing = found is ... or (isinstance(found, Failure) and found.name == "NameError")
        return not (is_missing or self.answer.is_function or self.check.is_function)

    def is_blank(self) -> bool:
        """Whether the answer is still `...`, or every test met the stub's NotImplementedError."""
        from_stub = sum(
            failure.name == "NotImplementedError"
            and failure.function.partition(".")[0] == self.check.name
            for failure in self.failures()
        )
        return self.answer.found is ... or (from_stub > 0 and from_stub == len(self.failed))


def weight_of(test: pytest.Function) -> float:
    if (mark := test.get_closest_marker("weight")) is None:
        return 1
    match mark.args:
        case [int() | float() as weight] if 0 <= weight < math.inf:
            return weight
    raise Hold(f"the weight of {test.name} must be one number, 0 or more")


def judging(
    suite: Suite, check: MasterCell, make: Callable[..., Any] | Slip, **others: Any
) -> Judgement:
    """Prepare to judge a slip or another made-up answer, as if a student had handed it in."""
    given = suite.course.source / suite.assignment
    source = StandIn(check, make.function if isinstance(make, Slip) else make, others, given)
    judgement = Judgement(suite, Answer(check, source))
    judgement.cleanups.callback(source.close)
    if isinstance(make, Slip):
        source.written = make.function
        if not check.is_function:  # a value's slip may take the tests' fixtures as arguments
            source.make = partial(make.value, judgement.fixtures)
    return judgement


@lru_cache(maxsize=256)
def behaviour_of(
    known: Slip, suite: Suite, check: MasterCell, held_back: frozenset[bytes]
) -> Behaviour:
    judgement = judging(suite, check, known)
    judgement.answer.held_back = held_back
    try:
        judgement.share_passed()
    except Exception:  # `verify` reports a slip that breaks a test
        return [("broke", None)]
    return judgement.whole_behaviour()
