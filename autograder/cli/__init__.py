"""The `foldlab` command. Each subcommand imports what it needs only when it runs."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from autograder.course import CannotRun, find_course

app = App(
    name="foldlab",
    help="Build, check and mark a notebook course.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
CourseFolder = Annotated[
    Path | None, Parameter(help="The course's folder, if not the nearest with a course.yml.")
]


def main() -> None:
    """Exit status: 0 marked, 1 below --fail-under or a failed check, 2 could not run or read."""
    # jsonschema, under nbgrader, spends over a second on this optional checker of web addresses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        sys.exit(app(exit_on_error=False))
    except CycloptsError:
        sys.exit(2)
    except (CannotRun, OSError) as error:
        print(f"foldlab: {error}", file=sys.stderr)
        sys.exit(2)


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


@app.command
def build(*assignments: str, check: bool = False, course: CourseFolder = None) -> int:
    """Write assignments/ and the gradebook from source/ and course.yml.

    Args:
        assignments: Only these assignments.
        check: Change nothing; exit with 1 if assignments/ is out of date.
    """
    from autograder.authoring.build import build_course

    return build_course(find_course(course), list(assignments), check)


@app.command
def verify(*assignments: str, course: CourseFolder = None) -> int:
    """Test the course: masters score all, blanks nothing, and every slip is caught.

    Args:
        assignments: Only these assignments.
    """
    from autograder.authoring.verify import verify_course

    return verify_course(find_course(course), list(assignments))


@app.command
def init(folder: Path, /) -> int:
    """Make a built, ready copy of the course, with a fresh seed.

    Args:
        folder: A new or empty folder.
    """
    from autograder.authoring.init import init_course

    init_course(folder)
    print(f"The course is ready in {folder}.")
    return 0


@app.command
def demo(folder: Path | None = None, /) -> int:
    """Have nbgrader autograde mark a simulated class, and show the results.

    Args:
        folder: Where to keep the demo course. By default, a new temporary folder.
    """
    from autograder.authoring.demo import run_demo

    return run_demo(folder)
