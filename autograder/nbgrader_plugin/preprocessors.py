"""What a course's config adds to autograding: its own preprocessors, and other kernels."""

import shutil
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import find_kernel_specs
from msgspec.structs import replace
from nbconvert.preprocessors import ClearMetadataPreprocessor
from nbgrader import preprocessors as stock
from nbgrader.converters import Autograde
from nbgrader.utils import setenv

from autograder.course import CannotRun
from autograder.files import replace_file
from autograder.marking.marked import Marked, hold_if_needed
from autograder.marking.outputs import score_outputs
from autograder.notebook.files import dump_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import find_notebooks

DONE_BY_THE_ENGINE = (
    *(stock.ClearOutput, stock.DeduplicateIds, stock.OverwriteKernelspec, stock.OverwriteCells),
    *(stock.CheckCellMetadata, stock.Execute, stock.SaveAutoGrades, stock.AssignLatePenalties),
)
ONLY_IF_CONFIGURED = (stock.IgnorePattern, stock.LimitOutput, ClearMetadataPreprocessor)


class Preprocessors:
    def __init__(self, converter: Autograde, trust: bool) -> None:
        self.converter, self.trust = converter, trust
        self.execute = stock.Execute(parent=converter)
        self.before = self.added_to(converter.sanitize_preprocessors)
        self.after = self.added_to(converter.autograde_preprocessors)
        self.runs_code = self.execute.enabled

    def added_to(self, steps: list[Any]) -> list[Any]:
        """The enabled steps that the engine does not do itself, as instances."""
        exporter, config = self.converter.exporter, self.converter.config
        unset = [step for step in ONLY_IF_CONFIGURED if not config.get(step.__name__)]
        exporter._preprocessors = []
        for step in steps:
            if step not in (*DONE_BY_THE_ENGINE, *unset):
                exporter.register_preprocessor(step)  # takes a name, a class or an instance
        return [step for step in exporter._preprocessors if getattr(step, "enabled", True)]

    @property
    def description(self) -> object:
        """All about these steps that could change a mark."""
        names = [type(step).__name__ for step in self.before + self.after]
        config = self.converter.config
        options = [config.get(name) for name in names], self.converter.exclude_overwriting
        return self.runs_code, names, options

    def check_can_run(self, master: Master) -> None:
        if master.is_guarded and not self.runs_code:
            raise CannotRun(f"{master.name} is marked by hidden tests, so it must be executed.")
        if self.is_unconfined(master) and not self.trust:
            raise CannotRun(
                f"{master.name} needs a kernel or executor outside the sandbox. "
                "To allow that, set `trust: true` in course.yml."
            )

    def is_run_by_us(self, master: Master) -> bool:
        return self.runs_code and not self.is_unconfined(master)

    def is_unconfined(self, master: Master) -> bool:
        """Whether nbgrader's executor, or the course's own, runs this notebook in our place."""
        if master.is_guarded or not self.runs_code:
            return False
        other_kernel = not master.is_python or self.execute.kernel_name not in ("", "python3")
        return other_kernel or self.has_own_executor or self.has_own_python(master)

    def has_own_python(self, master: Master) -> bool:
        """Whether a trusted course's master names another Python kernel that is installed here.

        That one may have other packages. Without trust, the sandbox's Python takes its place.
        """
        name = master.kernel_name.lower()
        return self.trust and name not in ("python", "python3") and name in find_kernel_specs()

    @property
    def has_own_executor(self) -> bool:
        return any(isinstance(step, stock.Execute) for step in self.after)

    def apply(
        self, steps: list[Any], path: Path, master: Master, student: str
    ) -> nbformat.NotebookNode:
        """Rewrites the notebook at `path`, and returns it."""
        notebook: nbformat.NotebookNode = nbformat.read(path, 4)
        names = {"student": student, "assignment": master.assignment, "notebook": master.name}
        resources = {
            "nbgrader": names | {"db_url": self.converter.coursedir.db_url},
            "metadata": {"name": master.name, "path": str(path.parent)},
            "unique_key": master.name,
        }
        with setenv(NBGRADER_EXECUTION="autograde"):
            for step in steps:
                notebook, resources = step(notebook, resources)
        nbformat.write(notebook, path)
        return notebook

    def prepared(self, folder: Path, masters: list[Master], student: str, scratch: Path) -> Path:
        """A copy of the submission after the course's own sanitizing steps, if it has any."""
        if not self.before:
            return folder
        shutil.copytree(folder, scratch, symlinks=True)
        for master, found in find_notebooks(scratch, masters).items():
            if found.notebook:  # first made fit for nbformat, which is strict
                replace_file(found.path, dump_notebook(found.notebook.cells, master.metadata))
                self.apply(self.before, found.path, master, student)
        return scratch

    def finished(self, path: Path, master: Master, marked: Marked, student: str) -> Marked:
        """Run the later steps on the written notebook, and score the assert cells anew."""
        steps = [s for s in self.after if not (master.is_guarded and isinstance(s, stock.Execute))]
        if self.is_unconfined(master):
            executor = [] if self.has_own_executor else [self.execute]
            steps = [stock.ClearOutput(), *executor, *steps]
        if not steps or not marked.is_seen or marked.cells is None:
            return marked
        cells = self.apply(steps, path, master, student).cells
        by_id = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in cells}
        exercises = []
        for cell, exercise in zip(master.marked, marked.result.exercises, strict=True):
            again = exercise
            if cell.is_check and not cell.is_guarded and exercise.status != "error":
                again = score_outputs(cell, by_id[cell.grade_id].outputs)
            exercises.append(exercise if again.score == exercise.score else again)
        result = replace(marked.result, exercises=exercises)
        return replace(
            marked, result=hold_if_needed(result) if result.status == "graded" else result
        )
