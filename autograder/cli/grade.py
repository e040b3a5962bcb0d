"""`foldlab grade`: mark files in parallel, and print them in the order given."""

from collections.abc import Iterator
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.marking.jobs import FileJob
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import files_under, is_notebook
from autograder.reports.as_json import json_line
from autograder.reports.terminal import new_console, print_result


def grade_paths(
    course: Course, paths: list[Path], as_json: bool, student: str | None, fail_under: float | None
) -> int:
    console, status = new_console(), 0
    for result in mark_in_order(course, [FileJob(path, student) for path in notebooks_in(paths)]):
        if as_json:
            print(json_line(result), flush=True)
        else:
            print_result(result, console)
        status = max(status, exit_status(result, fail_under))
    return status


def notebooks_in(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        found = list(filter(is_notebook, files_under(path))) if path.is_dir() else [path]
        if not found:
            raise CannotRun(f"There is no notebook in {path}.")
        yield from found


def mark_in_order(course: Course, jobs: list[FileJob]) -> Iterator[Result]:
    early: dict[int, Result] = {}
    turn = 0
    for index, result in run_jobs(course, load_masters(course), jobs):
        job = jobs[index]
        early[index] = result or Result(str(job.path), None, job.student, "held", [CRASHED])
        while turn in early:
            yield early.pop(turn)
            turn += 1


def exit_status(result: Result, fail_under: float | None) -> int:
    if result.status == "unreadable":
        return 2
    if fail_under is None:
        return 0
    return int(result.status == "held" or 100 * (result.score or 0) < fail_under * result.max_score)
