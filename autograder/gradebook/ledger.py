"""Writing marks into the gradebook, with a record of what was marked and by what."""

from collections.abc import Iterator
from typing import Any

import msgspec
from nbgrader import api
from nbgrader.api import Comment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import (
    Boolean,
    Column,
    MetaData,
    String,
    Table,
    Text,
    bindparam,
    case,
    delete,
    func,
    insert,
    select,
    update,
)

from autograder.marking.marker import Marked
from autograder.marking.result import Result
from autograder.notebook.master import Master

# Our one table. nbgrader ignores it, and a row whose submitted notebook is gone is never read.
MARKINGS = Table(
    "foldlab_marking",
    MetaData(),
    Column("id", String(32), primary_key=True),  # the submitted notebook's
    Column("fingerprint", String(64)),  # null: mark it again
    Column("result", Text, nullable=False),
    Column("answers", Text, nullable=False),
)
GRADES, COMMENTS, NOTEBOOKS = Grade.__table__, Comment.__table__, SubmittedNotebook.__table__


class Marking(msgspec.Struct):
    """One submitted notebook, as last marked."""

    id: str
    student: str
    notebook: str
    result: Result
    answers: dict[str, str]  # by grade id; blank ones are left out


class Ledger:
    """One assignment's part of the gradebook."""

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

    def waiting(self) -> list[tuple[str, str, bool]]:
        """Student, cell and whether it has a manual mark, for each grade that needs a person."""
        query = self.query(api.BaseCell.name, Grade.manual_score).join(
            Grade, Grade.notebook_id == SubmittedNotebook.id
        )
        query = query.join(api.BaseCell, Grade.cell_id == api.BaseCell.id).where(
            Grade.needs_manual_grade
        )
        return [
            (student, cell, mark is not None)
            for _, student, _, cell, mark in self.db.execute(query)
        ]

    def forget(self, ids: list[str]) -> None:
        """From now until their new marks are saved, these count as not marked."""
        self.change(MARKINGS, ["id"], [{"id": id, "fingerprint": None} for id in ids])

    def save(self, batch: list[tuple[str, Master, Marked, str]]) -> None:
        """One transaction: a kill leaves each submission with all its new marks or none."""
        ids = [id for id, *_ in batch]
        before = {marking.id: marking for marking in self.markings(ids)}
        grades, comments, flags, markings = [], [], [], []
        for id, master, marked, fingerprint in batch:
            result, old = marked.result, before.get(id)
            # Work that could not be read has not been seen to change.
            answers = old.answers if old and not marked.is_seen else marked.answers
            for role, exercise in zip(master.marked, result.exercises, strict=True):
                kind = api.GradeCell if role.flag("grade") else api.TaskCell
                cell = self.cell_ids[master.name, role.grade_id, kind]
                judged = [(role.answer or role).grade_id] if not role.flag("task") else answers
                changed = bool(old) and any(
                    old.answers.get(g) != answers.get(g) for g in judged if old
                )
                grades.append(
                    {
                        "cell": cell,
                        "copy": id,
                        "mark": exercise.score,
                        "changed": changed,
                        "open": exercise.score is None,
                    }
                )
            for role in (role for role in master.roles if role.is_answer):
                cell = self.cell_ids.get((master.name, role.grade_id, api.SolutionCell))
                is_blank = marked.is_seen and role.grade_id not in answers
                comments.append(
                    {
                        "cell_id": cell,
                        "notebook_id": id,
                        "auto_comment": "No response." if is_blank else None,
                    }
                )
            is_held = result.status != "graded"
            if is_held or (old and old.result.status != "graded"):
                flags.append({"id": id, "flagged": is_held})
            markings.append(
                {
                    "id": id,
                    "fingerprint": None if is_held else fingerprint,
                    "result": msgspec.json.encode(result).decode(),
                    "answers": msgspec.json.encode(answers).decode(),
                }
            )
        self.save_grades(grades)
        self.change(COMMENTS, ["cell_id", "notebook_id"], comments)
        self.change(NOTEBOOKS, ["id"], flags)
        self.db.execute(delete(MARKINGS).where(MARKINGS.c.id.in_(ids)))
        self.db.execute(insert(MARKINGS), markings)
        self.db.commit()

    def save_grades(self, grades: list[dict[str, Any]]) -> None:
        """A manual mark stands. It needs another look only if its answer has changed."""
        needs_a_person = case(
            (GRADES.c.manual_score.is_(None), bindparam("open", type_=Boolean)),
            (bindparam("changed", type_=Boolean), True),
            else_=GRADES.c.needs_manual_grade,
        )
        statement = update(GRADES).where(
            GRADES.c.cell_id == bindparam("cell"), GRADES.c.notebook_id == bindparam("copy")
        )
        if grades:
            self.db.execute(
                statement.values(auto_score=bindparam("mark"), needs_manual_grade=needs_a_person),
                grades,
            )

    def change(self, table: Any, keys: list[str], rows: list[dict[str, Any]]) -> None:
        """Set each row's other columns, where its keys match."""
        statement = update(table).where(*(table.c[key] == bindparam(f"key_{key}") for key in keys))
        if rows:
            renamed = [{f"key_{k}" if k in keys else k: v for k, v in row.items()} for row in rows]
            self.db.execute(statement, renamed)
