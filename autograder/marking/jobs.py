"""The two things that a worker is asked to mark: a loose notebook, or a student's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from autograder.files import IGNORED, Files, files_under, is_ignored, overlay
from autograder.marking.marked import Marked
from autograder.marking.marker import Marker
from autograder.marking.result import Result
from autograder.notebook.files import as_text, dump_notebook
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


def mark_file(marker: Marker, path: Path, student: str | None) -> Result:
    candidate = Candidate.read(path)
    master = candidate.notebook and recognise(candidate.notebook, path, marker.masters)
    if not master:
        problem = candidate.problem or "It is not one of this course's notebooks."
        return Result(str(path), None, student, "unreadable", [problem])
    has_autotests = any("AUTOTEST" in cell.source for cell in master.marked)
    if has_autotests or not (master.is_python or master.is_guarded):
        problem = "It has AUTOTEST lines or another kernel: mark it with nbgrader autograde."
        return Result(str(path), master.assignment, student, "held", [problem])
    files: Files = master.given_files()
    # Only a folder named for the assignment is the student's own. Downloads/ is not.
    if (folder := path.absolute().parent).name == master.assignment:
        files = working_files(folder, files)
    return marker.mark(candidate, master, student, files).result


def mark_folder(
    marker: Marker, folder: Path, student: str, executed: dict[str, bool], files: Files
) -> dict[str, Marked]:
    """The notebooks that `executed` names, each with the files that those before it wrote."""
    by_name = {}
    for master, candidate in find_notebooks(folder, marker.masters).items():
        if master.name not in executed:
            continue
        marked = marker.mark(candidate, master, student, files, executed[master.name])
        result, own_name = marked.result, f"{master.name}.ipynb"
        if marked.is_seen and (name := str(candidate.path.relative_to(folder))) != own_name:
            result.notes.insert(0, f"Took {name} as {own_name}.")
        # A file's name need not be valid text, and the gradebook takes only text.
        result.notebook, result.notes = as_text(result.notebook), [*map(as_text, result.notes)]
        files, by_name[master.name] = overlay(files, marked.made), marked
        if len(marker.masters) > 1 and marked.cells:  # a later notebook may %run this one
            files = overlay(files, {own_name: dump_notebook(marked.cells, master.metadata)})
    return by_name
