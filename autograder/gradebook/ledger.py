"""One assignment's part of the gradebook, read in a few queries however large the class."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import msgspec
from nbgrader import api
from nbgrader.api import Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Column, MetaData, String, Table, Text, func, select

from autograder.marking.result import Result

# Our one table. nbgrader ignores it, and a row whose submitted notebook is gone is never read.
MARKINGS = Table(
    "foldlab_marking",
    MetaData(),
    Column("id", String(32), primary_key=True),  # the submitted notebook's
    Column("fingerprint", String(64)),  # null: mark it again
    Column("result", Text, nullable=False),
    Column("answers", Text, nullable=False),
)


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
        self.cell_ids = {
            (notebook.name, cell.name, type(cell)): cell.id
            for notebook in assignment.notebooks
            for cell in notebook._base_cells
        }

    def query(self, *columns: Any) -> Any:
        """The id, student and name of each submitted notebook, and these columns."""
        return (
            select(
                SubmittedNotebook.id, SubmittedAssignment.student_id, api.Notebook.name, *columns
            )
            .select_from(SubmittedNotebook)
            .join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
            .join(api.Notebook, SubmittedNotebook.notebook_id == api.Notebook.id)
            .outerjoin(MARKINGS, MARKINGS.c.id == SubmittedNotebook.id)
            .where(SubmittedAssignment.assignment_id == self.assignment.id)
        )

    def ids(self) -> dict[tuple[str, str], str]:
        return {(student, name): id for id, student, name in self.db.execute(self.query())}

    def fingerprints(self) -> dict[tuple[str, str], str | None]:
        rows = self.db.execute(self.query(MARKINGS.c.fingerprint))
        return {(student, name): fingerprint for _, student, name, fingerprint in rows}

    def markings(self, ids: list[str] | None = None) -> Iterator[Marking]:
        query = self.query(MARKINGS.c.result, MARKINGS.c.answers).where(MARKINGS.c.id.is_not(None))
        query = query if ids is None else query.where(SubmittedNotebook.id.in_(ids))
        for id, student, name, result, answers in self.db.execute(query):
            decoded = msgspec.json.decode(result, type=Result)
            yield Marking(id, student, name, decoded, msgspec.json.decode(answers))

    def scores(self) -> dict[str, float]:
        """By submitted notebook: manual marks included, late penalties not."""
        ours = Grade.cell_id.in_(list(self.cell_ids.values()))
        query = (
            select(Grade.notebook_id, func.sum(Grade.score)).where(ours).group_by(Grade.notebook_id)
        )
        return dict(self.db.execute(query).all())

    def lateness(self) -> Iterator[tuple[str, str, str, timedelta, float | None]]:
        """Id, student, notebook, how late it is after any extension, and its recorded penalty."""
        due, on_time = self.assignment.duedate, timedelta()
        query = self.query(
            SubmittedAssignment.timestamp,
            SubmittedAssignment.extension,
            SubmittedNotebook.late_submission_penalty,
        ).order_by(SubmittedAssignment.student_id, api.Notebook.name)
        for id, student, notebook, time, extension, penalty in self.db.execute(query).all():
            late_by = time - due - (extension or on_time) if due and time else on_time
            yield id, student, notebook, max(late_by, on_time), penalty

    def waiting(self) -> list[tuple[str, str, bool]]:
        """Student, cell and whether it has a manual mark, for each grade that needs a person."""
        query = (
            self.query(api.BaseCell.name, Grade.manual_score.is_not(None))
            .join(Grade, Grade.notebook_id == SubmittedNotebook.id)
            .join(api.BaseCell, Grade.cell_id == api.BaseCell.id)
            .where(Grade.needs_manual_grade)
        )
        return [(student, cell, has) for _, student, _, cell, has in self.db.execute(query)]
