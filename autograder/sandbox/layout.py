"""Where a notebook runs: at a path that ends as it would under nbgrader, beside granted data."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from autograder.course import Course
from autograder.notebook.master import Master


class Layout(NamedTuple):
    """Paths relative to the top of a sandbox's working tree."""

    work: Path = Path()
    links: tuple[tuple[Path, Path], ...] = ()  # each with the granted path that it leads to

    def make(self, top: Path) -> None:
        (top / self.work).mkdir(parents=True)
        for name, target in self.links:
            link = top / name
            if link.parent.resolve() == link.parent:  # or it would be made through an earlier link
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(target)


FLAT = Layout()


def layout_for(course: Course, master: Master, student: str | None) -> Layout:
    """Lay out a student's working folder, so that relative paths lead to `read_paths`.

    A path may be written for nbgrader's autograded/ folder, or for the master's own. A link grants
    nothing: the sandbox's rules apply to where it leads.
    """
    real = course.autograded_folder(master.assignment, student)
    routes = [
        (Path(os.path.relpath(course.root / Path(name).expanduser(), start)), target)
        for start in (real, master.folder)
        for name, target in zip(course.settings.read_paths, course.granted, strict=True)
    ]
    # Every folder is measured after every cell, so the tree is no deeper than it must be. Assert
    # cells may look for autograded/STUDENT/ASSIGNMENT; hidden tests are told the student's id.
    depth = max([0 if master.is_guarded else 3, *(route.parts.count("..") for route, _ in routes)])
    names = ["up"] * depth + list(real.parts[1:])  # the master may lie deeper than `real`
    work = Path(*names[len(names) - depth :])
    links = [(Path(os.path.normpath(work / route)), target) for route, target in routes]
    # The notebook's own files go in `work`, and must never be written through a link.
    outside = (link for link in links if not link[0].is_relative_to(work))
    return Layout(work, tuple(sorted(outside)))
