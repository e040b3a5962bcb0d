"""Writing marks into the gradebook, with a record of what was marked and by what."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from nbgrader import api
from sqlalchemy import Boolean, bindparam, case, delete, insert, update

from autograder.gradebook.ledger import MARKINGS, Ledger, Marking
from autograder.gradebook.rows import update_all
from autograder.marking.marked import Marked
from autograder.notebook.master import Master

Row = dict[str, Any]
GRADES = api.Grade.__table__
# A manual mark stands. It needs another look only if its answer has changed.
SET_GRADE = (
    update(GRADES)
    .where(GRADES.c.cell_id == bindparam("cell"), GRADES.c.notebook_id == bindparam("copy"))
    .values(
        auto_score=bindparam("mark"),
        needs_manual_grade=case(
            (GRADES.c.manual_score.is_(None), bindparam("unmarked", type_=Boolean)),
            (bindparam("changed", type_=Boolean), True),
            else_=GRADES.c.needs_manual_grade,
        ),
    )
)


@dataclass
class Entry:
    """One submitted notebook's new marks."""

    id: str
    master: Master
    marked: Marked
    marking_digest: str
    work_digest: str
    before: Marking | None = None

    @property
    def is_held(self) -> bool:
        return self.marked.result.status != "graded"

    @property
    def answers(self) -> dict[str, str]:
        """Work that could not be read has not been seen to change."""
        if self.before and not self.marked.is_seen:
            return self.before.answers
        return self.marked.answers

    def grades(self, cell_ids: dict[Any, str]) -> Iterator[Row]:
        old, new = self.before.answers if self.before else None, self.answers
        for role, exercise in zip(self.master.marked, self.marked.result.exercises, strict=True):
            kind = api.GradeCell if role.flag("grade") else api.TaskCell
            own = (role.answer or role).grade_id
            is_same = old is not None and old.get(own) == new.get(own)
            yield {
                "cell": cell_ids[self.master.name, role.grade_id, kind],
                "copy": self.id,
                "mark": exercise.score,
                "unmarked": exercise.score is None,
                # A task has no answer cell of its own, so any change may bear on it.
                "changed": old != new if role.flag("task") else not is_same,
            }

    def comments(self, cell_ids: dict[Any, str]) -> Iterator[Row]:
        for role in (role for role in self.master.cells if role.is_answer):
            is_blank = self.marked.is_seen and role.grade_id not in self.answers
            yield {
                "cell_id": cell_ids.get((self.master.name, role.grade_id, api.SolutionCell)),
                "notebook_id": self.id,
                "auto_comment": "No response." if is_blank else None,
            }

    def flags(self) -> Iterator[Row]:
        """Held work is flagged in the formgrader. A flag that a person set is left alone."""
        if self.is_held or (self.before and self.before.result.status != "graded"):
            yield {"id": self.id, "flagged": self.is_held}

    def marking(self) -> Row:
        return {
            "id": self.id,
            "fingerprint": ("" if self.is_held else self.marking_digest) + self.work_digest,
            "result": msgspec.json.encode(self.marked.result).decode(),
            "answers": msgspec.json.encode(self.answers).decode(),
        }


def forget(ledger: Ledger, ids: list[str]) -> None:
    """From now until their new marks are saved, these count as not marked."""
    update_all(ledger.db, MARKINGS, ["id"], [{"id": id, "fingerprint": ""} for id in ids])
    ledger.db.commit()


def save(ledger: Ledger, entries: list[Entry]) -> None:
    """One transaction: a kill leaves each submission with all its new marks or none."""
    if not entries:
        return
    db, by_id = ledger.db, {entry.id: entry for entry in entries}
    for marking in ledger.markings(list(by_id)):
        by_id[marking.id].before = marking
    if grades := [row for entry in entries for row in entry.grades(ledger.cell_ids)]:
        db.execute(SET_GRADE, grades)
    comments = [row for entry in entries for row in entry.comments(ledger.cell_ids)]
    update_all(db, api.Comment.__table__, ["cell_id", "notebook_id"], comments)
    flags = [row for entry in entries for row in entry.flags()]
    update_all(db, api.SubmittedNotebook.__table__, ["id"], flags)
    db.execute(delete(MARKINGS).where(MARKINGS.c.id.in_(by_id)))
    db.execute(insert(MARKINGS), [entry.marking() for entry in entries])
    db.commit()
