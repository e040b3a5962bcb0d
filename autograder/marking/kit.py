"""Everything that a hidden test imports. docs/adding-an-exercise.md describes each name."""

import zlib

import numpy as np

from autograder.marking import pytest_plugin

__all__ = [
    *("Cases", "Hold", "Wrong", "exact", "expect", "expect_choice", "expect_formula"),
    *("floats", "letters", "parts", "seeded", "slip", "ticks"),
]


def seeded(label: str) -> np.random.Generator:
    """The same numbers for the whole class, and other numbers under another seed or label."""
    seed = pytest_plugin.course_in_hand().settings.seed
    return np.random.default_rng([seed, zlib.crc32(label.encode())])
