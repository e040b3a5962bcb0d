"""One test's use of an answer: send each step to the keeper, and bring back what came of it."""

import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from autograder.objects import mirror
from autograder.objects.events import Event, Namer
from autograder.objects.handle import Handle, exception_from, new_handle
from autograder.objects.instances import Instance, unwrapped
from autograder.objects.keeper import NOT_RECEIVED
from autograder.objects.receiving import Reader, Received
from autograder.objects.sending import Name, NeverSent, Packer, is_courses
from autograder.objects.sharing import changeable_in, content_of, put_content
from autograder.objects.steps import ACTIONS, CALL, GET, Buffers, Done, Step
from autograder.values.arguments import joined, split
from autograder.values.failures import BAD_DATA, STOPPED, Failure, MasterNeeded, Stopped
from autograder.values.flat import BadData
from autograder.values.libraries import is_tensor
from autograder.values.verdicts import Hold, Wrong

MAX_STEPS = 100_000  # in one test
MOST_EVENTS = 200
MOST_NOTED = 30  # changes in one step


@dataclass
class Terms:
    """What a test has asked for, and what its answer is allowed."""

    root: Path | None = None  # the course's
    folder: Path | None = None  # the test's tmp_path
    hears: bool = False  # whether it reads what is printed
    with_tensors: bool = False
    is_shown: bool = True
    is_class: bool = False  # whether the answer is one
    parameters: Sequence[str] = ()  # the answer's
    test: str = ""
    written_back: Collection[str] | None = (
        None  # which changes to its arguments it sees, if not all
    )
    most_steps: int = MAX_STEPS
    is_guarded: bool = False  # it is a student's, so `Link.guard` applies
    usual: Collection[str] | None = None  # the uses that the master's objects are put to, if known
    asked: set[str] = field(default_factory=set)  # the uses that this answer's have been put to


class Link(NeverSent):
    """`send` takes a step, its buffers, and how many bytes have come back in this test so far."""

    def __init__(self, name: str, send: Callable[[Step, Buffers, int], Done], terms: Terms) -> None:
        self.name = name
        self.send = send
        self.terms = terms
        self.namer = Namer(terms.folder)
        self.events: list[Event] = []  # the first and the last few
        self.handles: dict[int, Handle] = {}
        self.shared: dict[int, Any] = {}
        self.origins: list[tuple[str, int | str]] = []  # for each: its change's name, and its place
        self.changed: set[str] = set()
        self.own: set[int] = set()  # the numbers of the handles on objects that the test passed in
        self.originals: dict[int, tuple[Any, Any]] = {}  # by id: a container, and what it held
        self.sent_files: set[Path] = set()
        self.steps = self.received_bytes = 0
        self.is_open = True
        self.fatal: Exception | None = None  # one that `pytest.raises` must not swallow

    @property
    def is_plain(self) -> bool:
        """Whether nothing passed but data, as arguments and outputs."""
        is_watched = self.terms.hears or self.terms.folder or self.originals
        has_objects = self.handles or any(type(each) is Instance for each in self.shared.values())
        return not (is_watched or has_objects) and all(each.is_direct for each in self.events)

    def close(self) -> None:
        """Put the test's data back as it was, since later tests and students get it too."""
        self.is_open = False
        for container, content in self.originals.values():
            put_content(container, content)

    def act(self, action: str, target: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Take a step, and return its output or raise its exception, as a local object would."""
        if action == "__repr__" and (self.fatal or not self.is_open):
            return f"<{target._opaque.description}>"
        if ACTIONS[action].is_operator:
            self.guard(target, action)
        output = self.take(action, [target, *joined(arguments, keywords)]).result()
        if action == GET and is_a_name_of_data(arguments[0]):
            self.guard(target, arguments[0])
        return output

    def guard(self, handle: Handle, use: str) -> None:
        """Refuse to treat an object as data, unless the test treats the master's object so too.

        In `got.equals(right)` or `abs(got - right) < 0.1`, an object could say what it liked.
        """
        if handle._number not in self.own and not self.is_usual(use):
            opaque = handle._opaque
            wrong = Wrong(f"{handle._text or 'it'} should be data, not {opaque.description}")
            self.fatal = opaque.hold() if opaque.may_be_right or handle._claimed else wrong
            raise self.fatal

    def is_usual(self, use: str) -> bool:
        """Note a use of an object, or a change. Return whether the master's run has it too."""
        terms = self.terms
        terms.asked.add(use)
        if terms.is_guarded and terms.usual is None:
            raise MasterNeeded(self.name)
        return not terms.is_guarded or use in (terms.usual or ())

    def take(self, action: str, operands: list[Any]) -> Event:
        """Take a step, and record it. Raise only if the test cannot go on."""
        if not self.is_open:
            raise Hold("its test uses an object from an earlier test")
        if self.fatal:
            raise self.fatal
        event = self.namer.event(self.name, action, operands, self.terms.is_shown)
        self.events.append(event)
        if len(self.events) > MOST_EVENTS:
            del self.events[MOST_EVENTS // 2]
        try:
            self.complete(event, self.exchange(action, operands))
        except BadData as error:
            event.failure = Failure(BAD_DATA, str(error))
            self.fatal = event.error = Wrong(str(event.failure))
        except (Stopped, Hold) as error:
            self.fatal = error
            raise
        return event

    def exchange(self, action: str, operands: list[Any]) -> Done:
        terms = self.terms
        self.steps += 1
        if self.steps > terms.most_steps:
            raise Stopped(f"was still going after {terms.most_steps:,} steps")
        is_direct = not isinstance(operands[0], Handle)
        constructs = terms.is_class and action == CALL and type(operands[0]) is Name
        step = Step(self.name, action, self.steps == 1, is_direct, constructs)
        done = self.send(step, self.packed(operands), self.received_bytes)
        self.received_bytes += len(done.data) + sum(map(len, done.buffers))
        return done

    def packed(self, operands: list[Any]) -> Buffers:
        terms, packer = self.terms, Packer(self.terms.root, self.terms.folder)
        positional, keywords = split(operands)
        shared, grads = {}, []
        places: list[tuple[int | str, Any]] = [*enumerate(positional), *keywords.items()]
        for place, operand in places:
            for container in changeable_in([operand], partial(is_courses, root=terms.root)):
                if is_tensor(container) and container.is_leaf and container.grad is not None:
                    grads.append((container, container.grad))
                use = f"{terms.test} changes {place}"
                if terms.written_back is None or use in terms.written_back:
                    shared[len(self.origins)] = container
                    self.origins.append((use, place))
        self.shared |= shared
        is_there = terms.folder and Path.cwd().is_relative_to(terms.folder)
        # The files are read only once the paths among the operands have been seen.
        files = Later(lambda: self.files_named(packer.paths))
        return packer.pack((operands, shared, grads, Path.cwd() if is_there else None, files))

    def files_named(self, paths: list[Path]) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for path in paths:
            assert self.terms.folder
            files |= mirror.named_by(path, self.terms.folder)
            self.sent_files |= {self.terms.folder / name for name in files}
        return files

    def complete(self, event: Event, done: Done) -> None:
        """Bring the test's side up to date with a reply, and note it in the event."""
        failure = done.failure
        if failure and failure.name == NOT_RECEIVED and not failure.classes:
            raise Hold("the sandbox could not load what its test passed")
        if failure and failure.name == BAD_DATA:
            raise BadData(failure.text)
        received = Received()
        if done.data or not failure:
            reader = Reader(self.handle_for, self.shared, self.terms.folder)
            received = reader.read(done, self.terms.with_tensors or self.has_tensors())
        self.write_back(received)
        if self.terms.hears:
            sys.stdout.write(done.out)
            sys.stderr.write(done.err)
        changes = [
            (self.name_of(n, event), self.shared[n]) for n, _ in received.changes[:MOST_NOTED]
        ]
        event.note(received, done.out if self.terms.hears else "", changes)
        self.namer.name_handles(event, received.output)
        if failure:
            event.failure, event.error = failure, exception_from(failure)
            if failure.name == STOPPED or isinstance(event.error, Wrong):
                self.fatal = event.error = Wrong(str(failure))

    def name_of(self, number: int, event: Event) -> str:
        """Name the argument that a container was passed in, if that is known."""
        place = self.origins[number][1]
        names = dict(enumerate(self.terms.parameters, 1)) if event.is_direct else {}
        return place if isinstance(place, str) else names.get(place, "an argument")

    def has_unusual_changes(self) -> bool:
        """Whether the answer has changed an argument that the master leaves alone in this test."""
        return bool([each for each in self.changed if not self.is_usual(each)])

    def has_tensors(self) -> bool:
        return "torch" in sys.modules and any(map(is_tensor, self.shared.values()))

    def write_back(self, received: Received) -> None:
        try:
            for number, content in received.changes:
                container = self.shared[number]
                self.changed.add(self.origins[number][0])
                if id(unwrapped(container)) not in self.originals:
                    self.originals[id(unwrapped(container))] = container, content_of(container)
                if isinstance(container, Instance) and isinstance(content, Handle):
                    self.own.add(content._number)
                    vars(content)["_text"] = f"<a {type(container.value).__name__}>"
                put_content(container, content)
            if received.files and (folder := self.terms.folder):
                paths = {name: mirror.inside(folder, name) for name in received.files}
                # A file that the test made and did not pass may be the one to compare with.
                self.sent_files |= {path for path in paths.values() if not path.exists()}
                own = (name for name, path in paths.items() if path in self.sent_files)
                mirror.write_changes({name: received.files[name] for name in own}, folder)
        except Exception as error:
            raise BadData("what it changed cannot be copied back") from error

    def handle_for(self, number: int, *description: Any) -> Handle:
        if number not in self.handles:
            self.handles[number] = new_handle(self.act, number, *description)
        return self.handles[number]


class Later:
    """Is pickled as what a function returns at that moment."""

    def __init__(self, make: Callable[[], dict[str, bytes]]) -> None:
        self.make = make

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.make(),)


def is_a_name_of_data(name: str) -> bool:
    """Whether numbers, text, containers, arrays, tables or tensors have such an attribute."""
    kinds: list[type] = [float, str, list, dict, set, np.ndarray, Path]
    for library, classes in (("pandas", ("DataFrame", "Series")), ("torch", ("Tensor",))):
        if library in sys.modules:
            kinds += [getattr(sys.modules[library], each) for each in classes]
    return not name.startswith("__") and any(hasattr(kind, name) for kind in kinds)
