"""The grader's score for one exercise."""

from typing import Literal

from msgspec import Struct

from autograder.notebook.master import MasterCell

Status = Literal["passed", "partial", "failed", "blank", "error", "manual"]


class Exercise(Struct, frozen=True):
    name: str
    status: Status
    score: float | None  # None until a person has marked it
    max_score: float
    slip: str | None = None
    message: str = ""
    cell: str = ""  # the grade id of the cell that holds the points
    behaviour: str = ""  # the same for two wrong answers that fail in the same way
    is_choice: bool = False  # a few guesses would find it, so a push's reply keeps its verdict back
    hint: str = ""  # the slip's, which is also a line of the message

    @property
    def without_hint(self) -> str:
        return self.message.replace(f"\n{self.hint}", "", 1) if self.hint else self.message

    @property
    def is_wrong(self) -> bool:
        return self.status in ("partial", "failed")


def marks(score: float | None, max_score: float) -> str:
    """Format a score as "1.5/2", or as "–/2" if there is none yet."""
    earned = "–" if score is None else f"{round(score, 2):g}"
    return f"{earned}/{max_score:g}"


def unscored(master_cell: MasterCell, status: Literal["error", "manual"], message: str) -> Exercise:
    return Exercise(
        master_cell.name,
        status,
        None,
        master_cell.points,
        message=message,
        cell=master_cell.grade_id,
    )


def blank(master_cell: MasterCell) -> Exercise:
    return Exercise(
        master_cell.name,
        "blank",
        0.0,
        master_cell.points,
        None,
        "Not answered.",
        master_cell.grade_id,
    )


def scored(master_cell: MasterCell, share: float, message: str = "") -> Exercise:
    """Give an exercise this share of its points, from 0 to 1."""
    status: Status = "passed" if share == 1 else "partial" if share else "failed"
    score = round(share * master_cell.points, 6)
    return Exercise(
        master_cell.name,
        status,
        score,
        master_cell.points,
        message=message,
        cell=master_cell.grade_id,
    )
