"""foldlab's steps in nbgrader's turning of a master into a released notebook."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor, SaveCells

from autograder.gradebook.cells import record_notebook
from autograder.notebook.files import Cell
from autograder.notebook.master import GUARD, uses_practice, with_guard
from autograder.notebook.modules import modules_in
from autograder.notebook.stamp import digest_of
from autograder.notebook.stubs import SOLUTION, stub_of

Resources = dict[str, Any]


def releasing_steps(steps: list[Any]) -> list[Any]:
    ours = {ClearSolutions: ClearAnswers, SaveCells: RecordCells}
    return [*(ours.get(step, step) for step in steps if step is not Stamp), Stamp]


class ClearAnswers(ClearSolutions):  # type: ignore[misc]
    """Stubs out the answers. Under hidden tests a value's stub is `name = ...`, which runs."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Any:
        if uses_practice([cell.source for cell in nb.cells]):
            for cell in nb.cells:
                ours = Cell(cell.cell_type, cell.source, metadata=cell.metadata)
                cell.source = with_guard(ours).source
        self.is_guarded = any(GUARD in cell.source for cell in nb.cells)
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: NotebookNode, resources: Resources, index: int) -> Any:
        ours = Cell(cell.cell_type, cell.source, metadata=cell.metadata)
        if self.is_guarded and ours.nbgrader.get("solution") and SOLUTION.search(cell.source):
            cell.source = stub_of(ours, dots=True)
            return cell, resources
        return super().preprocess_cell(cell, resources, index)


class RecordCells(SaveCells):  # type: ignore[misc]
    """Saves the cells to the gradebook. Unlike nbgrader's own, it can add one after marking."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Any:
        names = resources["nbgrader"]
        with Gradebook(names["db_url"]) as gradebook:
            assignment = gradebook.find_assignment(names["assignment"])
            record_notebook(gradebook.db, assignment, names["notebook"], nb)
            gradebook.db.commit()
        return nb, resources


class Stamp(NbGraderPreprocessor):  # type: ignore[misc]
    """Notes what was released, so that a later build can tell if someone has typed in it."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Any:
        nb.metadata["foldlab"] = {"released": digest_of(cell.source for cell in nb.cells)}
        if modules := modules_in(Path(resources["metadata"]["path"])):
            nb.metadata["foldlab"]["modules"] = {m.name: digest_of([m.stub]) for m in modules}
        return nb, resources
