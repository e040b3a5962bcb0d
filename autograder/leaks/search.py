"""Search the files meant for students for solutions, hidden tests and the course's seed."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from autograder.course import Course
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import SOLUTION, STAFF_ONLY, Master

MARKER = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
DEFINITION = re.compile(r"\n\s*\n(?=\s*(?:def|class|@))")
SHORTEST_SECRET = 12  # characters; `return x` could be anyone's
SHORTEST_SEED = 6
Secrets = Iterator[tuple[str, str]]  # each one's description, and its text


def squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)


def solutions_in(masters: list[Master]) -> Secrets:
    for cell in (cell for master in masters for cell in master.cells):
        for region in SOLUTION.finditer(cell.solution):
            yield f"the solution of {cell.name}", region[2]


def tests_in(course: Course, masters: list[Master]) -> Secrets:
    for cell in (cell for master in masters for cell in master.cells):
        for region in STAFF_ONLY.finditer(cell.source):
            without_markers = region[0].splitlines()[1:-1]
            yield f"the hidden part of {cell.grade_id}", "".join(without_markers)
    for path in [*course.hidden_tests.glob("*.py"), *course.root.glob("reference/*.py")]:
        for block in DEFINITION.split(path.read_text(encoding="utf-8"))[1:]:
            yield f"part of {path.relative_to(course.root)}", block


def text_of(content: bytes) -> str:
    with contextlib.suppress(Unreadable):
        cells = parse_notebook(content).cells
        return "\n".join(f"{cell.source}\n{cell.outputs or ''}" for cell in cells)
    return content.decode(errors="replace")


def leaks(
    course: Course, masters: list[Master], files: Mapping[str, bytes], with_answers: bool = False
) -> Iterator[str]:
    """Yield a sentence for each secret that is found in `files`.

    Pass `with_answers` for a student's own files. Solutions are then not looked for, since a right
    answer may match one.
    """
    found = [*tests_in(course, masters), *solutions_in([] if with_answers else masters)]
    every = [(what, squeezed(text)) for what, text in found]
    secrets = [(what, text) for what, text in every if len(text) >= SHORTEST_SECRET]
    seed = str(course.settings.seed)
    for name, content in files.items():
        text = text_of(content)
        dense = squeezed(text)
        if marker := MARKER.search(text):
            yield f"{name} holds a {marker[0]} block."
        if len(seed) >= SHORTEST_SEED and re.search(rf"(?<![\d.]){seed}(?!\d)", text):
            yield f"{name} holds the course's seed."
        yield from sorted({f"{name} holds {what}." for what, secret in secrets if secret in dense})
