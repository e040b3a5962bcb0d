"""Recognise known mistakes. A slip is a runnable wrong solution, whose docstring is the hint."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, overload

import numpy as np

from autograder.exercise.answer import Answer, Outcome, received
from autograder.values.codec import call_on, decode, encode
from autograder.values.compare import difference, letters
from autograder.values.diagnosis import Slipped, same_outcome
from autograder.values.failures import Failure
from autograder.values.tolerance import TYPED_ROUNDING
from autograder.values.verdicts import Hold

Function = Callable[..., Any]


@dataclass(frozen=True)
class Slip:
    function: Function
    when: Function | None = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def hint(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    def value(self, fixtures: Mapping[str, Any]) -> Any:
        """Compute a value exercise's wrong answer, passing the fixtures that the slip names."""
        wanted = inspect.signature(self.function).parameters
        return self.function(*(fixtures[name] for name in wanted))


@overload
def slip(function: Function, /) -> Slip: ...
@overload
def slip(*, when: Function) -> Callable[[Function], Slip]: ...
def slip(function: Function | None = None, /, *, when: Function | None = None) -> Any:
    return Slip(function) if function else lambda function: Slip(function, when)


@lru_cache(maxsize=4096)
def run_here(function: Function, sent: bytes, watched: tuple[int, ...] = ()) -> bytes | Failure:
    """Call a function of the course's in this process, encoding as the sandbox would."""
    try:
        with np.errstate(all="ignore"):
            return encode(call_on(function, sent, watched))
    except Exception as error:
        return Failure(type(error).__name__, str(error))


def slip_like(
    slips: list[Slip], answer: Answer, failing: list[Outcome], fixtures: Mapping[str, Any]
) -> Slip | None:
    """Return the first slip that the answer behaves exactly like, or None.

    A near match is not enough, since a wrong hint misleads more than no hint.
    """
    for known in slips:
        try:
            if answer.is_function and failing and fits_calls(known, answer, failing):
                return known
            if not answer.is_function and fits_value(known, answer, fixtures):
                return known
        except (AssertionError, Hold):
            continue
    return None


def fits_calls(known: Slip, answer: Answer, failing: list[Outcome]) -> bool:
    """Whether a function matches a slip: by its `when`, or else on every call made."""
    if known.when:
        returned = [call for call in failing[:1] if not isinstance(call.got, Failure)]
        return any(known.when(call.got, *call.arguments) for call in returned)
    return all(
        same_outcome(call.got, received(run_here(known.function, call.sent)))
        for call in failing + answer.calls
    )


def outputs_of(known: Slip, calls: list[Outcome]) -> Slipped:
    return Slipped(known.hint, [received(run_here(known.function, call.sent)) for call in calls])


def fits_value(known: Slip, answer: Answer, fixtures: Mapping[str, Any]) -> bool:
    """Whether a value matches a slip: by its `when`, or else by being the slip's value."""
    if known.when:
        _, *wanted = inspect.signature(known.when).parameters
        arguments = [fixtures[name] for name in wanted if name in fixtures]
        return bool(known.when(answer.value, *arguments))
    needs_fixtures = known.function.__code__.co_argcount
    slipped = decode(encode(known.value(fixtures))) if needs_fixtures else value_of(known)
    if getattr(slipped, "free_symbols", None):
        from autograder.values.formulas import expect_formula

        return expect_formula(answer.value, slipped) is not None
    if isinstance(slipped, set):
        return letters(answer.value) == letters(slipped)
    return not difference(answer.value, slipped, TYPED_ROUNDING)


@lru_cache(maxsize=1024)
def value_of(known: Slip) -> Any:
    """Compute and cache the value of a slip that takes no fixtures."""
    value = known.value({})
    return value if getattr(value, "free_symbols", None) else decode(encode(value))
