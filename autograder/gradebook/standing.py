"""An assignment's marks as they stand, in four queries. nbgrader's own totals take one a row."""

from collections import defaultdict

from nbgrader import api
from nbgrader.api import Comment, Grade
from sqlalchemy import select

from autograder.gradebook.ledger import Ledger
from autograder.marking.result import Exercise
from autograder.reports.copies import Copy, Mark


def copies_of(gradebook: api.Gradebook, assignment: api.Assignment) -> list[Copy]:
    ledger = Ledger(gradebook, assignment)
    copies = {
        id: Copy(student, notebook, penalty or 0, late_by)
        for id, student, notebook, late_by, penalty in ledger.lateness()
    }
    verdicts: dict[str, dict[str, Exercise]] = defaultdict(dict)
    for marking in ledger.markings():
        copy, result = copies[marking.id], marking.result
        copy.status, copy.notes, copy.answers = result.status, result.notes, marking.answers
        verdicts[marking.id] = {exercise.cell: exercise for exercise in result.exercises}
    cells = {cell.id: cell for notebook in assignment.notebooks for cell in notebook._base_cells}
    names = {id: cell.name for id, cell in cells.items()}
    grades = select(
        Grade.notebook_id,
        Grade.cell_id,
        Grade.score,
        Grade.auto_score,
        Grade.manual_score,
        Grade.needs_manual_grade,
    ).where(Grade.cell_id.in_(cells))
    for id, cell, score, auto, manual, is_open in ledger.db.execute(grades):
        name, is_manual = names[cell], manual is not None
        # A cell added since the last autograde has no verdict, nor has work that nbgrader marked.
        verdict = verdicts[id].get(name) or Exercise(
            name.removesuffix("_check"), "manual", None, cells[cell].max_score, cell=name
        )
        score = score if is_manual or auto is not None else None
        copies[id].marks.append(Mark(verdict, score, is_manual, is_manual and is_open))
    for id, copy in copies.items():
        order = {name: index for index, name in enumerate(verdicts[id])}
        copy.marks.sort(
            key=lambda mark: (order.get(mark.exercise.cell, len(order)), mark.exercise.name)
        )
    comments = select(Comment.notebook_id, Comment.cell_id, Comment.manual_comment)
    written = comments.where(Comment.cell_id.in_(cells), Comment.manual_comment != "")
    for id, cell, text in ledger.db.execute(written.order_by(Comment.cell_id)):
        copies[id].comments[names[cell]] = text
    return list(copies.values())
