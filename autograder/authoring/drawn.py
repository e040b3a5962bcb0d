"""Files that the hidden tests draw from the seed, to be released beside a master."""

from pathlib import Path
from typing import Any

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import folder_of, folders_in
from autograder.notebook.code import functions_in

HOOK = "released_files"


def drawn_files(course: Course, assignment: str) -> dict[Path, str]:
    tests = course.tests_for(assignment)
    if not tests.exists() or HOOK not in functions_in(tests.read_text(encoding="utf-8")):
        return {}
    from autograder.exercise.suite import Suite  # most builds never load pytest

    suite = Suite(course, assignment)
    if suite.fault:
        raise CannotRun(f"{suite.fault}.")
    try:
        return {course.source / assignment / n: text for n, text in suite.hook(HOOK)().items()}
    except Exception as error:
        raise CannotRun(f"{HOOK} in {tests} failed ({type(error).__name__}: {error}).") from None


def differs(path: Path, text: str) -> bool:
    return not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text


def draw_files(course: Course, assignments: list[str], directory: Any, check: bool) -> bool:
    """Write each beside its master. With `check`, only return whether any is out of date."""
    drawn = {path: text for a in assignments for path, text in drawn_files(course, a).items()}
    stale = [path for path, text in drawn.items() if differs(path, text)]
    if check:
        for path in stale:
            print(f"{path} is not what the seed and tests/hidden give. Run foldlab build.")
        return bool(stale)
    for path, text in drawn.items():
        refuse_if_handed_out(directory, path, text)
    for path in stale:
        path.write_text(drawn[path], encoding="utf-8")
    return False


def refuse_if_handed_out(directory: Any, path: Path, text: str) -> None:
    """Work that was done on one file's numbers must never be marked by another's."""
    released = folder_of(directory, "release", path.parent.name) / path.name
    handed_in = any(folders_in(directory, "submitted", path.parent.name))
    given = released if released.exists() or not handed_in else path
    if given.exists() and differs(given, text):
        way_out = f"If nobody has been given it, move {released.parent} away and build again."
        raise CannotRun(
            f"The seed or tests/hidden would now give another {given}, so nothing was changed. "
            f"Put them back. {'Work has been handed in on it.' if handed_in else way_out}"
        )
