"""Pickle a step's operands for the sandbox, callbacks included, and nothing else of the tests."""

import io
import sys
from functools import cache
from itertools import islice
from pathlib import Path, PurePath
from types import FunctionType, GeneratorType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from autograder.objects.steps import Buffers
from autograder.values.flat import MAX_ITEMS, simplify
from autograder.values.libraries import is_from
from autograder.values.opaque import Live
from autograder.values.verdicts import Hold

STAFF_FOLDERS = ("tests", "reference", "source")


class Name(NamedTuple):
    """Stands for whatever has this name in the notebook."""

    name: str


class NeverSent:
    """The base of the grader's classes that hold answers, or lead to them."""


@cache
def is_in_course(file: str, root: Path | None) -> bool:
    return bool(root) and any(Path(file).is_relative_to(f"{root}/{each}") for each in STAFF_FOLDERS)


def is_courses(value: Any, root: Path | None) -> bool:
    """Whether a function, class or module was written in a course's tests, reference or source."""
    if isinstance(value, FunctionType):
        return is_in_course(value.__code__.co_filename, root)
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
    return module is None or any(is_in_course(str(each), root) for each in places if each)


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """After `pack`, `paths` has each path in the test's `folder` that was passed."""

    def __init__(self, root: Path | None, folder: Path | None) -> None:
        self.file = io.BytesIO()
        self.buffers: list[Any] = []
        super().__init__(self.file, 5, buffer_callback=self.buffers.append)
        self.root = root
        self.folder = folder
        self.paths: list[Path] = []

    def pack(self, value: Any) -> Buffers:
        try:
            self.dump(value)
        except Hold:
            raise
        except Exception as error:
            cause = type(error).__name__
            raise Hold(f"its test passes something that cannot be sent ({cause})") from error
        return [self.file.getbuffer(), *(each.raw() for each in self.buffers)]

    def persistent_id(self, value: Any) -> Any:
        if type(value) is Name:
            return "name", value.name
        value = vars(type(value)).get("_handle", value)  # if the object forwards to one
        if issubclass(type(value), Live):
            return "object", value._number
        if self.folder and isinstance(value, str | PurePath):
            top, found, name = f"{value}/".partition(f"{self.folder}/")
            if found and not top:
                self.paths.append(self.folder / name)
                return "text" if isinstance(value, str) else "path", name
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and is_courses(value, self.root):
            raise Hold(
                f"a callback in its test uses the module {value.__name__}, which would all be sent "
                "to the student's code; import just the function that it needs"
            )
        is_test = type(value).__name__.startswith("Test") and is_courses(type(value), self.root)
        if is_test or isinstance(value, NeverSent):
            what = "self" if is_test else type(value).__name__
            raise Hold(f"a callback in its test uses {what}, which would give the answers away")
        if isinstance(value, GeneratorType):
            return iter, (list(islice(value, MAX_ITEMS)),)
        if isinstance(value, np.number | np.bool) or is_from(value, "sympy", "Number"):
            return type(plain := simplify(value)), (plain,)
        module = sys.modules.get(getattr(value, "__module__", None) or "")
        if module and callable(value) and is_courses(module, self.root):
            cloudpickle.register_pickle_by_value(module)  # the sandbox cannot import it
        return super().reducer_override(value)
