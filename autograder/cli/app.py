"""The command that the other modules here add their subcommands to."""

import importlib.metadata
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

app = App(
    name="foldlab",
    version=lambda: importlib.metadata.version("foldlab"),
    help="Build, check and mark a notebook course.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
CourseFolder = Annotated[
    Path | None, Parameter(help="The course's folder, if not the nearest with a course.yml.")
]
OUTPUT = Parameter(alias="-o")
