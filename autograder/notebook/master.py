"""Load a master notebook: which cells are answers and checks, and what students get of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course import CannotRun, Course
from autograder.files import IGNORED, is_ignored
from autograder.notebook.code import callables_in, classes_in, functions_in, names_in, same_code
from autograder.notebook.files import Cell, Unreadable, read_notebook
from autograder.notebook.modules import Module, modules_in
from autograder.notebook.stubs import STAFF_ONLY, stub_of

STUB = re.compile(r"NotImplementedError|= \.\.\.")
CHANGES_FOLDER = re.compile(r"chdir|^[ \t]*%?(cd|pushd|popd)\b", re.MULTILINE)
GUARD = "marked by tests/hidden"
GUARD_BLOCK = f"""### BEGIN HIDDEN TESTS
import os
assert os.getenv("NBGRADER_EXECUTION") != "autograde", "{GUARD}: call configure"
### END HIDDEN TESTS"""
CODE_FILE, DATA_FILE = "practice.py", "practice.json"
IMPORTS_CHECK = re.compile(r"^from practice import .*\bcheck\b", re.MULTILINE)
CALLS_CHECK = re.compile(r"""^check\((["'])\w+\1\)""", re.MULTILINE)


@dataclass(eq=False)
class MasterCell:
    """One cell of the master that nbgrader knows by a grade id."""

    grade_id: str
    cell_type: str
    source: str  # what a repair restores: with hidden tests, but with stubs for solutions
    metadata: dict[str, Any]
    cell_id: str | None = None
    solution: str = ""
    answer: "MasterCell | None" = field(default=None, repr=False)  # the cell that a check tests
    module: Module | None = field(default=None, repr=False)  # or else the file that it tests

    def flag(self, name: str) -> bool:
        return bool(self.metadata["nbgrader"].get(name))

    @cached_property
    def is_answer(self) -> bool:
        return self.flag("solution")

    @cached_property
    def is_marked(self) -> bool:
        return self.flag("grade") or self.flag("task")

    @cached_property
    def is_check(self) -> bool:
        return self.flag("grade") and not self.is_answer and self.cell_type == "code"

    @cached_property
    def is_guarded(self) -> bool:
        """Whether hidden pytest tests mark this check. If so, its asserts earn nothing."""
        return self.is_check and GUARD in self.source

    @cached_property
    def is_function(self) -> bool:
        """Whether this check's exercise asks for a function, and not a value, formula or choice."""
        return self.name in callables_in(self.model)

    @cached_property
    def is_class(self) -> bool:
        return self.name in classes_in(self.model)

    @property
    def model(self) -> str:
        """The master's code that this check tests."""
        tested = self.module or self.answer
        return tested.solution if tested else ""

    @cached_property
    def parameters(self) -> list[str]:
        """The names of the parameters of this check's function, as the master gives them."""
        return functions_in(self.model or self.source).get(self.name, [])

    @cached_property
    def is_picture(self) -> bool:
        return "picture" in self.metadata.get("tags", ()) and not (self.is_marked or self.is_answer)

    @property
    def points(self) -> float:
        return float(self.metadata["nbgrader"].get("points", 0))

    @property
    def name(self) -> str:
        return self.grade_id.removesuffix("_check")

    @cached_property
    def released(self) -> str:
        """The source as students get it, without hidden tests or a mark scheme."""
        return STAFF_ONLY.sub("", self.source).rstrip()

    @cached_property
    def defines(self) -> frozenset[str]:
        """The names by which to recognise this answer in a cell that lost its ids."""
        if self.grade_id in names_in(self.source).binds:
            return frozenset({self.grade_id})
        return frozenset(functions_in(self.source))

    def is_untouched(self, source: str) -> bool:
        """Whether a student's copy of this cell is still as it was released."""
        if source == self.source or source.split() in (self.released.split(), self.source.split()):
            return True
        # A stub with only a comment added is still blank, unless it is marked by hand.
        could_be_stub = self.is_answer and not self.is_marked and STUB.search(source)
        return bool(could_be_stub) and same_code(source, self.source)

    def as_cell(self, source: str | None = None) -> Cell:
        text = self.source if source is None else source
        return Cell(self.cell_type, text, self.cell_id, self.metadata)


@dataclass(eq=False)
class Master:
    assignment: str
    name: str
    folder: Path
    cells: list[MasterCell]
    metadata: dict[str, Any]
    source_cells: list[Cell]  # as in source/, solutions and all
    released_cells: Sequence[Cell] = ()  # with any header or footer, where the release is known

    def __post_init__(self) -> None:
        """Link each check to the answer or module with its name, or else to the answer above it."""
        answers = {cell.grade_id: cell for cell in self.cells if cell.is_answer}
        latest = None
        for cell in self.cells:
            if cell.is_answer and cell.cell_type == "code":
                latest = cell
            elif cell.is_check:
                defining = (each for each in self.modules if each.defines(cell.name))
                cell.module = None if cell.name in answers else next(defining, None)
                cell.answer = None if cell.module else answers.get(cell.name, latest)

    @cached_property
    def modules(self) -> list[Module]:
        return modules_in(self.folder)

    @cached_property
    def marked(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.is_marked]

    @cached_property
    def checks(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.is_check]

    @cached_property
    def is_guarded(self) -> bool:
        return any(cell.is_guarded for cell in self.cells)

    @cached_property
    def has_practice(self) -> bool:
        """Whether `foldlab build` derives its checks."""
        return uses_practice([cell.source for cell in self.source_cells])

    @cached_property
    def given_names(self) -> set[str]:
        """The names that the read-only cells define."""
        given = (cell for cell in self.cells if not (cell.is_answer or cell.is_marked))
        return {name for cell in given for name in names_in(cell.source).binds}

    @property
    def kernel_name(self) -> str:
        return str(self.metadata.get("kernelspec", {}).get("name", "python3"))

    @property
    def is_python(self) -> bool:
        """Whether its language is Python, whatever the kernel is called."""
        language = self.metadata.get("kernelspec", {}).get("language")
        language = language or self.metadata.get("language_info", {}).get("name")
        return "python" in str(language or self.kernel_name).lower()

    @cached_property
    def changes_folder(self) -> bool:
        """Whether a solution changes the working folder, so that students are meant to."""
        answers = (cell for cell in self.source_cells if cell.nbgrader.get("solution"))
        return any(CHANGES_FOLDER.search(cell.source) for cell in answers)

    def given_files(self, ignored: Sequence[str] = IGNORED) -> dict[str, Path]:
        """Return the files beside the master, which replace the student's copies of them."""
        paths = filter(Path.is_file, sorted(self.folder.rglob("*")))
        named = {str(path.relative_to(self.folder)): path for path in paths}
        if self.has_practice:  # these copies are for the author, and `build` makes them afresh
            named = {name: named[name] for name in named if name not in (CODE_FILE, DATA_FILE)}
        for module in self.modules:
            del named[module.name]
        patterns = [*ignored, "*.ipynb"]
        return {name: path for name, path in named.items() if not is_ignored(name, patterns)}

    @cached_property
    def given_scripts(self) -> set[str]:
        """The names of the .py files beside the master that are not the student's to write."""
        return {CODE_FILE, *(name for name in self.given_files() if name.endswith(".py"))}

    def solved_files(self) -> dict[str, Path]:
        """Return the given files, and the modules with their solutions."""
        return self.given_files() | {module.name: module.path for module in self.modules}

    @cached_property
    def by_label(self) -> dict[str, MasterCell]:
        return {label: cell for cell in self.cells for label in cell.as_cell().labels()}

    @cached_property
    def by_text(self) -> dict[str, MasterCell | None]:
        """Each cell by its released text. Text that is empty, or not unique, maps to None."""
        found: dict[str, MasterCell | None] = {}
        for master_cell in self.cells:
            found[master_cell.released] = None if master_cell.released in found else master_cell
        return found | {"": None}

    @cached_property
    def free_cells(self) -> set[str]:
        """The texts and labels of the instructor's cells that nbgrader does not track."""
        free = [cell for cell in (*self.source_cells, *self.released_cells) if not is_tracked(cell)]
        return {mark for cell in free for mark in (cell.source.strip(), *cell.labels())}

    def match_by_label(self, cell: Cell) -> MasterCell | None:
        return next((self.by_label[each] for each in cell.labels() if each in self.by_label), None)

    def match(self, cell: Cell) -> MasterCell | None:
        """Find the master cell that a submitted cell is a copy of: by its ids, or its text."""
        return self.match_by_label(cell) or self.by_text.get(cell.source.rstrip())


def load_masters(course: Course, assignments: list[str] | None = None) -> list[Master]:
    return [
        load_master(path, assignment)
        for assignment in assignments or course.assignment_names()
        for path in sorted((course.source / assignment).glob("*.ipynb"))
    ]


def load_master(path: Path, assignment: str) -> Master:
    try:
        notebook = read_notebook(path)
    except Unreadable as error:
        raise CannotRun(f"The master {path} is unreadable. {error}") from None
    if uses_practice([cell.source for cell in notebook.cells]):
        notebook = replace(notebook, cells=list(map(with_guard, notebook.cells)))
    guarded = any(GUARD in cell.source for cell in notebook.cells)
    cells = [master_cell_from(cell, guarded) for cell in notebook.cells if is_tracked(cell)]
    metadata = notebook.metadata or {}
    kept = {key: metadata[key] for key in ("kernelspec", "language_info") if key in metadata}
    return Master(assignment, path.stem, path.parent, cells, kept, notebook.cells)


def uses_practice(sources: list[str]) -> bool:
    return any(map(IMPORTS_CHECK.search, sources)) and any(map(CALLS_CHECK.search, sources))


def with_guard(cell: Cell) -> Cell:
    """Add a hidden block to a derived check, which fails if stock nbgrader ever marks that cell."""
    is_check = cell.nbgrader.get("grade") and not cell.nbgrader.get("solution")
    if is_check and CALLS_CHECK.search(cell.source) and GUARD not in cell.source:
        return replace(cell, source=f"{cell.source.rstrip()}\n{GUARD_BLOCK}")
    return cell


def is_tracked(cell: Cell) -> bool:
    """Whether nbgrader tracks this cell: it has a grade id, and at least one of its flags."""
    flags = ("grade", "solution", "locked", "task")
    return bool(cell.nbgrader.get("grade_id")) and any(map(cell.nbgrader.get, flags))


def master_cell_from(cell: Cell, guarded: bool) -> MasterCell:
    master_cell = MasterCell(
        cell.nbgrader["grade_id"], cell.cell_type, cell.source, cell.metadata, cell.id
    )
    if master_cell.is_answer:
        master_cell.solution = cell.source
        master_cell.source = stub_of(cell, dots=guarded)
    return master_cell
