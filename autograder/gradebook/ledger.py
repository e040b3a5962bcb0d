"""One assignment's part of the gradebook, read in a few queries however large the class."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from nbgrader import api
from nbgrader.api import Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Column, MetaData, String, Table, Text, func, select

from autograder.marking.result import Result

# nbgrader ignores this table, and a row whose submitted notebook is gone is never read.
MARKINGS = Table(
    "foldlab_marking",
    MetaData(),
    Column("id", String(32), primary_key=True),  # the submitted notebook's
    # A digest of what marked it, then one of the work. Held work has only the second, and work
    # that is being marked has neither, so that both are marked again.
    Column("fingerprint", String(64)),
    Column("result", Text, nullable=False),
    Column("answers", Text, nullable=False),
)


class Filed(NamedTuple):
    """One submitted notebook's row."""

    id: str
    student: str
    notebook: str
    timestamp: datetime | None
    penalty: float | None
    fingerprint: str | None  # None if we have never marked it
    late_by: timedelta  # after any extension


class Marking(msgspec.Struct):
    """One submitted notebook, as last marked."""

    id: str
    student: str
    notebook: str
    result: Result
    answers: dict[str, str]  # by grade id; blank ones are left out


class Ledger:
    def __init__(self, gradebook: api.Gradebook, assignment: api.Assignment) -> None:
        self.db, self.assignment = gradebook.db, assignment
        MARKINGS.create(self.db.connection(), checkfirst=True)
        self.cells = {cell.id: cell for each in assignment.notebooks for cell in each._base_cells}
        self.cell_ids = {(c.notebook.name, c.name, type(c)): id for id, c in self.cells.items()}

    def query(self, *columns: Any) -> Any:
        """The id, student and name of each submitted notebook, and these columns."""
        names = SubmittedNotebook.id, SubmittedAssignment.student_id, api.Notebook.name
        return (
            select(*names, *columns)
            .select_from(SubmittedNotebook)
            .join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
            .join(api.Notebook, SubmittedNotebook.notebook_id == api.Notebook.id)
            .outerjoin(MARKINGS, MARKINGS.c.id == SubmittedNotebook.id)
            .where(SubmittedAssignment.assignment_id == self.assignment.id)
        )

    def filed(self) -> dict[tuple[str, str], Filed]:
        """By student and notebook, in that order."""
        due, on_time, found = self.assignment.duedate, timedelta(), {}
        columns = SubmittedNotebook.late_submission_penalty, MARKINGS.c.fingerprint
        query = self.query(SubmittedAssignment.extension, SubmittedAssignment.timestamp, *columns)
        for id, student, name, extension, time, penalty, fingerprint in self.db.execute(query):
            late_by = max(time - due - (extension or on_time), on_time) if due and time else on_time
            found[student, name] = Filed(id, student, name, time, penalty, fingerprint, late_by)
        return dict(sorted(found.items()))

    def markings(self, ids: list[str] | None = None) -> Iterator[Marking]:
        query = self.query(MARKINGS.c.result, MARKINGS.c.answers).where(MARKINGS.c.id.is_not(None))
        query = query if ids is None else query.where(SubmittedNotebook.id.in_(ids))
        for id, student, name, result, answers in self.db.execute(query):
            decoded = msgspec.json.decode(result, type=Result)
            yield Marking(id, student, name, decoded, msgspec.json.decode(answers))

    def scores(self) -> dict[str, float]:
        """By submitted notebook: manual marks included, late penalties not."""
        query = select(Grade.notebook_id, func.sum(Grade.score)).group_by(Grade.notebook_id)
        return dict(self.db.execute(query.where(Grade.cell_id.in_(self.cells))).all())

    def waiting(self) -> list[tuple[str, str, bool]]:
        """Student, cell and whether it has a manual mark, for each grade that needs a person."""
        query = (
            self.query(api.BaseCell.name, Grade.manual_score.is_not(None))
            .join(Grade, Grade.notebook_id == SubmittedNotebook.id)
            .join(api.BaseCell, Grade.cell_id == api.BaseCell.id)
            .where(Grade.needs_manual_grade)
        )
        return [(student, cell, has) for _, student, _, cell, has in self.db.execute(query)]
