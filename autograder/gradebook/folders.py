"""Finding things in nbgrader's CourseDirectory. Importing this does not import nbgrader."""

from __future__ import annotations

import contextlib
import fcntl
import fnmatch
import glob
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from autograder.course import CannotRun, Course, load_course
from autograder.files import is_litter

if TYPE_CHECKING:
    from nbgrader.coursedir import CourseDirectory

Step = Literal["source", "release", "submitted", "autograded", "feedback"]

TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"  # the exchange files a student's feedback under it
SAFE_ID = re.compile(r"\w[\w.@-]{0,127}")

locked_folders: set[Path] = set()  # by this process


def course_at(coursedir: CourseDirectory) -> Course:
    """Read the course afresh, because one formgrader may serve several, for a whole term."""
    return load_course(Path(coursedir.root), coursedir.source_directory)


def top_folder(coursedir: CourseDirectory, step: Step) -> Path:
    return Path(coursedir.root, getattr(coursedir, f"{step}_directory"))


def folder_of(coursedir: CourseDirectory, step: Step, assignment: str, student: str = ".") -> Path:
    return Path(coursedir.format_path(getattr(coursedir, f"{step}_directory"), student, assignment))


def folders_in(
    coursedir: CourseDirectory, step: Step, assignment: str = "*", student: str = "*"
) -> list[tuple[str, str, Path]]:
    """The assignment, student and path of each folder that fits the two names or patterns."""
    top = getattr(coursedir, f"{step}_directory")
    names = coursedir.format_path(
        re.escape(top), "(?P<student>.*)", "(?P<assignment>.*)", escape=True
    )
    for whose, what in itertools.product(readings(student), readings(assignment)):
        pattern = coursedir.format_path(glob.escape(top), whose, what)
        paths = glob.glob(pattern.replace(coursedir.root, glob.escape(coursedir.root), 1) + "/")
        matches = (re.fullmatch(names + "/", path) for path in sorted(paths))
        if found := [(m["assignment"], m["student"], Path(m[0])) for m in matches if m]:
            return found
    return []


def chosen_folders(coursedir: CourseDirectory, step: Step) -> list[tuple[str, str, Path]]:
    """The folders that nbgrader's command line or config asks for."""
    excluded = coursedir.student_id_exclude.split(",")
    found = folders_in(coursedir, step, coursedir.assignment_id, coursedir.student_id)
    return [(assignment, who, path) for assignment, who, path in found if who not in excluded]


def readings(name: str) -> list[str]:
    """The glob patterns to try in turn: `lab[1]` is a name first, and only then a pattern."""
    return [name.replace("[", "[[]"), name] if "[" in name else [name]


def is_chosen(name: str, pattern: str) -> bool:
    return any(fnmatch.fnmatchcase(name, reading) for reading in readings(pattern))


def require_safe_id(name: str, where: str = "") -> None:
    if not SAFE_ID.fullmatch(name) or is_litter(name):
        rule = "up to 128 letters, digits and . _ @ - with a letter or digit first"
        raise CannotRun(f"{where}{name!a} cannot be an id: use {rule}.")


@contextlib.contextmanager
def one_writer(folder: Path, wait: bool = True) -> Iterator[None]:
    """Lock a folder against other processes. Without `wait`, a busy lock is a BlockingIOError.

    The lock ends with its process, so a kill leaves none behind.
    """
    if folder in locked_folders:
        yield
        return
    with (folder / ".foldlab.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        locked_folders.add(folder)
        try:
            yield
        finally:
            locked_folders.remove(folder)
