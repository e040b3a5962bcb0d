"""What `nbgrader autograde` says when it has finished an assignment."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from autograder.marking.result import Result, marks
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

    def write(self, log: logging.Logger) -> None:
        counts = Counter(marked=len(self.scores))
        counts.update(result.status for result in self.unmarked)
        counts.update(unchanged=self.unchanged, late=len(self.late))
        log.info(
            "%s: %s", self.assignment, ", ".join(f"{n} {what}" for what, n in counts.items() if n)
        )
        if count := len(self.scores):
            log.info(
                "Mean automatic mark: %s", marks(sum(self.scores) / count, self.out_of / count)
            )
        for slip, students in self.slips.most_common(COMMONEST):
            log.info("Common mistake: %s (%d)", slip, students)
        held = {result.student for result in self.unmarked}
        for (student, notebook), (before, after) in sorted(self.moved.items()):
            if before != after and student not in held:
                log.info("Mark moved: %s, %s: %g -> %g", inert(student), notebook, before, after)
        if written := sum(
            not has_mark and student not in held for student, _, has_mark in self.waiting
        ):
            log.info("Answers to mark by hand in the formgrader: %d", written)
        for student, cell, has_mark in sorted(self.waiting):
            if has_mark:
                log.warning(
                    "CHECK %s: the answer has changed since %s got its manual mark.",
                    inert(student),
                    cell,
                )
        for result in sorted(self.unmarked, key=lambda result: result.student or ""):
            log.warning(
                "%s %s", result.status.upper(), inert(f"{result.student}: {' '.join(result.notes)}")
            )
