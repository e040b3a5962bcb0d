"""Everything that a hidden test imports. docs/adding-an-exercise.md describes each name."""

import zlib

import numpy as np

from autograder.exercise import fixtures
from autograder.exercise.answer import Cases
from autograder.exercise.slips import Slip, slip
from autograder.values.compare import exact, expect, expect_choice, floats, letters, parts, ticks
from autograder.values.formulas import expect_formula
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
    "parts",
    "seeded",
    "show",
    "slip",
    "ticks",
]


def seeded(label: str) -> np.random.Generator:
    """Return a random generator seeded by the course's seed and this label.

    Every student therefore gets the same numbers.
    """
    seed = fixtures.collected[-1].settings.seed
    return np.random.default_rng([seed, zlib.crc32(label.encode())])
