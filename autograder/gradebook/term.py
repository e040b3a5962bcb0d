"""What course.yml tells nbgrader about a term."""

from typing import Any


def install(config: Any) -> None:
    """Called by the seam."""
