"""A hash of everything that a mark depends on, so that only what changed is marked again."""

import hashlib
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from autograder.course import Course
from autograder.notebook.files import MAX_BYTES
from autograder.notebook.master import Master
from autograder.notebook.recognise import files_under
from autograder.sandbox.paths import around

MAX_GRANTED_FILES = 10_000


def digest(facts: object, folder: Path, files: Iterable[Path]) -> str:
    total = hashlib.sha256(repr(facts).encode())
    for path in files:
        status = path.stat()
        total.update(repr((str(path)[len(str(folder)) :], status.st_size)).encode())
        if status.st_size <= MAX_BYTES and os.access(path, os.R_OK):
            total.update(path.read_bytes())
        else:
            total.update(repr(status.st_mtime_ns).encode())
    return total.hexdigest()


def granted_files(course: Course) -> list[Path]:
    """Data that tests may read. The course's own files change with every run."""
    granted = [(course.root / Path(p).expanduser()).resolve() for p in course.settings.read_paths]
    outside = (part for path in granted for part in around(path, [course.root]))
    files = (file for path in outside for file in ([path] if path.is_file() else files_under(path)))
    return list(islice(files, MAX_GRANTED_FILES))


def marking_digest(course: Course, master: Master, options: object) -> str:
    """The master, its tests, the reference, the settings and the grader itself."""
    settings, grader = course.settings, Path(__file__).parents[1]
    own_tests = f"test_{master.assignment}.py"
    tests = [
        p
        for p in files_under(course.hidden_tests)
        if p.name == own_tests or not p.name.startswith("test_")
    ]
    facts = (
        [(role.grade_id, role.source, role.solution, role.metadata) for role in master.roles],
        (settings.seed, settings.limits, settings.trust, settings.network, settings.read_paths),
        (master.metadata, options, digest(None, master.folder, master.given_files().values())),
        [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in granted_files(course)],
        digest(None, grader, sorted(grader.rglob("*.py"))),
    )
    return digest(facts, course.root, [*tests, *files_under(course.root / "reference")])


def submission_digest(marking: str, folder: Path) -> str:
    return marking[:32] + work_digest(folder)


def work_digest(folder: Path) -> str:
    """A fingerprint ends with this, so that export can tell work handed in since its marking."""
    return digest(None, folder, files_under(folder))[:32]
