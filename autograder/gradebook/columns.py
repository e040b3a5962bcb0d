"""Bringing nbgrader's own columns into line with the grades, for tools that read them directly."""

from collections.abc import Collection
from datetime import timedelta

from nbgrader.api import SubmittedAssignment, SubmittedNotebook
from sqlalchemy import delete, insert

from autograder.gradebook.deadlines import DUE, Deadlines
from autograder.gradebook.grade import Grade
from autograder.gradebook.store import Store, without_zone
from autograder.gradebook.tables import DATES, RESULTS, update_all


def write_deadlines(store: Store, deadlines: Deadlines) -> None:
    recorded, dates = store.recorded_dates(), deadlines.dates
    store.assignment.duedate = without_zone(deadlines.due())
    extensions = [
        {
            "assignment_id": store.id,
            "student_id": student,
            "extension": timedelta(seconds=dates[student]) if student in dates else None,
        }
        for student in (dates.keys() | recorded.keys()) - {DUE}
        if dates.get(student) != recorded.get(student)
    ]
    update_all(store.db, SubmittedAssignment.__table__, ["assignment_id", "student_id"], extensions)
    if deadlines.overrides != store.overrides():
        store.db.execute(delete(DATES).where(DATES.c.id == store.id))
        store.db.execute(insert(DATES).values(id=store.id, seconds=deadlines.overrides))


def write_grades(store: Store, grades: Collection[Grade]) -> None:
    """Set the time, the penalty and the flag of each marked notebook, where they differ."""
    columns = SubmittedNotebook.id, SubmittedNotebook.late_submission_penalty, RESULTS.c.is_flagged
    query = store.query([grade.student for grade in grades], *columns)
    rows = store.db.execute(query.outerjoin(RESULTS, RESULTS.c.id == SubmittedNotebook.id))
    recorded = {id: (penalty, is_flagged) for id, penalty, is_flagged in rows}
    times, penalties, flags = [], [], {}
    for grade in grades:
        if grade.copy and any(each.timestamp != grade.copy.received for each in grade.notebooks):
            time = without_zone(grade.copy.received)
            times.append(
                {"assignment_id": store.id, "student_id": grade.student, "timestamp": time}
            )
        for notebook in grade.notebooks:
            penalty, is_flagged = recorded[notebook.id]
            if (wanted := grade.penalties.get(notebook.name) or None) != penalty:
                penalties.append({"id": notebook.id, "late_submission_penalty": wanted})
            # Only when a hold begins or ends, so that the staff's own use of the flag stands.
            if notebook.is_held != bool(is_flagged):
                flags[notebook.id] = notebook.is_held
    db, notebooks = store.db, SubmittedNotebook.__table__
    update_all(db, SubmittedAssignment.__table__, ["assignment_id", "student_id"], times)
    update_all(db, notebooks, ["id"], penalties)
    update_all(db, notebooks, ["id"], [{"id": id, "flagged": flags[id]} for id in flags])
    update_all(db, RESULTS, ["id"], [{"id": id, "is_flagged": flags[id]} for id in flags])
