"""A course of one assignment, for tests that need more kinds of exercise than the tiny course has.

lab3/layers.ipynb has 16 points, 2 for each exercise:

    affine, compose, collapse     functions on matrices; collapse calls compose
    count_parameters, fit_line    functions that nothing else calls
    product_by_hand               a value
    offset_formula                a formula, below a read-only cell that makes its symbols
    why_collapse                  a choice

It also has a picture cell, a released helpers.py and a reference/. Those files are in rich_files/.
"""

import shutil
import textwrap
from pathlib import Path

from tests.ordinary import cell, save
from tests.support import ROOT, run
from tests.tiny import configure, exercise, prose, value

SYMBOLS = 'a1, a2, a3, b1, b2, b3 = sp.symbols("a1 a2 a3 b1 b2 b3", real=True)'

# Of the two, only the first is wrong.
OFFSETS_ADDED = "def compose(first, second): return second[0] @ first[0], first[1] + second[1]"
BY_COMPOSE = "from functools import reduce\ndef collapse(layers): return reduce(compose, layers)"


def function(signature, solution, visible):
    name = signature.partition("(")[0]
    body = f'"""See the text above."""\n### BEGIN SOLUTION\n{solution}\n### END SOLUTION'
    source = f"def {signature}:\n{textwrap.indent(body, '    ')}"
    return exercise(name, source, f"from helpers import check\n{visible}", 2)


def picture(source, name):
    made = cell(source, name)
    made["metadata"]["tags"] = ["picture"]
    return made


CELLS = [
    prose("# Layers", "title"),
    cell(f"import math\nimport numpy as np\nimport sympy as sp\n{SYMBOLS}", "setup"),
    *function(
        "affine(W, b, x)",
        "return W @ x + b",
        "check(affine(np.eye(2), np.ones(2), np.ones(2)), [2, 2])",
    ),
    picture("import helpers\nhelpers.draw(affine)", "one_layer"),
    *value("product_by_hand", "[[5, 3], [11, -6]]", 2),
    *function(
        "compose(first, second)",
        "(W1, b1), (W2, b2) = first, second\nreturn W2 @ W1, W2 @ b1 + b2",
        "layer = np.eye(1), np.ones(1)\ncheck(compose(layer, layer), (1, 2))",
    ),
    *function(
        "collapse(layers)",
        "so_far = layers[0]\nfor layer in layers[1:]:\n    so_far = compose(so_far, layer)\n"
        "return so_far",
        "check(collapse([(np.eye(1), np.ones(1))] * 3), (1, 3))",
    ),
    cell(SYMBOLS, "offset_symbols"),
    *value("offset_formula", "a3 * (a2 * b1 + b2) + b3", 2),
    *function(
        "count_parameters(widths)",
        "return sum((n + 1) * m for n, m in zip(widths, widths[1:]))",
        "check([count_parameters([2, 3, 1])], [13])",
    ),
    *function(
        "fit_line(xs, ys)",
        "slope = np.cov(xs, ys)[0, 1] / np.cov(xs)\nreturn slope, ys.mean() - slope * xs.mean()",
        "check(fit_line(np.arange(3.0), np.array([1.0, 2.0, 6.0])), (2.5, 0.5))",
    ),
    *value("why_collapse", '{"B", "E"}', 2),
]


def make_course(root):
    litter = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("rich_files"), root, ignore=litter)
    save(root / "source/lab3/layers.ipynb", CELLS)
    shutil.copy(ROOT / "nbgrader_config.py", root)
    configure(root)
    run("foldlab", "build", cwd=root)
    return root
