"""Encode values as bytes, and decode them.

Decoding builds only plain data, so it is safe on bytes that a student's code produced.
"""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import msgspec
from numpy import frombuffer, generic, ndarray

MAX_BYTES = 2_000_000
MAX_ITEMS = 100_000
MAX_DEPTH = 60
MAX_INTEGER_BYTES = 8_192
MAX_KEYS = 1_000  # keys that collide make a set slow to build
ARRAY_TYPES = {"f": "<f8", "i": "<i8", "b": "|b1"}


class BadData(ValueError):
    """The value is past a limit, or the bytes are not a value."""


@dataclass(frozen=True)
class Opaque:
    """A placeholder for an object that is not data. It equals nothing that a test expects."""

    description: str


FUNCTION = Opaque("a function")


class Column(list[Any]):
    """A one-column sympy Matrix, which is also sympy's only way to write a vector."""


class Budget:
    """Counts the items in a value, and refuses one that is too large or too deeply nested."""

    def __init__(self) -> None:
        self.items = MAX_ITEMS

    def spend(self, items: int, depth: int) -> None:
        self.items -= items
        if self.items < 0:
            raise BadData(f"the value is too large: over {MAX_ITEMS:,} items")
        if depth > MAX_DEPTH:
            raise BadData(f"the value is nested more than {MAX_DEPTH} deep")


def encode(value: Any) -> bytes:
    data = msgspec.msgpack.encode(flatten(value, Budget(), 0))
    check_size(data, MAX_BYTES)
    return data


def decode(data: bytes) -> Any:
    check_size(data, MAX_BYTES)
    try:
        return rebuild(msgspec.msgpack.decode(data), Budget(), 0)
    except BadData:
        raise
    except Exception as error:
        raise BadData("the value is not plain data") from error


def check_size(data: bytes | str, limit: int) -> None:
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
    if isinstance(value, str):
        check_size(value, MAX_BYTES)
        return str.encode(value, errors="replace").decode()
    if isinstance(value, ndarray) and value.ndim and value.dtype.kind in ARRAY_TYPES:
        budget.spend(value.size, depth)
        kind = value.dtype.kind
        return {"array": [kind, value.shape, value.astype(ARRAY_TYPES[kind]).tobytes()]}
    if (simpler := simplify(value)) is not value:
        return flatten(simpler, budget, depth + 1)
    tag, parts = take_apart(value)
    items = [flatten(part, budget, depth + 1) for part in parts]
    return items if tag == "list" else {tag: items}


def simplify(value: Any) -> Any:
    """Convert a numpy, sympy, decimal or complex value to a plain Python one, if possible."""
    if isinstance(value, ndarray | generic):
        return float(value) if value.dtype.kind == "f" and not value.ndim else value.tolist()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, complex):
        return Opaque(f"the complex number {value}") if value.imag else value.real
    if "sympy" in sys.modules and not isinstance(value, list | tuple):
        from autograder.values import trees

        return trees.simplify(value, Column)
    return value


def take_apart(value: Any) -> tuple[str, Iterable[Any]]:
    """Return the tag for a value's type, and the parts from which to rebuild it."""
    if value is ...:
        return "dots", []
    if isinstance(value, Column):
        return "column", value
    if isinstance(value, list | tuple):
        return "list" if isinstance(value, list) else "tuple", value
    if isinstance(value, Fraction):
        return "fraction", [value.numerator, value.denominator]
    if "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic):
        from autograder.values import trees

        return "formula", trees.to_postfix(value)
    if isinstance(value, set | frozenset):
        return "set", value
    if isinstance(value, Mapping):
        return "dict", value.items()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return "list", value
    if isinstance(value, Opaque):
        return "opaque", [value.description]
    description = FUNCTION.description if callable(value) else f"a {type(value).__name__} object"
    return "opaque", [description]


def rebuild(flat: Any, budget: Budget, depth: int) -> Any:
    """Undo `flatten`, checking every part, since the data may be forged."""
    budget.spend(1, depth)
    if flat is None or isinstance(flat, int | float | str):
        return flat
    if isinstance(flat, list):
        return [rebuild(item, budget, depth + 1) for item in flat]
    ((tag, content),) = flat.items()
    match tag, content:
        case "integer", bytes():
            check_size(content, MAX_INTEGER_BYTES)
            return int.from_bytes(content, signed=True)
        case "array", [str(kind), [*shape], bytes(numbers)] if 0 < len(shape) < 9:
            # An empty array of shape (10**9, 0) is a billion lists.
            budget.spend(math.prod(max(int(length), 1) for length in shape), depth)
            if min(shape) >= 0:
                return frombuffer(numbers, ARRAY_TYPES[kind]).reshape(shape).copy()
        case _, list():
            return put_together(tag, [rebuild(item, budget, depth + 1) for item in content])
    raise BadData("the value is not plain data")


def put_together(tag: str, parts: list[Any]) -> Any:
    """Undo `take_apart`."""
    match tag, parts:
        case "tuple", _:
            return tuple(parts)
        case "column", _ if all(isinstance(row, list) and len(row) == 1 for row in parts):
            return Column(parts)
        case "fraction", [int(numerator), int(denominator)]:
            return Fraction(numerator, denominator)
        case "set" | "dict", _ if len(parts) <= MAX_KEYS:
            return set(parts) if tag == "set" else dict(parts)
        case "dots", []:
            return ...
        case "opaque", [str(description)]:
            return Opaque(description[:100])
        case "formula", _:
            from autograder.values import trees

            try:
                return trees.from_postfix(tuple(parts))
            except trees.Unsupported as reason:
                return Opaque(f"a formula that {reason}"[:100])
    raise BadData("the value is not plain data")
