"""A result together with the notebook to file, also for work that could not be marked."""

from dataclasses import dataclass, field

from autograder.exercise.score import blank, unscored
from autograder.marking.outputs import printed
from autograder.marking.result import Result
from autograder.notebook.files import Cell, as_text
from autograder.notebook.master import Master


@dataclass
class Marked:
    result: Result
    cells: list[Cell] | None = None  # repaired, with outputs and feedback
    answers: dict[str, str] = field(default_factory=dict)  # by grade id; blank ones are left out
    made: dict[str, bytes] = field(default_factory=dict)  # files that the notebook wrote
    is_seen: bool = True  # False if the student's work could not be looked at


def hold_if_needed(result: Result) -> None:
    by_reason: dict[str, list[str]] = {}
    for exercise in result.exercises:
        if exercise.status == "error":
            result.status = "held"
            by_reason.setdefault(exercise.message, []).append(exercise.name)
    result.notes += [f"{', '.join(names)}: {reason}" for reason, names in by_reason.items()]


def not_marked(result: Result, master: Master, reason: str) -> Marked:
    """No exercise gets a score. The notebook is the blank one, under the reason."""
    result.status = "held" if result.status == "graded" else result.status
    result.notes.append(reason)
    result.exercises = [unscored(cell, "error", "Not marked.") for cell in master.marked]
    notice = Cell("code", "# Not marked. The files as handed in are in the submitted folder.")
    notice.outputs = [printed(as_text(reason), "stderr")]
    return Marked(result, [notice, *(cell.as_cell() for cell in master.cells)], is_seen=False)


def absent(result: Result, master: Master) -> Marked:
    """Of an assignment's several notebooks, this one was not handed in."""
    result.notes.append(f"{master.name}.ipynb was not handed in.")
    result.exercises = [blank(cell) for cell in master.marked]
    return Marked(result)
