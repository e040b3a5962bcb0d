"""Which of a repository's notebooks are work, and which work is new enough to hand in."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.git.repository import notebooks_at
from autograder.gradebook.pushes import PUSHES
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import recognise
from autograder.notebook.repair import repair
from autograder.notebook.stamp import is_as_released

Work = dict[str, dict[str, bytes]]  # by assignment, then by file name


def work_at(repository: Path | str, commit: str, masters: list[Master]) -> tuple[Work, list[str]]:
    """The commit's work, and a note on each notebook that was left out."""
    notebooks, notes = notebooks_at(repository, commit)
    work: Work = {}
    for name, content in notebooks.items():
        path = Path(name)
        try:
            master = master_answered(path, content, masters)
        except Unreadable as error:
            # Under a lesson's own name, it is filed as it is, for a person to see.
            named = [m for m in masters if path.stem.lower() == m.name.lower()]
            named = [m for m in named if len(named) == 1 or m.assignment in path.parts]
            if not (master := next(iter(named), None)):
                notes.append(f"Left out {name}. {error}")
        if master:
            files = work.setdefault(master.assignment, {})
            plain = re.sub(r"[^\w ().-]", "_", path.name)[-60:].lstrip(".")
            while plain in files:
                plain = f"{len(files)}_{plain[-58:]}"
            files[plain] = content
    return dict(sorted(work.items())), notes


def master_answered(path: Path, content: bytes, masters: list[Master]) -> Master | None:
    """The master that a notebook answers. None if it is not the course's, or has no answer yet."""
    notebook = parse_notebook(content)
    if is_as_released(notebook) or not (master := recognise(notebook, path, masters)):
        return None
    cells, _ = repair(notebook.cells, master)
    answered = any(p.master_cell and p.master_cell.is_answer and not p.is_blank for p in cells)
    # A task is answered in cells that the student adds.
    return master if answered or any(role.flag("task") for role in master.cells) else None


def digest(notebooks: Iterable[bytes]) -> str:
    """A hash of what was typed. Running a notebook again, or renaming it, does not change it."""

    def typed(content: bytes) -> str:
        try:
            cells = parse_notebook(content).cells
        except Unreadable:
            return repr(content)
        return ascii([(c.source, c.attachments or None) for c in cells if c.source.strip()])

    return hashlib.sha256(ascii(sorted(set(map(typed, notebooks)))).encode()).hexdigest()


def news_in(root: Path, student: str, work: Work) -> Work:
    """The assignments whose notebooks differ from what git last brought from this student."""
    seen = {name: root / PUSHES / "seen" / student / name for name in work}
    return {
        name: files
        for name, files in work.items()
        if not (seen[name].exists() and seen[name].read_text() == digest(files.values()))
    }
