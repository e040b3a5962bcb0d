"""Files that the hidden tests draw from the seed, to be released beside a master."""

from pathlib import Path
from typing import Any

from autograder.course import CannotRun, Course
from autograder.notebook.code import functions_in

HOOK = "released_files"


def drawn_files(course: Course, assignment: str) -> dict[str, str]:
    tests = course.hidden_tests / f"test_{assignment}.py"
    if not tests.exists() or HOOK not in functions_in(tests.read_text(encoding="utf-8")):
        return {}
    from autograder.marking.suite import Suite  # most builds never load pytest

    suite = Suite(course, assignment)
    if suite.fault:
        raise CannotRun(f"{suite.fault}.")
    try:
        return dict(suite.hook(HOOK)())
    except Exception as error:
        raise CannotRun(f"{HOOK} in {tests} failed ({type(error).__name__}: {error}).") from None


def differs(path: Path, text: str) -> bool:
    return not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text


def draw_files(course: Course, assignments: list[str], directory: Any, check: bool) -> bool:
    """Write each drawn file beside its master, or with `check` only say which are out of date.

    Returns whether any is left out of date. `directory` is nbgrader's CourseDirectory.
    """
    stale = {}
    for assignment in assignments:
        for name, text in drawn_files(course, assignment).items():
            path = course.source / assignment / name
            if not check:
                refuse_if_handed_out(course, directory, path, text)
            if differs(path, text):
                stale[path] = text
    for path, text in stale.items():
        if check:
            print(f"{path} is not what the seed and tests/hidden give. Run foldlab build.")
        else:
            path.write_text(text, encoding="utf-8")
    return check and bool(stale)


def refuse_if_handed_out(course: Course, directory: Any, path: Path, text: str) -> None:
    """Work that was done on one file's numbers must never be marked by another's."""
    assignment = path.parent.name
    released = course.root / directory.release_directory / assignment / path.name
    handed_in = any((course.root / directory.submitted_directory).glob(f"*/{assignment}"))
    given = released if released.exists() else path
    if not (given.exists() and differs(given, text)):
        return
    if handed_in:
        advice = "Work has been handed in on it, so put back the seed and the tests that drew it."
    elif given == released:
        advice = (
            "If anyone has been given it, put back the seed and the tests that drew it. "
            f"If not, move {released.parent} away and build again."
        )
    else:
        return
    raise CannotRun(
        f"The seed or tests/hidden would now give another {given}. {advice} Nothing was changed."
    )
