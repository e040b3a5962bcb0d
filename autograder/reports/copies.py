"""One student's copy of one notebook, as the gradebook has it now."""

from datetime import timedelta

from msgspec import Struct

from autograder.exercise.score import Exercise


class Mark(Struct):
    exercise: Exercise  # the grader's verdict, which a person may have overruled
    score: float | None  # with any manual mark and extra credit; None until it is marked
    is_manual: bool
    is_outdated: bool  # the answer has changed since it got its manual mark

    @property
    def state(self) -> str:
        if self.score is None:
            return "waiting"
        if self.score >= self.exercise.max_score and (self.score or self.is_settled):
            return "right"
        return "partial" if self.score else "blank" if self.exercise.status == "blank" else "wrong"

    @property
    def is_settled(self) -> bool:
        """An exercise worth no points can still be wrong."""
        return self.is_manual or self.exercise.status == "passed"


class Copy(Struct):
    student: str
    notebook: str
    penalty: float
    late_by: timedelta | None
    status: str = "graded"
    notes: list[str] = []
    marks: list[Mark] = []
    answers: dict[str, str] = {}  # by grade id, as are the comments
    comments: dict[str, str] = {}

    @property
    def score(self) -> float:
        return max(0, sum(mark.score or 0 for mark in self.marks) - self.penalty)

    @property
    def max_score(self) -> float:
        return sum(mark.exercise.max_score for mark in self.marks)

    @property
    def waiting(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.score is None]

    @property
    def is_held(self) -> bool:
        """Manual marks for all that the grader could not judge end a hold."""
        return any(mark.exercise.status == "error" for mark in self.waiting)
