"""Reading one assignment's part of the gradebook, in a few queries however large the class."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import msgspec
from nbgrader import api
from nbgrader.api import Comment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import select

from autograder.course import Settings
from autograder.exercise.score import Exercise
from autograder.gradebook.deadlines import DUE, EPOCH, Dates, Deadlines, Overrides, deadlines_of
from autograder.gradebook.marks import Kind, Mark, MarkedNotebook
from autograder.gradebook.tables import DATES, RESULTS
from autograder.marking.result import Result

MOST_IDS_IN_A_QUERY = 500
RESULT = msgspec.json.Decoder(Result)


class Store:
    """It is empty for an assignment that the gradebook does not have."""

    def __init__(self, gradebook: api.Gradebook, name: str) -> None:
        self.db, self.name = gradebook.db, name
        self.assignment = self.db.scalar(select(api.Assignment).filter_by(name=name))
        self.id = self.assignment.id if self.assignment else ""
        self.cells: dict[str, api.BaseCell] = {}
        for kind in (api.GradeCell, api.TaskCell, api.SolutionCell):
            query = select(kind).join(kind.notebook).where(api.Notebook.assignment_id == self.id)
            self.cells |= {cell.id: cell for cell in self.db.scalars(query)}
        self.cell_ids = {(c.notebook.name, c.name, type(c)): id for id, c in self.cells.items()}
        # For each cell that carries points: its exercise before any marking, and its kind.
        self.unmarked = {
            id: (self.unmarked_exercise(cell), kind_of(cell))
            for id, cell in self.cells.items()
            if not isinstance(cell, api.SolutionCell)
        }
        self.out_of = sum((exercise.max_score for exercise, _ in self.unmarked.values()), 0.0)

    def unmarked_exercise(self, cell: api.BaseCell) -> Exercise:
        is_answer = (cell.notebook.name, cell.name, api.SolutionCell) in self.cell_ids
        is_by_hand = is_answer or isinstance(cell, api.TaskCell)
        name = cell.name.removesuffix("_check")
        status: Any = "manual" if is_by_hand else "failed"
        return Exercise(name, status, None, cell.max_score, cell=cell.name)

    def query(self, students: Collection[str] | None, *columns: Any) -> Any:
        """Select the columns for each submitted notebook, perhaps of more students than asked."""
        query = (
            select(*columns)
            .select_from(SubmittedNotebook)
            .join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
            .where(SubmittedAssignment.assignment_id == self.id)
        )
        if students is None or len(students) > MOST_IDS_IN_A_QUERY:
            return query
        return query.where(SubmittedAssignment.student_id.in_(students))

    def notebooks(self, students: Collection[str] | None = None) -> dict[str, list[MarkedNotebook]]:
        """Each student's notebooks, by name."""
        columns = SubmittedAssignment.student_id, SubmittedAssignment.timestamp, api.Notebook.name
        query = (
            self.query(students, SubmittedNotebook.id.label("notebook_id"), *columns, RESULTS)
            .join(api.Notebook, SubmittedNotebook.notebook_id == api.Notebook.id)
            .outerjoin(RESULTS, RESULTS.c.id == SubmittedNotebook.id)
            .order_by(api.Notebook.name)
        )
        rows = self.db.connection().execute(query).all()
        grades, comments = self.grade_rows(students), self.comments(students)
        found = defaultdict(list)
        for row in rows:
            id = row.notebook_id
            found[row.student_id].append(self.marked_notebook(row, grades[id], comments[id]))
        return dict(found)

    def grade_rows(self, students: Collection[str] | None) -> dict[str, list[Any]]:
        scores = Grade.auto_score, Grade.manual_score, Grade.extra_credit, Grade.needs_manual_grade
        query = self.query(students, Grade.notebook_id, Grade.cell_id, *scores)
        query = query.join(Grade, Grade.notebook_id == SubmittedNotebook.id)
        rows = defaultdict(list)
        for id, *row in self.db.connection().execute(query):
            rows[id].append(row)
        return rows

    def comments(self, students: Collection[str] | None) -> dict[str, dict[str, str]]:
        query = self.query(students, Comment.notebook_id, Comment.cell_id, Comment.manual_comment)
        query = query.join(Comment, Comment.notebook_id == SubmittedNotebook.id)
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for id, cell, text in self.db.execute(query.where(Comment.manual_comment != "")):
            found[id][self.cells[cell].name] = text
        return found

    def marked_notebook(
        self, row: Any, grade_rows: list[Any], comments: dict[str, str]
    ) -> MarkedNotebook:
        result = RESULT.decode(row.result) if row.result else None
        verdicts = {each.cell: each for each in result.exercises} if result else {}
        outdated = msgspec.json.decode(row.outdated) if result else None
        marks, fits_master = {}, not result or len(verdicts) == len(grade_rows)
        for cell_id, auto, manual, extra, is_open in grade_rows:
            unmarked, kind = self.unmarked[cell_id]
            exercise = verdicts.get(unmarked.cell, unmarked)
            score = auto if manual is None else manual
            if result:
                fits_master &= exercise is not unmarked and exercise.max_score == unmarked.max_score
            else:
                fits_master &= score is not None or unmarked.status == "manual"
            # nbgrader's flag alone would not do: a script may set a mark and leave the flag.
            is_outdated = is_open and manual is not None
            is_outdated = is_outdated and (
                outdated is None or outdated.get(exercise.cell) == manual
            )
            total = None if score is None else score + (extra or 0)
            marks[exercise.cell] = Mark(exercise, total, manual is not None, is_outdated, kind)
        in_order = [marks.pop(cell) for cell in verdicts if cell in marks]
        return MarkedNotebook(
            row.notebook_id,
            row.name,
            in_order + [marks[cell] for cell in sorted(marks)],
            result,
            row.work_digest or "",
            row.marking_digest,
            fits_master,
            with_zone(row.timestamp),
            msgspec.json.decode(row.answers or "{}"),
            comments,
        )

    def model_answers(self, notebook_id: str) -> dict[str, str]:
        stored = self.db.scalar(select(RESULTS.c.model_answers).where(RESULTS.c.id == notebook_id))
        return msgspec.json.decode(stored or "{}", type=dict[str, str])

    def recorded_dates(self) -> Dates:
        query = select(SubmittedAssignment.student_id, SubmittedAssignment.extension)
        query = query.filter_by(assignment_id=self.id)
        extensions = self.db.execute(query.where(SubmittedAssignment.extension.is_not(None)))
        dates = {student: length.total_seconds() for student, length in extensions}
        if due := with_zone(self.db.scalar(select(api.Assignment.duedate).filter_by(id=self.id))):
            dates[DUE] = (due - EPOCH).total_seconds()
        return dates

    def overrides(self) -> Overrides:
        stored = self.db.scalar(select(DATES.c.seconds).where(DATES.c.id == self.id))
        return msgspec.convert(stored or {}, Overrides)

    def deadlines(self, settings: Settings) -> Deadlines:
        return deadlines_of(settings, self.name, self.recorded_dates(), self.overrides())


def kind_of(cell: api.BaseCell) -> Kind:
    if isinstance(cell, api.TaskCell):
        return "task"
    return "code" if cell.cell_type == "code" else "written"


def with_zone(time: datetime | None) -> datetime | None:
    """nbgrader keeps its times in UTC, without saying so."""
    return time.replace(tzinfo=UTC) if time else None


def without_zone(time: datetime | None) -> datetime | None:
    return time.astimezone(UTC).replace(tzinfo=None) if time else None
