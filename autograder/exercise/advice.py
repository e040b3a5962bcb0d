"""Add advice to a wrong answer's message when its cell failed, or it is mistyped."""

from collections.abc import Collection

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.notebook.code import uses_caret
from autograder.values.advice import STUB_LEFT, about_failed_cell, advice_on, advice_on_caret
from autograder.values.failures import Failure


def blame_the_cell(exercise: Exercise, failure: Failure) -> Exercise:
    return replace(exercise, status="failed", message=about_failed_cell(exercise.name, failure))


def advise(
    exercise: Exercise,
    failure: Failure | None,
    source: str,
    is_function: bool,
    known: Collection[str],
) -> Exercise:
    """Add any advice that applies. `failure` is the exception that the message reports."""
    lines = [exercise.message, advice_on(failure, exercise.name, known)]
    if uses_caret(source):
        lines.append(advice_on_caret(failure, is_function))
    if exercise.status == "blank":
        lines.append(STUB_LEFT)
    return replace(exercise, message="\n".join(filter(None, lines)))
