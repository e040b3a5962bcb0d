"""A hash of everything that a mark depends on, so that only what changed is marked again."""

import hashlib
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from autograder.course import Course
from autograder.files import around, files_under
from autograder.notebook.files import MAX_BYTES
from autograder.notebook.master import Master

MAX_GRANTED_FILES = 10_000


def digest(files: Iterable[tuple[str, Path]], facts: object = None) -> str:
    total = hashlib.sha256(repr(facts).encode())
    for name, path in files:
        status = path.stat()
        is_read = status.st_size <= MAX_BYTES and os.access(path, os.R_OK)
        total.update(repr((name, status.st_size, is_read or status.st_mtime_ns)).encode())
        total.update(path.read_bytes() if is_read else b"")
    return total.hexdigest()[:32]


def granted_files(course: Course) -> list[tuple[Path, int, int]]:
    """Data that tests may read, by size and time. The course's own files change with every run."""
    outside = [part for path in course.granted for part in around(path, [course.root])]
    inside = (file for path in outside for _, file in files_under(path))
    found = [*filter(Path.is_file, outside), *islice(inside, MAX_GRANTED_FILES)]
    return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in found]


def marking_digest(course: Course, master: Master, options: object) -> str:
    """The master, its tests, the reference, the settings and the grader itself."""
    settings, own_tests = course.settings, course.tests_for(master.assignment).name
    tests = files_under(course.hidden_tests)
    files = [
        *((name, path) for name, path in tests if name == own_tests or name[:5] != "test_"),
        *files_under(course.root / "reference"),
        *master.given_files().items(),
        *files_under(Path(__file__).parents[1]),
    ]
    facts = (
        [(role.grade_id, role.source, role.solution, role.metadata) for role in master.cells],
        (settings.seed, settings.limits, settings.trust, settings.network, settings.read_paths),
        (master.metadata, options, granted_files(course)),
    )
    return digest(files, facts)


def work_digest(folder: Path) -> str:
    return digest(files_under(folder))


def is_outrun(fingerprint: str | None, folder: Path | None) -> bool:
    """Whether its marking was cut short, or other work has been handed in since."""
    if fingerprint is None or folder is None:
        return fingerprint == ""
    return not fingerprint.endswith(work_digest(folder))
