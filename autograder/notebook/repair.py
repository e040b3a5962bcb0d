"""Put a submitted notebook back into the shape of its master, keeping all the student's work."""

from collections import Counter
from dataclasses import dataclass

from autograder.notebook.code import added_definitions, functions_in, names_in
from autograder.notebook.files import Cell
from autograder.notebook.master import Master, MasterCell


@dataclass(eq=False)
class Placed:
    """A cell of the repaired notebook. One without a role is the student's scratch work."""

    cell: Cell
    role: MasterCell | None = None
    is_given: bool = False  # one of the instructor's cells that has no role
    is_restored: bool = False

    @property
    def binds(self) -> frozenset[str]:
        return names_in(self.cell.source).binds if self.cell.is_code else frozenset()

    @property
    def is_own_work(self) -> bool:
        return self.is_students and not self.is_given and not self.is_blank

    @property
    def is_students(self) -> bool:
        return self.role is None or self.role.is_answer

    @property
    def is_blank(self) -> bool:
        return self.role is not None and self.role.is_untouched(self.cell.source)


def repair(cells: list[Cell], master: Master) -> tuple[list[Placed], list[str]]:
    """Exactly one cell for each role, in an order that can run, and a note of each repair."""
    work = Repair(master)
    labelled = [master.role_by_label(cell) for cell in cells]
    claimed = set(labelled)
    for cell, role in zip(cells, labelled, strict=True):
        # Text identifies only a cell that no id does, and only once.
        if role is None and (role := master.role_of(cell)) in claimed:
            role = None
        claimed.add(role)
        work.take(cell, role)
    for answer in (role for role in master.cells if role.is_answer):
        work.choose_answer(answer)
    work.restore_missing()
    work.reorder()
    for placed in work.cells:
        # A student's ids and metadata are not carried into the staff's pages.
        cell, part = placed.cell, placed.role
        placed.cell = part.as_cell(cell.source) if part else Cell(cell.cell_type, cell.source)
        placed.cell.outputs, placed.cell.attachments = cell.outputs, cell.attachments
    notes = [note.format(n=n, s="s" * (n > 1)) for note, n in work.repairs.items()]
    return work.cells, notes


class Repair:
    def __init__(self, master: Master) -> None:
        self.master = master
        self.cells: list[Placed] = []
        self.found: dict[MasterCell, Placed] = {}
        self.repairs: Counter[str] = Counter()

    def take(self, cell: Cell, role: MasterCell | None) -> None:
        is_given = not role and not self.master.free_cells.isdisjoint(
            [cell.source.strip(), *cell.labels()]
        )
        placed = Placed(cell, role, is_given)
        if role and cell.nbgrader.get("grade_id") != role.grade_id:
            self.repairs["Recognised {n} cell{s} that had lost nbgrader's metadata."] += 1
        if role and cell.cell_type != role.cell_type:
            self.repairs["Restored the type of {n} cell{s}."] += 1
            cell.cell_type = role.cell_type
        if role is None or role.is_answer:
            self.cells.append(placed)
            return
        added = []
        if not placed.is_blank:
            self.repairs["Restored {n} edited read-only cell{s}."] += 1
            if cell.is_code and (code := added_definitions(cell.source, role.released)):
                self.repairs["Kept the code typed into {n} read-only cell{s}."] += 1
                added = [Placed(Cell("code", code))]
        cell.source = role.source
        if role in self.found:
            self.repairs["Dropped {n} duplicated cell{s}."] += 1
            self.cells += added
        else:
            self.found[role] = placed
            self.cells += [*added, placed] if role.is_check else [placed, *added]

    def choose_answer(self, role: MasterCell) -> None:
        """A copy that was worked on, or else whichever cell defines the answer's name."""
        copies = [placed for placed in self.cells if placed.role is role]
        worked = [placed for placed in copies if not placed.is_blank]
        if len(worked) > 1:
            worked = [placed for placed in worked if placed.binds & role.defines] or worked
        chosen = self.likeliest(worked, role) or self.retyped(role) or next(iter(copies), None)
        if chosen is None:
            return
        if len(copies) > 1:
            self.repairs["Chose among the copies of {n} duplicated answer cell{s}."] += 1
        stubs = [placed for placed in copies if placed is not chosen and placed.is_blank]
        for placed in copies:
            placed.role = None
        for stub in stubs:
            # Run after the answer, a stub would overwrite it. Other code in it may be needed.
            self.cells.remove(stub)
            if not worked and names_in(role.source).binds - role.defines:
                self.cells.insert(self.cells.index(chosen), stub)
        chosen.role, self.found[role] = role, chosen

    def likeliest(self, candidates: list[Placed], role: MasterCell) -> Placed | None:
        """The last above the answer's check, as the student saw it, or else the last of all."""
        if len(candidates) > 1:
            checks = [p for p in self.cells if p.role and p.role.answer is role]
            above = set(self.cells[: self.cells.index(checks[0])] if checks else [])
            candidates = [placed for placed in candidates if placed in above] or candidates
        return candidates[-1] if candidates else None

    def retyped(self, role: MasterCell) -> Placed | None:
        """Never a cell that the instructor wrote, or the answer to another part of that name."""
        binding = [
            placed
            for placed in self.cells
            if any(name in placed.cell.source for name in role.defines)  # parsing is slow
            if placed.is_own_work and placed.binds & role.defines
            if not (placed.role and placed.role.defines & role.defines)
        ]
        if role.defines & functions_in(role.source).keys():
            # `r = 3` in passing is not an attempt at the function r, if anything else is.
            by_def = [p for p in binding if role.defines & functions_in(p.cell.source).keys()]
            binding = by_def or [placed for placed in binding if placed.role is None][:1]
        if not (chosen := self.likeliest(binding, role)):
            return None
        self.repairs["Found {n} answer{s} by the name that a cell defines."] += 1
        if chosen.role is None:
            return chosen
        pointer = Placed(Cell("code", f"# {role.grade_id} is defined in the cell above."))
        self.cells.insert(self.cells.index(chosen) + 1, pointer)
        return pointer

    def restore_missing(self) -> None:
        previous = None
        for role in self.master.cells:
            if role not in self.found:
                kind = "answer" if role.is_answer else "check" if role.is_check else "read-only"
                self.repairs[f"Restored {{n}} deleted {kind} cell{{s}}."] += 1
                self.found[role] = Placed(role.as_cell(), role, is_restored=True)
                after = self.cells.index(self.found[previous]) + 1 if previous else 0
                self.cells.insert(after, self.found[role])
            previous = role

    def reorder(self) -> None:
        """A check follows its answer; given code comes before the cell that follows it."""
        following = None
        for role in reversed(self.master.cells):
            if role.cell_type != "code" or role.is_picture:
                continue
            here = self.position(role)
            if role.is_check and role.answer:
                answer = self.position(role.answer)
                strayed = role.is_guarded and any(p.role for p in self.cells[answer + 1 : here])
                if here < answer or strayed:
                    self.move(role, answer + 1)
            elif not role.is_answer and following and here > self.position(following):
                first = role is self.master.cells[0]
                self.move(role, 0 if first else self.position(following))
            following = role

    def position(self, role: MasterCell) -> int:
        return self.cells.index(self.found[role])

    def move(self, role: MasterCell, to: int) -> None:
        self.repairs["Moved {n} cell{s} back into place."] += 1
        here = self.position(role)
        self.cells.insert(to - (here < to), self.cells.pop(here))
