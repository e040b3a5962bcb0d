"""What marking one notebook comes to."""

from typing import Literal

from msgspec import Struct

from autograder.notebook.master import Role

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


class Result(Struct):
    notebook: str
    assignment: str | None
    student: str | None
    status: Literal["graded", "held", "unreadable"]
    notes: list[str] = []
    exercises: list[Exercise] = []

    @property
    def score(self) -> float | None:
        scores = [exercise.score for exercise in self.exercises if exercise.score is not None]
        return round(sum(scores, 0.0), 6) if scores or self.status == "graded" else None

    @property
    def max_score(self) -> float:
        return sum((exercise.max_score for exercise in self.exercises), 0.0)

    def slips(self) -> list[str]:
        return [f"{each.name}: {each.slip}" for each in self.exercises if each.slip]


def marks(score: float | None, max_score: float) -> str:
    return f"{'–' if score is None else f'{round(score, 2):g}'}/{max_score:g}"


def unscored(role: Role, status: Literal["error", "manual"], message: str) -> Exercise:
    return Exercise(role.name, status, None, role.points, message=message, cell=role.grade_id)


def blank(role: Role) -> Exercise:
    return Exercise(role.name, "blank", 0.0, role.points, None, "Not answered.", role.grade_id)


def scored(role: Role, share: float, message: str = "") -> Exercise:
    status: Status = "passed" if share == 1 else "partial" if share else "failed"
    score = round(share * role.points, 6)
    return Exercise(role.name, status, score, role.points, message=message, cell=role.grade_id)
