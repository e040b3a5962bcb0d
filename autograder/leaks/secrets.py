"""What students must not be given, as lines of code that can be found in any layout."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograder.course import Course
from autograder.notebook.code import names_in
from autograder.notebook.files import Cell
from autograder.notebook.master import Master, is_tracked
from autograder.notebook.stubs import SOLUTION, STAFF_ONLY

Delimiters = Mapping[str, str]  # for each of a course's own, the usual one that it stands for

COMMENT = re.compile(r"#.*")
DOCSTRING = re.compile(r'^[ \t]*r?("""|\'\'\').*?\1', re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(r"\n\s*\n(?=\s*(?:def|class|@))")
# Anyone might write these, and every stub has the last.
COMMONPLACE = re.compile(r"\s*(import |from \S+ import |raise NotImplementedError)")
GIVES_A_RESULT = re.compile(r"\s*(return\b|def |assert |[\w, .\[\]]+(=|<-))")
# In characters. `return x + 1` could be anyone's, and so could `model.fit(X_train, y_train)`.
SHORTEST_RESULT, SHORTEST_OTHER = 20, 40


class Secret(NamedTuple):
    description: str
    lines: list[str]  # squeezed, longest first
    is_short: bool = False  # so it counts only as whole lines, one after another

    def is_in(self, text: "Squeezed") -> bool:
        if self.is_short:
            return "\n".join(["", *self.lines, ""]) in text.by_line
        return all(line in text.dense for line in self.lines)


class Squeezed:
    """A text in the two forms in which secrets are looked for."""

    def __init__(self, text: str) -> None:
        self.dense = squeezed(text)
        self.by_line = "\n".join(["", *filter(None, map(squeezed, text.splitlines())), ""])


def squeezed(text: str) -> str:
    """Remove what a change of layout would change: spaces, line ends and the kind of quotes."""
    return "".join(text.split()).replace("'", '"').replace(";", "")


def with_usual(delimiters: Delimiters, text: str) -> str:
    for own, usual in delimiters.items():
        text = text.replace(own, usual)
    return text


def secrets_of(
    course: Course, masters: list[Master], delimiters: Delimiters, with_solutions: bool
) -> Iterator[Secret]:
    cells = [
        Cell(cell.cell_type, with_usual(delimiters, cell.source), metadata=cell.metadata)
        for master in masters
        for cell in master.source_cells
        if is_tracked(cell)
    ]
    modules = {module for master in masters for module in master.modules}
    given_parts = [*map(given_part, cells), *(module.stub for module in modules)]
    given = squeezed(COMMENT.sub("", "\n".join(given_parts)))
    for cell in cells:
        name = cell.nbgrader["grade_id"]
        for region in STAFF_ONLY.finditer(cell.source):
            inside = "\n".join(region[0].splitlines()[1:-1])
            yield from secret(f"the hidden part of {name}", inside, given)
        if with_solutions and cell.nbgrader.get("solution"):
            for solution in solutions_in(cell):
                yield from secret(f"the solution of {name}", solution, given)
            yield from short_secret(f"the solution of {name}", cell, given)
    for module in modules if with_solutions else ():
        for solution in solutions_in(Cell("code", module.solution)):
            yield from secret(f"a solution of {module.name}", solution, given)
    for path in [*course.hidden_tests.glob("*.py"), *course.root.glob("reference/*.py")]:
        description = f"part of {path.relative_to(course.root)}"
        for block in DEFINITION.split(path.read_text(encoding="utf-8"))[1:]:
            # A released helper may well share a two-line function with these.
            yield from secret(description, block, given, shortest=SHORTEST_OTHER)


def given_part(cell: Cell) -> str:
    """The text that the author means students to have, of a cell that nbgrader tracks."""
    if cell.nbgrader.get("solution") and not SOLUTION.search(cell.source):
        return ""
    return STAFF_ONLY.sub("", SOLUTION.sub("", cell.source))


def solutions_in(cell: Cell) -> Iterator[str]:
    """Yield each solution region. One that is a function's whole body also comes with its `def`."""
    regions = list(SOLUTION.finditer(cell.source))
    if not regions:
        yield cell.source
    for region in regions:
        yield region[2]
        above = code_lines(cell.source[: region.start()])
        if above and above[-1].lstrip().startswith("def "):
            # As one line, so that a body as short as `return x + x` counts under its own name.
            yield "".join([above[-1], *code_lines(region[2])])


def code_lines(source: str) -> list[str]:
    lines = COMMENT.sub("", DOCSTRING.sub("", source)).splitlines()
    return [line for line in lines if line.strip() and not COMMONPLACE.match(line)]


def secret(description: str, source: str, given: str, shortest: int = 0) -> Iterator[Secret]:
    """Yield the secret, unless what it adds to the `given` code is too short to be told apart."""
    lines = code_lines(source)
    new = [line for line in lines if squeezed(line) not in given]
    least = SHORTEST_RESULT if any(map(GIVES_A_RESULT.match, new)) else SHORTEST_OTHER
    if len(squeezed("".join(new))) >= max(least, shortest):
        # A formatter adds and removes the comma at the end of a line.
        wanted = (squeezed(line).rstrip(",\\") for line in lines)
        yield Secret(description, sorted(wanted, key=len, reverse=True))


def short_secret(description: str, cell: Cell, given: str) -> Iterator[Secret]:
    """Yield a whole answer cell that defines its own grade id, as `total = 55` does."""
    lines = [squeezed(line) for line in code_lines(cell.source)]
    is_named = cell.nbgrader["grade_id"] in names_in(cell.source).binds
    if is_named and not all(line in given for line in lines):
        yield Secret(description, lines, is_short=True)
