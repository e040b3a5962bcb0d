"""An ordinary nbgrader course: four exercises as assert cells, with sympy in the hidden ones."""

import json
import random

from tests.support import code, run

CONFIGURE = "from autograder import configure\nc = get_config()\nconfigure(c)\n"
SETUP = "import math\nimport numpy as np\nimport sympy as sp"

# For each: the signature, right bodies, wrong bodies, the visible test and the hidden test.
EXERCISES = {
    "collapse(layers)": (
        [
            "W, b = layers[0]\nfor V, c in layers[1:]:\n    W, b = V @ W, V @ b + c\nreturn W, b",
            "if len(layers) == 1:\n    return layers[0]\n"
            "(W, b), (V, c) = collapse(layers[:-1]), layers[-1]\nreturn V.dot(W), V.dot(b) + c",
        ],
        [
            "W, b = layers[0]\nfor V, c in layers[1:]:\n    W, b = V @ W, b + c\nreturn W, b",
            "W, b = layers[0]\nfor V, c in layers[1:]:\n    W, b = W @ V, V @ b + c\nreturn W, b",
        ],
        "W, b = collapse([(np.eye(2), np.zeros(2)), (2 * np.eye(2), np.ones(2))])\n"
        "assert np.allclose(W, 2 * np.eye(2)) and np.allclose(b, 1)",
        """rng = np.random.default_rng(1)
shapes = [(2, 3), (3, 4), (4, 2)]
layers = [(rng.integers(-3, 4, (m, n)), rng.integers(-3, 4, m)) for n, m in shapes]
x = sp.Matrix(sp.symbols("x1 x2"))
y = x
for V, c in layers:
    y = sp.Matrix(V) * y + sp.Matrix(c)
W, b = collapse(layers)
assert np.allclose(W, np.array(y.jacobian(x), dtype=float))
assert np.allclose(b, np.array(y.subs({s: 0 for s in x}), dtype=float).ravel())""",
    ),
    "xor_features(x1, x2)": (
        ["return max(0, x1 - x2), max(0, x2 - x1)", "return np.maximum(0, [x1 - x2, x2 - x1])"],
        ["return int(x1 > x2), int(x2 > x1)", "return x1 - x2, x2 - x1"],
        "assert tuple(xor_features(1, 1)) == (0, 0)",
        """for p, q in [(1, 0), (0, 1), (2.5, -1), (-3, 0.5)]:
    want = [float(sp.Max(0, p - q)), float(sp.Max(0, q - p))]
    assert np.allclose(xor_features(p, q), want)""",
    ),
    "gradients(x, w, v, t)": (
        [
            "h = max(0, w * x)\nreturn (v * h - t) * v * x * (h > 0), (v * h - t) * h",
            "if w * x <= 0:\n    return 0, 0\ngap = v * w * x - t\nreturn gap * v * x, gap * w * x",
        ],
        [
            "h = max(0, w * x)\nreturn (v * h - t) * v * x, (v * h - t) * h",
            "h = max(0, w * x)\nreturn (v * h - t) * h, (v * h - t) * v * x * (h > 0)",
        ],
        "assert np.allclose(gradients(2, 0.5, 0.5, 1), (-0.5, -0.5))",
        """x, w, v, t = sp.symbols("x w v t", real=True)
L = (v * sp.Max(0, w * x) - t) ** 2 / 2
slopes = L.diff(w), L.diff(v)
for point in [(-3, -2, 0.5, 5), (-3, 2, 0.5, 5)]:
    at = dict(zip((x, w, v, t), point))
    assert np.allclose(gradients(*point), [float(slope.subs(at)) for slope in slopes])""",
    ),
    "r(N, m)": (
        [
            "return sum(math.comb(N, k) for k in range(m + 1))",
            "total = 0\nfor k in range(min(N, m) + 1):\n    total += math.comb(N, k)\nreturn total",
        ],
        ["return 2**N - 1", "return N * m + 1"],
        "assert r(3, 2) == 7",
        """for N, m in [(0, 0), (4, 2), (6, 3), (5, 9), (40, 12)]:
    assert r(N, m) == sum(sp.binomial(N, k) for k in range(m + 1))""",
    ),
}


def cell(source, grade_id, points=None, solution=False):
    flags = {"grade": points is not None, "grade_id": grade_id, "locked": not solution}
    flags |= {"schema_version": 3, "solution": solution, "task": False}
    flags |= {} if points is None else {"points": points}
    return code(source) | {"id": grade_id, "metadata": {"nbgrader": flags}}


def function(signature, body):
    return f"def {signature}:\n" + "".join(f"    {line}\n" for line in body.splitlines())


def save(path, cells):
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1))


def make_course(root, cells=None):
    """Released by stock nbgrader. Write CONFIGURE to its config to switch to foldlab."""
    if cells is None:
        cells = [cell(SETUP, "setup")]
        for signature, (right, _, visible, hidden) in EXERCISES.items():
            name = signature.split("(")[0]
            solution = f"### BEGIN SOLUTION\n{right[0]}\n### END SOLUTION"
            cells.append(cell(function(signature, solution), name, solution=True))
            test = f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
            cells.append(cell(test, f"test_{name}", points=5))
    save(root / "source/ps1/work.ipynb", cells)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    run("nbgrader", "generate_assignment", "ps1", cwd=root)
    return root


def released_cells(root):
    return json.loads((root / "release/ps1/work.ipynb").read_text())["cells"]


def hand_in(root, count, seed):
    """Simulated students, all different: about a fifth of answers wrong and a twentieth blank."""
    rng = random.Random(seed)
    for number in range(count):
        cells = released_cells(root)
        for answer, (signature, (right, wrong, *_)) in zip(
            cells[1::2], EXERCISES.items(), strict=True
        ):
            if (luck := rng.random()) > 0.05:
                body = rng.choice(wrong if luck < 0.25 else right)
                answer["source"] = function(signature, f"note = {rng.random()}\n{body}")
        save(root / f"submitted/sim{number:04}/ps1/work.ipynb", cells)
