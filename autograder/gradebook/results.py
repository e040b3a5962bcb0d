"""Writing the grader's results to the gradebook."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
from nbgrader import api
from nbgrader.api import Comment, Grade, Student, SubmittedAssignment
from sqlalchemy import select

from autograder.gradebook.cells import add_missing_rows
from autograder.gradebook.marks import MarkedNotebook
from autograder.gradebook.store import Store
from autograder.gradebook.tables import RESULTS, Row, insert_all, update_all
from autograder.marking.marked import Marked
from autograder.notebook.master import Master, MasterCell


def enrol(store: Store, students: Collection[str]) -> None:
    """Make every row of nbgrader's that these students' submissions need. The caller commits."""
    db = store.db
    known = set(db.scalars(select(Student.id)))
    insert_all(db, Student.__table__, [{"id": each} for each in students if each not in known])
    having = set(
        db.scalars(select(SubmittedAssignment.student_id).filter_by(assignment_id=store.id))
    )
    rows = [{"assignment_id": store.id, "student_id": s} for s in students if s not in having]
    insert_all(db, SubmittedAssignment.__table__, rows)
    add_missing_rows(db, store.assignment)


def start_marking(store: Store, notebooks: list[MarkedNotebook]) -> None:
    """Count these as not marked until their results are saved, so a kill leaves them to do."""
    first_time = [{"id": each.id} for each in notebooks if each.marking_digest is None]
    insert_all(store.db, RESULTS, first_time)
    update_all(store.db, RESULTS, ["id"], [{"id": n.id, "marking_digest": ""} for n in notebooks])
    store.db.commit()


@dataclass
class Marking:
    """A notebook's new result, beside what the gradebook held for it."""

    before: MarkedNotebook
    marked: Marked
    master: Master
    marking_digest: str
    work_digest: str

    @property
    def answers(self) -> dict[str, str]:
        """The answers to remember. Those of work that could not be read are not known to differ."""
        return self.marked.answers if self.marked.is_seen else self.before.answers

    def changed_cells(self) -> Iterator[MasterCell]:
        """The cells whose manual mark, if they have one, was given for something else."""
        old = self.before.result
        statuses = {each.cell: (each.status, each.score) for each in old.exercises} if old else {}
        is_new_work = self.before.work_digest != self.work_digest
        for cell, exercise in zip(self.master.marked, self.marked.result.exercises, strict=True):
            answer = (cell.answer or cell).grade_id
            # A task has no answer cell of its own, and other cells can change what an answer does.
            may_differ = cell.flag("task") or not self.marked.is_seen
            may_differ |= statuses.get(cell.grade_id) != (exercise.status, exercise.score)
            is_retyped = self.before.answers.get(answer) != self.answers.get(answer)
            # In the same copy, an answer that is only now found was there to be marked before.
            is_retyped &= is_new_work or answer in self.before.answers
            if is_retyped or (is_new_work and may_differ):
                yield cell


def save_results(store: Store, markings: list[Marking]) -> None:
    """Save in one transaction: a kill leaves each notebook with all its new marks or none."""
    db, ids = store.db, [marking.before.id for marking in markings]
    # Read only now, because the staff may be marking in the formgrader meanwhile.
    query = select(Grade.notebook_id, Grade.cell_id, Grade.manual_score, Grade.needs_manual_grade)
    query = query.where(Grade.notebook_id.in_(ids), Grade.manual_score.is_not(None))
    by_hand = {(id, cell): (score, is_open) for id, cell, score, is_open in db.execute(query)}
    grades: list[Row] = []
    comments: list[Row] = []
    results: list[Row] = []
    for marking in markings:
        id, master, result = marking.before.id, marking.master, marking.marked.result
        changed, outdated = set(marking.changed_cells()), {}
        were_outdated = {mark.exercise.cell for mark in marking.before.marks if mark.is_outdated}
        old = marking.before.result.exercises if marking.before.result else []
        old_maxima = {exercise.cell: exercise.max_score for exercise in old}
        for cell, exercise in zip(master.marked, result.exercises, strict=True):
            kind = api.GradeCell if cell.flag("grade") else api.TaskCell
            cell_id = store.cell_ids[master.name, cell.grade_id, kind]
            needs_a_person = exercise.score is None
            if (id, cell_id) in by_hand:
                manual, is_open = by_hand[id, cell_id]
                needs_a_person = cell in changed or (is_open and cell.grade_id in were_outdated)
                needs_a_person |= exercise.max_score < min(manual, old_maxima.get(cell.grade_id, 0))
                if needs_a_person:
                    outdated[cell.grade_id] = manual
            scores = {"auto_score": exercise.score, "needs_manual_grade": needs_a_person}
            grades.append({"notebook_id": id, "cell_id": cell_id} | scores)
        comments += comment_rows(store, marking)
        results.append(result_row(marking, outdated))
    update_all(db, Grade.__table__, ["cell_id", "notebook_id"], grades)
    update_all(db, Comment.__table__, ["cell_id", "notebook_id"], comments)
    update_all(db, RESULTS, ["id"], results)
    db.commit()


def comment_rows(store: Store, marking: Marking) -> Iterator[Row]:
    for cell in (cell for cell in marking.master.cells if cell.is_answer):
        is_blank = marking.marked.is_seen and cell.grade_id not in marking.answers
        yield {
            "cell_id": store.cell_ids.get((marking.master.name, cell.grade_id, api.SolutionCell)),
            "notebook_id": marking.before.id,
            "auto_comment": "No response." if is_blank else None,
        }


def result_row(marking: Marking, outdated: dict[str, float]) -> Row:
    as_json = {
        "result": marking.marked.result,
        "answers": marking.answers,
        "model_answers": marking.marked.model_answers,
        "outdated": outdated,
    }
    return {
        "id": marking.before.id,
        "work_digest": marking.work_digest,
        "marking_digest": marking.marking_digest,
    } | {column: msgspec.json.encode(value).decode() for column, value in as_json.items()}
