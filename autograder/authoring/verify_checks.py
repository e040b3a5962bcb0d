"""The part of `foldlab verify` about what students are shown: checks, and shown inputs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from autograder.authoring import stand_ins
from autograder.exercise.deriving import derive_lesson
from autograder.exercise.judge import judging
from autograder.exercise.outcomes import received
from autograder.exercise.recording import Avoids
from autograder.exercise.shown import minds_changes, record, shown_judgement
from autograder.exercise.suite import Suite
from autograder.marking.plan import import_of
from autograder.marking.run import Run
from autograder.marking.sitting import Sitting
from autograder.notebook.assignment import judges_only_form
from autograder.notebook.files import Cell
from autograder.notebook.master import CALLS_CHECK, CODE_FILE, DATA_FILE, MasterCell
from autograder.notebook.repair import Placed
from autograder.practice.bundle import bundle
from autograder.practice.checking import verdict_on
from autograder.practice.data import Lesson, lesson_text, read_lesson
from autograder.practice.verdicts import CheckFailed
from autograder.values.failures import Failure
from autograder.values.verdicts import BrokenRule

NOTE = "Note: "  # starts a line that is worth knowing, but is no fault


def is_plain(baseline: Run, suite: Suite, check: MasterCell) -> bool:
    """Whether an exercise's tests only look at the numbers, text and containers that it gives."""
    tests = suite.tests(check.name)
    demands = (each for test in tests for each in record(suite, check, test).notes.demands)
    has_rules = any(isinstance(each, Avoids) for each in demands)
    return (
        check not in baseline.elaborate
        and not has_rules
        and not any(minds_changes(suite, check, test) for test in tests)
    )


def check_problems(run: Run, suite: Suite) -> Iterator[str]:
    """Try the master and the slips on the checks, and a table of all that is shown on the tests."""
    master, conditions = run.plan.master, run.conditions
    lesson = None
    if master.has_practice:
        text = lesson_text(derive_lesson(suite, [master]))
        lesson = read_lesson(text, master.folder)
        files = {**conditions.files, CODE_FILE: bundle(), DATA_FILE: text.encode()}
        conditions = replace(conditions, files=files)
    with closing(Sitting(conditions)) as sitting:
        for placed in run.plan.steps():
            check = placed.master_cell
            if check is None or check not in run.plan.hidden:
                sitting.run(placed)
                continue
            if check.module:
                sitting.run(import_of(check))
            is_derived = lesson and check.name in lesson.exercises and is_derived_check(check)
            records = check.is_function and check not in run.elaborate and not is_derived
            source = stand_ins.recording_cell(check) if records else check.released
            if failure := sitting.run(Placed(Cell("code", source))).failure:
                yield f"{check.name}: the master fails its visible check. {failure}"
                continue
            if lesson and is_derived and not judges_only_form(suite.course, master.assignment):
                yield from verdict_problems(suite, check, lesson)
            if check in run.called:
                printed = received(sitting.look("_examples")) if records else []
                examples = [] if isinstance(printed, Failure) else printed
                yield from table_problems(
                    suite, check, sitting, examples, is_plain(run, suite, check)
                )


def is_derived_check(check: MasterCell) -> bool:
    return bool(CALLS_CHECK.search(check.released))


def verdict_problems(suite: Suite, check: MasterCell, lesson: Lesson) -> Iterator[str]:
    """Check that a check judges its exercise, and fails each slip with its hint or a property."""
    practice = lesson.exercises[check.name]
    if practice.kind == "choice":
        return
    if not practice.is_judged:
        yield f"{NOTE}the check of {check.name} cannot judge all that is tested, so it shows no ✓."
        return
    practice = replace(practice, module="", avoided=[])  # a slip is no notebook's code
    for slip in suite.slips(check.name):
        judgement = judging(suite, check, slip)
        judgement.exercise()  # a value's slip may need the tests' fixtures
        if judgement.failed and all(
            isinstance(each.error, BrokenRule) for each in judgement.failed
        ):
            continue
        answer = slip.function if practice.kind == "function" else slip.value(judgement.fixtures)
        try:
            verdict_on(practice, lesson, {check.name: answer})
            yield f"{check.name}: the slip {slip.name} passes its check."
        except CheckFailed as failed:
            others = [each.hint for each in practice.slips if each.hint != slip.hint]
            is_mistaken = any(hint in str(failed) for hint in others)
            if slip.hint not in str(failed) and (is_mistaken or not practice.properties):
                yield f"{check.name}: its check does not give the slip {slip.name} its own hint."


def table_problems(
    suite: Suite,
    check: MasterCell,
    master: Sitting,
    printed: list[stand_ins.Example],
    is_plain: bool,
) -> Iterator[str]:
    """Check that a table of the right output for every shown input earns nothing."""
    judgement = shown_judgement(suite, check, master)
    exercise = judgement.exercise()
    master.leave()
    if exercise.status != "passed":
        yield f"{check.name}: the master does not pass on the shown inputs. {exercise.message}"
    elif judgement.answer.calls and not judgement.answer.is_complete:
        shown = [
            (call.arguments, call.got)
            for call in judgement.answer.calls
            if not isinstance(call.got, Failure)
        ]
        memorisers = stand_ins.memorisers([*printed, *shown])
        scores = [stand_ins.judge(suite, check, each).score or 0 for each in memorisers]
        # Beyond plain data, a test may ask only for a rule to be kept, which a table can do.
        if (best := max(scores, default=0)) and (is_plain or best == check.points):
            yield (
                f"{check.name}: knowing only the shown inputs scores {best:g}. Each test needs "
                "inputs from `seeded`, whose right outputs differ."
            )
