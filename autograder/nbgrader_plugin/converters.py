"""What foldlab's subclasses of nbgrader's converters share."""

from pathlib import Path

from nbgrader.converters import BaseConverter

from autograder.gradebook.folders import Step, chosen_folders, is_chosen


def choose_notebooks(converter: BaseConverter, step: Step) -> None:
    """Do as nbgrader's `init_notebooks` does, but allow `[` in the name of a folder or file."""
    converter.notebooks, converter.assignments = [], {}
    for assignment, student, folder in chosen_folders(converter.coursedir, step):
        source = converter._format_source(assignment, student)
        names = (path.name for path in notebooks_in(folder, converter.coursedir.notebook_id))
        if found := [f"{source}/{name}" for name in names]:
            converter.assignments[source] = found
    if not converter.assignments:
        BaseConverter.init_notebooks(converter)  # nbgrader's own error, and its "did you mean"


def notebooks_in(folder: Path, pattern: str = "*") -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*.ipynb")) if is_chosen(path.stem, pattern)]
