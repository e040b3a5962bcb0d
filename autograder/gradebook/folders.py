"""nbgrader's folders for one assignment, and the writing of autograded/."""

import errno
import os
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader import utils

from autograder.gradebook.directory import SECRET, TIMESTAMP, folder_of, top_folder
from autograder.marking.jobs import working_files
from autograder.marking.marked import Marked
from autograder.notebook.files import dump_notebook
from autograder.notebook.master import Master
from autograder.sandbox.folder import overlay, write_files


class Folders:
    def __init__(self, converter: Any, assignment: str) -> None:
        self.directory, self.assignment = converter.coursedir, assignment
        self.spared = converter.exclude_overwriting.get(assignment, [])
        self.is_whole = self.directory.notebook_id == "*"  # no --notebook

    def path(self, step: str, student: str = ".") -> Path:
        return folder_of(self.directory, step, self.assignment, student)

    def marked_notebook(self, student: str, master: Master) -> Path:
        return self.path("autograded", student) / f"{master.name}.ipynb"

    def has_output(self, student: str, masters: list[Master]) -> bool:
        if self.is_whole:
            return self.path("autograded", student).exists()
        return all(self.marked_notebook(student, master).exists() for master in masters)

    @property
    def private(self) -> tuple[Path, ...]:
        """What the sandbox must never read, wherever the config has put it."""
        steps = "submitted", "autograded", "feedback", "release"
        return tuple(top_folder(self.directory, step) for step in steps)

    @cached_property
    def given(self) -> dict[str, Path]:
        source = self.path("source")
        found = utils.find_all_files(str(source), [*self.directory.ignore, "*.ipynb"])
        named = {os.path.relpath(path, source): Path(path) for path in found}
        return {name: path for name, path in named.items() if name not in self.spared}

    def timestamp(self, student: str) -> datetime | None:
        path = self.path("submitted", student) / TIMESTAMP
        if path.is_symlink() or not path.is_file():
            return None
        text = path.read_text(encoding="utf-8-sig").strip()
        return utils.parse_utc(text) if text else None

    def write(self, student: str, notebooks: dict[Master, Marked]) -> None:
        destination = self.path("autograded", student)
        if self.is_whole and destination.exists():
            utils.rmtree(str(destination))
        destination.mkdir(parents=True, exist_ok=True)
        files = working_files(self.path("submitted", student), self.given, self.directory.ignore)
        for master, marked in notebooks.items():
            self.marked_notebook(student, master).unlink(missing_ok=True)
            kept = {n: c for n, c in marked.made.items() if not is_reserved(n.split("/")[0])}
            if marked.cells is not None:
                kept[f"{master.name}.ipynb"] = dump_notebook(marked.cells, master.metadata)
            files = overlay(files, kept)
        for name, content in files.items():
            try:
                write_files(destination, {name: content})
            except OSError as error:
                if error.errno != errno.ENAMETOOLONG:  # one student's odd file stops no batch
                    raise


def is_reserved(name: str) -> bool:
    """A notebook's code may not write the exchange's files, or a marked notebook."""
    return name in (TIMESTAMP, SECRET) or name.endswith(".ipynb")
