"""The checks under each exercise. They are for practice: marks come from other tests."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

Layers = list[tuple[Any, Any]]

FORM_ONLY = "has the right form. This check does not say whether it is correct."


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of a traceback."""
        return [f"✗ {self}"]


class NotAnswered(CheckFailed):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not answered yet.")


def plain(value: Any) -> Any:
    """Arrays as nested lists, which print on one line."""
    if isinstance(value, np.ndarray | np.generic | sp.MatrixBase):
        return value.tolist()
    if isinstance(value, list | tuple):
        items = [plain(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def close(got: Any, want: Any) -> bool:
    """The same shape and the same numbers, up to rounding."""
    want = plain(want)
    if isinstance(got, sp.MatrixBase):
        is_vector = got.cols == 1 and np.ndim(want) == 1
        got = list(got) if is_vector else got.tolist()
    elif isinstance(got, np.ndarray):
        got = got.tolist()
    elif got is sp.true or got is sp.false:
        got = bool(got)
    if isinstance(want, list | tuple):
        if not np.iterable(got) or isinstance(got, str):
            return False
        got = list(got)
        return len(got) == len(want) and all(map(close, got, want))
    try:
        return not isinstance(got, str) and bool(abs(float(got) - want) <= 1e-6 * max(1, abs(want)))
    except (TypeError, ValueError):
        return False


def require(condition: object, message: str) -> None:
    if not condition:
        raise CheckFailed(message)


def answered(name: str, value: Any) -> Any:
    """The value, unless it is still the stub's three dots."""
    if value is ...:
        raise NotAnswered(name)
    return value


def attempt(function: Callable[..., Any], *args: Any) -> tuple[Any, str]:
    """What the function returns, and a sentence that says so."""
    name = getattr(function, "__name__", "your function")
    given = f"{name}({', '.join(repr(plain(arg)) for arg in args)})"
    try:
        got = function(*args)
    except NotImplementedError:
        raise NotAnswered(inspect.trace()[-1].function) from None
    require(got is not None, f"{given} gave None. Does it end with a return?")
    return got, f"{given} gave {plain(got)!r}"


def check(function: Callable[..., Any], *args: Any, gives: Any, look: str) -> None:
    """Try a function on one example. `look` says where to look if it fails."""
    got, report = attempt(function, *args)
    require(close(got, gives), f"{report}; expected {plain(gives)!r}.\n  {look}")
    print(f"✓ {report}")


def check_numbers(name: str, value: Any, shape: tuple[int, ...] = ()) -> None:
    """The answer is one number, or numbers in the given shape."""
    require_numbers(name, answered(name, value), shape)
    print(f"✓ {name} {FORM_ONLY}")


def require_numbers(name: str, value: Any, shape: tuple[int, ...]) -> None:
    require(
        holds_numbers(value, shape),
        f"{name} should be {in_words(shape)}, not {reprlib.repr(plain(value))}.",
    )


def in_words(shape: tuple[int, ...]) -> str:
    """(1, 2) is "a list of 1 list of 2 numbers"."""
    if not shape:
        return "one number"
    words = []
    for depth, count in enumerate(shape):
        noun = "number" if depth == len(shape) - 1 else "list"
        words.append(f"{count} {noun}{'s' * (count != 1)}")
    return "a list of " + " of ".join(words)


def holds_numbers(value: Any, shape: tuple[int, ...]) -> bool:
    try:
        array = np.array(
            list(value) if isinstance(value, sp.MatrixBase) and len(shape) == 1 else value
        )
        return (
            array.dtype.kind != "U"
            and array.shape == shape
            and bool(np.isfinite(array.astype(float)).all())
        )
    except (TypeError, ValueError):
        return False


def as_arrays(layers: Any) -> Layers:
    """A fresh copy in floats, so that an answer which changes its arguments spoils nothing."""
    return [(np.array(W, float), np.array(b, float).ravel()) for W, b in layers]


def as_network(
    name: str, value: Any, hidden: Sequence[int] | None = None, inputs: int = 1
) -> Layers:
    """Layers that lead from `inputs` numbers to one, by way of the `hidden` widths if given."""
    layers = plain(answered(name, value))
    require(
        is_list(layers) and all(is_list(layer) and len(layer) == 2 for layer in layers),
        f"{name} should be a list of layers, each a pair (W, b).",
    )
    if hidden is None:
        hidden = [len(W) if is_list(W) else 1 for W, _ in layers[:-1]]
    widths = [inputs, *hidden, 1]
    require(
        len(layers) == len(hidden) + 1,
        f"{name} should have {len(hidden) + 1} layers, not {len(layers)}.",
    )
    for n, (W, b) in enumerate(value, 1):
        require_numbers(f"In {name}, W{n}", W, (widths[n], widths[n - 1]))
        require_numbers(f"In {name}, b{n}", b, (widths[n],))
    return as_arrays(layers)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0


def count_pieces(xs: Any, ys: Any) -> int:
    """A bend between two samples changes two slopes in a row, so count runs of changes."""
    bent = np.abs(np.diff(np.diff(ys) / np.diff(xs))) > 1e-7
    return 1 + int(np.sum(np.diff(bent.astype(int), prepend=0) == 1))


def check_formula(name: str, value: Any, symbols: str) -> None:
    """The answer is a sympy expression in the named symbols, such as "x w"."""
    value, allowed = answered(name, value), symbols.split()
    require(not isinstance(value, str), f"{name} is text. Type the formula without quotes.")
    require(
        isinstance(value, sp.Expr | int | float),
        f"{name} should be a formula in {', '.join(allowed)}. Write powers with **, not ^.",
    )
    strays = sorted({str(symbol) for symbol in getattr(value, "free_symbols", ())} - set(allowed))
    require(not strays, f"{name} uses {', '.join(strays)}. Use only {', '.join(allowed)}.")
    print(f"✓ {name} {FORM_ONLY}\n  It reads as {value}")


def check_choice(name: str, value: Any, options: str) -> None:
    """The answer is a set of letters from `options`, such as "ABCDE"."""
    value = answered(name, value)
    ticked = set("".join(map(str, value)).upper()) - set(", ") if np.iterable(value) else set()
    letters = ", ".join(options)
    require(
        ticked and ticked <= set(options),
        f'{name} should be a set of letters from {letters}, each in quotes: {{"X", "Y"}}.',
    )
    print(f"✓ {name} {FORM_ONLY}")
