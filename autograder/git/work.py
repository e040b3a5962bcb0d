"""Which of a repository's notebooks are work, and which work is new enough to hand in."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.git.repository import notebooks_at
from autograder.gradebook.filing import file_submission, filed_in
from autograder.gradebook.folders import folder_of
from autograder.gradebook.pushes import state_folder
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import is_notebook, recognise
from autograder.notebook.repair import repair
from autograder.notebook.stamp import is_as_released

Work = dict[str, dict[str, bytes]]  # by assignment, then by file name


def work_at(repository: Path | str, commit: str, masters: list[Master]) -> tuple[Work, list[str]]:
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
    """None for a notebook that is not one of the course's, or has no answer in it yet."""
    notebook = parse_notebook(content)
    if is_as_released(notebook) or not (master := recognise(notebook, path, masters)):
        return None
    cells, _ = repair(notebook.cells, master)
    answered = any(p.master_cell and p.master_cell.is_answer and not p.is_blank for p in cells)
    # A task is answered in cells that the student adds.
    return master if answered or any(role.flag("task") for role in master.cells) else None


def digest(notebooks: Iterable[bytes]) -> str:
    """Of what was typed. Running a notebook again, or renaming it, does not change it."""

    def typed(content: bytes) -> str:
        try:
            cells = parse_notebook(content).cells
        except Unreadable:
            return repr(content)
        return ascii([(c.source, c.attachments or None) for c in cells if c.source.strip()])

    return hashlib.sha256(ascii(sorted(set(map(typed, notebooks)))).encode()).hexdigest()


def hand_in(
    course: Course, coursedir: Any, student: str, work: Work, received: datetime
) -> list[str]:
    """Returns the assignments that were filed. The others keep their time of receipt."""
    filed = []
    for assignment, files in work.items():
        folder = folder_of(coursedir, "submitted", assignment, student)
        # What git last brought is no news, even if the staff have since filed something else.
        seen = state_folder(course.root, "seen", student) / assignment
        known = []
        if folder.is_dir():
            there = (content for n, content in filed_in(folder).items() if is_notebook(n))
            known = [digest(there), seen.read_text() if seen.exists() else ""]
        if (new := digest(files.values())) not in known:
            file_submission(coursedir, student, assignment, files, received)
            filed.append(assignment)
        seen.write_text(new)
    return filed
