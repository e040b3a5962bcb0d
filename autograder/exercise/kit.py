"""Everything that a hidden test imports. docs/adding-an-exercise.md describes each name."""

import hashlib
import importlib.util
import sys
import zlib
from types import ModuleType

import numpy as np

from autograder import practice
from autograder.exercise import fixtures
from autograder.exercise.answer import Cases
from autograder.exercise.recording import exact, expect, expect_formula, floats, parts
from autograder.exercise.slips import Slip, slip
from autograder.values.compare import expect_choice, letters, omits, ticks
from autograder.values.show import show
from autograder.values.verdicts import Hold, Wrong

__all__ = [
    "Cases",
    "Hold",
    "Slip",
    "Wrong",
    "exact",
    "expect",
    "expect_choice",
    "expect_formula",
    "floats",
    "letters",
    "omits",
    "parts",
    "released",
    "seeded",
    "show",
    "slip",
    "ticks",
]


def seeded(label: str) -> np.random.Generator:
    """Return a random generator seeded by the course's seed and this label.

    Every student therefore gets the same numbers. The shown inputs come from a hash of the seed, so
    that they tell nothing about the secret ones.
    """
    seed = fixtures.collected[-1].settings.seed
    if fixtures.IS_SHOWN.get():
        seed = int.from_bytes(hashlib.sha256(f"shown {seed}".encode()).digest())
    return np.random.default_rng([seed, zlib.crc32(label.encode())])


def released(path: str) -> ModuleType:
    """Import a file that students get too, by its path under source/."""
    file = fixtures.collected[-1].source / path
    spec = importlib.util.spec_from_file_location(file.stem, file)
    if spec is None or spec.loader is None:
        raise ValueError(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    sys.modules["practice"] = practice  # what a student's copy imports from the file beside it
    spec.loader.exec_module(module)
    return module
