"""Late penalties through nbgrader's own plugin, worked out afresh on every run."""

import math
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from nbgrader.api import SubmittedNotebook
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

from autograder.gradebook.folders import course_at
from autograder.gradebook.ledger import Filed, Ledger
from autograder.gradebook.rows import update_all
from autograder.settings import Late


class LateRule(LateSubmissionPlugin):  # type: ignore[misc]
    @cached_property
    def rule(self) -> Late | None:
        coursedir = getattr(self.parent.parent, "coursedir", None)
        return coursedir and course_at(coursedir).settings.late

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        if self.penalty_method == "zero":
            return score
        if not self.rule or total_seconds_late <= 60 * self.rule.grace_minutes:
            return None
        days = math.ceil(timedelta(seconds=total_seconds_late) / timedelta(days=1))
        return min(score, round(score * days * self.rule.percent_per_day / 100, 6))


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
