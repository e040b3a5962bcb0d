"""Which cells of a repaired notebook to run, and what each answer depends on."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise

from autograder.notebook.code import Names, names_in
from autograder.notebook.files import Cell
from autograder.notebook.master import Master, MasterCell
from autograder.notebook.repair import Placed


def import_of(check: MasterCell) -> Placed:
    """Make a cell that brings in an answer from the file that has it."""
    assert check.module
    return Placed(Cell("code", f"from {check.module.path.stem} import {check.name}"), is_given=True)


class Plan:
    def __init__(self, cells: list[Placed], master: Master, hidden: list[MasterCell]) -> None:
        self.master = master
        self.hidden = hidden
        self.code = [placed for placed in cells if placed.cell.is_code]
        self.cell_of = {placed.master_cell: placed for placed in cells if placed.master_cell}

    def is_skipped(self, placed: Placed) -> bool:
        """Whether a cell's own code is not run.

        Nobody would see a picture, and the asserts of a check with hidden tests earn nothing.
        """
        return placed.master_cell is not None and (
            placed.master_cell.is_picture or placed.master_cell in self.hidden
        )

    def steps(self) -> list[Placed]:
        """List the cells in the order to run them.

        A check with hidden tests is included, to mark the place where those tests run.
        """
        steps: list[Placed] = []
        for placed in self.code:
            if placed.master_cell and placed.master_cell.is_picture:
                continue
            given = self.given_above.get(placed.master_cell)
            if given and steps and steps[-1].master_cell is None:
                # Run it again: the scratch cell in between may have rebound one of its names.
                steps.append(self.cell_of[given])
            steps.append(placed)
        return steps

    def run_before(self, placed: Placed) -> list[Placed]:
        """List the cells that have run by the time that this one is reached."""
        steps = self.steps()
        return [
            step for step in steps[: steps.index(placed)] if step.master_cell not in self.hidden
        ]

    @cached_property
    def given_above(self) -> dict[MasterCell | None, MasterCell]:
        """For each answer under hidden tests, the read-only cell directly above it, if any."""
        code = [cell for cell in self.master.cells if cell.cell_type == "code"]
        answers = {check.answer for check in self.hidden}
        return {
            cell: above
            for above, cell in pairwise(code[1:])  # the first cell, the setup, runs only once
            if cell in answers and not (above.is_answer or above.is_marked or above.is_picture)
        }

    @cached_property
    def definitions(self) -> dict[str, list[Names]]:
        """For each name, the names bound and used by every cell that binds it.

        Both the student's cells and the master's solutions are included.
        """
        sources = [placed.cell.source for placed in self.code if placed.is_students]
        sources += [check.answer.solution for check in self.hidden if check.answer]
        found = defaultdict(list)
        for names in map(names_in, sources):
            for name in names.binds:
                found[name].append(names)
        return found

    def needs(self, check: MasterCell) -> set[str]:
        """Return every name that the student's answer reads, directly or through other cells."""
        found: set[str] = set()
        waiting = [names_in(self.answer_cell(check).cell.source)]
        seen = set(waiting)
        while waiting:
            new = waiting.pop().uses - found
            found |= new
            cells = {cell for name in new for cell in self.definitions.get(name, [])} - seen
            seen |= cells
            waiting += cells
        return found

    def answer_cell(self, check: MasterCell) -> Placed:
        return self.cell_of[check.answer or check]

    def leans_on(self, check: MasterCell) -> list[MasterCell]:
        """List the earlier exercises whose answers this one's answer uses."""
        if check not in self.hidden:
            return []
        needs = self.needs(check)
        return [each for each in self.hidden[: self.hidden.index(check)] if each.name in needs]
