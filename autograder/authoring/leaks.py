"""Looking through files meant for students for anything that only the staff should have."""

import re
from collections.abc import Iterator
from pathlib import Path

from autograder.course import Course
from autograder.notebook.files import read_notebook
from autograder.notebook.master import SOLUTION, STAFF_ONLY, Master
from autograder.notebook.recognise import files_under

MARKER = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
SHORTEST_SECRET = 12  # characters; `return x` could be anyone's
SHORTEST_SEED = 6


def squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)


def secrets_of(course: Course, master: Master) -> Iterator[tuple[str, str]]:
    """Each secret's description, and its text without spaces."""
    for role in master.roles:
        for region in SOLUTION.finditer(role.solution):
            yield f"the solution of {role.name}", squeezed(region[2])
        for region in STAFF_ONLY.finditer(role.source):
            yield (
                f"the hidden part of {role.grade_id}",
                squeezed("".join(region[0].splitlines()[1:-1])),
            )
    for path in [*course.hidden_tests.glob("*.py"), *course.root.glob("reference/*.py")]:
        for block in re.split(r"\n\s*\n(?=\s*(?:def|class|@))", path.read_text(encoding="utf-8"))[
            1:
        ]:
            yield f"part of {path.relative_to(course.root)}", squeezed(block)


def text_of(path: Path) -> str:
    if path.suffix == ".ipynb":
        return "\n".join(
            f"{cell.source}\n{cell.outputs or ''}" for cell in read_notebook(path).cells
        )
    return path.read_text(encoding="utf-8", errors="replace")


def leaks(course: Course, master: Master, folder: Path | None = None) -> Iterator[str]:
    """What is given away in `folder`: by default, the master's own release."""
    folder = folder or course.root / "assignments" / master.assignment
    secrets = [pair for pair in secrets_of(course, master) if len(pair[1]) >= SHORTEST_SECRET]
    seed = str(course.settings.seed)
    for path in files_under(folder):
        text = text_of(path)
        if marker := MARKER.search(text):
            yield f"{path} holds a {marker[0]} block."
        if len(seed) >= SHORTEST_SEED and re.search(rf"(?<![\d.]){seed}(?!\d)", text):
            yield f"{path} holds the course's seed."
        dense = squeezed(text)
        yield from sorted({f"{path} holds {what}." for what, secret in secrets if secret in dense})
