"""A student's answer as a hidden test sees it: a value to read, or a function or class to call."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from autograder.exercise.cases import Cases, Compare, Expected, as_arguments
from autograder.exercise.outcomes import Outcome, Source, is_too_large, outcome_of, received
from autograder.notebook.master import MasterCell
from autograder.objects.events import Event
from autograder.objects.link import Link, Terms
from autograder.objects.sending import Name, NeverSent
from autograder.objects.steps import CALL, FETCH
from autograder.values.arguments import Arguments, call_with, joined, split
from autograder.values.codec import encode_if_small
from autograder.values.compare import NOT_RIGHT, difference, expect, expect_unchanged
from autograder.values.failures import NOT_CALLABLE, Failure, Stopped
from autograder.values.messages import about_use
from autograder.values.opaque import Opaque, holds_objects
from autograder.values.verdicts import BrokenRule, Hold, Mismatch, Wrong

MOST_REMEMBERED = 200  # right replies, for each Cases


class RestIsSecret(Exception):
    """Ends a test on the shown inputs, which has come to an input that is held back."""


class Answer(NeverSent):
    """The `answer` fixture. It records each call, so that a failure can say which one it was.

    Its calls are described only if they are shown. Any input that is `held_back` is left out.
    """

    def __init__(
        self,
        check: MasterCell,
        source: Source,
        student: str | None = None,
        is_shown: bool = False,
        held_back: frozenset[bytes] = frozenset(),
    ) -> None:
        self.is_shown = is_shown
        self.held_back = held_back
        self.expected: dict[bytes, Expected] = {}  # by input, where a test has one right output
        self.is_complete = False  # whether a test said that it tries every possible input
        self.has_own_comparison = False
        self.has_read_files = False
        self.check = check
        self.name = check.name
        self.parameters = check.parameters
        self.source = source
        self.student = student
        self.calls: list[Outcome] = []  # those on small data
        self.is_function = False  # whether a test has tried to call it
        self.was_used = False  # whether it, or an object of its, has been given a test's inputs
        self.was_run = False  # whether the current test has called it or read its value
        self.current: Outcome | None = None  # the call that a failure now would be about
        self.stopped: Stopped | None = None  # set once a call has hung or crashed
        self.unusable: Wrong | None = None  # why the current test could not call it
        self.terms = Terms(is_shown=is_shown, is_class=check.is_class, parameters=self.parameters)
        self.link: Link | None = None  # the current or last test's, if it has needed one
        self.cleanups = ExitStack()

    def start_test(self, **terms: Any) -> None:
        vars(self.terms).update(terms)
        self.link = self.current = self.unusable = None
        self.was_run = False

    def end_test(self) -> None:
        self.cleanups.close()
        if self.link:
            self.was_used |= any(event.action != FETCH for event in self.link.events)
            if isinstance(self.link.fatal, Stopped):
                self.stopped = self.link.fatal

    def take(self, action: str, *operands: Any) -> Event:
        if self.stopped:
            raise self.stopped  # a test that carries on must not wait for the limit again
        if self.link is None:
            self.link = Link(self.name, self.source.take, self.terms)
            self.cleanups.callback(self.link.close)
        return self.link.take(action, list(operands))

    @cached_property
    def found(self) -> Any:
        """The value of the exercise's name, or a Failure that says why it has none."""
        return received(self.source.look(self.name), self.terms.with_tensors)

    @property
    def value(self) -> Any:
        """The value of the exercise's name. Raises Wrong if it has none."""
        self.current, self.was_run = None, True
        value = self.in_full(self.name, self.found)
        if not holds_objects(value):
            self.found = value
        if isinstance(value, Failure):
            raise Wrong(str(value))
        return value

    def earlier(self, name: str) -> Any:
        """The value of another name in the notebook as it now stands, or None."""
        found = self.in_full(name, received(self.source.look(name), self.terms.with_tensors))
        return None if isinstance(found, Failure) or found is ... else found

    def in_full(self, name: str, found: Any) -> Any:
        """Fetch a value again if a quick look could not bring it all."""
        if not (holds_objects(found) or is_too_large(found)):
            return found
        event = self.take(FETCH, Name(name))
        return event.failure or event.output

    def __call__(self, /, *positional: Any, **keywords: Any) -> Any:
        arguments = joined(positional, keywords)
        if (sent := encode_if_small(arguments)) and sent in self.held_back:
            raise RestIsSecret
        return self.call_once(arguments, sent).result()

    def call_once(self, arguments: Arguments, sent: bytes) -> Event:
        self.require_function()
        # The message is written after the test, when its data is back as it was at the start.
        is_changed = sent and self.link and self.link.originals
        call = Outcome(deepcopy(arguments) if is_changed else arguments, sent, None)
        self.current = call
        event = self.take(CALL, Name(self.name), *arguments)
        call.got = event.failure or event.seen
        if sent and (event.failure or event.is_small):
            self.calls.append(call)
        return event

    def require_function(self) -> None:
        self.is_function = self.was_used = self.was_run = True
        self.current = None
        if isinstance(self.found, Failure):
            self.unusable = Wrong(str(self.found))
        elif not isinstance(self.found, Opaque) and not self.may_be_called():
            self.unusable = Wrong(
                f"it should be a {'class' if self.check.is_class else 'function'}"
            )
        if self.unusable:
            raise self.unusable

    def may_be_called(self) -> bool:
        """Whether an answer that is data can be called too, as a polynomial can."""
        return Failure(NOT_CALLABLE, "") not in self.source.call(self.name, [encode_if_small(())])

    def run(self, function: Callable[..., Any], /, *positional: Any, **keywords: Any) -> Any:
        """Call one of the test's functions in the sandbox, where it gets the real objects."""
        self.was_used = self.was_run = True
        arguments = [Name(self.name) if each is self else each for each in positional]
        return self.take(CALL, function, *joined(arguments, keywords)).result()

    def file(self, name: str) -> Path:
        """Copy out a file that the student's code wrote in its own folder."""
        self.has_read_files = True
        event = self.take(CALL, Path.read_bytes, Path(name))
        assert self.link
        self.link.events.pop()  # it is the grader's own step, and not one of the student's
        if not isinstance(event.output, bytes):
            raise Wrong(f"it did not write {name}")
        folder = Path(self.cleanups.enter_context(tempfile.TemporaryDirectory()))
        (path := folder / Path(name).name).write_bytes(event.output)
        return path

    def avoids(self, *words: str) -> None:
        """Check that the answer's code names none of these functions, modules or keywords."""
        self.current = None
        if isinstance(self.found, Failure) and not is_too_large(self.found):
            raise Wrong(str(self.found))
        if use := self.source.first_use(self.name, words):
            raise BrokenRule(about_use(self.name, *use), use.word)

    def each(self, inputs: Iterable[Any]) -> Iterator[tuple[Arguments, Any]]:
        """Call the function on all the inputs at once, and yield each input with its output."""
        given = list(map(as_arguments, inputs))
        for call in self.outcomes(given, list(map(encode_if_small, given)), needs_more=True):
            # A copy, because the test may pass it to a reference, and later students get it too.
            yield deepcopy(call.arguments), call.got

    def matches(self, cases: Cases, unchanged: Sequence[str] = ()) -> None:
        """Check the function's outputs, and that it leaves the `unchanged` parameters alone."""
        watched = tuple(map(self.parameters.index, unchanged))
        if watched and any(split(arguments)[1] for arguments in cases.inputs):
            raise Hold("`unchanged` needs its inputs as tuples, and not as dicts")
        self.is_complete |= cases.complete
        self.has_own_comparison |= bool(cases.compare)
        self.expected |= cases.expected
        wants = dict(zip(map(id, cases.inputs), cases.wanted, strict=True))
        for call in self.outcomes(cases.inputs, cases.sent, watched, cases.needs_more):
            if (exchange := (call.sent, watched, call.reply)) in cases.accepted:
                continue
            want = wants[id(call.arguments)]
            if cases.compare:
                expect_by(cases.compare, call.got, want)
            else:
                expect(call.got, want, cases.within, cases.largest)
            for place, left in zip(watched, call.left, strict=True):
                expect_unchanged(left, call.arguments[place], self.parameters[place])
            if call.reply and not cases.compare and len(cases.accepted) < MOST_REMEMBERED:
                cases.accepted.add(exchange)

    def satisfies(self, holds: Callable[..., Any], inputs: Iterable[Any] | None = None) -> None:
        """Check a property of the value, or of the function's output on each input."""
        if inputs is None:
            holds(self.value)
            return
        for arguments, got in self.each(inputs):
            call_with(partial(holds, got), arguments)

    def outcomes(
        self,
        inputs: Sequence[Arguments],
        sent: list[bytes],
        watched: tuple[int, ...] = (),
        needs_more: bool = False,
    ) -> Iterator[Outcome]:
        """Yield each call. Raise Wrong at one that failed. Those on small data take one trip.

        With `needs_more`, a call is made again if its output is large or is not all data.
        """
        if self.stopped:
            raise self.stopped
        self.require_function()
        pairs = [pair for pair in zip(inputs, sent, strict=True) if pair[1] not in self.held_back]
        is_batch = all(each for _, each in pairs) and not (self.terms.hears or self.terms.folder)
        batch = self.in_one_trip(pairs, watched) if is_batch and pairs else [None] * len(pairs)
        for (arguments, encoded), call in zip(pairs, batch, strict=True):
            if not call or (needs_more and (is_too_large(call.got) or holds_objects(call.got))):
                call = self.on_its_own(arguments, encoded, watched)
            self.current = call  # for as long as the test is looking at it
            if isinstance(call.got, Failure):
                raise Wrong(str(call.got))
            yield call

    def in_one_trip(
        self, pairs: list[tuple[Arguments, bytes]], watched: tuple[int, ...]
    ) -> Sequence[Outcome]:
        try:
            replies = self.source.call(self.name, [sent for _, sent in pairs], watched)
        except Stopped as stopped:
            self.current = Outcome(*pairs[min(stopped.steps, len(pairs) - 1)], None)
            self.stopped = stopped
            raise
        if Failure(NOT_CALLABLE, "") in replies:
            raise Wrong("it should be a function")
        calls = [
            outcome_of(*pair, reply, len(watched), self.terms.with_tensors)
            for pair, reply in zip(pairs, replies, strict=True)
        ]
        self.calls += calls
        return calls

    def on_its_own(self, arguments: Arguments, sent: bytes, watched: tuple[int, ...]) -> Outcome:
        """Make one call as a step, but leave the test's own arguments as they are."""
        copies = deepcopy(arguments)
        event = self.call_once(copies, sent)
        got = event.failure or event.output
        return Outcome(arguments, sent, got, [copies[place] for place in watched])

    def failure_in_view(self) -> Failure | None:
        """Return the Failure, if any, of the last step or call, or else of reading the name."""
        if self.link and self.link.events and self.link.events[-1].failure:
            return self.link.events[-1].failure
        got = self.current.got if self.current else vars(self).get("found")
        return got if isinstance(got, Failure) else None


def expect_by(compare: Compare, got: Any, want: Any) -> None:
    """Compare by the author's own function, which may return a truth value or raise."""
    try:
        verdict = compare(got, deepcopy(want))
        if verdict is None or verdict:
            return
    except Wrong:
        raise
    except AssertionError:
        pass
    except (TypeError, ValueError, AttributeError):
        if (found := difference(got, want)) and found[1] != NOT_RIGHT[1]:
            expect(got, want)  # it has the wrong form, which no comparison could mend
        raise
    mismatch = Mismatch("that is not right", want, is_about_form=False)
    mismatch.got = got
    raise mismatch
