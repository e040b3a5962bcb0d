"""Undo a cell's reuse of a name that another answer needs, as in `sum = 5` or `np = 3`."""

import builtins

from autograder.marking.plan import Plan
from autograder.notebook.code import names_in, tools_in
from autograder.notebook.files import Cell
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed

BUILTINS = frozenset(dir(builtins))
STAR = "*"  # what `from numpy import *` is said to bind


def shadows(plan: Plan, steps: list[Placed], needed: set[str]) -> dict[Placed, set[str]]:
    """Find the student's cells that reuse needed names, and the names that each one reuses.

    Such a name was a builtin, came from a given cell, or was a student's function or import.
    """
    # Where a solution binds a name too, the student was meant to.
    meant = set().union(*(names_in(cell.solution).binds for cell in plan.master.cells))
    provided, tools = set(BUILTINS), set[str]()
    found = {}
    for placed in steps:
        if placed.master_cell in plan.hidden:
            continue
        if not placed.is_students or placed.is_given:
            provided |= placed.binds
            continue
        new_tools = tools_in(placed.cell.source)
        binds = BUILTINS if STAR in placed.binds else frozenset()
        taken = provided | (tools - new_tools)
        if names := (needed & taken & (binds | placed.binds)) - meant:
            found[placed] = names
        tools |= new_tools
    return found


def is_shadowed(plan: Plan, steps: list[Placed], check: MasterCell) -> bool:
    """Whether another cell above a check reuses a name that its answer needs."""
    above = steps[: steps.index(plan.cell_of[check])]
    return bool(shadows(plan, above, needed_by(plan, check)).keys() - {plan.answer_cell(check)})


def needed_by(plan: Plan, check: MasterCell) -> set[str]:
    """Return the names that an answer reads, and those that its check reads if that is run."""
    asserts = "" if check in plan.hidden else check.source
    return plan.needs(check) | names_in(asserts).uses


def unshadowed(plan: Plan, steps: list[Placed], checks: list[MasterCell]) -> list[Placed]:
    """Add steps that save each name before a cell reuses it, and put it back afterwards.

    A retried answer keeps its own names until its checks have run.
    """
    found = shadows(plan, steps, set().union(*(needed_by(plan, check) for check in checks)))
    last_check = {plan.answer_cell(check): plan.cell_of[check] for check in checks}
    after: dict[Placed, list[Placed]] = {}
    mended: list[Placed] = []
    for placed in steps:
        for name in sorted(found.get(placed, ())):
            saved = f"_saved_{len(mended)}"
            mended.append(Placed(Cell("code", f"{saved} = {name}")))
            restore = Placed(Cell("code", f"{name} = {saved}"))
            after.setdefault(last_check.get(placed, placed), []).insert(0, restore)
        mended += [placed, *after.pop(placed, [])]
    return mended
