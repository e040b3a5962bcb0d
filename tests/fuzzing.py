"""Seeded fuzzers for the two things that read a student's bytes.

The test suite runs a few hundred rounds. For more: python -m tests.fuzzing reader|decoder SECONDS
"""

import copy
import itertools
import json
import random
import sys
import tempfile
import time
import traceback
from fractions import Fraction
from pathlib import Path

import msgspec
import nbformat
import numpy as np
import pandas as pd
import sympy as sp

from autograder.authoring.simulate import solution_of
from autograder.marking.mending import Mending
from autograder.marking.plan import Plan
from autograder.notebook.files import Unreadable, dump_notebook, parse_notebook
from autograder.notebook.master import load_master
from autograder.notebook.recognise import likeness
from autograder.notebook.repair import repair
from autograder.values import trees
from autograder.values.codec import decode, encode
from autograder.values.compare import expect
from autograder.values.flat import BadData
from autograder.values.formulas import expect_formula
from autograder.values.reading import exact, expect_choice, floats
from autograder.values.show import show
from autograder.values.verdicts import Hold, Wrong
from tests.ordinary import save
from tests.tiny import rich

ODD = [
    None,
    True,
    0,
    -1,
    2**62,
    1e308,
    float("nan"),
    "",
    "code",
    "markdown",
    "é\u2028",
    [],
    {},
    [[]],
]
SNIPPETS = [
    "\0",
    "\r",
    "\f",
    "\\",
    "'''",
    "(" * 300,
    "\ud800",
    "%%time\n",
    "\n!ls\n",
    "\n@f\nclass A: 1",
    "é = 1; ",
]
SNIPPETS += [
    "\nimport os, sys",
    "\nfrom x import *",
    "\naffine = 1",
    "\ndef compose(): 1",
    "-" * 9000 + "1",
]


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def mutate_tree(rng, tree, extras):
    """Replace, remove, repeat or swap a few parts of some nested lists and dicts."""
    for _ in range(rng.randint(1, 6)):
        if not (found := list(places(tree))):
            return
        (parent, key), (other, other_key) = rng.choice(found), rng.choice(found)
        value, action = parent[key], rng.randrange(5)
        if action == 0:
            del parent[key]
        elif action == 1 and isinstance(parent, list):
            parent.insert(rng.randrange(len(parent)), copy.deepcopy(value))
        elif action == 2:
            parent[key] = copy.deepcopy(other[other_key])
        elif isinstance(value, str) and isinstance(extra := rng.choice(extras), str):
            cut = rng.choice([0, len(value), rng.randint(0, len(value))])
            parent[key] = value[:cut] + extra + value[cut:]
        else:
            parent[key] = copy.deepcopy(rng.choice(ODD + extras))


def mutate_bytes(rng, data):
    if rng.random() < 0.8:
        return data
    start = rng.randrange(len(data))
    return (
        data[:start]
        + rng.randbytes(rng.randint(0, 4))
        + data[start + rng.choice([0, 1, 9, 10**6]) :]
    )


def worked_example():
    """The rich course's master, and the text of a notebook with its answers typed in."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layers.ipynb")
        save(path, rich.CELLS)
        master = load_master(path, "lab3")
        notebook = json.loads(path.read_text())
    typed = {c.grade_id: solution_of(c) if c.is_answer else c.released for c in master.cells}
    for cell in notebook["cells"]:
        cell["source"] = typed.get(cell["id"], cell["source"])
    return master, json.dumps(notebook)


MASTER, WORKED = worked_example()


def reader(rng):
    """A file is unreadable, or repairs to a valid notebook with each of the master's cells once."""
    notebook = json.loads(WORKED)
    cells = notebook["cells"]
    for _ in range(rng.randrange(8)):
        cell = cells.pop(rng.randrange(len(cells)))
        for _ in range(rng.choice([0, 1, 1, 2])):
            changed = {"metadata": {}, "id": None} if rng.random() < 0.3 else {}
            changed["source"] = cell["source"] + rng.choice(["", *SNIPPETS])
            cells.insert(rng.randint(0, len(cells)), copy.deepcopy(cell) | changed)
    mutate_tree(rng, notebook, SNIPPETS)
    try:
        read = parse_notebook(mutate_bytes(rng, json.dumps(notebook).encode()))
    except Unreadable:
        return "refused"
    likeness(read, MASTER)
    repaired, _ = repair(read.cells, MASTER)
    master_cells = [placed.master_cell for placed in repaired if placed.master_cell]
    assert sorted(cell.grade_id for cell in master_cells) == sorted(
        cell.grade_id for cell in MASTER.cells
    )
    assert all(
        master_cells.index(check.answer) < master_cells.index(check) for check in MASTER.marked
    )
    assert all(p.cell.source == p.master_cell.source for p in repaired if not p.is_students)
    mending = Mending(Plan(repaired, MASTER, MASTER.marked), set())
    mending.steps(MASTER.marked, set(MASTER.marked), mending.needless_scratch(MASTER.marked))
    for placed in repaired:
        placed.cell.outputs = []
    nbformat.validate(
        json.loads(dump_notebook([placed.cell for placed in repaired], MASTER.metadata))
    )
    return "accepted"


x, y = sp.symbols("x y", real=True)
VALUES = [
    [np.arange(6.0).reshape(2, 3), (np.array([True]), np.zeros((0, 2), int)), 2**200, -0.0],
    {"A", "C"},
    [b"yes", 1 + 2j, {frozenset({0.5})}, {"a": 1}.keys(), np.datetime64("2027-01-04")],
    pd.DataFrame({"a": [1, 2], "b": ["x", None]}, index=[("p", 1), ("q", 2)]),
    pd.Series([0.5, 1.5], index=["p", "q"]),
    -sp.Symbol("x", negative=True),
    ({"a": [Fraction(1, 3), ...]}, sp.Matrix([1, 2]), object(), "text"),
    sp.Max(0, x * y) ** 2 / 3 - sp.Heaviside(x, 0) * sp.Abs(y - 0.5) + sp.sqrt(2),
    sp.Piecewise((x, (x > y) & sp.Ne(x, 1)), (sp.exp(-y) * sp.erf(x / sp.pi), True)),
    sp.binomial(x, 2) + sp.floor(y) * sp.sign(x) - sp.log(sp.factorial(y)),
]
SEEDS = [encode(value) for value in VALUES]
STEPS = [{"tuple": [name, count]} for name in trees.OPERATIONS for count in (1, 2, 3)]
STEPS += [{"tuple": [name, 0]} for name in trees.CONSTANTS] + [
    "x",
    9999,
    b"\xff" * 9,
    {"integer": b"\x7f" * 8000},
]


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return [rng.choice(["x", "y", "x", 0, 1, 2, -1, 0.5, 9999, 1e300, rng.choice(STEPS)])]
    name = rng.choice([*trees.OPERATIONS, "Add", "Mul", "Pow", "Pow"])
    count = rng.choice([1, 1, 1, 2] if name[0].islower() or name == "Abs" else [2, 2, 2, 3])
    arguments = [step for _ in range(count) for step in random_formula(rng, depth - 1)]
    return [*arguments, {"tuple": [name, count]}]


def decoder(rng):
    """Bytes are refused, or give data that can be shown and compared without a fault."""
    if rng.random() < 0.4:
        flat = [{"formula": random_formula(rng, rng.randint(1, 5))}]
    else:
        flat = [msgspec.msgpack.decode(rng.choice(SEEDS))]
        mutate_tree(rng, flat, STEPS)
    try:
        got = decode(mutate_bytes(rng, msgspec.msgpack.encode(flat[0] if flat else None)))
    except BadData:
        return "refused"
    assert len(show(got)) <= 301
    for compare in (
        lambda: expect(
            got, [[[0, 1, 2], [3, 4, 5]], [[1], []], 2**200, 0], rng.choice([None, 0, 0.1])
        ),
        lambda: expect(got, 0.5),
        lambda: expect(got, {"p": 0.5, "q": 1.5}),
        lambda: expect(got, {0.5, "A"}),
        lambda: expect(got, pd.Series([0.5, 1.5], index=["p", "q"])),
        lambda: expect(got, pd.DataFrame({"a": [1, 2], "b": ["x", None]})),
        lambda: exact(got, (None, None)),
        lambda: floats(got, (None,)),
        lambda: expect_choice(got, "AC"),
        lambda: expect_formula(got, sp.Abs(x - y)),
    ):
        try:
            compare()
        except (Wrong, Hold) as verdict:
            assert str(verdict)
    return "accepted"


if __name__ == "__main__":
    target, seconds = {"reader": reader, "decoder": decoder}[sys.argv[1]], float(sys.argv[2])
    first, finds = random.randrange(10**9), set()
    for seed in itertools.count(first):
        if (began := time.process_time()) > seconds:
            break
        try:
            target(random.Random(seed))
            assert time.process_time() - began < 2, "slow"
        except Exception as error:
            if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in finds:
                finds.add(place)
                print(f"seed {seed}: {error!r:.200} at {place}", flush=True)
    print(f"{seed - first} rounds, {len(finds)} finds")
    sys.exit(bool(finds))
