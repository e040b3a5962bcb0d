"""The subcommands that make, build and test a course."""

from pathlib import Path

from autograder.cli.app import CourseFolder, app
from autograder.course import find_course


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
def init(folder: Path, /, *, empty: bool = False) -> None:
    """Make a built, ready copy of the course, with a fresh seed.

    Args:
        folder: A new or empty folder.
        empty: Start a course of your own, with one small example lab and none of the lessons.
    """
    from autograder.authoring.init import init_course

    init_course(folder, empty)
    print(f"The course is ready in {folder}.")


@app.command
def demo(folder: Path | None = None, /) -> int:
    """Have nbgrader autograde mark a simulated class, and show the results.

    Args:
        folder: Where to keep the demo course. By default, a new temporary folder.
    """
    from autograder.authoring.demo import run_demo

    return run_demo(folder)
