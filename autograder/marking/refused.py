"""Hold an exercise that lost marks after the sandbox refused something that it depends on."""

import builtins
import os
from collections.abc import Iterator

from autograder.exercise.score import Exercise, unscored
from autograder.marking.run import Run
from autograder.marking.sitting import UNNUMBERED
from autograder.notebook.code import changed_by, names_in, names_under, tools_in, tree_of
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed
from autograder.sandbox.refusals import Kind, Refusal

WHAT: dict[Kind, str] = {
    "file": "access to a file or folder",
    "link": "making a link",
    "metadata": "changing a file's mode or times",
    "socket": "a socket or network connection",
    "call": "a system call",
    "program": "something to a program that the notebook ran",
    "pool": "so many processes or threads",
    "package": "a package that lies outside Python's own folders",
}
REMEDIES: dict[Kind, str] = {
    "file": " To allow reading it, see read_paths in course.yml.",
    "package": " To allow it, install it with pip, and not as editable.",
    "socket": " To allow that, see network in course.yml.",
}


def hold_refused(exercises: dict[MasterCell, Exercise], first: Run) -> dict[MasterCell, Exercise]:
    """Return the exercises, with each one that a refusal may have cost marks as an `error`."""
    if not first.conditions.refusals:
        return exercises
    # Quote only what the student has seen. The rest could hold a test's inputs, or an answer.
    seen = "\n".join(map(released_text, first.plan.code))
    held = {}
    for check, exercise in exercises.items():
        is_attempted = not (check.answer and first.plan.answer_cell(check).is_blank)
        has_lost = exercise.is_wrong or (exercise.status == "blank" and is_attempted)
        if check in first.brief_choices:
            continue  # it has its value, and a hold would tell a push that it is wrong
        if has_lost and (refusal := next(refusals_behind(check, first), None)):
            message = f"A person must mark this: the sandbox refused {describe(refusal, seen)}."
            message += REMEDIES.get(refusal.kind, "")
            held[check] = unscored(check, "error", message)
    return exercises | held


def released_text(placed: Placed) -> str:
    given = None if placed.is_students else placed.master_cell
    return given.released if given else placed.cell.source


def describe(refusal: Refusal, seen: str) -> str:
    """Say what was refused, quoting the path or else the line, if it is in the text `seen`."""
    error = f" ({refusal.error})" if hasattr(builtins, refusal.error) else ""
    quotes = [f": {text[:200]}" for text in (refusal.path, refusal.line) if text and text in seen]
    return WHAT[refusal.kind] + error + (quotes[0] if quotes else "")


def refusals_behind(check: MasterCell, run: Run) -> Iterator[Refusal]:
    """Yield the refusals in a check, in its answer, and in the cells that they depend on."""
    found, labels = run.conditions.refusals, run.conditions.labels
    met = [*found.get(check.name, []), *(found.get(UNNUMBERED, []) if check.module else ())]
    for placed in cells_behind(check, run):
        # A given cell that carries on after a refusal does so for the master too.
        if placed.is_students or placed.master_cell is check or run.failure_in(placed):
            met += found.get(labels[placed], [])
    # A large pool is honest work. Calling fork without end is a mistake, like an endless loop.
    forks = "fork(" in run.plan.answer_cell(check).cell.source
    yield from (each for each in met if is_refused(each) and not (forks and each.kind == "pool"))
    # A file may be missing because the cell that was to fetch it was refused.
    missing = {os.path.basename(each.path) for each in met if not is_refused(each)} - {""}
    for placed in run.plan.code:
        if any(name in placed.cell.source for name in missing):
            yield from filter(is_refused, found.get(labels[placed], []))


def is_refused(refusal: Refusal) -> bool:
    return refusal.kind != "missing"


def cells_behind(check: MasterCell, run: Run) -> Iterator[Placed]:
    """Yield a check's cell, its answer's, and those that last set the variables which they read."""
    plan = run.plan
    cell = plan.cell_of[check]
    yield from (cell, plan.answer_cell(check))
    after = plan.code.index(cell) + 1
    nearest_first = plan.code[:after][::-1] + plan.code[after:]
    needed = [check.name, *sorted(names_in(cell.cell.source).uses)]
    for name in needed:  # the list grows on the way
        for placed in nearest_first:
            source = placed.cell.source
            setters = [node for node in tree_of(source).body if name in changed_by(node)]
            if not setters:
                continue
            # A refusal cannot spoil a function or an import, though it can keep it from being run.
            if name not in tools_in(source) or (check in run.undefined and run.failure_in(placed)):
                yield placed
            uses = {used for node in setters for used in names_under(node).uses}
            needed += sorted(uses.difference(needed))
            if name not in uses or name in tools_in(source):
                break
