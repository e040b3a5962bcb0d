"""Each student's total for an assignment, or the reason that there is none to give."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from autograder.gradebook.dates import apply_dates
from autograder.gradebook.directory import course_at, folders_in
from autograder.gradebook.fingerprint import work_digest
from autograder.gradebook.lateness import assign_penalties
from autograder.gradebook.ledger import MARKINGS, Ledger
from autograder.gradebook.standing import copies_of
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


def current_copies(app: Any, gradebook: api.Gradebook, assignment: api.Assignment) -> list[Copy]:
    """With the dates and late penalties that course.yml now gives."""
    ledger = Ledger(gradebook, assignment)
    course = course_at(app.coursedir)
    apply_dates(course, ledger.db, assignment, app.log)
    if course.settings.late:  # a manual mark since the last autograde moves the penalty too
        assign_penalties(ledger, {student for student, _ in ledger.ids()}, app)
    ledger.db.commit()
    return copies_of(gradebook, assignment)


def totals_of(app: Any, gradebook: api.Gradebook, assignment: api.Assignment) -> dict[str, Total]:
    """By student. Whoever is left out is absent."""
    ledger, folders = Ledger(gradebook, assignment), handed_in(app.coursedir, assignment.name)
    query = ledger.query(api.SubmittedAssignment.timestamp, MARKINGS.c.fingerprint, MARKINGS.c.id)
    rows = {(student, name): rest for _, student, name, *rest in ledger.db.execute(query)}
    written = {
        notebook.name: {cell.name for cell in [*notebook.solution_cells, *notebook.task_cells]}
        for notebook in assignment.notebooks
    }
    totals: dict[str, Total] = defaultdict(Total)
    states = defaultdict(set)
    for copy in current_copies(app, gradebook, assignment):
        total, folder = totals[copy.student], folders.get(copy.student)
        total.timestamp, fingerprint, is_recorded = rows[copy.student, copy.notebook]
        total.penalty += copy.penalty
        total.scores |= {(copy.notebook, mark.exercise.cell): mark.score for mark in copy.marks}
        states[copy.student].add(state_of(copy, written[copy.notebook]))
        was_interrupted = is_recorded and not fingerprint and copy.status == "graded"
        if was_interrupted or (
            fingerprint and folder and not fingerprint.endswith(work_digest(folder))
        ):
            states[copy.student].add(NOT_MARKED)
    for student in {*folders, *states}:
        worst_first = UNREADABLE, HELD, NOT_MARKED, INCOMPLETE, CHANGED, MARKED
        totals[student].state = min(states[student], key=worst_first.index, default=NOT_MARKED)
    return dict(totals)


def state_of(copy: Copy, written: set[str]) -> str:
    if copy.is_held:
        return UNREADABLE if copy.status == UNREADABLE else HELD
    if lacking := {mark.exercise.cell for mark in copy.waiting}:
        return INCOMPLETE if lacking <= written else NOT_MARKED
    return CHANGED if any(mark.is_outdated for mark in copy.marks) else MARKED


def handed_in(coursedir: Any, assignment: str) -> dict[str, Path]:
    return {student: path for _, student, path in folders_in(coursedir, "submitted", assignment)}
