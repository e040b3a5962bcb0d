"""Exercises whose numbers follow from the id that is typed into the notebook."""

import textwrap
from contextlib import closing
from functools import cache
from typing import Any

from autograder.exercise.outcomes import received
from autograder.exercise.suite import Suite
from autograder.marking.run import Run
from autograder.marking.sitting import Sitting
from autograder.notebook.files import Cell
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed
from autograder.values.failures import Failure

ID_CELL = "student_id"


@cache
def ids_for(suite: Suite | None, check: MasterCell) -> list[str]:
    """Return student ids that cover every variant of an exercise, or [] if it has no variants."""
    variant_ids = suite and suite.hook("variant_ids")
    return list(variant_ids(check.name)) if variant_ids else []


def master_values(baseline: Run, check: MasterCell, ids: list[str]) -> list[Any]:
    """Run the master's solution under each id. Return each value, or its Failure."""
    assert check.answer
    body = textwrap.indent(f"{check.answer.solution}\n_values.append({check.name})", "    ")
    loop = Placed(Cell("code", f"_values = []\nfor {ID_CELL} in {ids!r}:\n{body}"))
    with closing(Sitting(baseline.conditions)) as sitting:
        for placed in baseline.plan.run_before(baseline.plan.answer_cell(check)):
            sitting.run(placed)
        failure = sitting.run(loop).failure
        values = received(sitting.look("_values"))
    if isinstance(values, Failure):
        return [values] * len(ids)
    return [*values, *[failure] * (len(ids) - len(values))]
