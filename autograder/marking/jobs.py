"""The two things that a worker is asked to mark: a loose notebook, or a student's folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.filetree import IGNORED, Files, files_under, is_ignored, overlay
from autograder.marking.marked import Marked
from autograder.marking.marker import Marker
from autograder.marking.result import Result
from autograder.notebook.files import Unreadable, as_text, dump_notebook, read_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import Candidate, find_notebooks, is_notebook, recognise
from autograder.sandbox.folder import BLOCK

MAX_OWN_FILES_BYTES = 500_000_000


def working_files(folder: Path, given: Files, ignored: Sequence[str] = IGNORED) -> Files:
    """The student's other files, as many as fit, under those that the course gives."""
    own, room = {}, MAX_OWN_FILES_BYTES
    for name, path in files_under(folder):
        if not (is_notebook(name) or is_ignored(name, ignored)) and os.access(path, os.R_OK):
            size = max(path.stat().st_size, BLOCK)
            if size <= room:
                own[name], room = path, room - size
    return overlay(own, given)


@dataclass
class FileJob:
    path: Path
    student: str | None = None

    def run(self, marker: Marker, masters: list[Master]) -> Result:
        candidate = Candidate(self.path)
        try:
            candidate.notebook = read_notebook(self.path)
        except Unreadable as error:
            return Result(str(self.path), None, self.student, "unreadable", [str(error)])
        master = recognise(candidate.notebook, self.path, masters)
        if master is None:
            problem = "It is not one of this course's notebooks."
            return Result(str(self.path), None, self.student, "unreadable", [problem])
        has_autotests = any("AUTOTEST" in role.source for role in master.marked)
        if has_autotests or not (master.is_python or master.is_guarded):
            problem = "It has AUTOTEST lines or another kernel: mark it with nbgrader autograde."
            return Result(str(self.path), master.assignment, self.student, "held", [problem])
        # Only a folder named for the assignment is the student's own. Downloads/ is not.
        folder = self.path.absolute().parent
        files: Files = master.given_files()
        if folder.name == master.assignment:
            files = working_files(folder, files)
        return marker.mark(candidate, master, self.student, files).result


@dataclass
class FolderJob:
    folder: Path
    assignment: str
    student: str
    notebooks: dict[str, bool]  # the masters to mark, by name, and whether to execute each
    given: Files
    ignored: list[str]

    def run(self, marker: Marker, masters: list[Master]) -> dict[str, Marked]:
        """By notebook name. Each finds the files that the ones before it wrote."""
        ours = [master for master in masters if master.assignment == self.assignment]
        files, by_name = working_files(self.folder, self.given, self.ignored), {}
        for master, candidate in find_notebooks(self.folder, ours).items():
            if master.name not in self.notebooks:
                continue
            execute, own_name = self.notebooks[master.name], f"{master.name}.ipynb"
            marked = marker.mark(candidate, master, self.student, files, execute)
            result, name = marked.result, str(candidate.path.relative_to(self.folder))
            if marked.is_seen and name != own_name:
                result.notes.insert(0, f"Took {name} as {own_name}.")
            # A file's name need not be valid text, and the gradebook takes only text.
            result.notebook, result.notes = as_text(result.notebook), [*map(as_text, result.notes)]
            files, by_name[master.name] = overlay(files, marked.made), marked
            if len(ours) > 1 and marked.cells:  # a later notebook may %run this one
                files = overlay(files, {own_name: dump_notebook(marked.cells, master.metadata)})
        return by_name
