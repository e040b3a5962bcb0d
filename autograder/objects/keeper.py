"""Beside the student's code: take each step, and keep the objects that cannot leave as data."""

import contextlib
import io
import pickle
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from autograder.objects import mirror
from autograder.objects.instances import Instance, Kept, unwrapped
from autograder.objects.sharing import content_of, fingerprint, is_changed
from autograder.objects.steps import ACTIONS, MAX_REPLY_BYTES, MAX_REPLY_ITEMS, Buffers, Done, Step
from autograder.values.codec import encode
from autograder.values.failures import BAD_DATA, Failure
from autograder.values.flat import BadData, Budget, is_plain_array
from autograder.values.opaque import Opaque

NOT_RECEIVED = "NotReceived"  # the name of the Failure to load a step's operands
SET_ASIDE = 4_096  # bytes; anything larger is sent as a buffer, with no copy made of it
MOST_WATCHED_LATER = 200  # containers that an object may have kept, and may change in a later step
LARGEST_WATCHED_LATER = 1_000_000  # bytes


class Keeper:
    """`describe` turns an exception into a Failure, with its place in the student's code."""

    def __init__(self, names: dict[str, Any], describe: Callable[[BaseException], Failure]) -> None:
        self.names = names
        self.describe = describe
        self.cleanups = contextlib.ExitStack()
        self.start_test()

    def start_test(self) -> None:
        self.cleanups.close()
        self.objects: list[Any] = []
        self.numbers: dict[int, int] = {}  # by id
        self.classes: set[type] = set()  # whose instances are objects, even if they look like data
        self.watched: dict[int, tuple[Any, Any]] = {}  # by number: a container and its fingerprint
        self.folder: Path | None = None

    def mirror_folder(self) -> Path:
        if self.folder is None:
            self.folder = Path(self.cleanups.enter_context(tempfile.TemporaryDirectory()))
        return self.folder

    def take(self, step: Step, buffers: Buffers) -> Done:
        if step.is_first:
            self.start_test()
        try:
            operands, shared, grads, working, files = Receiver(self, buffers).load()
            for tensor, grad in grads:  # a pickle leaves these out
                tensor.grad = grad
        except Exception as error:
            return Done(failure=Failure(NOT_RECEIVED, type(error).__name__))
        self.watched |= {number: (each, fingerprint(each)) for number, each in shared.items()}
        if files:
            mirror.write_changes(files, self.mirror_folder())
        before = mirror.files_in(self.folder) if self.folder else {}
        output, failure = self.attempt(step, operands, working)
        try:
            done = self.reply(output, before)._replace(failure=failure)
        except BadData as error:
            done = Done(failure=Failure(BAD_DATA, str(error)))
        except Exception as error:  # reading the output ran the student's code
            done = Done(failure=self.describe(error))
        if not self.objects or sum(map(len, buffers)) > LARGEST_WATCHED_LATER:
            self.watched = {n: each for n, each in self.watched.items() if n not in shared}
        later = [item for item in self.watched.items() if not isinstance(item[1][0], Instance)]
        self.watched = dict(later[-MOST_WATCHED_LATER:])
        return done

    def attempt(
        self, step: Step, operands: Any, working: Path | None
    ) -> tuple[Any, Failure | None]:
        try:
            with contextlib.chdir(working) if working else contextlib.nullcontext():
                output = ACTIONS[step.action].do(*operands)
        except BaseException as error:
            failure = replace(self.describe(error), classes=classes_of(type(error)))
            if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
                failure = replace(failure, text=error.args[0][:500])
            return None, failure
        if step.gives_object and type(output).__module__ != "builtins":
            self.classes.add(type(output))
        return output, None

    def reply(self, output: Any, files_before: dict[str, bytes]) -> Done:
        changed = {n: each for n, (each, old) in self.watched.items() if is_changed(each, old)}
        changes = []
        if any(isinstance(each, Instance) for each in changed.values()):
            # They may refer to each other, as an optimiser does to its model, so they all stay.
            instances = {n: it for n, (it, _) in self.watched.items() if isinstance(it, Instance)}
            changes = [(number, Kept(each.value)) for number, each in instances.items()]
        for number, container in changed.items():
            if not isinstance(container, Instance):
                self.watched[number] = container, fingerprint(container)
                changes.append((number, content_of(container)))
        files = mirror.changes_since(files_before, self.folder) if self.folder else {}
        sender = Sender(self)
        return Done(encode((output, changes, files), sender), sender.buffers)

    def keep(self, value: Any, may_be_right: bool) -> Any:
        """Keep an object, and describe it for its handle."""
        number = self.numbers.setdefault(id(value), len(self.objects))
        if number == len(self.objects):
            self.objects.append(value)
        kind = type(value)
        defined = (vars(base) for base in kind.__mro__)
        abilities = sorted({name for names in defined for name in ACTIONS.keys() & names})
        return {"object": [number, list(classes_of(kind)), abilities, may_be_right]}


def classes_of(kind: type) -> tuple[str, ...]:
    return tuple(f"{base.__module__}:{base.__name__}" for base in kind.__mro__[:-1] or [kind])


class Receiver(pickle.Unpickler):
    """Loads what the trusted side sent. Nothing is ever unpickled in the other direction."""

    def __init__(self, keeper: Keeper, buffers: Buffers) -> None:
        super().__init__(io.BytesIO(buffers[0]), buffers=buffers[1:])
        self.keeper = keeper

    def persistent_load(self, reference: Any) -> Any:
        kind, key = reference
        if kind == "name":
            return self.keeper.names[key]
        if kind == "object":
            return self.keeper.objects[key]
        path = self.keeper.mirror_folder() / key
        return path if kind == "path" else str(path)


class Sender(Budget):
    """Flattens a reply, with objects, large arrays and the test's own containers by reference."""

    most_bytes = MAX_REPLY_BYTES

    def __init__(self, keeper: Keeper) -> None:
        super().__init__(MAX_REPLY_ITEMS)
        self.keeper = keeper
        self.buffers: list[memoryview] = []
        self.shared = {id(unwrapped(each)): n for n, (each, _) in keeper.watched.items()}

    def flatten_own(self, value: Any) -> Any:
        keeper = self.keeper
        if type(value) is Kept:
            return keeper.keep(value.value, may_be_right=False)
        if id(value) in self.shared:
            return {"shared": self.shared[id(value)]}
        if type(value) in (list, tuple):
            return None
        if id(value) in keeper.numbers or type(value) in keeper.classes:
            return keeper.keep(value, may_be_right=False)
        if is_plain_array(value) and value.nbytes > SET_ASIDE:
            self.buffers.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return {"buffer": [value.dtype.str, list(value.shape)]}
        if isinstance(value, bytes | bytearray) and len(value) > SET_ASIDE:
            self.buffers.append(memoryview(value))
            return {"buffer": []}
        if keeper.folder and isinstance(value, str | PurePath):
            top, found, name = f"{value}/".partition(f"{keeper.folder}/")
            if found and not top:
                return {"path": [name, isinstance(value, str)]}
        return keeper.keep(value, may_be_right=False) if isinstance(value, Iterator) else None

    def flatten_object(self, value: Any, placeholder: Opaque) -> Any:
        if value is placeholder:  # it is data, but could not be read
            return super().flatten_object(value, placeholder)
        return self.keeper.keep(value, placeholder.may_be_right)
