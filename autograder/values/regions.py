"""Find what the inputs on which an answer fails have in common."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations
from typing import Any

import numpy as np

from autograder.values.arguments import Arguments, by_name

FEWEST_OUTSIDE = 4  # almost any answer is right on a few trivial inputs
LUCK = 0.05  # how often some fact may fit the failures by chance
LONGEST_WORD = 20
MOST_ROWS = 20
Facts = Iterator[tuple[str, bool]]


def region_of(
    verdicts: Sequence[tuple[Arguments, bool]], names: Sequence[str], what: str = "inputs"
) -> str:
    """Name the fact that best tells the failing inputs from the others, or return "".

    Each verdict is an input's arguments, and whether the answer was right on it.
    """
    tables = [dict(facts_about(by_name(each, names))) for each, _ in verdicts]
    everything = range(len(verdicts))
    failing = frozenset(at for at in everything if not verdicts[at][1])
    facts: dict[frozenset[int], str] = {}  # the first fact that is true of just these inputs
    for fact in keys_of(tables):
        facts.setdefault(frozenset(at for at in everything if tables[at].get(fact)), fact)
    region = min((each for each in facts if failing <= each), key=len, default=None)
    if not failing or region is None or len(region) > 1.5 * len(failing):
        return ""
    if len(verdicts) - len(region) < FEWEST_OUTSIDE:
        return ""
    rivals = sum(len(failing) <= len(each) <= len(region) for each in facts)
    chance = math.comb(len(region), len(failing)) / math.comb(len(verdicts), len(failing))
    if chance * rivals > LUCK:
        return ""
    where = "just where" if region == failing else "only where"
    return f"Of the {len(verdicts)} {what} tried, it fails {where} {facts[region]}."


def keys_of(tables: list[dict[str, bool]]) -> list[str]:
    """Every fact, with those about one argument before those about two."""
    return list(dict.fromkeys(fact for table in tables for fact in table))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Fraction) or bool(getattr(value, "is_Rational", False))


def facts_about(arguments: dict[str, Any]) -> Facts:
    numbers = {name: value for name, value in arguments.items() if is_number(value)}
    sized = {
        name: value
        for name, value in arguments.items()
        if isinstance(value, list | tuple | str | np.ndarray) and np.iterable(value)
    }
    for name, value in numbers.items():
        yield from signs(name, value)
        yield f"{name} is not a whole number", bool(value % 1)
        yield f"{name} is 1", value == 1
        yield f"{name} is more than 1", bool(value > 1)
    for name, value in arguments.items():
        if isinstance(value, str | bool | None) and len(repr(value)) < LONGEST_WORD:
            yield f"{name} is {value!r}", True
    for name, value in sized.items():
        yield from about_sequence(name, value)
    for (one, x), (other, y) in combinations(numbers.items(), 2):
        yield from signs(f"{one}*{other}", x * y)
        yield from orders(one, x, other, y)
    for one, other in permutations(arguments, 2):
        if one in numbers and other in sized and numbers[one] > 0:
            yield f"{one} does not divide len({other})", bool(len(sized[other]) % numbers[one])
        if one in numbers and (entries := flat_numbers(arguments[other])) is not None:
            x = numbers[one]
            yield f"{one} is in {other}", x in entries
            yield f"{one} is not in {other}", x not in entries
            yield f"{one} is above all of {other}", all(x > entry for entry in entries)
            yield f"{one} is below all of {other}", all(x < entry for entry in entries)


def signs(name: str, x: Any) -> Facts:
    yield f"{name} is negative", bool(x < 0)
    yield f"{name} is 0", x == 0
    yield f"{name} is positive", bool(x > 0)
    yield f"{name} is 0 or negative", bool(x <= 0)
    yield f"{name} is not 0", x != 0


def orders(one: str, x: Any, other: str, y: Any) -> Facts:
    yield f"{one} equals {other}", x == y
    yield f"{one} is less than {other}", bool(x < y)
    yield f"{one} is more than {other}", bool(x > y)
    yield f"{one} is at most {other}", bool(x <= y)
    yield f"{one} is at least {other}", bool(x >= y)


def about_sequence(name: str, value: Any) -> Facts:
    yield f"{name} is empty", len(value) == 0
    yield f"len({name}) is 1", len(value) == 1
    for length in (1, 2, 3):
        yield f"len({name}) is more than {length}", len(value) > length
    for kind, words in ((tuple, "a tuple"), (list, "a list"), (np.ndarray, "an array")):
        yield f"{name} is {words}", isinstance(value, kind)
    if isinstance(value, np.ndarray) and value.ndim > 1:
        yield f"{name} has more than one dimension", True
        yield f"{name} is not square", value.shape[0] != value.shape[1]
        yield f"{name} has more than one column", value.shape[1] > 1
        yield f"{name} has more than one row", value.shape[0] > 1
        yield f"{name} has more columns than rows", value.shape[1] > value.shape[0]
        yield f"{name} has more rows than columns", value.shape[0] > value.shape[1]
    rows = [flat_numbers(row) for row in value] if 0 < len(value) <= MOST_ROWS else [None]
    if all(rows):
        yield f"{name} has a row that is repeated", any(a == b for a, b in combinations(rows, 2))
        is_scaled = any(are_in_proportion(*pair) for pair in combinations(rows, 2))
        yield f"{name} has a row that is a multiple of another", is_scaled
    if (entries := flat_numbers(value)) is not None:
        yield f"{name} has a negative entry", any(entry < 0 for entry in entries)
        yield f"{name} has a 0", 0 in entries
        yield f"{name} has a repeated entry", len(set(entries)) < len(entries)
        yield f"{name} is not in rising order", entries != sorted(entries)
        yield f"{name} has an entry of size over 100", any(abs(entry) > 100 for entry in entries)


def are_in_proportion(one: Any, other: Any) -> bool:
    pairs = list(zip(one, other, strict=False))[:MOST_ROWS]
    return len(pairs) > 1 and all(a * d == b * c for (a, b), (c, d) in combinations(pairs, 2))


def flat_numbers(value: Any) -> list[Any] | None:
    """Return the entries of a flat sequence of numbers, or None for any other value."""
    entries = value.tolist() if isinstance(value, np.ndarray) else value
    is_flat = isinstance(entries, list | tuple) and all(map(is_number, entries))
    return list(entries) if is_flat else None
