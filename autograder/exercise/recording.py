"""Learn what a hidden test asks for, by running it on an answer that only takes notes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pytest

from autograder.exercise.answer import Answer
from autograder.exercise.cases import Cases
from autograder.exercise.outcomes import Outcome
from autograder.notebook.master import MasterCell
from autograder.objects.sharing import changeable_in, content_of, put_content
from autograder.values import compare, formulas, reading
from autograder.values.arguments import Arguments, joined
from autograder.values.codec import encode_if_small
from autograder.values.libraries import is_table, is_tensor
from autograder.values.verdicts import Wrong

Approx: Any = type(pytest.approx(0)).__base__


@dataclass
class Equal:
    """The value, a call's output, or an entry of one of those, must equal `want`."""

    arguments: Arguments | None
    path: tuple[int, ...]
    want: Any
    within: float | None = None
    what: str = ""
    is_strict: bool = False  # by Python's ==, and not by `expect`
    is_formula: bool = False


@dataclass
class Matches:
    cases: Cases
    unchanged: Sequence[str]


@dataclass
class Satisfies:
    holds: Callable[..., Any]
    inputs: list[Arguments] | None


@dataclass
class Avoids:
    words: Sequence[str]


Demand = Equal | Matches | Satisfies | Avoids


@dataclass
class Notes:
    demands: list[Demand] = field(default_factory=list)
    batches: list[list[bytes]] = field(default_factory=list)  # the inputs of each trip
    calls: list[bytes] = field(default_factory=list)  # the inputs that were passed one at a time
    shape: reading.Shape | None = None  # the shape in which the value was read as numbers
    length: int | None = None  # how many parts it was divided into
    refused: int | None = None  # which demand to treat as unmet
    meddles: bool = False  # whether to change the arguments, to see if the test minds
    could_meddle: bool = False

    def meets(self, demand: Demand) -> bool:
        self.demands.append(demand)
        return len(self.demands) - 1 != self.refused

    def require(self, demand: Demand) -> None:
        if not self.meets(demand):
            raise Wrong


@dataclass(eq=False)
class Unknown:
    """Stands for the student's value. Any use of it that cannot be noted is a TypeError."""

    notes: Notes
    arguments: Arguments | None = None
    path: tuple[int, ...] = ()

    def __getitem__(self, index: int) -> "Unknown":
        if not isinstance(index, int):
            raise TypeError
        return Unknown(self.notes, self.arguments, (*self.path, index))

    def __eq__(self, want: Any) -> bool:
        if isinstance(want, Unknown):
            raise TypeError
        if isinstance(want, Approx):
            if want.rel is not None and not hasattr(want, "tolerance"):  # one for each entry
                raise TypeError
            within = want.abs if want.rel is None else want.tolerance
            return self.notes.meets(Equal(self.arguments, self.path, want.expected, within))
        return self.notes.meets(Equal(self.arguments, self.path, want, 0, is_strict=True))

    def refuse(self, *_: object) -> NoReturn:
        raise TypeError

    __bool__ = __iter__ = __ne__ = __str__ = refuse
    __array_ufunc__ = None  # so that an array on the left of == leaves the comparison to this

    def read_as(self, shape: reading.Shape) -> "Unknown":
        if self.arguments is None and not self.path:
            self.notes.shape = shape
        return self


class Recorder(Answer):
    def __init__(self, check: MasterCell, notes: Notes, student: str | None) -> None:
        super().__init__(check, None, student)  # type: ignore[arg-type]
        self.notes = notes

    @cached_property
    def found(self) -> Unknown:
        return Unknown(self.notes)

    def earlier(self, name: str) -> Any:
        """Only the id is known, which an exam needs in order to find its paper."""
        if name != "student_id":
            raise TypeError
        return self.student

    @property
    def value(self) -> Unknown:
        return self.found

    def take(self, action: str, *operands: Any) -> NoReturn:
        raise TypeError

    def __call__(self, /, *positional: Any, **keywords: Any) -> Unknown:
        arguments = joined(positional, keywords)
        if not (sent := encode_if_small(arguments)) or self.terms.hears or self.terms.folder:
            raise TypeError
        self.notes.calls.append(sent)
        output = Unknown(self.notes, deepcopy(arguments))
        for container in changeable_in(arguments, lambda _: False):
            if not isinstance(container, list | dict | set | np.ndarray) and not (
                is_table(container) or is_tensor(container)
            ):
                continue
            self.notes.could_meddle = True
            if self.notes.meddles:
                self.cleanups.callback(put_content, container, content_of(container))
                meddle_with(container)
        return output

    def avoids(self, *words: str) -> None:
        self.notes.require(Avoids(words))

    def matches(self, cases: Cases, unchanged: Sequence[str] = ()) -> None:
        if self.terms.hears or self.terms.folder:
            raise TypeError
        if not cases.complete:
            self.notes.batches.append(cases.sent)
        self.notes.require(Matches(cases, unchanged))

    def satisfies(self, holds: Callable[..., Any], inputs: Iterable[Any] | None = None) -> None:
        given = None if inputs is None else [arguments for arguments, _ in self.each(inputs)]
        self.notes.require(Satisfies(holds, given))

    def outcomes(
        self,
        inputs: Sequence[Arguments],
        sent: list[bytes],
        watched: tuple[int, ...] = (),
        needs_more: bool = False,
    ) -> Iterator[Outcome]:
        if self.terms.hears or self.terms.folder:
            raise TypeError
        self.notes.batches.append(sent)
        for arguments, encoded in zip(inputs, sent, strict=True):
            yield Outcome(arguments, encoded, Unknown(self.notes, arguments))


def meddle_with(container: Any) -> None:
    if isinstance(container, list | dict | set | bytearray):
        container.clear()
    elif is_table(container):
        put_content(container, container[:0])
    else:
        put_content(container, (container == 0) * 7 + container * 0)


# The kit's comparisons. Each takes a note if it is given an Unknown.


def expect(got: Any, want: Any, within: float | None = None, what: str = "") -> None:
    if isinstance(got, Unknown):
        got.notes.require(Equal(got.arguments, got.path, want, within, what))
    else:
        compare.expect(got, want, within, what=what)


def expect_formula(got: Any, want: Any) -> Any:
    if isinstance(got, Unknown):
        got.notes.require(Equal(got.arguments, got.path, want, is_formula=True))
        return got
    return formulas.expect_formula(compare.plain(got), want)


def parts(got: Any, count: int | None = None, what: str = "it") -> Any:
    if isinstance(got, Unknown) and count is not None and not got.path:
        got.notes.length = count
        return [got[index] for index in range(count)]
    return got.refuse() if isinstance(got, Unknown) else reading.parts(got, count, what)


def exact(got: Any, shape: reading.Shape = (), what: str = "it") -> Any:
    return got.read_as(shape) if isinstance(got, Unknown) else reading.exact(got, shape, what)


def floats(got: Any, shape: reading.Shape = (), what: str = "it") -> Any:
    return got.read_as(shape) if isinstance(got, Unknown) else reading.floats(got, shape, what)
