"""Rearrange a notebook for a second run, so that only an answer's own mistakes can fail it."""

import builtins
from dataclasses import dataclass

from autograder.marking.plan import Plan
from autograder.notebook.code import callables_in, names_in, tools_in
from autograder.notebook.files import Cell
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed


@dataclass
class Mending:
    plan: Plan
    undefined: set[Placed]  # the cells that stopped at an undefined name

    def above(self, placed: Placed) -> list[Placed]:
        return self.plan.code[: self.plan.code.index(placed)]

    def missing_cells(self, check: MasterCell) -> list[Placed]:
        """List cells that define what an answer needs, but had not run before it.

        They come later in the notebook, stopped at an undefined name, or were skipped.
        """
        plan = self.plan
        answer = plan.answer_cell(check)
        ran = {cell for cell in self.above(answer) if not plan.is_skipped(cell)} - self.undefined
        known = [dir(builtins), answer.binds, *(cell.binds for cell in ran)]
        missing = plan.needs(check).difference(*known)
        return [
            cell
            for cell in plan.code
            if cell.is_own_work or plan.is_skipped(cell)
            if cell is not answer and cell not in ran and cell.binds & missing
        ]

    def is_rebound(self, earlier: MasterCell, check: MasterCell) -> bool:
        """Whether the student rebinds an earlier answer's name before this check."""
        code, cell_of = self.plan.code, self.plan.cell_of
        span = code[code.index(cell_of[earlier]) : code.index(cell_of[check])]
        between = (placed for placed in span if placed.master_cell is not check.answer)
        return any(placed.is_students and earlier.name in placed.binds for placed in between)

    def needless_scratch(self, checks: list[MasterCell]) -> set[Placed]:
        """Return the scratch cells above these checks that their answers do not need."""
        plan = self.plan
        scratch = {
            placed for placed in plan.code if placed.master_cell is None and placed.is_own_work
        }
        provided = set(dir(builtins))
        helpers = set[str]().union(*(tools_in(placed.cell.source) for placed in scratch))
        for placed in set(plan.code) - scratch:
            # An answer cell that says `helper = 3` does not provide the helper of that name.
            reused = helpers - tools_in(placed.cell.source) if placed.is_students else set()
            provided |= placed.binds - reused
        needed = set().union(*map(plan.needs, checks)) - provided
        above = {placed for check in checks for placed in self.above(plan.cell_of[check])}
        needless = {placed for placed in scratch & above if not placed.binds & needed}
        return needless.difference(*map(self.revisions, checks))

    def revisions(self, check: MasterCell) -> list[Placed]:
        """List the cells between an answer and its check that give a new answer in its place.

        A number that takes a function's name is an accident, and no new answer.
        """
        plan = self.plan
        answer = plan.answer_cell(check)
        is_hidden = check in plan.hidden
        names = {check.name} if is_hidden else answer.binds & names_in(check.source).uses
        values = names - callables_in(check.answer.solution if check.answer else "")
        between = self.above(plan.cell_of[check])[plan.code.index(answer) + 1 :]
        return [
            placed
            for placed in between
            if placed.binds & values or tools_in(placed.cell.source) & names
        ]

    def steps(
        self, retried: list[MasterCell], replaced: set[MasterCell], dropped: set[Placed]
    ) -> list[Placed]:
        """List the cells to run in order to mark the `retried` checks again.

        The `dropped` cells are left out. The master's solution to each `replaced` check runs just
        after that check, so no exercise is ever marked on the master's own answer to it.
        """
        plan = self.plan
        replaced = replaced & {earlier for check in retried for earlier in plan.leans_on(check)}

        def right_version(check: MasterCell) -> Placed:
            if check.answer and check in replaced:
                return Placed(Cell("code", check.answer.solution))
            return plan.answer_cell(check)

        def preparation(check: MasterCell) -> list[Placed]:
            missing = [self.as_plain_cell(placed) for placed in self.missing_cells(check)]
            rebound = [each for each in plan.leans_on(check) if self.is_rebound(each, check)]
            # The missing cells run twice, because they may need each other.
            cells = [*missing, *missing, *map(right_version, rebound)]
            if given := plan.given_above.get(check.answer):
                cells.append(plan.cell_of[given])
            return cells

        before = {plan.answer_cell(check): preparation(check) for check in retried}
        steps = []
        for placed in (placed for placed in plan.steps() if placed not in dropped):
            steps += [*before.get(placed, []), placed]
            if placed.master_cell and placed.master_cell in replaced:
                steps.append(right_version(placed.master_cell))
        return steps

    def as_plain_cell(self, placed: Placed) -> Placed:
        """Return a cell whose code will be run.

        As a step, a check with hidden tests would run those tests. Here its visible code is wanted.
        """
        if placed.master_cell in self.plan.hidden:
            return Placed(Cell("code", placed.master_cell.released))
        return placed
