"""Recognise other libraries' values without importing those libraries, and read their arrays."""

import sys
from typing import Any

import numpy as np

from autograder.values.opaque import opaque


def is_from(value: object, library: str, *classes: str) -> bool:
    """Whether a value is an instance of one of a library's classes, if that has been imported."""
    module = sys.modules.get(library)
    return module is not None and any(
        isinstance(value, getattr(module, name, ())) for name in classes
    )


def is_table(value: object) -> bool:
    return is_from(value, "pandas", "Series", "DataFrame")


def is_tensor(value: object) -> bool:
    return is_from(value, "torch", "Tensor")


def is_function(value: object) -> bool:
    """Whether a value is code. A polynomial can be called too, but it is data."""
    return callable(value) and not (isinstance(value, np.poly1d) or is_from(value, "sympy", "Poly"))


def is_array_like(value: object) -> bool:
    """Whether a value is a tensor, a sparse matrix or any other array without labels."""
    kind = type(value)
    has_labels = any(hasattr(kind, name) for name in ("columns", "coords"))
    return not has_labels and any(hasattr(kind, way) for way in ("detach", "toarray", "__array__"))


def as_array(value: Any) -> Any:
    """Convert an array-like value to a numpy array, or else to lists or a placeholder."""
    for step in ("detach", "cpu", "to_dense", "toarray", "numpy"):
        if hasattr(value, step):
            try:
                value = getattr(value, step)()
            except (TypeError, RuntimeError):  # numpy lacks some types, such as bfloat16
                return value.tolist()
    if hasattr(value, "__array__"):
        return np.asarray(value)
    return value.tolist() if hasattr(value, "tolist") else opaque(value, may_be_right=True)
