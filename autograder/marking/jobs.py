"""The two jobs that a worker can be given: mark a single notebook, or a student's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.files import IGNORED, Files, files_under, is_ignored, overlay
from autograder.marking.marked import Marked
from autograder.marking.marker import Marker
from autograder.marking.result import Result
from autograder.notebook.files import as_text, dump_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import Candidate, find_notebooks, is_notebook, recognise
from autograder.sandbox.folder import BLOCK

MAX_OWN_FILES_BYTES = 500_000_000


def working_files(folder: Path, given: Files, ignored: Sequence[str] = IGNORED) -> Files:
    """Choose the files for a notebook's working folder.

    They are the student's own, up to a limit on size, with the course's `given` files laid over
    them.
    """
    own = {}
    room = MAX_OWN_FILES_BYTES
    for name, path in files_under(folder):
        if not (is_notebook(name) or is_ignored(name, ignored)) and os.access(path, os.R_OK):
            size = max(path.stat().st_size, BLOCK)
            if size <= room:
                own[name] = path
                room -= size
    return overlay(own, given)


def modules_beside(notebook: Path, master: Master) -> Files:
    paths = (notebook.with_name(module.name) for module in master.modules)
    return {path.name: path for path in paths if path.is_file() and not path.is_symlink()}


def mark_file(marker: Marker, path: Path, student: str | None) -> Result:
    """Mark a notebook against whichever master it answers."""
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
    else:
        files = {**modules_beside(path, master), **files}
    return marker.mark(candidate, master, student, files).result


def mark_folder(
    marker: Marker, folder: Path, student: str, executed: dict[str, bool], files: Files
) -> dict[str, Marked]:
    """Mark a student's notebooks in order, each with the files that the earlier ones wrote.

    `executed` names the notebooks to mark, and says whether to run each. One that is not in the
    folder is left out of the results.
    """
    by_name = {}
    for master, candidate in find_notebooks(folder, marker.masters).items():
        if master.name not in executed:
            continue
        marked = marker.mark(candidate, master, student, files, executed[master.name])
        own_name = f"{master.name}.ipynb"
        handed_in_as = str(candidate.path.relative_to(folder))
        notes = marked.result.notes
        if marked.is_seen and handed_in_as != own_name:
            notes = [f"Took {handed_in_as} as {own_name}.", *notes]
        # A file's name need not be valid text, and the gradebook takes only text.
        notes = [as_text(note) for note in notes]
        result = replace(marked.result, notebook=as_text(marked.result.notebook), notes=notes)
        model_answers = marker.model_answers(master, student)
        by_name[master.name] = replace(marked, result=result, model_answers=model_answers)
        files = overlay(files, marked.made)
        if len(marker.masters) > 1 and marked.cells:  # a later notebook may %run this one
            files = overlay(files, {own_name: dump_notebook(marked.cells, master.metadata)})
    return by_name
