"""Check a function on the shown inputs, and explain why it fails."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from types import FrameType
from typing import Any, NamedTuple

from autograder.practice.data import Case, Lesson, Practice, unflat
from autograder.practice.limits import TimeUp, run_within
from autograder.practice.modules import is_in_a_module
from autograder.values.arguments import call_with
from autograder.values.compare import expect, expect_unchanged
from autograder.values.diagnosis import Slipped, diagnose, has_output, same_outcome
from autograder.values.failures import BAD_DATA, STOPPED, Failure
from autograder.values.flat import BadData, as_data
from autograder.values.messages import SHORT, Call, Message, about_failure, about_none, about_output
from autograder.values.opaque import holds_objects
from autograder.values.places import IsStudents, ending_of, failure_at, failure_from
from autograder.values.regions import region_of
from autograder.values.relations import Trial
from autograder.values.seals import behaviour_digest
from autograder.values.verdicts import Hold, Mismatch, Wrong

Function = Callable[..., Any]


class Test(NamedTuple):
    """One shown input, and a test of the output and of the arguments as the call left them."""

    arguments: Any  # flattened, so that each call gets a fresh copy
    expect_right: Function


class Attempt(NamedTuple):
    test: Test
    got: Any  # data, or the Failure that came instead
    error: AssertionError | None

    @property
    def is_right(self) -> bool:
        return self.error is None


def expect_case(case: Case, parameters: list[str], got: Any, left: Any) -> None:
    want = unflat(case.want)
    expect(got, want, case.within, case.largest)
    if case.is_strict and not isinstance(got, type(want)) and isinstance(want, list | tuple):
        raise Mismatch(f"that should be a {type(want).__name__}", want, is_about_form=True)
    for place in case.unchanged:
        expect_unchanged(as_data(left[place]), unflat(case.arguments)[place], parameters[place])


def expect_property(holds: Function, arguments: Any, got: Any, _: Any) -> None:
    try:
        call_with(partial(holds, got), unflat(arguments))
    except (TypeError, AttributeError):
        if holds_objects(got):
            raise Hold("only the grader can try the object that it gives") from None
        raise Wrong("that is not the kind of result that is asked for") from None


def is_students(frame: FrameType, names: dict[str, Any], lesson: Lesson) -> bool:
    function = frame.f_code.co_qualname.partition(".")[0]
    is_in_notebook = frame.f_globals is names and function not in lesson.given
    return is_in_notebook or is_in_a_module(frame, lesson)


def where_stopped(time_up: TimeUp, seconds: float, is_own: IsStudents) -> Failure:
    text = f"was still running after {seconds:g} s"
    own = [step for step in time_up.stack if is_own(step[0])]
    return failure_at(*own[-1], STOPPED, text) if own else Failure(STOPPED, text)


class FunctionCheck:
    """One function's run through its shown inputs."""

    def __init__(self, practice: Practice, lesson: Lesson, names: dict[str, Any]) -> None:
        self.practice = practice
        self.lesson = lesson
        self.names = names
        self.function = names[practice.name]

    @cached_property
    def tests(self) -> list[Test]:
        parameters = self.practice.parameters
        cases = self.practice.cases
        tests = [Test(case.arguments, partial(expect_case, case, parameters)) for case in cases]
        for released in self.practice.properties:
            holds = self.lesson.test_of(released)
            inputs = released.inputs or []
            tests += [Test(each, partial(expect_property, holds, each)) for each in inputs]
        return tests

    def is_students(self, frame: FrameType) -> bool:
        return is_students(frame, self.names, self.lesson)

    @cached_property
    def attempts(self) -> list[Attempt]:
        return list(self.attempt_all())

    def attempt_all(self) -> Iterator[Attempt]:
        for test in self.tests:
            yield (attempt := self.attempt(test))
            if isinstance(attempt.got, Failure) and attempt.got.name == STOPPED:
                return

    def attempt(self, test: Test) -> Attempt:
        arguments = unflat(test.arguments, with_tensors=True)
        try:
            got = run_within(
                self.practice.seconds, lambda: as_data(call_with(self.function, arguments))
            )
        except TimeUp as time_up:
            return Attempt(
                test, where_stopped(time_up, self.practice.seconds, self.is_students), Wrong()
            )
        except BadData as error:
            return Attempt(test, Failure(BAD_DATA, str(error)), Wrong())
        except (Exception, SystemExit) as error:
            return Attempt(test, failure_from(error, str(error), self.is_students), Wrong())
        try:
            test.expect_right(got, arguments)
        except AssertionError as error:
            return Attempt(test, got, error)
        return Attempt(test, got, None)

    @cached_property
    def with_results(self) -> list[Attempt]:
        """The attempts that neither raised nor gave None, which would be another mistake."""
        return [each for each in self.attempts if each.is_right or has_output(each.got)]

    @cached_property
    def reported(self) -> Attempt | None:
        """The failed attempt to tell of: one that was stopped, or else the first short one."""
        failed = [attempt for attempt in self.attempts if not attempt.is_right]
        if failed and isinstance(last := failed[-1].got, Failure) and last.name == STOPPED:
            return failed[-1]
        return min(failed, key=lambda each: max(len(self.about(each).text()), SHORT), default=None)

    def about(self, attempt: Attempt) -> Message:
        call = Call(self.practice.name, self.practice.parameters, unflat(attempt.test.arguments))
        if isinstance(attempt.got, Failure):
            return about_failure(call, attempt.got)
        return about_output(call, attempt.got, attempt.error or Wrong(), str(attempt.error))

    def ending(self, attempt: Attempt) -> str:
        """If a call gave None, say where the function ended."""
        if attempt.got is not None:
            return ""
        call = partial(call_with, self.function, unflat(attempt.test.arguments, with_tensors=True))
        try:
            ending = run_within(self.practice.seconds, lambda: ending_of(call, self.is_students))
        except Exception:  # it did not repeat itself
            return ""
        return about_none(self.practice.name, ending)

    @cached_property
    def slips(self) -> list[Slipped]:
        return [Slipped(hint, list(map(outcome, outputs))) for hint, outputs in self.practice.slips]

    def slip_hint(self) -> str:
        """The hint of the first slip that the function behaves exactly like, or ""."""
        if not self.practice.cases:
            own = behaviour_digest(attempt.got for attempt in self.attempts)
            return next((hint for hint, known in self.practice.slips if own and own == known), "")
        gots = [attempt.got for attempt in self.attempts[: len(self.practice.cases)]]
        if len(gots) < len(self.practice.cases) or all(each.is_right for each in self.trials):
            return ""
        alike = (slip for slip in self.slips if all(map(same_outcome, gots, slip.outputs)))
        return next((slip.hint for slip in alike), "")

    @cached_property
    def trials(self) -> list[Trial]:
        """The cases that were tried. One whose only fault is a changed argument counts as right."""
        return [
            Trial(unflat(case.arguments), got, unflat(case.want), has_right_output(got, error))
            for case, (_, got, error) in zip(self.practice.cases, self.attempts, strict=False)
        ]

    def diagnosis(self) -> list[str]:
        at = next(at for at, each in enumerate(self.attempts) if each is self.reported)
        if at >= len(self.practice.cases):  # a property failed, and has no right output
            verdicts = [(unflat(each.test.arguments), each.is_right) for each in self.attempts]
            return [region_of(verdicts, self.practice.parameters)]
        return diagnose(self.trials, at, self.practice.parameters, self.slips)


def has_right_output(got: Any, error: AssertionError | None) -> bool:
    return not (isinstance(got, Failure) or isinstance(error, Mismatch))


def outcome(stored: list[Any]) -> Any:
    """Read a slip's output, which is stored alone, or else its exception's name and text."""
    return unflat(stored[0]) if len(stored) == 1 else Failure(*stored)
