"""Files that the hidden tests draw from the seed, to be released beside a master."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import folder_of, folders_in
from autograder.marking.marker import Marker
from autograder.marking.pool import run_jobs
from autograder.notebook.assignment import has_hook

if TYPE_CHECKING:
    from nbgrader.coursedir import CourseDirectory

HOOK = "released_files"


def drawn_files(course: Course, assignments: list[str]) -> dict[Path, str]:
    """Each file's place in source/, and its text. A worker runs the tests' code, not the server."""
    jobs = [partial(draw, assignment=name) for name in assignments if has_hook(course, name, HOOK)]
    drawn: dict[Path, str] = {}
    for _, files in run_jobs(course.with_settings(trust=True), [], jobs):  # no student's code runs
        if files is None:
            raise CannotRun(f"The process that ran {HOOK} died.")
        drawn |= files
    return drawn


def draw(marker: Marker, assignment: str) -> dict[Path, str]:
    from autograder.exercise.suite import Suite  # only a worker loads pytest

    suite, folder = Suite(marker.course, assignment), marker.course.source / assignment
    if suite.fault:
        raise CannotRun(f"{suite.fault}.")
    try:
        return {folder / name: text for name, text in suite.hook(HOOK)().items()}
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise CannotRun(f"{HOOK} in {suite.path} failed ({cause}).") from None


def differs(path: Path, text: str) -> bool:
    return not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text


@contextlib.contextmanager
def drawn_in_place(coursedir: CourseDirectory, drawn: dict[Path, str]) -> Iterator[None]:
    """Write the files to source/. If the block fails, put back what was there."""
    for path, text in drawn.items():
        refuse_if_handed_out(coursedir, path, text)
    changed = [path for path, text in drawn.items() if differs(path, text)]
    before = {path: path.read_bytes() for path in changed if path.exists()}
    try:
        for path in changed:
            path.write_text(drawn[path], encoding="utf-8")
        yield
    except BaseException:
        for path in changed:
            if path in before:
                path.write_bytes(before[path])
            else:
                path.unlink(missing_ok=True)
        raise


def refuse_if_handed_out(coursedir: CourseDirectory, path: Path, text: str) -> None:
    """Refuse to change a file that students have: their work was done on its numbers."""
    released = folder_of(coursedir, "release", path.parent.name) / path.name
    handed_in = folders_in(coursedir, "submitted", path.parent.name)
    given = released if released.exists() or not handed_in else path
    if given.exists() and differs(given, text):
        way_out = f"If nobody has been given it, move {released.parent} away and build again."
        raise CannotRun(
            f"The seed or tests/hidden would now give another {given}, so nothing was changed. "
            f"Put them back. {'Work has been handed in on it.' if handed_in else way_out}"
        )
