"""The result of marking one notebook: a status, notes, and a score for each exercise."""

from typing import Literal

from msgspec import Struct

from autograder.exercise.score import Exercise


class Result(Struct, frozen=True):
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
