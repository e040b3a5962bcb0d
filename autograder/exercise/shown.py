"""Which inputs of an exercise's tests may be shown to students, and what the tests ask of them."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import pytest

from autograder.exercise.answer import Answer
from autograder.exercise.cases import Expected
from autograder.exercise.judge import Judgement
from autograder.exercise.outcomes import Source
from autograder.exercise.recording import Demand, Equal, Notes, Recorder
from autograder.exercise.suite import Suite
from autograder.notebook.code import literal_in
from autograder.notebook.master import MasterCell
from autograder.values.codec import encode_if_small
from autograder.values.reading import OPTIONS

SHARE_HELD_BACK = 4  # one input in so many


class Recording(NamedTuple):
    notes: Notes
    raised: list[BaseException]
    is_skipped: bool


@cache
def record(
    suite: Suite,
    check: MasterCell,
    test: pytest.Function,
    refused: int | None = None,
    meddles: bool = False,
) -> Recording:
    variant_ids = suite.hook("variant_ids")
    student = next(iter(variant_ids(check.name)), None) if variant_ids else None
    notes = Notes(refused=refused, meddles=meddles)
    try:
        verdict = suite.runner.run(test, Recorder(check, notes, student), None, {})
    finally:
        suite.runner.finish(test)
    if notes.calls and not verdict.raised:  # otherwise they may only be a test's first steps
        notes.batches.append(notes.calls)
    return Recording(notes, [error for error, _ in verdict.raised], verdict.is_skipped)


def minds_changes(suite: Suite, check: MasterCell, test: pytest.Function) -> bool:
    """Whether a test looks at what a call has done to its arguments."""
    if not record(suite, check, test).notes.could_meddle:
        return False
    return any(isinstance(e, AssertionError) for e in record(suite, check, test, None, True).raised)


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
    by_test: dict[str, list[bytes]] = defaultdict(list)  # a parametrized test counts as one
    for test in suite.tests(check.name):
        for batch in record(suite, check, test).notes.batches:
            by_test[test.originalname] += batch
    secret: set[bytes] = set()
    for repeated in by_test.values():
        inputs = list(dict.fromkeys(filter(None, repeated)))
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
    expected: dict[bytes, Expected] = {}
    for test in suite.tests(check.name):
        for each in necessary(suite, check, test, record(suite, check, test).notes):
            if isinstance(each, Equal) and each.arguments is not None and not each.path:
                sent = encode_if_small(tuple(each.arguments))
                expected |= {sent: Expected(each.want, each.within, None)} if sent else {}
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
    typed = literal_in(check.model, check.name)
    return any(isinstance(value, bool) or are_options(value) for value in (*wants, typed))


def are_options(want: object) -> bool:
    items = want if isinstance(want, set | frozenset | list | tuple) else [want]
    return bool(items) and all(isinstance(item, str) and item.upper() in OPTIONS for item in items)
