"""What practice.json holds about each exercise. Values in it are flattened, or sealed."""

import base64
import json
import math
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from autograder.values.flat import Budget, flatten, rebuild

DATA_FILE = "practice.json"
PARTS = ("given", "notebooks", "modules")
Kind = Literal["function", "formula", "value", "choice"]


class Case(NamedTuple):
    """A shown input of a function, and the output that it must give."""

    arguments: Any
    want: Any
    within: float | None
    largest: float
    unchanged: list[int]  # the places of the arguments that it must leave alone
    is_strict: bool  # whether it must be equal by Python's == as well


class Entry(NamedTuple):
    """A sealed value, or the part of it at `path`. For a formula, its value at each place."""

    path: list[int]
    sealed: Any
    within: float | None
    what: str


class Property(NamedTuple):
    """A function in a released file, which raises AssertionError if an answer lacks a property."""

    file: str
    function: str
    inputs: list[Any] | None


class KnownSlip(NamedTuple):
    """For a function with cases, `outputs` has one item for each. Otherwise it is hashed."""

    hint: str
    outputs: Any


@dataclass
class Practice:
    name: str
    kind: Kind
    is_judged: bool  # whether the rest covers all that the hidden tests ask
    parameters: list[str] = field(default_factory=list)
    seconds: float = 0  # how long a call may take
    shape: list[int | None] | None = None
    length: int | None = None
    cases: list[Case] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    places: list[dict[str, str]] = field(default_factory=list)
    kinks_count: bool = False
    properties: list[Property] = field(default_factory=list)
    slips: list[KnownSlip] = field(default_factory=list)
    avoided: list[str] = field(default_factory=list)  # what its code may not name
    module: str = ""  # the file that has the answer, if no cell has

    @property
    def has_inputs(self) -> bool:
        return bool(self.cases) or any(each.inputs for each in self.properties)


@dataclass
class Lesson:
    """The data of one assignment, and the folder that it was released in."""

    folder: Path
    exercises: dict[str, Practice]
    given: list[str]  # the functions in read-only cells, where a mistake is never the student's
    notebooks: list[str]
    modules: list[str]  # the files that students fill in

    def test_of(self, released: Property) -> Callable[..., Any]:
        found: Callable[..., Any] = run_released(self.folder / released.file)[released.function]
        return found


def run_released(path: Path) -> dict[str, Any]:
    """Run a released file, which may import the files beside it, and return its names."""
    known = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    try:
        return runpy.run_path(str(path))
    finally:
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - known:
            if path.with_name(f"{name}.py").exists():  # another lesson may have its own
                del sys.modules[name]


def flat(value: Any) -> Any:
    return flatten(value, Budget(math.inf), 0)


def unflat(stored: Any, with_tensors: bool = False) -> Any:
    return rebuild(stored, Budget(math.inf), 0, with_tensors)


def lesson_text(lesson: Lesson) -> str:
    """Write JSON with a line for each exercise, so that a change to one shows as one."""

    def written(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), default=bytes_as_text)

    exercises = ",\n".join(written(vars(each)) for each in lesson.exercises.values())
    rest = ",".join(f'"{part}":{written(getattr(lesson, part))}' for part in PARTS)
    return f'{{{rest},"exercises":[\n{exercises}\n]}}\n'


def bytes_as_text(value: bytes) -> dict[str, str]:
    return {"bytes": base64.b64encode(value).decode()}


def bytes_from_text(stored: dict[str, Any]) -> Any:
    return base64.b64decode(stored["bytes"]) if stored.keys() == {"bytes"} else stored


def read_lesson(text: str, folder: Path) -> Lesson:
    stored = json.loads(text, object_hook=bytes_from_text)
    rows = {"cases": Case, "entries": Entry, "properties": Property, "slips": KnownSlip}
    exercises = {}
    for fields in stored["exercises"]:
        fields |= {name: [kind(*row) for row in fields[name]] for name, kind in rows.items()}
        exercises[fields["name"]] = Practice(**fields)
    return Lesson(folder, exercises, *(stored[part] for part in PARTS))
