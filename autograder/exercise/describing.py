"""Write what a student reads about a failed test."""

import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from autograder.course import Course
from autograder.exercise.answer import Answer
from autograder.exercise.blame import NotRaised, is_about_output
from autograder.objects.events import Event
from autograder.objects.handle import Handle
from autograder.objects.steps import GET
from autograder.values.failures import Failure, Stopped
from autograder.values.messages import Call, Message, about_failure, about_output, about_value
from autograder.values.show import show
from autograder.values.verdicts import BrokenRule, Mismatch

MOST_LINES = 8
MOST_CHANGES = 3
LONGEST_OUTPUT = 100  # characters


def describe(
    answer: Answer,
    reason: BaseException,
    test: Callable[..., Any],
    error: BaseException,
    course: Course,
) -> Message:
    """`reason` is what the test's `error` says about the answer.

    The expected output is shown for a function call, but never for a value, which it would give
    away. Nothing is shown of a secret call.
    """
    call, purpose = answer.current, " ".join((test.__doc__ or test.__name__).split())
    if isinstance(reason, BrokenRule):
        return Message(str(reason))
    is_used = answer.was_used and not isinstance(answer.found, Failure)
    if is_used and not answer.is_shown:
        if isinstance(reason, Stopped):
            return Message(f"{answer.name} {reason}.")
        if answer.calls or answer.link:
            return Message(f"{answer.name} fails this test, on a secret input: {purpose}")
    words = str(reason) or f"it fails this test: {purpose}"
    if answer.link and has_a_story(answer, error, course):
        return about_steps(answer, list(answer.link.events), reason, words, error)
    shown = Call(answer.name, answer.parameters, call.arguments) if call else None
    if isinstance(reason, Stopped | NotRaised):
        return Message(f"{shown or answer.name} {reason}.")
    got = call.got if call else answer.found
    if isinstance(got, Failure):
        unusable = Message(f"{answer.name} cannot be used: {got.text}.")
        return about_failure(shown, got) if shown else unusable
    if shown:
        return about_output(shown, got, reason, words)
    return about_value(answer.name, got, words)


def has_a_story(answer: Answer, error: BaseException, course: Course) -> bool:
    """Whether a test did more than call a function on data and look at what came back."""
    if not (answer.was_used and (link := answer.link) and link.events):
        return False
    was_caught = any(event.error not in (None, error) for event in link.events)
    is_about_argument = bool(link.shared) and not is_about_output(error, course)
    return was_caught or is_about_argument or not (link.is_plain and answer.current)


def about_steps(
    answer: Answer, events: list[Event], reason: BaseException, words: str, error: BaseException
) -> Message:
    """Say what went wrong at the last step, or else in all, and list the steps."""
    *earlier, last = events
    is_uncaught = last.error in (error, error.__cause__) or str(reason) == str(last.failure)
    if isinstance(reason, Stopped | NotRaised):
        head = Message(f"{last.expression} {reason}.")
    elif last.failure and is_uncaught and last.failure.name != "StopIteration":
        head = about_failure(last.expression, last.failure)
    elif isinstance(reason, Mismatch) and answer.is_function and reason.got is last.output:
        head = about_output(last.expression, last.seen, reason, words)
    else:
        detail = reason.entry if isinstance(reason, Mismatch) and answer.is_function else ""
        words = (detail or words).removeprefix("it fails this test: ").rstrip(".")
        return Message(
            f"{answer.name} fails this test: {words}.", listing("The steps were:", events)
        )
    data = "\n".join(filter(None, (head.data, listing("Before that:", earlier))))
    return Message(head.reason, data)


def listing(heading: str, events: list[Event]) -> str:
    lines = list(filter(None, map(line_for, events)))
    if len(lines) > MOST_LINES:
        lines[1 : 2 - MOST_LINES] = ["…"]
    return "\n    ".join([heading, *lines]) if lines else ""


def line_for(event: Event) -> str:
    """Write a step, or "" for one that only led to the next, as `model.fit` leads to its call."""
    text = f"{event.variable} = {event.expression}" if event.variable else str(event.expression)
    if effects := list(effects_of(event)):
        return f"{text}  # {', and '.join(effects)}"
    is_an_act = event.has_arguments and event.action not in (GET, "__getitem__")
    return text if is_an_act or event.variable else ""


def shortened(text: str) -> str:
    return textwrap.shorten(text, LONGEST_OUTPUT, placeholder="…")


def effects_of(event: Event) -> Iterator[str]:
    does_more = event.printed or event.changes or event.files or event.action.startswith("__set")
    if event.failure:
        is_end = event.failure.name == "StopIteration"
        yield "had nothing more to give" if is_end else f"raised {event.failure}"
    elif not isinstance(event.output, Handle) and not (event.output is None and does_more):
        yield f"gave {show(event.seen, LONGEST_OUTPUT)}"
    if event.printed:
        yield f"printed {event.printed!r}"
    for name, content in list(dict(reversed(event.changes)).items())[:MOST_CHANGES]:
        yield f"changed {name} to {shortened(content)}" if content else f"changed {name}"
    yield from (f"wrote {name[:60]!r}" for name in event.files)
