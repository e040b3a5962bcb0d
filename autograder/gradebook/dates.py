"""The due dates and extensions of course.yml, in the gradebook."""

import logging
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import JSON, Column, MetaData, String, Table, delete, insert, select

from autograder.course import Course

# What course.yml last wrote and what stood there before, so that taking a line out undoes it.
# In seconds: the due date under the key "", and each extension under its student.
APPLIED = Table(
    "foldlab_dates",
    MetaData(),
    Column("id", String(32), primary_key=True),  # the assignment's
    Column("seconds", JSON, nullable=False),
)
EPOCH = datetime(1970, 1, 1)


def apply_dates(course: Course, db: Any, assignment: api.Assignment, log: logging.Logger) -> None:
    """What was set with nbgrader's own tools is not lost. The caller commits."""
    settings, name, is_ours = course.settings, assignment.name, APPLIED.c.id == assignment.id
    APPLIED.create(db.connection(), checkfirst=True)
    before, now = db.scalar(select(APPLIED.c.seconds).where(is_ours)) or {}, {}

    def merge(key: str, current: timedelta | None, wanted: timedelta | None) -> timedelta | None:
        """`theirs` is whatever in the gradebook we did not write."""
        seconds = None if current is None else current.total_seconds()
        written, theirs = before.get(key, (None, None))
        theirs = theirs if seconds == written else seconds
        if wanted is None:
            return None if theirs is None else timedelta(seconds=theirs)
        if key and theirs:  # of two extensions, the longer counts
            wanted = max(wanted, timedelta(seconds=theirs))
        elif seconds not in (None, written, wanted.total_seconds()):
            log.warning("The due date of %s in course.yml replaces the gradebook's.", name)
        now[key] = wanted.total_seconds(), theirs
        return wanted

    due = settings.due(name)
    recorded = assignment.duedate and assignment.duedate - EPOCH
    since = merge("", recorded, due - EPOCH.replace(tzinfo=UTC) if due else None)
    assignment.duedate = None if since is None else EPOCH + since
    extended = (settings.assignment(name).extensions or {}).keys()
    query = select(api.SubmittedAssignment).filter_by(assignment_id=assignment.id)
    is_concerned = api.SubmittedAssignment.student_id.in_({*extended, *before})
    for each in db.scalars(query.where(is_concerned)):
        student = each.student_id
        own = settings.due(name, student) if student in extended else None
        each.extension = merge(student, each.extension, own - due if own and due else None)
    for student in sorted(extended - set(db.scalars(select(api.Student.id)))):
        log.warning("course.yml extends %s for %r, who is not in the gradebook.", name, student)
    db.execute(delete(APPLIED).where(is_ours))
    db.execute(insert(APPLIED).values(id=assignment.id, seconds=now))
