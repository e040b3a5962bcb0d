"""`foldlab grade`: mark files in parallel, and print them in the order given."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.git.repository import unchanged_since
from autograder.marking.jobs import mark_file
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import notebooks_under
from autograder.notebook.stamp import edited_modules, is_typed_in
from autograder.reports import github
from autograder.reports.as_json import json_line
from autograder.reports.junit import junit_xml
from autograder.reports.terminal import new_console, print_result


def notebooks_in(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not (found := notebooks_under(path)):
            raise CannotRun(f"There is no notebook in {path}.")
        yield from found


def changed_in(paths: list[Path], commit: str) -> list[Path]:
    """The notebooks with work that differs from the commit. A missing folder is skipped."""
    unchanged = unchanged_since(commit)
    found = [notebook for path in paths if path.exists() for notebook in notebooks_under(path)]
    changed = [
        path
        for path in found
        if (path.absolute() not in unchanged and is_typed_in(path))
        or any(module.absolute() not in unchanged for module in edited_modules(path))
    ]
    if not changed:
        print("No notebook with answers in it has changed.", file=sys.stderr)
    return changed


def filed_under(course: Course, path: Path) -> str | None:
    """The student, if the path is submitted/STUDENT/ASSIGNMENT/..."""
    submitted, path = course.root / "submitted", path.resolve()
    parts = path.relative_to(submitted).parts if path.is_relative_to(submitted) else ()
    return parts[0] if len(parts) > 2 else None


def mark_in_order(course: Course, paths: Iterable[Path], student: str | None) -> Iterator[Result]:
    whose = [(path, student or filed_under(course, path)) for path in paths]
    jobs = [partial(mark_file, path=path, student=owner) for path, owner in whose]
    early: dict[int, Result] = {}
    turn = 0
    for index, result in run_jobs(course, load_masters(course), jobs):
        path, owner = whose[index]
        early[index] = result or Result(str(path), None, owner, "held", [CRASHED])
        while turn in early:
            yield early.pop(turn)
            turn += 1


def report(coming: Iterator[Result], as_json: bool, junit: Path | None) -> list[Result]:
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    if junit:  # a path that cannot be written should fail before the marking
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(b"")
    console, results = new_console(), []
    with github.commands_stopped() if on_github and not as_json else contextlib.nullcontext():
        for result in coming:
            results.append(result)
            if as_json:
                print(json_line(result), flush=True)
            else:
                print_result(result, console)
    if junit:
        junit.write_bytes(junit_xml(results))
    if on_github:
        for line in github.annotations(results):
            print(line, file=sys.stderr if as_json else sys.stdout)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            github.write_summary(results, Path(summary))
    return results


def exit_status(result: Result, fail_under: float | None) -> int:
    if result.status == "unreadable":
        return 2
    if fail_under is None:
        return 0
    shortfall = fail_under / 100 * result.max_score - (result.score or 0)
    return int(result.status == "held" or round(shortfall, 6) > 0)
