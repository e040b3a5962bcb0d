"""Each student's total for an assignment, or the reason that there is none to give."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from autograder.gradebook.digests import is_outrun
from autograder.gradebook.folders import folders_in
from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.standing import current_copies
from autograder.reports.copies import Copy

MARKED, ABSENT, HELD, UNREADABLE = "marked", "absent", "held", "unreadable"
NOT_MARKED = "handed in, not yet marked"
INCOMPLETE = "a written answer still needs its mark"
CHANGED = "a manual mark is older than its answer"


@dataclass
class Total:
    state: str = ABSENT
    timestamp: datetime | None = None
    penalty: float = 0.0
    # By notebook and cell.
    scores: dict[tuple[str, str], float | None] = field(default_factory=dict)

    @property
    def has_number(self) -> bool:
        return self.state in (MARKED, INCOMPLETE, CHANGED)

    @property
    def is_final(self) -> bool:
        return self.state in (MARKED, CHANGED)

    @property
    def raw(self) -> float:
        return round(sum((score or 0.0 for score in self.scores.values()), 0.0), 6)

    @property
    def score(self) -> float:
        return max(0.0, round(self.raw - self.penalty, 6))


def totals_of(app: Any, ledger: Ledger) -> dict[str, Total]:
    """By student. Whoever is left out is absent."""
    folders, filed = handed_in(app.coursedir, ledger.assignment.name), ledger.filed()
    written = {(n, cell) for n, cell, kind in ledger.cell_ids if kind is not api.GradeCell}
    totals: dict[str, Total] = defaultdict(Total)
    states = defaultdict(set)
    for copy in current_copies(app, ledger):
        total, row = totals[copy.student], filed[copy.student, copy.notebook]
        total.timestamp = row.timestamp
        total.penalty += copy.penalty
        total.scores |= {(copy.notebook, mark.exercise.cell): mark.score for mark in copy.marks}
        is_stale = is_outrun(row.fingerprint, folders.get(copy.student))
        states[copy.student].add(NOT_MARKED if is_stale else state_of(copy, written))
    for student in {*folders, *states}:
        worst_first = UNREADABLE, HELD, NOT_MARKED, INCOMPLETE, CHANGED, MARKED
        totals[student].state = min(states[student], key=worst_first.index, default=NOT_MARKED)
    return dict(totals)


def state_of(copy: Copy, written: set[tuple[str, str]]) -> str:
    if copy.is_held:
        return UNREADABLE if copy.status == UNREADABLE else HELD
    if lacking := {(copy.notebook, mark.exercise.cell) for mark in copy.waiting}:
        return INCOMPLETE if lacking <= written else NOT_MARKED
    return CHANGED if any(mark.is_outdated for mark in copy.marks) else MARKED


def handed_in(coursedir: Any, assignment: str) -> dict[str, Path]:
    return {student: path for _, student, path in folders_in(coursedir, "submitted", assignment)}
