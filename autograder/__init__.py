"""The foldlab grader. `configure` is the whole public interface; the rest is the command line."""

import sys
from typing import Any

__all__ = ["configure"]

NOT_ON_WINDOWS = "foldlab forks, which Windows cannot do. Run it under WSL 2."


def configure(config: Any) -> None:
    """Make nbgrader mark with foldlab. Call it from nbgrader_config.py."""
    if sys.platform == "win32":
        raise SystemExit(NOT_ON_WINDOWS)
    try:
        from autograder.nbgrader_plugin.install import install

        install(config)
    except Exception as error:
        # nbgrader logs an Exception from its config, then grades on the visible asserts.
        raise SystemExit(f"foldlab cannot start: {error}") from error
