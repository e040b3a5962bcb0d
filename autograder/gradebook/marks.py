"""What the gradebook holds for one student's notebook: the grader's result, and manual marks."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from autograder.exercise.score import Exercise
from autograder.marking.result import Result

Kind = Literal["code", "written", "task"]  # as the formgrader's columns


class Mark(Struct, frozen=True, gc=False):
    exercise: Exercise  # the grader's verdict, which a person may have overruled
    score: float | None  # with any manual mark and extra credit; None until it is marked
    is_manual: bool = False
    is_outdated: bool = False  # the answer has changed since it got its manual mark
    kind: Kind = "code"

    @property
    def state(self) -> str:
        if self.score is None:
            return "waiting"
        # An exercise that is worth no points can still be wrong.
        is_approved = self.score > 0 or self.is_manual or self.exercise.status == "passed"
        if self.score >= self.exercise.max_score and is_approved:
            return "right"
        if self.score:
            return "partial"
        return "blank" if self.exercise.status == "blank" else "wrong"


class MarkedNotebook(Struct, frozen=True):
    id: str  # of nbgrader's SubmittedNotebook
    name: str
    marks: list[Mark]
    result: Result | None = None  # None if foldlab has never marked it
    work_digest: str = ""  # of the copy that was marked
    marking_digest: str | None = None  # empty from when marking starts until it is saved
    fits_master: bool = True  # False if exercises or points have changed since
    timestamp: datetime | None = None
    answers: dict[str, str] = {}  # by grade id, as are the comments
    comments: dict[str, str] = {}

    @property
    def points(self) -> float:
        return round(sum((mark.score or 0.0 for mark in self.marks), 0.0), 6)

    @property
    def notes(self) -> list[str]:
        return list(self.result.notes) if self.result else []

    @property
    def is_held(self) -> bool:
        """Whether something that the grader could not judge still lacks a manual mark."""
        return any(mark.score is None and mark.exercise.status == "error" for mark in self.marks)

    @property
    def is_unreadable(self) -> bool:
        return self.is_held and self.result is not None and self.result.status == "unreadable"
