"""A library's object that a test passes in, such as an estimator, an optimiser or a Mock.

Its state cannot come back as data. So once the student's code has changed it, the test's own object
forwards every use to the one in the sandbox, until the test ends.
"""

import io
import pickle
import types
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

from autograder.objects.steps import ACTIONS, GET
from autograder.values.flat import simplify, take_apart
from autograder.values.libraries import is_tensor
from autograder.values.opaque import Live, Opaque

HEAP_TYPE = 1 << 9  # only the instances of such a class can be given another
set_class = vars(object)["__class__"].__set__  # a Mock has a `__class__` of its own


class Instance(NamedTuple):
    value: Any


class Kept(NamedTuple):
    """Asks a keeper to send a handle on an object."""

    value: Any


def unwrapped(container: Any) -> Any:
    return container.value if isinstance(container, Instance) else container


def is_an_instance(value: Any) -> bool:
    if (
        isinstance(value, type | types.ModuleType | PurePath)
        or not type(value).__flags__ & HEAP_TYPE
    ):
        return False
    is_data = simplify(value) is not value or not isinstance(take_apart(value), Opaque)
    return not is_data and not is_forwarding(value)


def is_forwarding(value: Any) -> bool:
    return "_handle" in vars(type(value))


def checksum(value: Any) -> object:
    """Something that changes if an object does, apart from its tensors, which are watched alone."""
    import cloudpickle  # the sandbox needs it only here, and for callbacks

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: Any) -> int | None:
            return id(part) if is_tensor(part) else None

    try:
        Pickler(file := io.BytesIO()).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
        return object()
    return zlib.crc32(file.getbuffer())


def forward(value: Any, handle: Live) -> None:
    """Give an object a subclass of its class, in which everything is done by the handle."""
    kind = type(value)

    def get(self: Any, name: str) -> Any:
        return kind if name == "__class__" else getattr(handle, name)

    def missing(self: Any, name: str) -> Any:
        raise AttributeError(name)

    def method(name: str) -> Callable[..., Any]:
        return lambda self, /, *rest, **named: getattr(handle, name)(*rest, **named)

    names = (name for name in ACTIONS if name != GET and hasattr(type(handle), name))
    members = {name: method(name) for name in names} | {
        "__getattribute__": get,
        "__getattr__": missing,
        "__repr__": lambda self: f"<a {kind.__name__}>",
        "__slots__": (),
        "_handle": handle,
    }
    set_class(
        value, types.new_class(kind.__name__, (kind,), exec_body=lambda it: it.update(members))
    )
