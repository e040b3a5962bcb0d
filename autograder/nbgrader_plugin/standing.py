"""An assignment's marks as they stand, in a few queries. nbgrader's own totals take one a row."""

from collections import defaultdict
from typing import Any

from nbgrader.api import Comment, Grade
from sqlalchemy import select

from autograder.exercise.score import Exercise
from autograder.gradebook.dates import apply_dates
from autograder.gradebook.folders import course_at
from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.lateness import assign_penalties
from autograder.reports.copies import Copy, Mark

Verdicts = dict[str, dict[str, Exercise]]  # by submitted notebook, then by cell, in its order


def current_copies(app: Any, ledger: Ledger) -> list[Copy]:
    """With the dates and late penalties that course.yml now gives."""
    course = course_at(app.coursedir)
    apply_dates(course, ledger.db, ledger.assignment, app.log)
    if course.settings.late:  # a manual mark since the last autograde moves the penalty too
        assign_penalties(ledger, ledger.filed().values(), app)
    ledger.db.commit()
    filed = ledger.filed().values()
    copies = {f.id: Copy(f.student, f.notebook, f.penalty or 0, f.late_by) for f in filed}
    verdicts: Verdicts = defaultdict(dict)
    for marking in ledger.markings():
        copy, result = copies[marking.id], marking.result
        copy.status, copy.notes, copy.answers = result.status, result.notes, marking.answers
        verdicts[marking.id] = {exercise.cell: exercise for exercise in result.exercises}
    add_marks(ledger, copies, verdicts)
    comments = select(Comment.notebook_id, Comment.cell_id, Comment.manual_comment)
    written = comments.where(Comment.cell_id.in_(ledger.cells), Comment.manual_comment != "")
    for id, cell, text in ledger.db.execute(written.order_by(Comment.cell_id)):
        copies[id].comments[ledger.cells[cell].name] = text
    return list(copies.values())


def add_marks(ledger: Ledger, copies: dict[str, Copy], verdicts: Verdicts) -> None:
    names = {id: cell.name for id, cell in ledger.cells.items()}
    scores = Grade.score, Grade.auto_score, Grade.manual_score, Grade.needs_manual_grade
    grades = select(Grade.notebook_id, Grade.cell_id, *scores).where(Grade.cell_id.in_(names))
    for id, cell, score, auto, manual, is_open in ledger.db.execute(grades):
        name, is_manual = names[cell], manual is not None
        # A cell added since the last autograde has no verdict, nor has work that nbgrader marked.
        verdict = verdicts[id].get(name) or Exercise(
            name.removesuffix("_check"), "manual", None, ledger.cells[cell].max_score, cell=name
        )
        score = score if is_manual or auto is not None else None
        copies[id].marks.append(Mark(verdict, score, is_manual, is_manual and is_open))
    for id, copy in copies.items():
        order = {name: index for index, name in enumerate(verdicts[id])}
        copy.marks.sort(key=lambda m: (order.get(m.exercise.cell, len(order)), m.exercise.name))
