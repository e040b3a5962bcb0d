"""Which cells to run: once as handed in, and once with earlier mistakes put right."""

from collections import defaultdict
from functools import cached_property

from autograder.notebook.code import names_in
from autograder.notebook.files import Cell
from autograder.notebook.master import Master, Role
from autograder.notebook.repair import Placed


class Plan:
    def __init__(self, cells: list[Placed], master: Master, hidden: list[Role]) -> None:
        self.master, self.hidden = master, hidden
        self.code = [placed for placed in cells if placed.cell.is_code]
        self.cell_of = {placed.role: placed for placed in cells if placed.role}

    def steps(self, pictures: frozenset[Placed] = frozenset()) -> list[Placed]:
        """A hidden check's own cell stands for its tests. Pictures are drawn for no one."""
        steps: list[Placed] = []
        for placed in self.code:
            if placed.role and placed.role.is_picture and placed not in pictures:
                continue
            given = self.given_above.get(placed.role)
            if given and steps and steps[-1].role is None:
                steps.append(self.cell_of[given])  # again, in case the scratch cell said x = 2
            steps.append(placed)
        return steps

    @cached_property
    def given_above(self) -> dict[Role | None, Role]:
        """For each answer under hidden tests, the read-only cell directly above it, if any."""
        code = [role for role in self.master.roles if role.cell_type == "code"][1:]
        answers = {check.answer for check in self.hidden}
        return {
            role: above
            for above, role in zip(code, code[1:], strict=False)
            if role in answers and not (above.is_answer or above.is_marked or above.is_picture)
        }

    @cached_property
    def uses_of(self) -> dict[str, set[str]]:
        """For each name, the names that its definitions read: the student's and the master's."""
        sources = [placed.cell.source for placed in self.code if placed.is_students]
        sources += [check.answer.solution for check in self.hidden if check.answer]
        uses = defaultdict(set)
        for names in map(names_in, sources):
            for name in names.binds:
                uses[name].add(names.uses)
        return {name: set().union(*groups) for name, groups in uses.items()}

    def needs(self, check: Role) -> set[str]:
        """Every name that the student's answer reads, directly or through others."""
        found: set[str] = set()
        waiting = set(names_in(self.answer_cell(check).cell.source).uses)
        while waiting:
            found.add(name := waiting.pop())
            waiting |= self.uses_of.get(name, set()) - found
        return found

    def answer_cell(self, check: Role) -> Placed:
        return self.cell_of[check.answer or check]

    def leans_on(self, check: Role) -> list[Role]:
        """The earlier exercises that this one's answer calls."""
        needs = self.needs(check)
        return [
            earlier for earlier in self.hidden[: self.hidden.index(check)] if earlier.name in needs
        ]

    def is_rebound(self, earlier: Role, check: Role) -> bool:
        start, end = (self.code.index(self.cell_of[role]) for role in (earlier, check))
        between = [p for p in self.code[start:end] if p.is_students and p.role is not check.answer]
        return any(earlier.name in names_in(placed.cell.source).binds for placed in between)

    def skipped_but_needed(self, check: Role) -> set[Placed]:
        """Pictures and check cells that define a name which the answer uses."""
        given = [p for p in self.code if p.role and not p.is_students]
        skipped = [p for p in given if p.role and (p.role.is_picture or p.role in self.hidden)]
        missing = self.needs(check) - self.uses_of.keys()
        for placed in set(given) - set(skipped):
            missing -= names_in(placed.cell.source).binds
        return {placed for placed in skipped if missing & names_in(placed.cell.source).binds}

    def mended_steps(self, retried: list[Role], replaced: set[Role]) -> list[Placed]:
        """A right answer enters only after its own exercise has been tested."""
        extra = frozenset(placed for check in retried for placed in self.skipped_but_needed(check))
        leaned_on = {earlier for check in retried for earlier in self.leans_on(check)}

        def right_version(check: Role) -> Placed:
            if check.answer and check in replaced:
                return Placed(Cell("code", check.answer.solution))
            return self.answer_cell(check)

        before = {
            self.answer_cell(check): [
                right_version(earlier)
                for earlier in self.leans_on(check)
                if self.is_rebound(earlier, check)
            ]
            for check in retried
        }
        steps = []
        for placed in self.steps(extra):
            steps += [*before.get(placed, []), placed]
            if placed.role in leaned_on & replaced:
                steps.append(right_version(placed.role))
            if placed in extra and placed.role in self.hidden:
                steps.append(Placed(Cell("code", placed.role.released)))
        return steps
