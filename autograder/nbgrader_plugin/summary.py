"""What `nbgrader autograde` says when it has finished an assignment."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.exercise.score import marks
from autograder.marking.result import Result
from autograder.reports.terminal import inert

COMMONEST = 5


@dataclass
class Summary:
    assignment: str
    scores: list[float] = field(default_factory=list)
    out_of: float = 0
    unmarked: list[Result] = field(default_factory=list)
    slips: Counter[str] = field(default_factory=Counter)
    unchanged: int = 0
    late: set[str] = field(default_factory=set)
    moved: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    waiting: list[tuple[str, str, bool]] = field(default_factory=list)

    def add(self, result: Result) -> None:
        self.slips.update(result.slips())
        if result.status == "graded":
            self.scores.append(result.score or 0)
            self.out_of += result.max_score
        else:
            self.unmarked.append(result)

    @property
    def unsettled(self) -> list[Result]:
        """Manual marks for all that the grader could not judge end a hold."""
        lacking = {(student, cell) for student, cell, has_mark in self.waiting if not has_mark}

        def is_settled(result: Result) -> bool:
            unjudged = {(result.student, e.cell) for e in result.exercises if e.status == "error"}
            return bool(unjudged) and not unjudged & lacking

        return [result for result in self.unmarked if not is_settled(result)]

    def write(self, log: logging.Logger) -> None:
        counts = Counter(marked=len(self.scores))
        counts.update(result.status for result in self.unsettled)
        counts["settled by hand"] = len(self.unmarked) - len(self.unsettled)
        counts.update(unchanged=self.unchanged, late=len(self.late))
        log.info("%s: %s", self.assignment, ", ".join(f"{n} {of}" for of, n in counts.items() if n))
        for line in self.news():
            log.info("%s", inert(line))
        for line in self.warnings():
            log.warning("%s", inert(line))

    def news(self) -> Iterator[str]:
        if count := len(self.scores):
            yield f"Mean automatic mark: {marks(sum(self.scores) / count, self.out_of / count)}"
        for slip, students in self.slips.most_common(COMMONEST):
            yield f"Common mistake: {slip} ({students})"
        held = {result.student for result in self.unmarked}
        for (student, notebook), (before, after) in self.moved.items():
            if before != after and student not in held:
                yield f"Mark moved: {student}, {notebook}: {before:g} -> {after:g}"
        if count := sum(not (has_mark or who in held) for who, _, has_mark in self.waiting):
            yield f"Answers to mark by hand in the formgrader: {count}"

    def warnings(self) -> Iterator[str]:
        for student, cell, has_mark in sorted(self.waiting):
            if has_mark:
                yield f"CHECK {student}: the answer has changed since {cell} got its manual mark."
        for result in sorted(self.unsettled, key=lambda result: result.student or ""):
            yield f"{result.status.upper()} {result.student}: {' '.join(result.notes)}"
