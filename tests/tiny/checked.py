"""A course whose checks are all derived, with one exercise of each kind."""

import shutil
from pathlib import Path

from tests.ordinary import cell, save
from tests.support import ROOT, run
from tests.tiny import configure

SETUP = """import numpy as np
import sympy as sp
x, w, y = sp.symbols("x w y", real=True)
def ReLU(z):
    return sp.Max(0, z)
def halved(number):
    return number / 2"""
FUNCTIONS = {
    "double(n)": "return n + n + 0 * n",
    "both(a, b)": "return double(a) + b, a * b",
    "position(n, items)": "return sum(item < n for item in items)",
    "scaled(M, k)": "return np.multiply(k, M)",
    "triple(n)": "return n + n + n + 0 * n",
    "factors(n)": "return next((k, n // k) for k in range(2, n) if n % k == 0)",
}
VALUES = {
    "table": "[[48271, 0], [0.25, -3]]",
    "rate": "2**0.5 - 1",
    "colours": "{'crimson', 'teal'}",
    "slope": "ReLU(w * x) * x + w**2",
    "truths": "{'A', 'C'}",
    "even": "2 * 123456",
}


def exercise(name, source):
    check = f'from practice import check\n\ncheck("{name}")'
    return [cell(source, name, solution=True), cell(check, f"{name}_check", 2)]


def cells():
    yield cell(SETUP, "setup")
    for signature, body in FUNCTIONS.items():
        source = f"def {signature}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
        yield from exercise(signature.partition("(")[0], source)
    for name, value in VALUES.items():
        yield from exercise(name, f"### BEGIN SOLUTION\n{name} = {value}\n### END SOLUTION")


def make_course(root):
    litter = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("checked_files"), root, ignore=litter)
    save(root / "source/lab/lab.ipynb", list(cells()))
    shutil.copy(ROOT / "nbgrader_config.py", root)
    configure(root, "limits: {cpu_seconds: 2}\n")
    run("foldlab", "build", cwd=root)
    return root
