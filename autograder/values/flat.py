"""Convert values to the few types that msgpack and JSON can hold, and back.

Rebuilding makes only plain data, so it is safe on what a student's code produced.
"""

import inspect
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from autograder.values import tables
from autograder.values.arguments import Keywords
from autograder.values.libraries import (
    as_array,
    is_array_like,
    is_from,
    is_function,
    is_table,
    is_tensor,
)
from autograder.values.opaque import FUNCTION, Live, Opaque, opaque

MAX_BYTES = 2_000_000
MAX_ITEMS = 100_000
MAX_DEPTH = 60
MAX_INTEGER_BYTES = 8_192
MAX_KEYS = 1_000  # that share a hash with another, which makes a set slow to build
ARRAY_TYPES = {np.dtype(code).str for code in "?bhiqBHIQefdFD"}  # no long doubles, no objects


class BadData(ValueError):
    """The value is past a limit, or the bytes are not a value."""


class Column(list[Any]):
    """A one-column sympy Matrix, which is also sympy's only way to write a vector."""


class Members(list[Any]):
    """A set that also has an order, such as a dict's keys. It can stand for a set or a list."""


class Record(tuple[Any, ...]):
    """A named tuple, whose class has stayed behind."""

    _fields: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name, name=name, obj=self)
        return self[self._fields.index(name)]


class Budget:
    """Counts the items in a value, and refuses one that is too large or too deeply nested.

    A subclass may carry more than data, under tags of its own.
    """

    most_bytes = MAX_BYTES
    own_tags: tuple[str, ...] = ()

    def __init__(self, items: float = MAX_ITEMS) -> None:
        self.most_items = self.items = items

    def spend(self, items: int, depth: int) -> None:
        self.items -= items
        if self.items < 0:
            raise BadData(f"the value is too large: over {self.most_items:,} items")
        if depth > MAX_DEPTH:
            raise BadData(f"the value is nested more than {MAX_DEPTH} deep")

    def flatten_own(self, value: Any) -> Any:
        """Flatten a value in a way of one's own, or else return None."""

    def flatten_object(self, value: Any, placeholder: Opaque) -> Any:
        return {"opaque": [placeholder.description, placeholder.may_be_right]}

    def rebuild_own(self, tag: str, content: Any) -> Any:
        raise NotImplementedError


def as_data(value: Any) -> Any:
    """Return a value as a hidden test would receive it from the sandbox."""
    return rebuild(flatten(value, Budget(), 0), Budget(), 0, with_tensors=False)


def at_a_glance(value: Any) -> Any:
    """What to say of an answer without calling it or using it up."""
    if is_function(value):
        return FUNCTION if inspect.isroutine(value) or inspect.isclass(value) else opaque(value)
    return Opaque("a generator") if isinstance(value, Iterator) else value


def check_size(data: bytes | bytearray | str, limit: int) -> None:
    if len(data) > limit:
        raise BadData(f"the value is too large: over {limit:,} bytes")


def flatten(value: Any, budget: Budget, depth: int) -> Any:
    """Convert a value to types that msgpack can hold.

    A type that msgpack lacks becomes a dict with one key, the type's tag.
    """
    budget.spend(1, depth)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, int):
        number = int.__int__(value)
        if abs(number) < 2**63:
            return number
        digits = number.to_bytes(number.bit_length() // 8 + 1, signed=True)
        check_size(digits, MAX_INTEGER_BYTES)
        return {"integer": digits}
    if (own := budget.flatten_own(value)) is not None:
        return own
    if isinstance(value, str):
        check_size(value, budget.most_bytes)
        return str.encode(value, errors="replace").decode()
    if isinstance(value, bytes | bytearray):
        check_size(value, budget.most_bytes)
        return bytes(value)
    if is_plain_array(value):
        budget.spend(value.size, depth)
        return {"array": [value.dtype.str, list(value.shape), value.tobytes()]}
    if not isinstance(value, list | tuple) and (simpler := simplify(value)) is not value:
        return flatten(simpler, budget, depth + 1)
    if isinstance(found := take_apart(value), Opaque):
        return budget.flatten_object(value, found)
    tag, parts = found
    items = [flatten(part, budget, depth + 1) for part in parts]
    return items if tag == "list" else {tag: items}


def is_plain_array(value: Any) -> bool:
    """Whether a value is an array that can be sent as its bytes."""
    return type(value) is np.ndarray and value.ndim > 0 and value.dtype.str in ARRAY_TYPES


def simplify(value: Any) -> Any:
    """Convert another library's number or array to a plainer one, or else return it as it is."""
    if isinstance(value, np.ndarray | np.generic):
        return simplify_array(value)
    if isinstance(value, Live):
        return value
    if isinstance(value, complex | Fraction) or is_table(value) or is_tensor(value):
        return value
    if is_from(value, "sympy", "Basic", "MatrixBase"):
        from autograder.values import trees

        return trees.simplify(value, Column, Members)
    if is_from(value, "pandas", "Timestamp", "Timedelta"):
        has_nanoseconds = value != value.floor("us")
        return opaque(value, may_be_right=True) if has_nanoseconds else value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal) and value == value.to_integral() and abs(value) < 1e100:
        return int(value)
    if isinstance(value, Decimal | numbers.Real):
        return float(value)
    if isinstance(value, numbers.Complex):
        return complex(value)
    return as_array(value) if is_array_like(value) else value


def simplify_array(value: Any) -> Any:
    """Convert a numpy scalar, or an array that cannot be sent as its bytes."""
    kind = value.dtype.kind
    if isinstance(value, np.ma.MaskedArray):
        return value.tolist() if np.ma.is_masked(value) else value.data  # None is a masked entry
    if kind in "mM":  # in nanoseconds, `tolist` would give bare integers
        if kind == "M" and np.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D"):
            return value.tolist()
        rounded = value.astype(f"{kind}8[us]")
        is_exact = np.array_equal(rounded, value, equal_nan=True)
        return rounded.tolist() if is_exact else opaque(value, may_be_right=True)
    if kind in "fc" and value.dtype.str not in ARRAY_TYPES:
        return value.astype(float if kind == "f" else complex)
    is_subclass = value.ndim and type(value) is not np.ndarray
    return np.asarray(value) if is_subclass else value.tolist()


def take_apart(value: Any) -> tuple[str, Iterable[Any]] | Opaque:
    """Return the tag for a value's type and the parts to rebuild it from, if it is data."""
    match value:
        case Column():
            return "column", value
        case Members():
            return "members", value
        case list():
            return "list", value
        case tuple() if hasattr(value, "_fields"):
            return "record", [list(value._fields), list(value)]
        case tuple():
            return "tuple", value
        case Fraction():
            return "fraction", [value.numerator, value.denominator]
        case complex():
            return "complex", [value.real, value.imag]
        case set():
            return "set", value
        case frozenset():
            return "frozenset", value
        case Keywords():
            return "keywords", value.items()
        case Live():
            return value._opaque
        case Opaque():
            return value
    return take_apart_other(value)


def take_apart_other(value: Any) -> tuple[str, Iterable[Any]] | Opaque:
    """Like `take_apart`, for the less usual types."""
    if value is ...:
        return "dots", []
    if is_from(value, "sympy", "Basic"):
        from autograder.values import trees

        return "formula", trees.to_postfix(value)
    if is_from(value, "pandas", "Series", "DataFrame", "Interval", "Period"):
        return tables.take_apart(value)
    if is_tensor(value):
        return "tensor", [*tensor_parts(value), value.grad if value.is_leaf else None]
    if isinstance(value, date):
        return "datetime" if isinstance(value, datetime) else "date", [value.isoformat()]
    if isinstance(value, timedelta):
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if isinstance(value, Mapping):
        return "dict", value.items()
    if isinstance(value, Set):
        return "members", value
    if isinstance(value, Sequence | ValuesView | Iterator):
        return "list", value
    if callable(value):
        return FUNCTION
    acts_as_data = any(hasattr(value, way) for way in ("__iter__", "__float__", "__array__"))
    return opaque(value, may_be_right=acts_as_data)


def tensor_parts(tensor: Any) -> tuple[Any, bool, bool]:
    """Return a tensor's entries, whether it is a single number, and whether it has a gradient."""
    is_single = tensor.ndim == 0  # as a plain number, it would lose its type
    return as_array(tensor.reshape(1) if is_single else tensor), is_single, tensor.requires_grad


def rebuild(flat: Any, budget: Budget, depth: int, with_tensors: bool) -> Any:
    """Undo `flatten`, checking every part, since the data may be forged."""
    budget.spend(1, depth)
    if flat is None or isinstance(flat, int | float | str | bytes):
        return flat
    if isinstance(flat, list):
        return [rebuild(item, budget, depth + 1, with_tensors) for item in flat]
    ((tag, content),) = flat.items()
    match tag, content:
        case _ if tag in budget.own_tags:
            return budget.rebuild_own(tag, content)
        case "integer", bytes():
            check_size(content, MAX_INTEGER_BYTES)
            return int.from_bytes(content, signed=True)
        case "array", [str(dtype), [*shape], bytes(entries)] if 0 < len(shape) < 9:
            # An empty array of shape (10**9, 0) is a billion lists.
            budget.spend(math.prod(max(int(length), 1) for length in shape), depth)
            if min(shape) >= 0 and dtype in ARRAY_TYPES:
                return np.frombuffer(entries, dtype).reshape(shape).copy()
        case "tensor", [array, bool(is_single), bool(requires_grad), grad]:
            array, grad = (rebuild(each, budget, depth + 1, with_tensors) for each in (array, grad))
            if with_tensors:
                return tensor_from(array[0] if is_single else array, requires_grad, grad)
            return np.asarray(array).item() if is_single else array
        case _, list():
            parts = [rebuild(item, budget, depth + 1, with_tensors) for item in content]
            return put_together(tag, parts)
    raise BadData("the value is not plain data")


def tensor_from(array: Any, requires_grad: bool, grad: Any) -> Any:
    tensor = import_module("torch").as_tensor(np.asarray(array)).requires_grad_(requires_grad)
    tensor.grad = grad
    return tensor


def refuse_collisions(keys: list[Any]) -> None:
    if len(keys) > MAX_KEYS and len(keys) - len({str(hash(key)) for key in keys}) > MAX_KEYS:
        raise BadData(f"the value is too large: over {MAX_KEYS:,} keys that collide")


def put_together(tag: str, parts: list[Any]) -> Any:
    """Undo `take_apart`."""
    match tag, parts:
        case "tuple", _:
            return tuple(parts)
        case "column", _ if all(isinstance(row, list) and len(row) == 1 for row in parts):
            return Column(parts)
        case "fraction", [int(numerator), int(denominator)]:
            return Fraction(numerator, denominator)
        case "members", _:
            return Members(parts)
        case "complex", [float(real), float(imaginary)]:
            return complex(real, imaginary)
        case "set" | "frozenset" | "dict", _:
            refuse_collisions([key for key, _ in parts] if tag == "dict" else parts)
            # Through a generator, so that a time limit can interrupt it.
            return {"set": set, "frozenset": frozenset, "dict": dict}[tag](each for each in parts)
        case "keywords", _ if len(parts) < MAX_KEYS:
            return Keywords(parts)
        case "record", [list(fields), list(items)] if len(fields) == len(items):
            record = Record(items)
            record._fields = tuple(fields)
            return record
        case "date", [str(text)]:
            return date.fromisoformat(text)
        case "datetime", [str(text)]:
            return None if text == "NaT" else datetime.fromisoformat(text)
        case "timedelta", [int(days), int(seconds), int(microseconds)]:
            return timedelta(days, seconds, microseconds)
        case "dots", []:
            return ...
        case "opaque", [str(description), bool(may_be_right)]:
            return Opaque(description[:100], may_be_right)
        case "series" | "frame" | "interval" | "period", _:
            return tables.put_together(tag, parts)
        case "formula", _:
            from autograder.values import trees

            try:
                return trees.from_postfix(tuple(parts))
            except trees.Unsupported as reason:
                return Opaque(f"a formula that {reason}"[:100], isinstance(reason, trees.Unknown))
    raise BadData("the value is not plain data")
