"""The subcommands that mark notebooks, and report on a class."""

from pathlib import Path
from typing import Annotated

from autograder.cli.app import OUTPUT, CourseFolder, app
from autograder.course import CannotRun, find_course


@app.command
def grade(
    paths: list[Path],
    /,
    *,
    json: bool = False,
    junit: Path | None = None,
    student: str | None = None,
    fail_under: float | None = None,
    since: str | None = None,
    trust: bool = False,
    course: CourseFolder = None,
) -> int:
    """Mark notebooks, without the gradebook.

    Args:
        paths: Notebooks, or folders of them.
        json: Print one line of JSON for each notebook.
        junit: Also write the results to this file, as JUnit XML.
        student: The id that the work is filed under. By default, its folder in submitted/.
        fail_under: Exit with 1 if a notebook scores below this percentage.
        since: Only notebooks that have been typed in, and have changed since this git commit.
        trust: Run the notebooks' code without the sandbox.
    """
    from autograder.cli import grade

    if fail_under is not None and not 0 <= fail_under <= 100:
        raise CannotRun(f"--fail-under is a percentage from 0 to 100, not {fail_under:g}.")
    found = find_course(course)
    found = found.with_settings(trust=True) if trust else found
    notebooks = grade.notebooks_in(paths) if since is None else grade.changed_in(paths, since)
    results = grade.report(grade.mark_in_order(found, notebooks, student), json, junit)
    return max((grade.exit_status(result, fail_under) for result in results), default=0)


@app.command
def report(
    assignment: str | None = None,
    /,
    *,
    output: Annotated[Path, OUTPUT] = Path("report.html"),
    course: CourseFolder = None,
) -> None:
    """Write the class report: what to reteach, and whose grade is not final.

    Args:
        assignment: Only this assignment.
        output: The HTML file to write.
    """
    from autograder.nbgrader_plugin.install import term_of
    from autograder.reports.class_report import report_page

    with term_of(find_course(course)) as term:
        page = report_page(term, assignment)
    output.write_text(page, encoding="utf-8")
    print(f"The report is in {output}")
