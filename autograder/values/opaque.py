"""Placeholders for the objects that cannot leave the sandbox as data."""

from dataclasses import dataclass
from typing import Any

from autograder.values.verdicts import Hold


@dataclass(frozen=True, eq=False)
class Opaque:
    """Stands for an object that is not data. It equals nothing.

    If it `may_be_right`, it is a number, table or formula in a form that the grader cannot read.
    """

    description: str
    may_be_right: bool = False

    def __eq__(self, other: object) -> bool:
        if self.may_be_right or isinstance(other, Opaque):
            raise self.hold()
        return False

    def __hash__(self) -> int:
        return id(self)

    def hold(self) -> Hold:
        return Hold(f"the grader cannot compare {self.description}")


class Live:
    """The base of a handle on an object that is still in the sandbox.

    Its own names start with _, so that they hide none of the object's.
    """

    _opaque: Opaque

    def _as_data(self) -> Any:
        """What stands for the object in a comparison."""
        return self._opaque


FUNCTION = Opaque("a function")


def opaque(value: object, may_be_right: bool = False) -> Opaque:
    return Opaque(f"a {type(value).__name__} object", may_be_right)


def holds_objects(value: object) -> bool:
    """Whether any part of a value is not data. A test's own list may have come to hold itself."""
    waiting, seen = [value], set()
    while waiting:
        if isinstance(part := waiting.pop(), Opaque | Live):
            return True
        if isinstance(part, list | tuple | dict) and id(part) not in seen:
            seen.add(id(part))
            parts = part.values() if isinstance(part, dict) else part
            waiting += [each for each in parts if type(each) not in (int, float, str)]
    return False


def hold_if_unreadable(got: object) -> None:
    """Raise Hold if an answer has an unknown form, which is no reason to call it wrong."""
    got = got._opaque if isinstance(got, Live) else got
    if isinstance(got, Opaque) and got.may_be_right:
        raise got.hold()
