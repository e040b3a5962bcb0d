"""Hashes of the two things that a mark depends on, so that only what changed is marked again."""

import hashlib
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from autograder.course import Course
from autograder.files import Files, around, files_under
from autograder.notebook.files import MAX_BYTES
from autograder.notebook.master import Master

MAX_GRANTED_FILES = 10_000


def work_digest(files: Files) -> str:
    """A hash of the files' names and contents. A file that cannot be read is left out."""
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        if isinstance(content, bytes):
            part = hashlib.sha256(content)
        elif os.access(content, os.R_OK):
            with content.open("rb", buffering=0) as file:
                part = hashlib.file_digest(file, "sha256")
        else:
            continue
        total.update(ascii(name).encode() + part.digest())
    return total.hexdigest()[:32]


def marking_digest(course: Course, master: Master, options: object) -> str:
    """A hash of the master, its tests, the reference, the settings and the grader itself."""
    settings = course.settings
    files = [*course_files(course, master), *files_under(Path(__file__).parents[1])]
    facts = (
        [(cell.grade_id, cell.source, cell.solution, cell.metadata) for cell in master.cells],
        (settings.seed, settings.limits, settings.trust, settings.network, settings.read_paths),
        settings.assignment(master.assignment).exam,
        (master.metadata, options, granted_files(course), course.passed_variables),
    )
    return quick_digest(files, facts)


def course_files(course: Course, master: Master) -> list[tuple[str, Path]]:
    """The tests, the reference and the given files that a master's marks depend on."""
    own_tests = course.tests_for(master.assignment).name
    tests = files_under(course.hidden_tests)
    return [
        *((name, path) for name, path in tests if name == own_tests or name[:5] != "test_"),
        *files_under(course.root / "reference"),
        *master.solved_files().items(),
    ]


def quick_digest(files: Iterable[tuple[str, Path]], facts: object = None) -> str:
    """A hash of the files and facts, in which a large file counts by its size and time alone."""
    total = hashlib.sha256(repr(facts).encode())
    for name, path in files:
        status = path.stat()
        is_read = status.st_size <= MAX_BYTES and os.access(path, os.R_OK)
        total.update(repr((name, status.st_size, is_read or status.st_mtime_ns)).encode())
        total.update(path.read_bytes() if is_read else b"")
    return total.hexdigest()[:32]


def granted_files(course: Course) -> list[tuple[Path, int, int]]:
    """The size and time of each file under `read_paths`, apart from the course's own."""
    outside = [part for path in course.granted for part in around(path, [course.root])]
    inside = (file for path in outside for _, file in files_under(path))
    found = [*filter(Path.is_file, outside), *islice(inside, MAX_GRANTED_FILES)]
    return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in found]
