"""Recognise known mistakes. A slip is a runnable wrong solution, whose docstring is the hint."""

import contextlib
import inspect
import io
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, overload

import numpy as np

from autograder.exercise.answer import Answer
from autograder.exercise.outcomes import Outcome, is_too_large, received
from autograder.objects.sending import NeverSent
from autograder.values.arguments import call_with
from autograder.values.codec import call_on, decode, encode, encode_if_small
from autograder.values.compare import difference
from autograder.values.diagnosis import Slipped, same_outcome
from autograder.values.failures import Failure
from autograder.values.reading import letters
from autograder.values.tolerance import TYPED_ROUNDING
from autograder.values.verdicts import Hold

Function = Callable[..., Any]


@dataclass(frozen=True)
class Slip(NeverSent):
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
        with np.errstate(all="ignore"), contextlib.redirect_stdout(io.StringIO()):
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
    return all(same_outcome(call.got, output_of(known, call)) for call in failing + answer.calls)


def output_of(known: Slip, call: Outcome) -> Any:
    """Return what a slip gives in place of one of the student's calls, or its Failure."""
    if call.sent and not is_too_large(got := received(run_here(known.function, call.sent))):
        return got
    try:
        with np.errstate(all="ignore"):
            return call_with(known.function, deepcopy(call.arguments))
    except Exception as error:
        return Failure(type(error).__name__, str(error))


def outputs_of(known: Slip, calls: list[Outcome]) -> Slipped:
    return Slipped(known.hint, [output_of(known, call) for call in calls])


def fits_value(known: Slip, answer: Answer, fixtures: Mapping[str, Any]) -> bool:
    """Whether a value matches a slip: by its `when`, or else by being the slip's value."""
    if isinstance(got := answer.found, Failure):
        return False
    if known.when:
        _, *wanted = inspect.signature(known.when).parameters
        arguments = [fixtures[name] for name in wanted if name in fixtures]
        return bool(known.when(got, *arguments))
    needs_fixtures = known.function.__code__.co_argcount
    slipped = decode(encode(known.value(fixtures))) if needs_fixtures else value_of(known)
    if getattr(slipped, "free_symbols", None):
        from autograder.values.formulas import expect_formula

        return expect_formula(got, slipped) is not None
    if isinstance(slipped, set):
        return letters(got) == letters(slipped)
    return not difference(got, slipped, TYPED_ROUNDING)


@lru_cache(maxsize=1024)
def value_of(known: Slip) -> Any:
    """Compute and cache the value of a slip that takes no fixtures."""
    value = known.value({})
    is_kept = getattr(value, "free_symbols", None) or not encode_if_small(value)
    return value if is_kept else decode(encode(value))
