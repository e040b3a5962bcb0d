"""The `foldlab` command. Each subcommand imports what it needs only when it runs."""

import io
import sys

from cyclopts import CycloptsError

from autograder import NOT_ON_WINDOWS
from autograder.cli import authoring, git, hand_ins, lms, marking  # noqa: F401
from autograder.cli.app import app
from autograder.course import CannotRun


def main() -> None:
    """Exit status: 0 marked, 1 below --fail-under or a failed check, 2 could not run or read."""
    if sys.platform == "win32":
        sys.exit(NOT_ON_WINDOWS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has ✓
    # jsonschema, under nbgrader, spends over a second on this optional checker of web addresses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        sys.exit(app(exit_on_error=False))
    except CycloptsError:
        sys.exit(2)
    except (CannotRun, OSError) as error:
        print(f"foldlab: {error}", file=sys.stderr)
        sys.exit(2)
