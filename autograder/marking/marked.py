"""A result together with the notebook to file, including for work that could not be marked."""

from msgspec import Struct
from msgspec.structs import replace

from autograder.exercise.score import blank, unscored
from autograder.marking.outputs import printed
from autograder.marking.result import Result
from autograder.notebook.files import Cell, as_text
from autograder.notebook.master import Master


class Marked(Struct, frozen=True):
    result: Result
    cells: list[Cell] | None = None  # repaired, with outputs and feedback
    answers: dict[str, str] = {}  # by grade id; blank ones are left out
    made: dict[str, bytes] = {}  # files that the notebook wrote
    is_seen: bool = True  # False if the student's work could not be looked at
    model_answers: dict[str, str] = {}  # by exercise name. For the staff only: never show a student


def hold_if_needed(result: Result) -> Result:
    """Return the result as held, with a note on each reason, if any exercise is an `error`."""
    by_reason: dict[str, list[str]] = {}
    for exercise in result.exercises:
        if exercise.status == "error":
            by_reason.setdefault(exercise.message, []).append(exercise.name)
    if not by_reason:
        return result
    notes = [f"{', '.join(names)}: {reason}" for reason, names in by_reason.items()]
    return replace(result, status="held", notes=[*result.notes, *notes])


def not_marked(result: Result, master: Master, reason: str) -> Marked:
    """Leave every exercise unscored, and file a blank notebook that gives the reason.

    A `graded` result becomes `held`. An `unreadable` one stays so.
    """
    result = replace(
        result,
        status="held" if result.status == "graded" else result.status,
        notes=[*result.notes, reason],
        exercises=[unscored(cell, "error", "Not marked.") for cell in master.marked],
    )
    notice = Cell(
        "code",
        "# Not marked. The files as handed in are in the submitted folder.",
        outputs=[printed(as_text(reason), "stderr")],
    )
    return Marked(result, [notice, *(cell.as_cell() for cell in master.cells)], is_seen=False)


def absent(result: Result, master: Master) -> Marked:
    """Score as blank a notebook that is missing from a submission of several."""
    notes = [*result.notes, f"{master.name}.ipynb was not handed in."]
    return Marked(replace(result, notes=notes, exercises=[blank(cell) for cell in master.marked]))
