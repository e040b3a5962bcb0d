"""The course's rule for late work: nbgrader's late plugin if one is set up, else course.yml's."""

import functools
import math
from datetime import timedelta
from types import SimpleNamespace

from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Configurable

from autograder.gradebook.grade import LateRule
from autograder.settings import Late


def late_rule_of(parent: Configurable, late: Late | None) -> LateRule | None:
    """None if being late costs nothing."""
    step = AssignLatePenalties(parent=parent)
    step.init_plugin()
    if (
        "plugin_class" in step.config.AssignLatePenalties
        or step.plugin_inst.penalty_method != "none"
    ):
        return functools.cache(functools.partial(by_plugin, step))
    return functools.partial(by_the_day, late) if late and late.percent_per_day else None


def by_plugin(step: AssignLatePenalties, student: str, points: float, late_by: timedelta) -> float:
    penalty = step.plugin_inst.late_submission_penalty(student, points, late_by.total_seconds())
    return float(step._check_late_penalty(SimpleNamespace(score=points), penalty or 0))


def by_the_day(rule: Late, student: str, points: float, late_by: timedelta) -> float:
    if late_by.total_seconds() <= 60 * rule.grace_minutes:
        return 0.0
    days = math.ceil(late_by / timedelta(days=1))
    return min(points, round(points * days * rule.percent_per_day / 100, 6))
