"""The two files that give a released notebook its checks."""

import re
from functools import partial
from pathlib import Path

from autograder import exercise
from autograder.course import CannotRun, Course
from autograder.files import files_under, replace_file
from autograder.gradebook.digests import course_files, quick_digest
from autograder.marking.marker import Marker
from autograder.marking.pool import run_jobs
from autograder.notebook.master import CODE_FILE, DATA_FILE, Master
from autograder.practice.bundle import FIRST_LINE, bundle
from autograder.practice.data import lesson_text

STAMP = re.compile(r'\{"stamp":"(\w+)",')


def practice_files(course: Course, masters: dict[Path, list[Master]]) -> dict[Path, bytes]:
    """Return the files for each release folder whose masters have derived checks."""
    texts, stale = {}, []
    for folder, own in masters.items():
        if any(master.has_practice for master in own):
            refuse_to_replace(own[0].folder / CODE_FILE)
            texts[folder] = current_text(course, own, folder / DATA_FILE)
            stale += [] if texts[folder] else [folder]
    jobs = [partial(data_file, masters=masters[folder]) for folder in stale]
    for index, text in run_jobs(course.with_settings(trust=True), [], jobs) if jobs else ():
        if text is None:
            raise CannotRun(f"The process that derived the checks for {stale[index]} died.")
        texts[stale[index]] = stamped(course, masters[stale[index]], text)
    code = {folder / CODE_FILE: bundle() for folder in texts}
    return code | {folder / DATA_FILE: text.encode() for folder, text in texts.items()}


def current_text(course: Course, masters: list[Master], path: Path) -> str:
    """Return a released data file's text if nothing that it came from has changed, or else "".

    Deriving it again is slow, and on another processor could change a slip's last digits.
    """
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return text if text and stamped(course, masters, STAMP.sub("{", text, 1)) == text else ""


def stamped(course: Course, masters: list[Master], text: str) -> str:
    """Add to a data file a hash of itself, and of all that it is derived from."""
    settings, assignment = course.settings, course.settings.assignment(masters[0].assignment)
    deriving = Path(exercise.__file__).parent
    files = [*course_files(course, masters[0]), *files_under(deriving)]
    cells = [
        (master.name, [(cell.grade_id, cell.source, cell.solution) for cell in master.cells])
        for master in masters
    ]
    rules = settings.seed, settings.limits.cpu_seconds, assignment.practice, assignment.is_withheld
    return f'{{"stamp":"{quick_digest(files, (text, bundle(), cells, rules))}",{text[1:]}'


def refuse_to_replace(path: Path) -> None:
    if path.exists() and not path.read_bytes().startswith(FIRST_LINE.encode()):
        raise CannotRun(f"The checks need the name {CODE_FILE}. Give {path} another name.")


def data_file(marker: Marker, masters: list[Master]) -> str:
    from autograder.exercise.deriving import derive_lesson  # only a worker loads pytest

    master = next(master for master in masters if master.has_practice)
    if (suite := marker.suite_for(master)) is None or suite.fault:
        raise CannotRun(f"{suite.fault if suite else f'{master.name} has no hidden tests'}.")
    return lesson_text(derive_lesson(suite, masters))


def put_beside_master(folder: Path, files: dict[Path, bytes]) -> None:
    """Copy a release's checks to source/, so that its author can run the master."""
    for path, content in files.items():
        if path.name in (CODE_FILE, DATA_FILE) and files.get(path.with_name(CODE_FILE)) == bundle():
            replace_file(folder / path.name, content)
