"""The arguments that a call could change in place, so that a test can see that it did.

Both sides have the same list of them. The keeper sends what has changed, and the link writes it
into the test's own objects.
"""

import copy
import inspect
import io
import pickle
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from autograder.objects.instances import (
    Instance,
    checksum,
    forward,
    is_an_instance,
    is_forwarding,
    set_class,
)
from autograder.values.arguments import Keywords
from autograder.values.flat import is_plain_array
from autograder.values.libraries import as_array, is_from, is_table, is_tensor
from autograder.values.opaque import Live

ATOMS = {int, float, str, bool, bytes, type(None)}


class Variable(NamedTuple):
    """A variable that a callback may set, because it is `nonlocal`."""

    function: Any
    place: int

    @property
    def cell(self) -> Any:
        return self.function.__closure__[self.place]


# For each class that is neither data nor written in Python: how to read its state, and to set it.
STATES: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    io.StringIO: (lambda it: (it.getvalue(), it.tell()), lambda it, new: refill(it, *new)),
    io.BytesIO: (lambda it: (it.getvalue(), it.tell()), lambda it, new: refill(it, *new)),
    np.random.Generator: (
        lambda it: it.bit_generator.state,
        lambda it, new: setattr(it.bit_generator, "state", new),
    ),
    np.random.RandomState: (lambda it: it.get_state(), lambda it, new: it.set_state(new)),
}
CONTAINERS = {list, set, bytearray, deque, *STATES}


def refill(file: Any, content: Any, place: int) -> None:
    file.truncate(file.seek(0))
    file.write(content)
    file.seek(min(place, len(content)))


def changeable_in(values: Iterable[Any], is_tests: Callable[[Any], bool]) -> list[Any]:
    """List the containers in some arguments, and in the callbacks and objects of the test's own."""
    found, seen, waiting = [], set(), list(values)
    while waiting:
        value = waiting.pop()
        is_remote = isinstance(value, Live) or is_forwarding(value)
        if type(value) in ATOMS or id(value) in seen or is_remote:
            continue
        seen.add(id(value))
        is_container = type(value) in CONTAINERS or isinstance(value, dict)
        if is_container or is_plain_array(value) or is_table(value) or is_tensor(value):
            found += [] if isinstance(value, Keywords) else [value]
        if isinstance(value, list | tuple | dict):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, MethodType | BuiltinMethodType):
            waiting.append(value.__self__)
        elif isinstance(value, FunctionType) and is_tests(value):
            found += [Variable(value, place) for place in range(len(value.__closure__ or ()))]
            used = inspect.getclosurevars(value)
            waiting += [*used.nonlocals.values(), *used.globals.values()]
        elif is_from(value, "torch.nn", "Module"):
            found.append(Instance(value))
            waiting += [*value.parameters(), *value.buffers()]
        elif is_tests(type(value)) and hasattr(value, "__dict__"):
            waiting.append(vars(value))
        elif not is_container and is_an_instance(value):
            found.append(Instance(value))
    return found


def content_of(container: Any) -> Any:
    """Copy what a container holds now, but not the containers in it."""
    if isinstance(container, Variable):
        return [container.cell.cell_contents]
    if isinstance(container, Instance):
        return type(container.value)
    if type(container) in STATES:
        return STATES[type(container)][0](container)
    if is_tensor(container):
        tensor = container.detach().clone()
        tensor.grad = container.grad if container.is_leaf else None
        return tensor
    if is_table(container) or is_plain_array(container):
        return container.copy()
    return dict(container) if isinstance(container, dict) else copy.copy(container)


def fingerprint(container: Any) -> Any:
    """Something that `is_changed` can compare with later, and that is small for a large array."""
    if isinstance(container, Instance):
        return checksum(container.value)
    if type(container) in STATES:
        return pickle.dumps(content_of(container))
    if is_tensor(container):
        grad = container.grad if container.is_leaf else None
        return [
            fingerprint(np.atleast_1d(as_array(each)))
            for each in (container, grad)
            if each is not None
        ]
    if isinstance(container, np.ndarray):
        return container.shape, zlib.crc32(np.ascontiguousarray(container).data)
    if is_table(container):
        return zlib.crc32(pickle.dumps(container))
    content = content_of(container)
    if isinstance(content, dict | deque):
        content = [*content, *(content.values() if isinstance(content, dict) else ())]
    # With the items too, so that they stay alive and no id is used again.
    return (list(map(id, content)), content) if isinstance(content, list) else content


def is_changed(container: Any, before: Any) -> bool:
    now = fingerprint(container)
    if isinstance(container, list | dict | deque | Variable):
        return bool(now[0] != before[0])
    return bool(now != before)


def put_content(container: Any, content: Any) -> None:
    """Give a container new content. Raise TypeError or ValueError if it is of another kind."""
    if isinstance(container, Variable):
        (container.cell.cell_contents,) = content
    elif isinstance(container, Instance) and isinstance(content, Live):
        forward(container.value, content)
    elif isinstance(container, Instance) and isinstance(content, type):
        set_class(container.value, content)
    elif type(container) in STATES:
        STATES[type(container)][1](container, content)
    elif isinstance(container, deque) and isinstance(content, list | deque):
        container.clear()
        container.extend(content)
    elif is_tensor(container) and is_tensor(content):
        container.data, container.grad = content.detach(), content.grad
    elif is_table(container) and type(content) is type(container):
        container.__init__(content)
    elif is_plain_array(container) and is_plain_array(content):
        container.shape = content.shape
        container[...] = content
    elif isinstance(content, dict | set) and isinstance(container, type(content)):
        container.clear()  # so that a Counter's `update` adds to nothing
        container.update(content)
    elif isinstance(container, list | bytearray) and isinstance(content, list | bytes | bytearray):
        container[:] = content
    else:
        raise TypeError("an argument came back as something else")
