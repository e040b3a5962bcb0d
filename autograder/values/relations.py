"""Recognise how wrong outputs are related to the right ones: scaled, transposed and so on."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from autograder.values.compare import SEQUENCES, difference, plain
from autograder.values.libraries import is_table
from autograder.values.show import show
from autograder.values.tables import labels
from autograder.values.verdicts import Hold


class Trial(NamedTuple):
    """One call, with what it gave (data, or a Failure) and what it should have given."""

    arguments: Sequence[Any]
    got: Any
    want: Any
    is_right: bool


class Block(NamedTuple):
    """An array of numbers from one trial's output, beside the right one."""

    got: Any
    want: Any
    arguments: Sequence[Any]


# Each turns the right array into the student's.
CHANGES: dict[str, Callable[[Any], Any]] = {
    "has the right size but the wrong sign": lambda want: -want,
    "is the transpose of the right one": lambda want: want.T,
    "has the right entries in reverse order": lambda want: want[::-1] if want.ndim else want,
    "has lost its minus signs": np.abs,
    "is the square of what it should be": np.square,
    "is the square root of what it should be": np.sqrt,
    "is 1 divided by what it should be": np.reciprocal,
    "has lost what follows the decimal point": np.trunc,
    "is rounded down to whole numbers": np.floor,
    "is rounded to whole numbers": np.round,
    "is 0 wherever it should be negative": lambda want: np.maximum(want, 0),
    "lacks its last entry": lambda want: want[:-1] if want.ndim else want,
    "lacks its first entry": lambda want: want[1:] if want.ndim else want,
}
CONSTANT = "is always"
FEWEST_WRONG = 2  # one wrong number is a multiple of anything


def is_same(got: Any, want: Any) -> bool:
    try:
        return not difference(got, want)
    except Hold:
        return False


def relation_in(trials: Sequence[Trial], parameters: Sequence[str]) -> str:
    """Complete "your result ...", with a relation that holds in every trial, or return ""."""
    if sum(not trial.is_right for trial in trials) < FEWEST_WRONG:
        return ""
    if len({show(trial.got) for trial in trials}) == 1 and len(trials) > FEWEST_WRONG:
        return f"{CONSTANT} {show(trials[0].got, 40)}"
    if all(is_swapped(trial.got, trial.want) for trial in trials):
        return "has the right parts in the wrong order"
    try:
        blocks = [block for trial in trials for block in blocks_in(*trial[1:3], trial.arguments)]
    except (TypeError, ValueError, OverflowError):
        return ""
    with np.errstate(all="ignore"):
        return next(relations_between(blocks, parameters), "")


def is_swapped(got: Any, want: Any) -> bool:
    return isinstance(want, tuple) and len(want) == 2 and is_same(got, want[::-1])


def blocks_in(got: Any, want: Any, arguments: Sequence[Any]) -> Iterator[Block]:
    """Pair up the arrays in two outputs. Raise ValueError or TypeError if they are not numbers."""
    got, want = plain(got), plain(want)
    if is_table(want) and not (is_table(got) and is_same(labels(got), labels(want))):
        raise TypeError("its numbers cannot be paired with the right ones")
    try:
        yield Block(as_numbers(got), as_numbers(want), arguments)
    except ValueError:  # its parts differ in shape
        if not (isinstance(got, SEQUENCES) and isinstance(want, SEQUENCES)):
            raise
        for mine, right in zip(got, want, strict=True):
            yield from blocks_in(mine, right, arguments)


def as_numbers(value: Any) -> Any:
    if any(not isinstance(each, int | float | Fraction) for each in np.array(value, object).flat):
        raise ValueError("not an array of numbers")
    return np.array(value, float)


def agree(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-7, atol=1e-12)


def relations_between(blocks: list[Block], parameters: Sequence[str]) -> Iterator[str]:
    if all(agree(got, want) for got, want, _ in blocks):
        yield "is close, but has lost some digits"
    for words, change in CHANGES.items():
        if all(agree(got, change(want)) for got, want, _ in blocks):
            yield words
    if all(agree(got.ravel(), want.ravel()) for got, want, _ in blocks):
        yield "has the right numbers in the wrong shape"
    if all(got.ndim == 1 and agree(got[:-1], want) for got, want, _ in blocks):
        yield "has an extra entry at its end"
    if all(got.ndim == 1 and agree(got[1:], want) for got, want, _ in blocks):
        yield "has an extra entry at its start"
    if all(got.ndim == want.ndim == 1 for got, want, _ in blocks):
        extras = {np.sign(len(got) - len(want)) for got, want, _ in blocks}
        if extras in ({1}, {-1}):
            yield f"has too {'many' if extras == {1} else 'few'} entries"
    if all(got.shape == want.shape for got, want, _ in blocks):
        if all(agree(np.sort(got, None), np.sort(want, None)) for got, want, _ in blocks):
            yield "has the right entries in another order"
        yield from scaled_or_shifted(blocks)
        yield from scaled_by_an_argument(blocks, parameters)
        is_one_array = len({id(block.arguments) for block in blocks}) == len(blocks)
        has_several = sum(block.want.size > 1 for block in blocks) > 1
        if is_one_array and has_several and all(map(is_in_proportion, blocks)):
            yield "has its entries in the right proportions, but at the wrong scale"


def is_in_proportion(block: Block) -> bool:
    got, want = block.got.ravel(), block.want.ravel()
    if not (got.any() and want.any()):
        return not (got.any() or want.any())
    largest = np.argmax(np.abs(want))
    return agree(got / got[largest], want / want[largest])


def scaled_or_shifted(blocks: list[Block]) -> Iterator[str]:
    got = np.concatenate([block.got.ravel() for block in blocks])
    want = np.concatenate([block.want.ravel() for block in blocks])
    if len(np.unique(want)) < 2:
        return
    largest = np.argmax(np.abs(want))
    factor, shift = got[largest] / want[largest], (got - want)[np.argmin(np.abs(want))]
    if factor and np.count_nonzero(np.unique(want)) > 1 and agree(got, factor * want):
        yield f"is {factor:.6g} times what it should be"
    if agree(got, want + shift):
        yield f"is too {'high' if shift > 0 else 'low'} by {abs(shift):.6g}"
    if any(agree(got, np.round(want, places)) for places in range(1, 7)):
        yield "is rounded, and should not be"


def scaled_by_an_argument(blocks: list[Block], parameters: Sequence[str]) -> Iterator[str]:
    """Look for a factor that is one of the arguments, or the length of one."""
    for place, name in enumerate(parameters):
        given = [block.arguments[place] for block in blocks if place < len(block.arguments)]
        if all(isinstance(each, int | float) and abs(each) < 1e100 for each in given):
            words, factors = name, given
        elif all(isinstance(each, list | tuple | np.ndarray) for each in given):
            words, factors = f"len({name})", list(map(len, given))
        else:
            continue
        if len(given) < len(blocks) or len(set(factors)) < 2:
            continue
        pairs = list(zip(blocks, factors, strict=True))
        if all(agree(block.got, block.want * factor) for block, factor in pairs):
            yield f"is {words} times what it should be"
        if all(agree(block.got * factor, block.want) for block, factor in pairs):
            yield f"is what it should be, divided by {words}"
