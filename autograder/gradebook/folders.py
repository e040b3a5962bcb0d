"""Finding things in nbgrader's CourseDirectory. Loading this does not load nbgrader."""

import contextlib
import fcntl
import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.course import Course, load_course

TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"  # the exchange files a student's feedback under it


def course_at(coursedir: Any) -> Course:
    """From the root each time: one formgrader may serve several courses."""
    return load_course(Path(coursedir.root), coursedir.source_directory)


def top_folder(coursedir: Any, step: str) -> Path:
    """A step is "source", "release", "submitted", "autograded" or "feedback"."""
    return Path(coursedir.root, getattr(coursedir, f"{step}_directory"))


def folder_of(coursedir: Any, step: str, assignment: str, student: str = ".") -> Path:
    return Path(coursedir.format_path(getattr(coursedir, f"{step}_directory"), student, assignment))


def folders_in(coursedir: Any, step: str, only: str = "") -> Iterator[tuple[str, str, Path]]:
    """Assignment, student and folder, of those that the command was asked about."""
    name = getattr(coursedir, f"{step}_directory")
    pattern = coursedir.format_path(name, "(?P<student>.*)", "(?P<assignment>.*)", escape=True)
    wanted = coursedir.format_path(name, coursedir.student_id, only or coursedir.assignment_id)
    for folder in sorted(glob.glob(wanted.replace(coursedir.root, glob.escape(coursedir.root), 1))):
        names = re.fullmatch(pattern, folder)
        if names and names["student"] not in coursedir.student_id_exclude.split(","):
            yield names["assignment"], names["student"], Path(folder)


@contextlib.contextmanager
def one_writer(folder: Path) -> Iterator[None]:
    """A second run waits its turn. The lock goes with its process, so a kill leaves none behind."""
    with (folder / ".foldlab.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
