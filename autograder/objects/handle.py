"""A test's handle on an object in the sandbox, and its copy of an exception from there."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from types import FunctionType, GeneratorType
from typing import Any, NoReturn

from autograder.objects.steps import ACTIONS, GET
from autograder.values.failures import Failure
from autograder.values.opaque import Live, Opaque
from autograder.values.verdicts import Wrong

LONGEST = 10**8  # `list` makes room for as many items as an object says that it has
READABLE = ("__name__", "__doc__", "__dict__", "__wrapped__")
# A handle never passes for one of these libraries' values, and an exception never for theirs.
DATA_LIBRARIES = {"builtins", "collections", "datetime", "decimal", "fractions", "numbers"}
DATA_LIBRARIES |= {"numpy", "pandas", "pathlib", "sympy", "typing"}
TEST_LIBRARIES = {"_pytest", "autograder", "bdb", "pluggy", "pytest", "unittest"}
CODE_CLASSES = {"builtins:generator": GeneratorType, "builtins:function": FunctionType}


class NoTruth(Wrong, TypeError):
    """A test asked whether an object is true, which only data may say."""


class Handle(Live):
    """It can be called, indexed and iterated, and has attributes, as far as its object can.

    It equals nothing, and has no truth value.
    """

    _number: int
    _act: Callable[..., Any]  # takes an action and its operands, in the sandbox
    _claimed: type | None  # a library's class that the object says it is an instance of
    _text: str  # how the test came by it, as in `figure.axes[0]`
    _items: list[Any] | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in READABLE:  # numpy and others probe for these
            raise AttributeError(name)
        return self._act(GET, self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._act("__setattr__", self, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` and `inspect.isgenerator` go by."""
        return self._claimed or type(self)

    def __eq__(self, other: object) -> bool:
        if self._opaque.may_be_right and not isinstance(other, Live):
            raise self._opaque.hold()
        return False

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> NoReturn:
        raise NoTruth(f"{self._text} should be True or False, not {self._opaque.description}")

    def __deepcopy__(self, memo: object) -> "Handle":
        return self

    def _as_data(self) -> Any:
        """An iterator can stand for a list of its items."""
        if self._items is None and isinstance(self, Iterator):
            vars(self)["_items"] = list(iter(self.__next__, object()))
        return self._opaque if self._items is None else self._items


def forwarded(action: str) -> Callable[..., Any]:
    def method(self: Handle, /, *arguments: Any, **keywords: Any) -> Any:
        result = self._act(action, self, *arguments, **keywords)
        if action == "__iter__" and type(result) is list:  # a container of the test's own
            return iter(result)
        is_length = type(result) is int and 0 <= result <= LONGEST
        is_text = action in ("__str__", "__repr__")
        if (action == "__len__" and not is_length) or (is_text and type(result) is not str):
            raise Wrong(f"{ACTIONS[action].form.format(self._text)} cannot be used")
        return result

    return method


@lru_cache(maxsize=256)
def handle_class(name: str, abilities: frozenset[str]) -> type[Handle]:
    """Make a class with just these special methods, so that `callable` and the like are right."""
    methods = {each: forwarded(each) for each in abilities - {GET, "__setattr__"} if "__" in each}
    return type(name, (Handle,), methods | {"__hash__": Handle.__hash__})


def new_handle(
    act: Callable[..., Any], number: int, classes: list[str], abilities: list[str], is_odd: bool
) -> Handle:
    """`is_odd` says that the object may be a right number or table, in an unknown form."""
    name = name_of(classes[0])
    handle = object.__new__(handle_class(name, frozenset(ACTIONS.keys() & abilities)))
    known = loaded_classes(classes, DATA_LIBRARIES | TEST_LIBRARIES)
    claimed = CODE_CLASSES.get(classes[0]) or next(known, None)
    if claimed and any(base.__name__ in ("Tensor", "Mapping") for base in claimed.__mro__):
        claimed = None
    if claimed and issubclass(
        claimed, int | float | complex | str | bytes | list | tuple | dict | set
    ):
        claimed = None
    words = {"function": "a function", "method": "a function", "generator": "a generator"}
    opaque = Opaque(words.get(name, "a class" if name == "type" else f"a {name} object"), is_odd)
    vars(handle).update(_number=number, _act=act, _claimed=claimed, _opaque=opaque, _text="")
    return handle


def name_of(full_name: str) -> str:
    name = full_name.rpartition(":")[2][:60]
    return name if name.isidentifier() else "object"


def loaded_classes(full_names: Sequence[str], barred: set[str]) -> Iterator[type]:
    """Yield those of the named classes that this process has. Nothing is imported for them."""
    for full_name in full_names[:20]:
        module, _, name = full_name.partition(":")
        if module.partition(".")[0] not in {*barred, "__main__"} and module in sys.modules:
            found = getattr(sys.modules[module], "__dict__", {}).get(name)
            if isinstance(found, type) and found.__module__ == module:
                yield found


def exception_from(failure: Failure) -> Exception:
    """Make the exception that a Failure tells of. A class of the student's gets a stand-in.

    One that would skip a test or stop the grader is only a wrong answer.
    """
    if any(each.partition(".")[0].partition(":")[0] in TEST_LIBRARIES for each in failure.classes):
        return Wrong(str(failure))
    kind: Any = next(loaded_classes(failure.classes, TEST_LIBRARIES), BaseException)
    is_ours = any(base.__module__.partition(".")[0] in TEST_LIBRARIES for base in kind.__mro__)
    if is_ours or not issubclass(kind, Exception) or issubclass(kind, ExceptionGroup):
        return Wrong(str(failure))
    name = name_of(failure.classes[0])
    if kind.__name__ != name or kind.__module__ != "builtins":
        # A library's `__str__` may need what only its `__init__` sets.
        kind = type(name, (kind,), {"__str__": Exception.__str__})
    error: Exception = kind.__new__(kind)  # type: ignore[call-overload, unused-ignore]
    error.args = (failure.text,) if failure.text else ()
    return error
