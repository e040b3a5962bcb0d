"""The check under each answer. `foldlab build` releases this, and what it imports, as practice.py.

It needs only numpy and sympy. The other names are for a lesson's released properties.
"""

from autograder.practice.checking import check
from autograder.practice.closing import marks
from autograder.practice.verdicts import CheckFailed, NotAnswered
from autograder.values.compare import expect
from autograder.values.reading import exact, floats, parts
from autograder.values.show import show
from autograder.values.verdicts import Wrong

__all__ = [
    "CheckFailed",
    "NotAnswered",
    "Wrong",
    "check",
    "exact",
    "expect",
    "floats",
    "marks",
    "parts",
    "show",
]
