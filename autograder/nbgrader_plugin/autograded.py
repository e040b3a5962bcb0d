"""nbgrader's folders for one assignment, and the writing of autograded/."""

import errno
from pathlib import Path

from nbgrader import utils
from nbgrader.converters import Autograde

from autograder.files import Files, overlay, write_file
from autograder.gradebook.folders import SECRET, TIMESTAMP, Step, folder_of
from autograder.marking.jobs import working_files
from autograder.marking.marked import Marked
from autograder.notebook.files import dump_notebook
from autograder.notebook.master import Master


class Folders:
    def __init__(self, converter: Autograde, master: Master) -> None:
        self.directory, self.assignment = converter.coursedir, master.assignment
        self.is_whole = self.directory.notebook_id == "*"  # no --notebook
        self.given = master.given_files(self.directory.ignore)
        for name in converter.exclude_overwriting.get(master.assignment, []):
            self.given.pop(name, None)

    def path(self, step: Step, student: str) -> Path:
        return folder_of(self.directory, step, self.assignment, student)

    def marked_notebook(self, student: str, master: Master) -> Path:
        return self.path("autograded", student) / f"{master.name}.ipynb"

    def has_output(self, student: str, masters: list[Master]) -> bool:
        if self.is_whole:
            return self.path("autograded", student).exists()
        return all(self.marked_notebook(student, master).exists() for master in masters)

    def working_files(self, folder: Path) -> Files:
        return working_files(folder, self.given, self.directory.ignore)

    def write(self, student: str, notebooks: dict[Master, Marked]) -> None:
        destination = self.path("autograded", student)
        if self.is_whole and destination.exists():
            utils.rmtree(str(destination))
        destination.mkdir(parents=True, exist_ok=True)
        files = self.working_files(self.path("submitted", student))
        for master, marked in notebooks.items():
            self.marked_notebook(student, master).unlink(missing_ok=True)
            kept = {n: c for n, c in marked.made.items() if not is_reserved(n.split("/")[0])}
            if marked.cells is not None:
                kept[f"{master.name}.ipynb"] = dump_notebook(marked.cells, master.metadata)
            files = overlay(files, kept)
        for name, content in files.items():
            try:
                write_file(destination / name, content)
            except OSError as error:
                if error.errno != errno.ENAMETOOLONG:  # one student's odd file stops no batch
                    raise


def is_reserved(name: str) -> bool:
    """Whether a notebook's code is barred from writing this: an exchange's file, or a notebook."""
    return name in (TIMESTAMP, SECRET) or name.endswith(".ipynb")
