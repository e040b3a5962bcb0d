"""Put a submitted notebook back into the shape of its master, keeping all the student's work."""

from collections import Counter
from dataclasses import dataclass

from autograder.notebook.code import added_definitions, functions_in, names_in
from autograder.notebook.files import Cell
from autograder.notebook.master import Master, MasterCell


@dataclass(eq=False)
class Placed:
    """A cell of the repaired notebook, with the master cell that it stands for, if any."""

    cell: Cell
    role: MasterCell | None = None
    is_given: bool = False  # the instructor wrote it, but nbgrader does not track it
    is_restored: bool = False  # the student had deleted it

    @property
    def binds(self) -> frozenset[str]:
        return names_in(self.cell.source).binds if self.cell.is_code else frozenset()

    @property
    def is_own_work(self) -> bool:
        """Whether the student wrote this cell: a filled-in answer, or scratch work."""
        return self.is_students and not self.is_given and not self.is_blank

    @property
    def is_students(self) -> bool:
        """Whether the student may edit this cell: it is not a read-only cell or a check."""
        return self.role is None or self.role.is_answer

    @property
    def is_blank(self) -> bool:
        return self.role is not None and self.role.is_untouched(self.cell.source)


def repair(cells: list[Cell], master: Master) -> tuple[list[Placed], list[str]]:
    """Match a submission's cells to the master's, and undo damage to them.

    Returns the cells, with each master cell exactly once and in an order that can run, and a note
    on each kind of repair.
    """
    work = Repair(master)
    labelled = [master.role_by_label(cell) for cell in cells]
    claimed = set(labelled)
    for cell, role in zip(cells, labelled, strict=True):
        # A match by text counts only if no other cell has matched that master cell.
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
    notes = [
        note.format(n=count, s="s" if count > 1 else "") for note, count in work.repairs.items()
    ]
    return work.cells, notes


class Repair:
    def __init__(self, master: Master) -> None:
        self.master = master
        self.cells: list[Placed] = []
        self.found: dict[MasterCell, Placed] = {}
        self.repairs: Counter[str] = Counter()

    def take(self, cell: Cell, role: MasterCell | None) -> None:
        """Add a submitted cell. A read-only one gets its text back, or is dropped if repeated."""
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
        """Decide which cell is the student's answer, and make other copies scratch.

        It prefers a copy that was worked on, then any cell that defines the answer's name, then a
        blank copy.
        """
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
        chosen.role = role
        self.found[role] = chosen

    def likeliest(self, candidates: list[Placed], role: MasterCell) -> Placed | None:
        """Pick the last candidate above the answer's check, or else the last of all.

        The last one above the check is the one that the student saw being checked.
        """
        if len(candidates) > 1:
            checks = [each for each in self.cells if each.role and each.role.answer is role]
            above = set(self.cells[: self.cells.index(checks[0])] if checks else [])
            candidates = [placed for placed in candidates if placed in above] or candidates
        return candidates[-1] if candidates else None

    def retyped(self, role: MasterCell) -> Placed | None:
        """Find an answer that was typed into another cell, by the name that it defines.

        The instructor's cells are never chosen, nor the answer to another exercise that defines the
        same name.
        """
        binding = [
            placed
            for placed in self.cells
            if any(name in placed.cell.source for name in role.defines)  # parsing is slow
            if placed.is_own_work and placed.binds & role.defines
            if not (placed.role and placed.role.defines & role.defines)
        ]
        if role.defines & functions_in(role.source).keys():
            # For a function r, prefer a cell with `def r` to one that only says `r = 3`.
            by_def = [
                placed
                for placed in binding
                if role.defines & functions_in(placed.cell.source).keys()
            ]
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
        """Put each deleted cell back, after the one that precedes it in the master."""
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
        """Move each check below its answer, and given code above the cell that it leads to."""
        following = None
        for role in reversed(self.master.cells):
            if role.cell_type != "code" or role.is_picture:
                continue
            here = self.position(role)
            if role.is_check and role.answer:
                answer = self.position(role.answer)
                between = self.cells[answer + 1 : here]
                strayed = role.is_guarded and any(placed.role for placed in between)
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
        placed = self.cells.pop(here)
        self.cells.insert(to - 1 if here < to else to, placed)  # the pop shifted later cells up
