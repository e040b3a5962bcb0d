"""`check("NAME")`: judge one answer in a running notebook, as far as the released data allows."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from autograder.notebook.code import functions_in, uses_caret
from autograder.practice import history
from autograder.practice.data import DATA_FILE, Lesson, Practice, read_lesson
from autograder.practice.functions import Attempt, FunctionCheck
from autograder.practice.modules import names_in_module, require_rules_kept, source_of
from autograder.practice.objects import require_properties
from autograder.practice.sealed import FormulaCheck, expect_entries, expect_form, value_hint
from autograder.practice.sources import functions_used_by
from autograder.practice.verdicts import CheckFailed, NotAnswered
from autograder.values.advice import (
    STUB_LEFT,
    about_failed_cell,
    advice_on,
    advice_on_caret,
    advice_on_order,
)
from autograder.values.failures import STOPPED, Failure
from autograder.values.flat import BadData, as_data, at_a_glance
from autograder.values.libraries import is_from
from autograder.values.messages import NOT_JUDGED, about_value
from autograder.values.opaque import holds_objects
from autograder.values.reading import letters
from autograder.values.verdicts import Hold

Names = dict[str, Any]
RUN_ITS_CELL = "Run the cell that defines it, and then this one."


def check(name: str) -> None:
    """Try the notebook's answer of this name. Print a line, or raise an AssertionError."""
    lesson = released_lesson()
    if name not in lesson.exercises:
        raise CheckFailed(f"{DATA_FILE} has no exercise called {name}. Fetch the lesson again.")
    try:
        print(verdict_on(lesson.exercises[name], lesson, sys._getframe(1).f_globals))
    except CheckFailed as failed:
        raise failed.with_traceback(None) from None


def released_lesson() -> Lesson:
    path = Path(__file__).with_name(DATA_FILE)
    if not path.exists():
        raise CheckFailed(f"{path} is missing. It comes with the lesson: fetch that again.")
    return lesson_in(path, path.stat().st_mtime_ns)


@cache
def lesson_in(path: Path, changed: int) -> Lesson:
    """Read a data file once for each time that it has `changed`."""
    return read_lesson(path.read_text(encoding="utf-8-sig"), path.parent)


def verdict_on(practice: Practice, lesson: Lesson, names: Names) -> str:
    """Return the line to print about an answer, or raise CheckFailed."""
    name = practice.name
    if practice.module:
        names = names_in_module(practice, lesson)
        failure, source = None, source_of(practice.module, lesson)
    else:
        failure, source = history.why_stale(name)
    if failure:
        advice = advice_for(practice, failure, source, names)
        raise CheckFailed("\n".join(filter(None, [about_failed_cell(name, failure), *advice])))
    if name not in names:
        where = (
            f"Define it in {practice.module}, and save that." if practice.module else RUN_ITS_CELL
        )
        raise NotAnswered(name, where)
    if names[name] is ...:
        raise NotAnswered(name, STUB_LEFT if source.count(f"{name} =") > 1 else "")
    try:
        if practice.kind == "function":
            right = check_function(practice, lesson, names, source)
        else:
            right = check_value(practice, lesson, names, source)
        require_rules_kept(practice, lesson)
    except Hold as hold:
        return f"· {name} is {NOT_JUDGED}: {hold}."
    return f"✓ {name} {right}." if practice.is_judged else f"· {name} is {NOT_JUDGED}."


def advice_for(practice: Practice, failure: Failure | None, source: str, names: Names) -> list[str]:
    caret = advice_on_caret(failure, practice.kind == "function") if uses_caret(source) else ""
    return [advice_on(failure, practice.name, names), caret]


def check_value(practice: Practice, lesson: Lesson, names: Names, source: str) -> str:
    formula = None
    try:
        got = as_data(at_a_glance(names[practice.name]))
    except BadData as error:
        if "too large" in str(error):
            raise Hold("it is too large for a check") from None
        raise CheckFailed(f"{practice.name} cannot be used: {error}.") from None
    if holds_objects(got) and practice.kind == "value" and not practice.entries:
        require_properties(practice, lesson, names)
        return "is right in every way tried"
    if isinstance(names[practice.name], Iterator):
        raise Hold("trying it would use it up")
    try:
        expect_form(practice, got)
        if practice.kind == "choice":
            letters(got)
        elif practice.kind == "formula":
            formula = FormulaCheck(practice, got)
            formula.expect_right()
            formula = None  # its values are right, so no hint about them is true
        else:
            expect_entries(practice.entries, got)
        for released in practice.properties:
            lesson.test_of(released)(got)
    except AssertionError as error:
        hint = formula.hint() if formula else ""
        if practice.kind == "value":
            hint = value_hint(practice, got)
        hints = [hint] if hint else advice_for(practice, None, source, names)
        raise CheckFailed(about_value(practice.name, got, str(error)).text(*hints)) from None
    return "is right at every point tried" if is_from(got, "sympy", "Basic") else "is right"


def check_function(practice: Practice, lesson: Lesson, names: Names, source: str) -> str:
    if not callable(names[practice.name]):
        raise CheckFailed(f"{practice.name} should be a function.")
    if is_stub(names[practice.name]):
        raise NotAnswered(practice.name)
    require_properties(practice, lesson, names)
    if not practice.has_inputs:
        return "is right in every way tried"
    run = FunctionCheck(practice, lesson, names)
    if run.reported is None:
        count = len(run.attempts)
        return (
            f"is right on all {count} inputs tried" if count > 1 else "is right on the input tried"
        )
    failure = run.reported.got if isinstance(run.reported.got, Failure) else None
    if failure and failure.name == "NotImplementedError" and failure.function in lesson.exercises:
        is_own = failure.function == practice.name
        raise NotAnswered(failure.function, STUB_LEFT if is_own else f"{practice.name} calls it.")
    hints = hints_on(run, run.reported, failure, source)
    raise CheckFailed(run.about(run.reported).text(*hints))


def is_stub(function: Any) -> bool:
    if isinstance(function, type):
        methods = [each for each in vars(function).values() if hasattr(each, "__code__")]
        return bool(methods) and all(map(is_stub, methods))
    code = getattr(function, "__code__", None)
    is_empty = code is not None and len(code.co_code) < 40
    return is_empty and function.__code__.co_names == ("NotImplementedError",)


def hints_on(
    run: FunctionCheck, attempt: Attempt, failure: Failure | None, source: str
) -> list[str]:
    """Explain a failure by an earlier answer, a slip, the outputs, or an edit that mends it."""
    if failure and failure.name == STOPPED:
        return ["Does every loop and every chain of calls end, without doing the same work again?"]
    name, asked = run.practice.name, run.practice.parameters
    if order := advice_on_order(name, functions_in(source).get(name, []), asked):
        return [order]
    if earlier := wrong_earlier_answer(run):
        return [f"It calls {earlier}, which fails its own check. Mend that first."]
    if hint := run.slip_hint():
        return [run.ending(attempt), hint]
    hints = [run.ending(attempt), *run.diagnosis()]
    if failure or attempt.got is None:
        return [*hints, *advice_for(run.practice, failure, source, run.names)]
    if not run.practice.properties and all(trial.is_right for trial in run.trials):
        return []  # it changed an argument, which needs no more words
    from autograder.practice.edits import line_to_edit  # most checks never need it

    return [*hints, line_to_edit(run)]


def wrong_earlier_answer(run: FunctionCheck) -> str:
    exercises, used = run.lesson.exercises, functions_used_by(run.practice.name, run.names)
    for name in list(exercises)[: list(exercises).index(run.practice.name)]:
        if name in used and exercises[name].has_inputs:
            attempts = FunctionCheck(exercises[name], run.lesson, run.names).attempt_all()
            if not all(attempt.is_right for attempt in attempts):
                return name
    return ""
