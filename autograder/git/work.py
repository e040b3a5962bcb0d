"""Which of a repository's notebooks are work, and which work is new enough to hand in."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.git.repository import files_at
from autograder.gradebook.pushes import PUSHES
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import Master
from autograder.notebook.modules import Module, text_of
from autograder.notebook.recognise import is_notebook, recognise
from autograder.notebook.repair import repair
from autograder.notebook.stamp import is_as_released

Work = dict[str, dict[str, bytes]]  # by assignment, then by file name


def work_at(repository: Path | str, commit: str, masters: list[Master]) -> tuple[Work, list[str]]:
    """The commit's work, and a note on each notebook that was left out."""
    names = {module.name for master in masters for module in master.modules}
    found, notes = files_at(repository, commit, names)
    work: Work = {}
    for name in filter(is_notebook, found):
        path, content = Path(name), found[name]
        try:
            master = master_answered(path, found, masters)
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
            files |= {m.name: text for m, text in modules_for(path, master, found).items()}
    return dict(sorted(work.items())), notes


def modules_for(notebook: Path, master: Master, files: dict[str, bytes]) -> dict[Module, bytes]:
    """The student's version of each module: beside the notebook, or in the assignment's folder."""
    folders = (Path(master.assignment), notebook.parent)
    places = [
        (module, str(folder / module.name)) for folder in folders for module in master.modules
    ]
    return {module: files[name] for module, name in places if name in files}


def master_answered(path: Path, files: dict[str, bytes], masters: list[Master]) -> Master | None:
    """The master that a notebook answers. None if it is not the course's, or has no answer yet."""
    notebook = parse_notebook(files[str(path)])
    is_untouched = is_as_released(notebook)
    if is_untouched and not any(master.modules for master in masters):
        return None
    if not (master := recognise(notebook, path, masters)):
        return None
    if any(not m.is_untouched(text_of(it)) for m, it in modules_for(path, master, files).items()):
        return master
    if is_untouched:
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
