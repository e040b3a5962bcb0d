"""Put a submitted notebook back into the shape of its master, keeping all the student's work."""

from collections import Counter
from copy import copy
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.notebook.code import added_definitions, functions_in, names_in
from autograder.notebook.files import SKIP_TAG, Cell
from autograder.notebook.master import Master, MasterCell


@dataclass(eq=False)
class Placed:
    """A cell of the repaired notebook, with the master cell that it stands for, if any."""

    cell: Cell
    master_cell: MasterCell | None = None
    is_given: bool = False  # the instructor wrote it, but nbgrader does not track it
    is_restored: bool = False  # the student had deleted it
    typed: str = ""  # its text as handed in, if that is not as it was released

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
        return self.master_cell is None or self.master_cell.is_answer

    @property
    def is_blank(self) -> bool:
        return self.master_cell is not None and self.master_cell.is_untouched(self.cell.source)


def repair(cells: list[Cell], master: Master) -> tuple[list[Placed], list[str]]:
    """Match a submission's cells to the master's, and undo damage to them.

    Returns new cells, with each master cell exactly once and in an order that can run, and a note
    on each kind of repair. The given cells are not changed.
    """
    work = Repair(master)
    labelled = [master.match_by_label(cell) for cell in cells]
    claimed = set(labelled)
    for cell, master_cell in zip(cells, labelled, strict=True):
        if master_cell is None:
            # A match by text counts only if no other cell has matched that master cell.
            by_text = master.match(cell)
            master_cell = None if by_text in claimed else by_text
        claimed.add(master_cell)
        work.take(copy(cell), master_cell)
    for master_cell in master.cells:
        if master_cell.is_answer:
            work.choose_answer(master_cell)
    work.restore_missing()
    work.reorder()
    for placed in work.cells:
        # A student's ids and metadata are not carried into the staff's pages.
        cell = placed.cell
        if placed.master_cell:
            clean = placed.master_cell.as_cell(cell.source)
        else:
            tags = {"tags": [SKIP_TAG]} if cell.is_skipped else None
            clean = Cell(cell.cell_type, cell.source, metadata=tags)
        placed.cell = replace(clean, outputs=cell.outputs, attachments=cell.attachments)
    notes = [
        note.format(n=count, s="s" if count > 1 else "") for note, count in work.repairs.items()
    ]
    return work.cells, notes


def kind_of(master_cell: MasterCell) -> str:
    if master_cell.is_answer:
        return "answer"
    return "check" if master_cell.is_check else "read-only"


class Repair:
    def __init__(self, master: Master) -> None:
        self.master = master
        self.cells: list[Placed] = []
        self.found: dict[MasterCell, Placed] = {}
        self.repairs: Counter[str] = Counter()

    def take(self, cell: Cell, master_cell: MasterCell | None) -> None:
        """Add a submitted cell. A read-only one gets its text back, or is dropped if repeated."""
        is_given = not master_cell and not self.master.free_cells.isdisjoint(
            [cell.source.strip(), *cell.labels()]
        )
        placed = Placed(cell, master_cell, is_given)
        if not (placed.is_blank if master_cell else cell.source.strip() in self.master.free_cells):
            placed.typed = cell.source.strip()
        if master_cell and cell.nbgrader.get("grade_id") != master_cell.grade_id:
            self.repairs["Recognised {n} cell{s} that had lost nbgrader's metadata."] += 1
        if master_cell and cell.cell_type != master_cell.cell_type:
            self.repairs["Restored the type of {n} cell{s}."] += 1
            cell.cell_type = master_cell.cell_type
        if master_cell is None or master_cell.is_answer:
            self.cells.append(placed)
            return
        added = []
        if not placed.is_blank:
            self.repairs["Restored {n} edited read-only cell{s}."] += 1
            if cell.is_code and (code := added_definitions(cell.source, master_cell.released)):
                self.repairs["Kept the code typed into {n} read-only cell{s}."] += 1
                added = [Placed(Cell("code", code))]
        cell.source = master_cell.source
        if master_cell in self.found:
            self.repairs["Dropped {n} duplicated cell{s}."] += 1
            self.cells += added
        else:
            self.found[master_cell] = placed
            self.cells += [*added, placed] if master_cell.is_check else [placed, *added]

    def choose_answer(self, answer: MasterCell) -> None:
        """Decide which cell is the student's answer, and make other copies scratch.

        It prefers a copy that was worked on, then any cell that defines the answer's name, then a
        blank copy.
        """
        copies = [placed for placed in self.cells if placed.master_cell is answer]
        worked = [placed for placed in copies if not placed.is_blank]
        if len(worked) > 1:
            worked = [placed for placed in worked if placed.binds & answer.defines] or worked
        chosen = self.likeliest(worked, answer) or self.retyped(answer) or next(iter(copies), None)
        if chosen is None:
            return
        if len(copies) > 1:
            self.repairs["Chose among the copies of {n} duplicated answer cell{s}."] += 1
        stubs = [placed for placed in copies if placed is not chosen and placed.is_blank]
        for placed in copies:
            placed.master_cell = None
        for stub in stubs:
            # A stub below the answer would overwrite it. If it defines other names too, they may
            # be needed, so it moves above the answer.
            self.cells.remove(stub)
            if not worked and names_in(answer.source).binds - answer.defines:
                self.cells.insert(self.cells.index(chosen), stub)
        chosen.master_cell = answer
        self.found[answer] = chosen

    def likeliest(self, candidates: list[Placed], answer: MasterCell) -> Placed | None:
        """Pick the last candidate above the answer's check, or else the last of all.

        The last one above the check is the one that the student saw being checked.
        """
        if len(candidates) > 1:
            checks = [
                each
                for each in self.cells
                if each.master_cell and each.master_cell.answer is answer
            ]
            above = set(self.cells[: self.cells.index(checks[0])] if checks else [])
            candidates = [placed for placed in candidates if placed in above] or candidates
        return candidates[-1] if candidates else None

    def retyped(self, answer: MasterCell) -> Placed | None:
        """Find an answer that was typed into another cell, by the name that it defines.

        The instructor's cells are never chosen, nor the answer to another exercise that defines the
        same name.
        """
        binding = [
            placed
            for placed in self.cells
            if any(name in placed.cell.source for name in answer.defines)  # parsing is slow
            if placed.is_own_work and placed.binds & answer.defines
            if not (placed.master_cell and placed.master_cell.defines & answer.defines)
        ]
        if answer.defines & functions_in(answer.source).keys():
            # For a function r, prefer a cell with `def r` to one that only says `r = 3`.
            by_def = [
                placed
                for placed in binding
                if answer.defines & functions_in(placed.cell.source).keys()
            ]
            binding = by_def or [placed for placed in binding if placed.master_cell is None][:1]
        if not (chosen := self.likeliest(binding, answer)):
            return None
        self.repairs["Found {n} answer{s} by the name that a cell defines."] += 1
        if chosen.master_cell is None:
            return chosen
        pointer = Placed(Cell("code", f"# {answer.grade_id} is defined in the cell above."))
        self.cells.insert(self.cells.index(chosen) + 1, pointer)
        return pointer

    def restore_missing(self) -> None:
        """Put each deleted cell back, after the one that precedes it in the master."""
        previous = None
        for master_cell in self.master.cells:
            if master_cell not in self.found:
                self.repairs[f"Restored {{n}} deleted {kind_of(master_cell)} cell{{s}}."] += 1
                self.found[master_cell] = Placed(
                    master_cell.as_cell(), master_cell, is_restored=True
                )
                after = self.cells.index(self.found[previous]) + 1 if previous else 0
                self.cells.insert(after, self.found[master_cell])
            previous = master_cell

    def reorder(self) -> None:
        """Move each check below its answer, and given code above the cell that it leads to."""
        following = None
        for master_cell in reversed(self.master.cells):
            if master_cell.cell_type != "code" or master_cell.is_picture:
                continue
            here = self.position(master_cell)
            if master_cell.is_check and master_cell.answer:
                answer = self.position(master_cell.answer)
                between = self.cells[answer + 1 : here]
                strayed = master_cell.is_guarded and any(placed.master_cell for placed in between)
                if here < answer or strayed:
                    self.move(master_cell, answer + 1)
            elif not master_cell.is_answer and following and here > self.position(following):
                first = master_cell is self.master.cells[0]
                self.move(master_cell, 0 if first else self.position(following))
            following = master_cell

    def position(self, master_cell: MasterCell) -> int:
        return self.cells.index(self.found[master_cell])

    def move(self, master_cell: MasterCell, to: int) -> None:
        self.repairs["Moved {n} cell{s} back into place."] += 1
        here = self.position(master_cell)
        placed = self.cells.pop(here)
        self.cells.insert(to - 1 if here < to else to, placed)  # the pop shifted later cells up
