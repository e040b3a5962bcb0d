"""The subcommand that writes the class report."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from autograder.cli.app import CourseFolder, app
from autograder.course import find_course


@app.command
def report(
    assignment: str | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("report.html"),
    course: CourseFolder = None,
) -> int:
    """Write the class report: what to reteach, and who is held, late or missing.

    Args:
        assignment: Only this assignment.
        output: The HTML file to write.
    """
    from autograder.gradebook.report import write_report

    write_report(find_course(course), assignment, output)
    print(f"The report is in {output}")
    return 0
