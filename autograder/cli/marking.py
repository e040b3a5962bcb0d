"""The subcommand that marks notebooks."""

from pathlib import Path

from autograder.cli.app import CourseFolder, app
from autograder.course import find_course


@app.command
def grade(
    paths: list[Path],
    /,
    *,
    json: bool = False,
    student: str | None = None,
    fail_under: float | None = None,
    trust: bool = False,
    course: CourseFolder = None,
) -> int:
    """Mark notebooks, without the gradebook.

    Args:
        paths: Notebooks, or folders of them.
        json: Print one line of JSON for each notebook.
        student: The id that the work is filed under.
        fail_under: Exit with 1 if a notebook scores below this percentage.
        trust: Run the notebooks' code without the sandbox.
    """
    from autograder.cli.grade import grade_paths

    found = find_course(course)
    return grade_paths(
        found.with_settings(trust=True) if trust else found, paths, json, student, fail_under
    )
