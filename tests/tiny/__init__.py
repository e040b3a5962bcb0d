"""A tiny course for the engine's tests, so that they stay quick and outlive edits to the lessons.

lab1/sums.ipynb   10 points: double 4, quadruple 4 (it calls double), total 2
lab2/halves.ipynb 10 points: half 6, and essay 4, which is marked by hand
"""

import shutil
from pathlib import Path

from tests.ordinary import cell, save
from tests.support import ROOT, run

SETTINGS = "title: Tiny\nseed: 20270104\ncourse_id: tiny\ntime_zone: UTC\n"
GUARD = """### BEGIN HIDDEN TESTS
import os
assert os.getenv("NBGRADER_EXECUTION") != "autograde", "marked by tests/hidden: call configure"
### END HIDDEN TESTS"""

# Wrong answers that earn nothing. The first is a slip, with this hint.
SQUARES, SQUARES_HINT = "def double(x):\n    return x * x", "You square it."
WRONG_TOTAL = "total = 54"


def prose(text, name):
    return {"cell_type": "markdown", "id": name, "metadata": {}, "source": text}


def function(name, body, visible, points):
    source = f"def {name}(x):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    return exercise(name, source, visible, points)


def value(name, expression, points):
    source = f"### BEGIN SOLUTION\n{name} = {expression}\n### END SOLUTION"
    return exercise(name, source, f"assert {name} is not ...", points)


def exercise(name, source, visible, points):
    return [cell(source, name, solution=True), cell(f"{visible}\n{GUARD}", f"{name}_check", points)]


def written(name, scheme, points):
    return prose(scheme, name) | {"metadata": cell("", name, points, solution=True)["metadata"]}


MASTERS = {
    "lab1/sums.ipynb": [
        prose("# Sums\n\nTo double $x$ is to take $\\frac{4x}{2}$.", "title"),
        cell("import math", "setup"),
        *function("double", "return x + x", "assert double(1) == 2", 4),
        *function("quadruple", "return double(double(x))", "assert quadruple(1) == 4", 4),
        *value("total", "sum(range(1, 11))", 2),
    ],
    "lab2/halves.ipynb": [
        prose("# Halves", "title"),
        *function("half", "return x / 2 + 0 * x", "assert half(2) == 1", 6),
        written("essay", "Two marks for each half.", 4),
    ],
}


def make_course(root):
    for name, cells in MASTERS.items():
        save(root / "source" / name, cells)
    litter = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("hidden"), root / "tests" / "hidden", ignore=litter)
    shutil.copy(ROOT / "nbgrader_config.py", root)
    configure(root)
    run("foldlab", "build", cwd=root)
    return root


def configure(root, text=""):
    """Replace course.yml with the usual settings and this text."""
    (root / "course.yml").write_text(SETTINGS + text)
