"""Read a keeper's reply. Every part is checked, since the student's code could have forged it."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autograder.objects import mirror
from autograder.objects.instances import unwrapped
from autograder.objects.steps import MAX_REPLY_BYTES, MAX_REPLY_ITEMS, Done
from autograder.values.codec import decode
from autograder.values.flat import ARRAY_TYPES, BadData, Budget

MOST_CLASSES = 100
MOST_OBJECTS = 20_000  # in one reply


class Received(NamedTuple):
    output: Any = None
    changes: list[
        tuple[Any, Any]
    ] = []  # the number of each container that changed, and its content
    files: mirror.Changes = {}


class Reader(Budget):
    """`handle_for` makes a handle, from an object's number, classes and abilities."""

    most_bytes = MAX_REPLY_BYTES
    own_tags = ("object", "shared", "buffer", "path")

    def __init__(
        self, handle_for: Callable[..., Any], shared: Mapping[int, Any], folder: Path | None
    ) -> None:
        super().__init__(MAX_REPLY_ITEMS)
        self.handle_for = handle_for
        self.shared = shared
        self.folder = folder

    def read(self, done: Done, with_tensors: bool) -> Received:
        self.buffers = iter(done.buffers)
        match decode(done.data, with_tensors, self):
            case output, list(changes), dict(files):
                is_known = all(is_change(each, self.shared) for each in changes)
                if is_known and all(isinstance(each, bytes | None) for each in files.values()):
                    return Received(output, changes, files)
        raise BadData("the value is not plain data")

    def rebuild_own(self, tag: str, content: Any) -> Any:
        match tag, content:
            case "object", [int(number), [str(), *_] as classes, list(abilities), bool(is_odd)]:
                self.spend(MAX_REPLY_ITEMS // MOST_OBJECTS, 0)
                if all(isinstance(each, str) for each in (*classes, *abilities)):
                    return self.handle_for(number, classes[:MOST_CLASSES], abilities, is_odd)
            case "shared", int(number):
                self.spend(MAX_REPLY_ITEMS // MOST_OBJECTS, 0)
                return unwrapped(self.shared[number])
            case "buffer", []:
                return bytes(next(self.buffers))
            case "buffer", [str(dtype), list(shape)] if dtype in ARRAY_TYPES and len(shape) < 9:
                if math.prod(shape) and min(shape) > 0:
                    return np.frombuffer(next(self.buffers), dtype).reshape(shape)
            case "path", [name, bool(is_text)] if self.folder:
                path = mirror.inside(self.folder, name)
                return str(path) if is_text else path
        raise BadData("the value is not plain data")


def is_change(change: Any, shared: Mapping[int, Any]) -> bool:
    is_pair = isinstance(change, tuple) and len(change) == 2
    return is_pair and type(change[0]) is int and change[0] in shared
