"""Add advice to a wrong answer's message when its cell failed, or it is mistyped."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.notebook.code import functions_in, uses_caret
from autograder.values.advice import (
    STUB_LEFT,
    about_failed_cell,
    advice_on,
    advice_on_caret,
    advice_on_order,
)
from autograder.values.failures import Failure

if TYPE_CHECKING:
    from autograder.exercise.answer import Answer


def blame_the_cell(exercise: Exercise, failure: Failure) -> Exercise:
    return replace(exercise, status="failed", message=about_failed_cell(exercise.name, failure))


def advise(
    exercise: Exercise,
    failure: Failure | None,
    source: str,
    answer: Answer,
    known: Collection[str],
) -> Exercise:
    """Add any advice that applies. `failure` is the exception that the message reports."""
    name, is_function = exercise.name, answer.is_function
    order = advice_on_order(name, functions_in(source).get(name, []), answer.parameters)
    lines = [exercise.message, order, advice_on(failure, name, known)]
    if uses_caret(source):
        lines.append(advice_on_caret(failure, is_function))
    if exercise.status == "blank":
        lines.append(STUB_LEFT)
    return replace(exercise, message="\n".join(filter(None, lines)))
