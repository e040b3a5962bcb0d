"""The formgrader's lists of marks, which come from NbGraderAPI, rewritten from the grades.

Each function takes the place of the method of its name. A score that is not final becomes None,
and `grade` is the text that grades.js shows in its place.
"""

import statistics
from collections.abc import Iterable
from datetime import datetime
from types import SimpleNamespace
from typing import Any, get_args

from nbgrader.api import Student, SubmittedAssignment
from nbgrader.apps import NbGraderAPI
from nbgrader.utils import as_timezone
from sqlalchemy import select

from autograder.gradebook.folders import folders_in
from autograder.gradebook.grade import Grade, Reason, State
from autograder.gradebook.marks import Kind, MarkedNotebook
from autograder.gradebook.store import without_zone
from autograder.gradebook.term import Students, Term
from autograder.nbgrader_plugin.opening import open_term
from autograder.reports.phrases import lateness_of, number

Row = dict[str, Any]
KINDS: tuple[Kind, ...] = get_args(Kind)
stock = SimpleNamespace(**vars(NbGraderAPI))


def get_source_assignments(api: NbGraderAPI) -> set[str]:
    return {assignment for assignment, _, _ in folders_in(api.coursedir, "source", "*", ".")}


def get_submitted_students(api: NbGraderAPI, assignment_id: str) -> set[str]:
    return {student for _, student, _ in folders_in(api.coursedir, "submitted", assignment_id)}


def get_assignment(api: NbGraderAPI, assignment_id: str, released: Any = None) -> Row | None:
    row: Row | None = stock.get_assignment(api, assignment_id, released)
    if row is None:
        return None
    with open_term(api) as term:
        due, grades = term.deadlines(assignment_id).due(), term.grades(assignment_id)
    row["duedate"], row["display_duedate"] = times(api, due)
    local = due and as_timezone(without_zone(due), api.timezone).replace(tzinfo=None)
    row["duedate_notimezone"] = local and local.isoformat()
    return row | averages(grades.values(), row["max_score"])


def get_notebooks(api: NbGraderAPI, assignment_id: str) -> list[Row]:
    with open_term(api) as term:
        grades = term.grades(assignment_id).values()
    rows = stock.get_notebooks(api, assignment_id)
    for row in rows:
        row |= averages(grades, row["max_score"], row["name"])
        row["needs_manual_grade"] = any(each.state == State.NEEDS_A_PERSON for each in grades)
    return list(rows)


def get_submissions(api: NbGraderAPI, assignment_id: str) -> list[Row]:
    with open_term(api) as term:
        return [row for row in submissions(api, term, assignment_id, None) if row["submitted"]]


def get_submission(api: NbGraderAPI, assignment_id: str, student_id: str, **_: Any) -> Row:
    with open_term(api) as term:
        return submissions(api, term, assignment_id, [student_id])[0]


def get_notebook_submissions(api: NbGraderAPI, assignment_id: str, notebook_id: str) -> list[Row]:
    rows = stock.get_notebook_submissions(api, assignment_id, notebook_id)
    with open_term(api) as term:
        grades = term.grades(assignment_id, [row["student"] for row in rows])
    return [row | scores(grades[row["student"]], row["max_score"], notebook_id) for row in rows]


def get_student_notebook_submissions(
    api: NbGraderAPI, student_id: str, assignment_id: str
) -> list[Row]:
    with open_term(api) as term:
        grade = term.grades(assignment_id, [student_id])[student_id]
    rows = stock.get_student_notebook_submissions(api, student_id, assignment_id)
    return [row | scores(grade, row["max_score"], row["name"]) for row in rows]


def get_students(api: NbGraderAPI) -> list[Row]:
    return with_course_totals(api, stock.get_students(api))


def get_student(api: NbGraderAPI, student_id: str, submitted: Any = None) -> Row | None:
    row = stock.get_student(api, student_id, submitted)
    return with_course_totals(api, [row])[0] if row else None


REPLACEMENTS = (
    *(get_source_assignments, get_submitted_students, get_assignment, get_notebooks),
    *(get_submissions, get_submission, get_notebook_submissions, get_student_notebook_submissions),
    *(get_students, get_student),
)


def submissions(api: NbGraderAPI, term: Term, name: str, students: Students) -> list[Row]:
    store = term.store(name)
    query = select(SubmittedAssignment.student_id, SubmittedAssignment.id)
    ids = dict(store.db.execute(query.filter_by(assignment_id=store.id)).all())
    query = select(Student.id, Student.first_name, Student.last_name)
    names = {
        id: {"first_name": first, "last_name": last} for id, first, last in store.db.execute(query)
    }
    maxima = {"max_score": store.out_of} | {f"max_{kind}_score": 0.0 for kind in KINDS}
    for exercise, kind in store.unmarked.values():
        maxima[f"max_{kind}_score"] += exercise.max_score
    rows = []
    for student, grade in term.grades(name, students).items():
        row: Row = {"id": ids.get(student), "name": name, "student": student}
        row |= names.get(student, {"first_name": None, "last_name": None})
        received = grade.copy.received if grade.copy else None
        row["timestamp"], row["display_timestamp"] = times(api, received)
        row["submitted"] = grade.state != State.MISSING
        row["autograded"] = bool(grade.notebooks) or Reason.VANISHED in grade.reasons
        rows.append(row | maxima | scores(grade, store.out_of))
    return rows


def times(api: NbGraderAPI, time: datetime | None) -> tuple[str | None, str | None]:
    """The time as the formgrader sorts it, and as it shows it."""
    if not (utc := without_zone(time)):
        return None, None
    return utc.isoformat(), as_timezone(utc, api.timezone).strftime(api.timestamp_format)


def scores(grade: Grade, out_of: float, notebook: str | None = None) -> Row:
    """A grade's fields in a row for the whole assignment, or for one notebook."""
    row: Row = {"state": grade.state, "needs_manual_grade": grade.state == State.NEEDS_A_PERSON}
    if grade.state != State.FINAL:
        keys = ["score", "late_submission_penalty", *(f"{kind}_score" for kind in KINDS)]
        return row | dict.fromkeys(keys) | {"grade": grade.status}
    chosen = [each for each in grade.notebooks if notebook in (None, each.name)]
    penalty = sum(grade.penalties.get(each.name, 0.0) for each in chosen)
    total = round(sum(map(grade.total_of, chosen)), 6)
    late = f" ({lateness_of(grade, penalty)})" if grade.is_late else ""
    row |= {"score": total, "late_submission_penalty": penalty}
    row |= {f"{kind}_score": points_for(kind, chosen) for kind in KINDS}
    return row | {"grade": f"{number(total)} / {number(out_of)}{late}"}


def points_for(kind: Kind, notebooks: list[MarkedNotebook]) -> float:
    return sum((m.score or 0.0 for each in notebooks for m in each.marks if m.kind == kind), 0.0)


def averages(grades: Iterable[Grade], out_of: float, notebook: str | None = None) -> Row:
    """The means of the final grades."""
    final = [scores(grade, out_of, notebook) for grade in grades if grade.state == State.FINAL]
    row: Row = {"grade": "no grade is final"}
    for key in ("score", *(f"{kind}_score" for kind in KINDS)):
        row[f"average_{key}"] = statistics.fmean(each[key] for each in final) if final else None
    if final:
        row["grade"] = f"{number(row['average_score'])} / {number(out_of)} ({len(final)} final)"
    return row


def with_course_totals(api: NbGraderAPI, rows: list[Row]) -> list[Row]:
    """Give each student the sum of their final grades, and say how many others are open."""
    students = [row["id"] for row in rows]
    with open_term(api) as term:
        grades = [term.grades(name, students) for name in term.assignment_names()]
        out_of = sum(term.store(name).out_of for name in term.assignment_names())
    for row in rows:
        row["max_score"] = out_of
        own = [by_student[row["id"]] for by_student in grades]
        row["score"] = round(sum((grade.total or 0.0 for grade in own), 0.0), 6)
        row["grade"] = f"{number(row['score'])} / {number(row['max_score'])}"
        if count := sum(grade.state in (State.WAITING, State.NEEDS_A_PERSON) for grade in own):
            row["grade"] += f", and {count} not final"
    return rows
