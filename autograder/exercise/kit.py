"""Everything that a hidden test imports. docs/adding-an-exercise.md describes each name."""

import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

from autograder import practice
from autograder.exercise import fixtures
from autograder.exercise.answer import Answer
from autograder.exercise.cases import Cases
from autograder.exercise.recording import exact, expect, expect_formula, floats, parts
from autograder.exercise.slips import Slip, slip
from autograder.practice.data import run_released
from autograder.values.reading import expect_choice, letters, omits, ticks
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
    "matches",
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

    Every student therefore gets the same numbers.
    """
    return np.random.default_rng([fixtures.seed_now(), zlib.crc32(label.encode())])


def matches(
    reference: Callable[..., Any],
    inputs: Iterable[Any],
    purpose: str = "It gives the right result.",
    *,
    weight: float | None = None,
    unchanged: Sequence[str] = (),
    **options: Any,
) -> Callable[..., None]:
    """Make a test that only matches `Cases(reference, inputs, **options)`."""
    cases = Cases(reference, inputs, **options)

    def test(self: object, answer: Answer) -> None:
        answer.matches(cases, unchanged)

    test.__doc__ = purpose
    return test if weight is None else pytest.mark.weight(weight)(test)


def released(path: str) -> SimpleNamespace:
    """Import a file that students get too, by its path under source/."""
    sys.modules["practice"] = practice  # what a student's copy imports from the file beside it
    return SimpleNamespace(**run_released(fixtures.collected[-1].source / path))
