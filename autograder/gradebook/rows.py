"""Making nbgrader's rows for a whole class at once. Its own methods commit row by row."""

from datetime import datetime
from typing import Any

from nbgrader import api
from nbgrader.api import Comment, Grade, Student, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import bindparam, insert, select, update


def insert_all(db: Any, table: Any, rows: list[dict[str, Any]]) -> None:
    for start in range(0, len(rows), 1000):
        db.execute(insert(table.__table__), rows[start : start + 1000])


def update_all(db: Any, table: Any, keys: list[str], rows: list[dict[str, Any]]) -> None:
    """Set each row's other columns, where its keys match."""
    statement = update(table).where(*(table.c[key] == bindparam(f"key_{key}") for key in keys))
    if rows:
        renamed = [{f"key_{k}" if k in keys else k: v for k, v in row.items()} for row in rows]
        db.execute(statement, renamed)


def enrol(db: Any, assignment: api.Assignment, handed_in: dict[str, datetime | None]) -> None:
    """Every row that these students' submissions need. The caller commits."""
    known = set(db.scalars(select(Student.id)))
    insert_all(db, Student, [{"id": student} for student in handed_in if student not in known])
    query = select(SubmittedAssignment.student_id, SubmittedAssignment.id)
    existing = dict(db.execute(query.filter_by(assignment_id=assignment.id)).all())
    new = [
        {"assignment_id": assignment.id, "student_id": student, "timestamp": time}
        for student, time in handed_in.items()
        if student not in existing
    ]
    insert_all(db, SubmittedAssignment, new)
    times = [{"id": id, "timestamp": t} for s, id in existing.items() if (t := handed_in.get(s))]
    update_all(db, SubmittedAssignment.__table__, ["id"], times)
    add_missing_rows(db, assignment)


def add_missing_rows(db: Any, assignment: api.Assignment) -> None:
    """A row for each notebook of each submission, and a grade or comment for each of its cells."""
    submissions = select(SubmittedAssignment.id).filter_by(assignment_id=assignment.id)
    for notebook in assignment.notebooks:
        copies = select(SubmittedNotebook.id).filter_by(notebook_id=notebook.id)
        having = copies.with_only_columns(SubmittedNotebook.assignment_id)
        lacking = db.scalars(submissions.except_(having))
        rows = [{"assignment_id": id, "notebook_id": notebook.id} for id in lacking]
        insert_all(db, SubmittedNotebook, rows)
        cells = db.scalars(select(api.BaseCell).filter_by(notebook_id=notebook.id)).all()
        for table, without in ((Grade, api.SolutionCell), (Comment, api.GradeCell)):
            for cell in (cell for cell in cells if not isinstance(cell, without)):
                having = select(table.notebook_id).filter_by(cell_id=cell.id)
                lacking = db.scalars(copies.except_(having))
                insert_all(db, table, [{"cell_id": cell.id, "notebook_id": id} for id in lacking])
