"""The pages that nbgrader serves and writes."""

from typing import Any


def install(config: Any) -> None:
    """Called by the seam."""
