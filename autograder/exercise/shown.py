"""Which inputs of an exercise's tests may be shown to students, and what the tests ask of them."""

from functools import cache
from typing import NamedTuple

import pytest

from autograder.exercise.answer import Answer, Expected, Source
from autograder.exercise.judge import Judgement
from autograder.exercise.recording import Demand, Equal, Notes, Recorder
from autograder.exercise.suite import Suite
from autograder.notebook.code import literal_in
from autograder.notebook.master import MasterCell
from autograder.values.codec import encode

OPTIONS = set("ABCDEFGH")
SHARE_HELD_BACK = 4  # one input in so many


class Recording(NamedTuple):
    notes: Notes
    raised: list[BaseException]
    is_skipped: bool


def record(
    suite: Suite, check: MasterCell, test: pytest.Function, refused: int | None = None
) -> Recording:
    variant_ids = suite.hook("variant_ids")
    student = next(iter(variant_ids(check.name)), None) if variant_ids else None
    notes = Notes(refused=refused)
    try:
        verdict = suite.runner.run(test, Recorder(check, notes, student), None, {})
    finally:
        suite.runner.finish(test)
    return Recording(notes, [error for error, _ in verdict.raised], verdict.is_skipped)


def necessary(suite: Suite, check: MasterCell, test: pytest.Function, notes: Notes) -> list[Demand]:
    """Keep the demands whose failure fails the test at once, unlike those joined by `or`."""

    def is_necessary(index: int) -> bool:
        again = record(suite, check, test, refused=index)
        failed = bool(again.raised) and isinstance(again.raised[0], AssertionError)
        is_last = len(again.notes.demands) == index + 1
        return failed and (is_last or "subtests" in test.fixturenames)

    return [demand for index, demand in enumerate(notes.demands) if is_necessary(index)]


@cache
def held_back(suite: Suite, check: MasterCell) -> frozenset[bytes]:
    """The last few inputs of each test that draws none from the seed. They stay secret."""
    shown = {
        sent
        for test in suite.shown.tests(check.name)
        for batch in record(suite.shown, check, test).notes.batches
        for sent in batch
    }
    secret: set[bytes] = set()
    for test in suite.tests(check.name):
        batches = record(suite, check, test).notes.batches
        inputs = list(dict.fromkeys(sent for batch in batches for sent in batch))
        if len(inputs) > 1 and shown.issuperset(inputs):
            secret.update(inputs[-max(1, len(inputs) // SHARE_HELD_BACK) :])
    return frozenset(secret)


def shown_judgement(
    suite: Suite, check: MasterCell, source: Source, student: str | None = None
) -> Judgement:
    """Prepare to judge a function on the shown inputs, which its messages may quote."""
    answer = Answer(check, source, student, is_shown=True, held_back=held_back(suite, check))
    answer.expected |= compared_one_by_one(suite.shown, check)
    return Judgement(suite.shown, answer)


@cache
def compared_one_by_one(suite: Suite, check: MasterCell) -> dict[bytes, Expected]:
    """The right outputs that tests give to `expect`, including those after a first failure."""
    expected = {}
    for test in suite.tests(check.name):
        for each in necessary(suite, check, test, record(suite, check, test).notes):
            if isinstance(each, Equal) and each.arguments is not None and not each.path:
                expected[encode(tuple(each.arguments))] = Expected(each.want, each.within, None)
    return expected


@cache
def is_choice(suite: Suite, check: MasterCell) -> bool:
    """Whether a few guesses would find an answer: it is some options' letters, or True or False."""
    if suite.reads_letters(check.name):
        return True
    if check.is_function:
        return False
    tests = suite.tests(check.name)
    demands = (demand for test in tests for demand in record(suite, check, test).notes.demands)
    wants = [each.want for each in demands if isinstance(each, Equal) and not each.path]
    typed = literal_in(check.answer.solution, check.name) if check.answer else None
    return any(isinstance(value, bool) or are_options(value) for value in (*wants, typed))


def are_options(want: object) -> bool:
    items = want if isinstance(want, set | frozenset | list | tuple) else [want]
    return bool(items) and all(isinstance(item, str) and item.upper() in OPTIONS for item in items)
