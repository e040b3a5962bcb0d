"""Compare large arrays of numbers without a Python loop over their entries."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.values.tolerance import (
    NEAR_ZERO,
    RELATIVE_TOLERANCE,
    ROUNDING,
    SINGLE_TOLERANCE,
    allowed_gap,
)

LARGE = 1_000  # entries; a smaller array is quicker to compare as lists
CHUNK = 2**16
LARGEST = 1e100  # squares and products of such numbers still fit in a float


def is_large(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > LARGE and value.dtype.kind in "biufc"


def chunks(*arrays: Any) -> Iterator[Any]:
    """Yield the entries in order, a few at a time, so that no large copy is made."""
    flags: Any = ["external_loop", "buffered"]
    yield from np.nditer(arrays, flags, order="C", buffersize=CHUNK)


def largest_entry(array: Any) -> float:
    sizes = (
        np.abs(chunk.astype(complex if chunk.dtype.kind == "c" else float))
        for chunk in chunks(array)
    )
    return max(float(each.max(initial=0, where=each < LARGEST)) for each in sizes)


def doubtful_places(got: Any, want: Any, within: float | None, largest: float) -> Iterator[int]:
    """Yield the flat index of each entry that may differ. `is_close` accepts all the others."""
    start = 0
    for gots, wants in chunks(got, want):
        is_fine = gots == wants
        if not is_fine.all() and gots.dtype.kind == "f" and wants.dtype.kind == "f":
            with np.errstate(all="ignore"):
                is_fine |= are_close(gots, wants.astype(float), within, largest)
        yield from (start + np.flatnonzero(~is_fine)).tolist()
        start += len(gots)


def are_close(got: Any, want: Any, within: float | None, largest: float) -> Any:
    gap, size = np.abs(got - want), np.abs(want)
    if within is not None:
        return (gap <= within) | (np.isnan(got) & np.isnan(want))
    is_single = (np.abs(got) < 1) & (got.astype(np.float32) == got)
    allowed = np.maximum(RELATIVE_TOLERANCE * size, min(ROUNDING * largest, NEAR_ZERO))
    for_single = np.minimum(SINGLE_TOLERANCE * size, RELATIVE_TOLERANCE)
    allowed = np.where(is_single & (size > NEAR_ZERO), np.maximum(allowed, for_single), allowed)
    allowed = np.where(want == 0, allowed_gap(0.1, 0, largest), allowed)
    return (np.isfinite(want) & (gap <= allowed)) | (np.isnan(got) & np.isnan(want))
