"""The subcommands for grading on push."""

import gc
import sys
from datetime import UTC, datetime
from pathlib import Path

from autograder.cli.app import CourseFolder, app
from autograder.course import CannotRun, find_course


@app.command
def publish(folder: Path, /, *assignments: str, course: CourseFolder = None) -> None:
    """Make a student repository with nothing secret in it, or add to one.

    Args:
        folder: A new folder, or one that was published before.
        assignments: Only these assignments. With none, all but the exams.
    """
    from autograder.git.publish import publish_course

    publish_course(find_course(course), folder, list(assignments))


@app.command
def hook(*repositories: Path, student: str | None = None, course: CourseFolder = None) -> int:
    """Have pushes to these bare repositories filed and marked.

    Args:
        repositories: One for each student, made if need be. With none, retry unmarked pushes.
        student: The student's id, if it is not the repository's name.
    """
    from autograder.git.hook import install_hooks
    from autograder.git.queue import retry_waiting

    found = find_course(course)
    if not repositories:
        return retry_waiting(found.root)
    install_hooks(found, list(repositories), student)
    return 0


@app.command(show=False)
def receive(course: Path, student: str, received: float, /) -> None:
    """What the hook runs. git lists the updated branches on standard input."""
    from autograder.git.hook import receive_push

    # The student would wait half a second for the collector to search nbgrader's modules.
    gc.disable()
    print(receive_push(course, student, received, sys.stdin), end="")
    gc.freeze()  # or it would run at exit all the same


@app.command
def collect(
    roster: Path,
    /,
    *,
    received: datetime | None = None,
    timeout: float = 60,
    course: CourseFolder = None,
) -> int:
    """File the notebooks of a roster's git repositories under submitted/.

    Args:
        roster: A CSV file with the columns id and url.
        received: The time to record for new work, if not now: 2027-03-01T17:00:00+01:00.
        timeout: Seconds allowed for each repository.
    """
    now = datetime.now(UTC)
    from autograder.git.collect import collect_roster

    if received and not received.tzinfo:
        raise CannotRun("--received needs its time zone, as in 2027-03-01T17:00:00+01:00.")
    if not 0 < timeout <= 86_400:
        raise CannotRun(f"--timeout is in seconds, above 0 and up to a day, not {timeout:g}.")
    return collect_roster(find_course(course), roster, received or now, timeout)
