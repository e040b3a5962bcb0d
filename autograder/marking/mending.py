"""The notebook rearranged for a second run, so that nothing but an answer itself can fail it."""

import builtins
from dataclasses import dataclass

from autograder.marking.plan import Plan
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
        """Cells that define what the answer needs, but come later, failed or were skipped."""
        plan, answer = self.plan, self.plan.answer_cell(check)
        ran = {p for p in self.above(answer) if p not in self.undefined and not plan.is_skipped(p)}
        known = [dir(builtins), answer.binds, *(placed.binds for placed in ran)]
        missing = plan.needs(check).difference(*known)
        usable = (p for p in plan.code if p.is_own_work or plan.is_skipped(p))
        return [p for p in usable if p is not answer and p not in ran and p.binds & missing]

    def is_rebound(self, earlier: MasterCell, check: MasterCell) -> bool:
        start, end = (self.plan.code.index(self.plan.cell_of[role]) for role in (earlier, check))
        between = (p for p in self.plan.code[start:end] if p.role is not check.answer)
        return any(placed.is_students and earlier.name in placed.binds for placed in between)

    def needless_scratch(self, checks: list[MasterCell]) -> set[Placed]:
        """Scratch cells above these checks that add no name of their own to what is needed."""
        plan = self.plan
        scratch = {p for p in plan.code if p.role is None and p.is_own_work}
        provided = set(dir(builtins)).union(*(p.binds for p in plan.code if p not in scratch))
        needed = set().union(*map(plan.needs, checks)) - provided
        above = {placed for check in checks for placed in self.above(plan.cell_of[check])}
        return {placed for placed in scratch & above if not placed.binds & needed}

    def steps(
        self, retried: list[MasterCell], replaced: set[MasterCell], dropped: set[Placed]
    ) -> list[Placed]:
        """A master's answer enters only after its own exercise has been tested."""
        plan = self.plan
        replaced = replaced & {earlier for check in retried for earlier in plan.leans_on(check)}

        def right_version(check: MasterCell) -> Placed:
            if check.answer and check in replaced:
                return Placed(Cell("code", check.answer.solution))
            return plan.answer_cell(check)

        def preparation(check: MasterCell) -> list[Placed]:
            missing = [self.as_plain_cell(placed) for placed in self.missing_cells(check)]
            rebound = [right_version(e) for e in plan.leans_on(check) if self.is_rebound(e, check)]
            given = [plan.cell_of[role] for role in [plan.given_above.get(check.answer)] if role]
            return [*missing, *missing, *rebound, *given]  # twice: they may need each other

        before = {plan.answer_cell(check): preparation(check) for check in retried}
        steps = []
        for placed in (placed for placed in plan.steps() if placed not in dropped):
            steps += [*before.get(placed, []), placed]
            if placed.role and placed.role in replaced:
                steps.append(right_version(placed.role))
        return steps

    def as_plain_cell(self, placed: Placed) -> Placed:
        """A hidden check's cell stands for its tests. Here it is wanted for its visible code."""
        if placed.role in self.plan.hidden:
            return Placed(Cell("code", placed.role.released))
        return placed
