"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from functools import lru_cache
from typing import Any

import numpy as np
from network_reader import as_two_units

CORNERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]], complex)  # x1, x2, and 1 for offsets
TARGETS = np.array([0, 1, 1, 0], complex)
RATE, STEPS = 0.1, 2000
NUDGE = 2.0**-100


def as_numbers(got: Any) -> tuple[float, ...]:
    """The nine numbers of a 2-2-1 network: each unit's two weights, and then its offset."""
    units = (unit for layer in as_two_units(got, 2) for unit in zip(*layer, strict=True))
    return tuple(float(number) for weights, offset in units for number in (*weights, offset))


def misses(networks: Any) -> Any:
    """For each row of nine numbers, how far that network is above XOR at each corner."""
    z = (networks[:, :6].reshape(-1, 3) @ CORNERS).reshape(-1, 2, 4)
    shares = networks[:, 6:8, None] * np.where(z.real > 0, z, 0)
    return shares[:, 0] + shares[:, 1] + networks[:, 8:] - TARGETS


def solves_xor(numbers: Any) -> bool:
    return bool(np.all(np.abs(misses(np.array([numbers]))) < 0.4))


@lru_cache(maxsize=1024)  # many students think of the same start
def descended(start: tuple[float, ...]) -> Any:
    """Descend from a start, measuring each slope with a nudge."""
    # An imaginary nudge needs no subtraction, so it loses no digits. Nor can it open a gate.
    numbers, nudges = np.array(start), 1j * NUDGE * np.eye(9)
    for _ in range(STEPS):
        squares = np.square(misses(numbers + nudges))
        numbers = numbers - RATE / (2 * len(TARGETS) * NUDGE) * squares.imag.sum(axis=1)
    return numbers


def has_zero_weight(got: Any) -> bool:
    return not all(all(row) for W, _ in as_two_units(got, 2) for row in W)


def stays_stuck(got: Any) -> None:
    assert not has_zero_weight(got), "one of its weights is 0"
    with np.errstate(all="ignore"):  # a run that overflows has not solved XOR either
        assert not solves_xor(descended(as_numbers(got))), (
            f"after {STEPS:,} steps at rate {RATE}, every output is within 0.4 of its target"
        )
