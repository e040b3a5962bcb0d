"""Reading a student's file, and repairing it against its master."""

import copy
import random

from autograder.notebook.files import parse_notebook
from autograder.notebook.repair import repair
from tests import fuzzing


def test_fuzzed():
    assert {fuzzing.reader(random.Random(seed)) for seed in range(300)} == {"accepted", "refused"}


def test_repair_leaves_the_cells_that_it_is_given_alone():
    cells = parse_notebook(fuzzing.WORKED.encode()).cells
    by_id = {cell.id: cell for cell in cells}
    by_id["setup"].source = "import os"
    by_id["affine"].cell_type = "markdown"
    before = copy.deepcopy(cells)
    _, notes = repair(cells, fuzzing.MASTER)
    assert {"Restored 1 edited read-only cell.", "Restored the type of 1 cell."} <= set(notes)
    assert cells == before
