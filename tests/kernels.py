"""Real kernels, driven a cell at a time as a student would."""

import contextlib
import shutil

import nbformat
from nbclient import NotebookClient

from tests.support import Work

ABSENT = dict.fromkeys(["autograder", "msgspec", "pytest", "z3"])


@contextlib.contextmanager
def kernel_in(folder):
    """Yield a function that runs a cell in a real kernel, and returns what the student sees."""
    client = NotebookClient(nbformat.v4.new_notebook(), allow_errors=True, timeout=120)

    def run_cell(source):
        client.nb.cells = [nbformat.v4.new_code_cell(source)]
        outputs = client.execute_cell(client.nb.cells[0], 0).outputs
        return "".join(each.get("text") or "\n".join(each.get("traceback", [])) for each in outputs)

    with client.setup_kernel(cwd=str(folder)):
        yield run_cell


@contextlib.contextmanager
def student_in(course, folder):
    """A kernel with every answer right, in a copy of the release, and with no grader installed."""
    shutil.copytree(course / "assignments/lab", folder, dirs_exist_ok=True)
    with kernel_in(folder) as run_cell:
        run_cell(f"import sys; sys.modules |= {ABSENT}")
        for cell in Work(course).cells:
            run_cell(cell["source"])
        yield run_cell
