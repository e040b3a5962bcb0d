"""The two files that give a released notebook its checks."""

from functools import partial
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.files import replace_file
from autograder.marking.marker import Marker
from autograder.marking.pool import run_jobs
from autograder.notebook.master import CODE_FILE, DATA_FILE, Master
from autograder.practice.bundle import FIRST_LINE, bundle
from autograder.practice.data import lesson_text


def practice_files(course: Course, masters: dict[str, list[Master]]) -> dict[str, dict[str, bytes]]:
    """Return the files of each assignment that has derived checks. A worker runs the tests."""
    names = [name for name, own in masters.items() if any(each.has_practice for each in own)]
    for name in names:
        refuse_to_replace(masters[name][0].folder / CODE_FILE)
    jobs = [partial(data_file, masters=masters[name]) for name in names]
    files = {}
    for index, text in run_jobs(course.with_settings(trust=True), [], jobs) if jobs else ():
        if text is None:
            raise CannotRun(f"The process that derived the checks of {names[index]} died.")
        files[names[index]] = {CODE_FILE: bundle(), DATA_FILE: text.encode()}
    return files


def refuse_to_replace(path: Path) -> None:
    if path.exists() and not path.read_bytes().startswith(FIRST_LINE.encode()):
        raise CannotRun(f"The checks need the name {CODE_FILE}. Give {path} another name.")


def data_file(marker: Marker, masters: list[Master]) -> str:
    from autograder.exercise.deriving import derive_lesson  # only a worker loads pytest

    master = next(master for master in masters if master.has_practice)
    if (suite := marker.suite_for(master)) is None or suite.fault:
        raise CannotRun(f"{suite.fault if suite else f'{master.name} has no hidden tests'}.")
    return lesson_text(derive_lesson(suite, masters, marker.judges_only_form(master)))


def put_beside_master(folder: Path, files: dict[Path, bytes]) -> None:
    """Copy a release's checks to source/, so that its author can run the master."""
    for path, content in files.items():
        if path.name in (CODE_FILE, DATA_FILE) and files.get(path.with_name(CODE_FILE)) == bundle():
            replace_file(folder / path.name, content)
