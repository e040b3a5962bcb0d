"""The wording of numbers and lateness, the same in every terminal and page."""

import math
from datetime import timedelta

from autograder.gradebook.grade import Grade


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def duration(time: timedelta) -> str:
    minutes = math.ceil(time.total_seconds() / 60)
    parts = {"d": minutes // 1440, "h": minutes // 60 % 24, "min": minutes % 60}
    return " ".join(f"{count} {unit}" for unit, count in parts.items() if count)


def lateness_of(grade: Grade, penalty: float | None = None) -> str:
    """For a late grade. `penalty` is one notebook's share, if not the whole of it."""
    if not grade.late_by:
        return "late by an unknown time"
    penalty = grade.penalty if penalty is None else penalty
    cost = f", with a penalty of {number(penalty)}" if penalty and grade.total is not None else ""
    return f"{duration(grade.late_by)} late{cost}"
