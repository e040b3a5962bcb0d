"""Late penalties through nbgrader's own plugin, worked out afresh on every run."""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

from nbgrader.api import SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties

from autograder.gradebook.ledger import Filed, Ledger
from autograder.gradebook.rows import update_all


def assign_penalties(ledger: Ledger, filed: Collection[Filed], parent: Any) -> None:
    """An extension or a manual mark takes effect without remarking."""
    rule, changes = AssignLatePenalties(parent=parent), []
    rule.init_plugin()
    scores = ledger.scores() if any(each.late_by for each in filed) else {}
    for each in filed:
        penalty, score = None, scores.get(each.id, 0.0)
        if seconds := each.late_by.total_seconds():
            penalty = rule.plugin_inst.late_submission_penalty(each.student, score, seconds)
        if penalty is not None:
            penalty = rule._check_late_penalty(SimpleNamespace(score=score), penalty)
        if penalty != each.penalty:
            changes.append({"id": each.id, "late_submission_penalty": penalty})
    update_all(ledger.db, SubmittedNotebook.__table__, ["id"], changes)
    ledger.db.commit()
