"""The grader's score for one exercise."""

from typing import Literal

from msgspec import Struct

from autograder.notebook.master import MasterCell

Status = Literal["passed", "partial", "failed", "blank", "error", "manual"]


class Exercise(Struct):
    name: str
    status: Status
    score: float | None  # None until a person has marked it
    max_score: float
    slip: str | None = None
    message: str = ""
    cell: str = ""  # the grade id of the cell that holds the points
    behaviour: str = ""  # the same for two wrong answers that fail in the same way

    @property
    def is_wrong(self) -> bool:
        return self.status in ("partial", "failed")


def marks(score: float | None, max_score: float) -> str:
    """Format a score as "1.5/2", or as "–/2" if there is none yet."""
    earned = "–" if score is None else f"{round(score, 2):g}"
    return f"{earned}/{max_score:g}"


def unscored(role: MasterCell, status: Literal["error", "manual"], message: str) -> Exercise:
    return Exercise(role.name, status, None, role.points, message=message, cell=role.grade_id)


def blank(role: MasterCell) -> Exercise:
    return Exercise(role.name, "blank", 0.0, role.points, None, "Not answered.", role.grade_id)


def scored(role: MasterCell, share: float, message: str = "") -> Exercise:
    """Give an exercise this share of its points, from 0 to 1."""
    status: Status = "passed" if share == 1 else "partial" if share else "failed"
    score = round(share * role.points, 6)
    return Exercise(role.name, status, score, role.points, message=message, cell=role.grade_id)
