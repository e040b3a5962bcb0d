"""Everything that a hidden test imports. docs/adding-an-exercise.md describes each name."""

import zlib

import numpy as np

from autograder.marking import pytest_plugin
from autograder.marking.answer import Cases
from autograder.marking.compare import exact, expect, expect_choice, floats, letters, parts, ticks
from autograder.marking.formulas import expect_formula
from autograder.marking.slips import slip
from autograder.marking.verdicts import Hold, Wrong

__all__ = [
    "Cases",
    "Hold",
    "Wrong",
    "exact",
    "expect",
    "expect_choice",
    "expect_formula",
    "floats",
    "letters",
    "parts",
    "seeded",
    "slip",
    "ticks",
]


def seeded(label: str) -> np.random.Generator:
    """The same numbers for the whole class, and other numbers under another seed or label."""
    seed = pytest_plugin.collected[-1].settings.seed
    return np.random.default_rng([seed, zlib.crc32(label.encode())])
