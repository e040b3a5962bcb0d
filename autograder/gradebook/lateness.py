"""Late penalties through nbgrader's own plugin, worked out afresh on every run."""

from types import SimpleNamespace
from typing import Any

from nbgrader.api import SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties

from autograder.gradebook.ledger import Ledger
from autograder.gradebook.rows import update_all


def assign_penalties(ledger: Ledger, students: set[str], parent: Any) -> set[str]:
    """Returns who was late. An extension or a manual mark takes effect without remarking."""
    rule = AssignLatePenalties(parent=parent)
    rule.init_plugin()
    scores, late, changes = ledger.scores(), set(), []
    for id, student, _, late_by, before in ledger.lateness():
        if student not in students:
            continue
        penalty, score = None, scores.get(id, 0.0)
        if seconds := late_by.total_seconds():
            late.add(student)
            penalty = rule.plugin_inst.late_submission_penalty(student, score, seconds)
        if penalty is not None:
            penalty = rule._check_late_penalty(SimpleNamespace(score=score), penalty)
        if penalty != before:
            changes.append({"id": id, "late_submission_penalty": penalty})
    update_all(ledger.db, SubmittedNotebook.__table__, ["id"], changes)
    ledger.db.commit()
    return late
