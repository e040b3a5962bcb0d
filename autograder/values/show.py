"""Format a value as a student would write it, on one line of bounded length."""

import inspect
from collections.abc import Iterator
from datetime import date, timedelta
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from autograder.values import tables
from autograder.values.libraries import as_array, is_from, is_table, is_tensor
from autograder.values.opaque import Live, Opaque

MOST_LISTED = 1_000
LONGEST_INTEGER = 10**70


def show(value: Any, limit: int = 300) -> str:
    text = ""
    for piece in pieces(value):
        text += piece
        if len(text) > limit:
            return text[:limit] + "…"
    return text


def pieces(value: Any) -> Iterator[str]:
    """Yield the text bit by bit, so that `show` can stop early on a large value."""
    if is_tensor(value):
        value = as_array(value)
    if isinstance(value, np.ndarray) and value.size > MOST_LISTED:
        yield f"an array of shape {value.shape}"
    elif isinstance(value, np.ndarray | np.generic):
        listed = value.tolist()
        yield from [str(listed)] if isinstance(listed, np.generic) else pieces(listed)
    elif is_table(value) and value.size > MOST_LISTED:
        yield f"a {type(value).__name__} of shape {value.shape}"
    elif is_table(value):
        labels = (f"{word} {show(axis, 80)}" for word, axis in tables.labels(value).items())
        yield f"a {type(value).__name__} with the {' and '.join(labels)}: "
        yield from pieces(tables.cells(value))
    elif isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{show(key, 40)}: "
            yield from pieces(item)
        yield "}"
    elif isinstance(value, set | frozenset):
        yield "{" + ", ".join(sorted(show(item, 40) for item in value)) + "}" if value else "set()"
    elif isinstance(value, list | tuple):
        is_list = isinstance(value, list)
        yield "[" if is_list else "("
        for index, item in enumerate(value):
            if index > 0:
                yield ", "
            yield from pieces(item)
        if not is_list and len(value) == 1:
            yield ","
        yield "]" if is_list else ")"
    else:
        yield leaf(value)


def leaf(value: Any) -> str:
    """Format a value that is not a container."""
    if isinstance(value, Live):
        return value._opaque.description
    if is_from(value, "sympy", "Rational"):
        value = Fraction(int(value.p), int(value.q))
    if isinstance(value, float):
        if value.is_integer() and 1e8 <= abs(value) < LONGEST_INTEGER:
            return f"{value:.1f}"  # every digit, to show where it has lost some
        return f"{value + 0.0:.8g}"  # adding 0 turns -0 into 0
    if isinstance(value, int | Fraction):
        too_long = max(abs(value.numerator), value.denominator) > LONGEST_INTEGER
        if value.denominator > 1 and reads_better_as_decimal(value):
            return leaf(float(value))
        return "a number too long to print" if too_long else str(value)
    if isinstance(value, Opaque):
        return value.description
    if inspect.isroutine(value) or isinstance(value, np.ufunc | type):
        return "<a function>" if value.__name__ == "<lambda>" else value.__name__
    if isinstance(value, complex):
        return f"{value:.8g}"
    if isinstance(value, date | timedelta):
        return str(value)
    if is_from(value, "sympy", "Basic"):
        try:
            # Unsorted, because sorting a formula's terms evaluates them.
            return str(formula_printer()({"order": "none", "full_prec": False}).doprint(value))
        except Exception:
            return "a formula"
    text = repr(value)
    is_unreadable = ("\n" in text or " at 0x" in text) and not isinstance(value, str | bytes)
    return f"<a {type(value).__name__}>" if is_unreadable else text


@cache
def formula_printer() -> Any:
    """sympy's printer, with ReLU and Step under the names that a student types."""
    from sympy import StrPrinter

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print_Max(self, node: Any) -> str:
            others = [each for each in node.args if each != 0]
            is_relu = len(others) == 1 < len(node.args)
            name, arguments = ("ReLU", others) if is_relu else ("Max", node.args)
            return f"{name}({self.stringify(arguments, ', ')})"

        def _print_Heaviside(self, node: Any) -> str:
            name = "Step" if node.args[1] == 0 else "Heaviside"
            return f"{name}({self._print(node.args[0])})"

    return Printer


def reads_better_as_decimal(number: int | Fraction) -> bool:
    """True of 7/5 and of 4096/6561, but not of 1/3."""
    is_small = -(10**8) < number < 10**8
    return is_small and (10**6 % number.denominator == 0 or number.denominator > 100)
