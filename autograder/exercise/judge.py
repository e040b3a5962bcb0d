"""Turn an answer's run through its hidden tests into a score and a message."""

import contextlib
import hashlib
import signal
import traceback
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course import CannotRun
from autograder.exercise.answer import Answer
from autograder.exercise.behaviour import Behaviour, is_same_behaviour
from autograder.exercise.hints import about_ending, hints_on
from autograder.exercise.outcomes import Outcome
from autograder.exercise.score import Exercise, blank, scored, unscored
from autograder.exercise.slips import Slip, slip_like
from autograder.exercise.stand_in import StandIn
from autograder.exercise.suite import Suite
from autograder.exercise.testing import FailedTest, Testing
from autograder.notebook.master import MasterCell
from autograder.values.failures import Failure, OutOfPatience, Overtime
from autograder.values.libraries import is_table, is_tensor
from autograder.values.messages import SHORT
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


class Judgement(Testing):
    """After `exercise()`, it also says how the tests failed."""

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
