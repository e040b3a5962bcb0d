"""Stands for the sandbox around a made-up answer, such as a slip.

Those are the course's own code, so they run in this process.
"""

import contextlib
import inspect
import io
import shutil
import tempfile
import textwrap
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.exercise.slips import run_here
from autograder.files import files_under
from autograder.notebook.master import MasterCell
from autograder.notebook.rules import Code, Use, first_use
from autograder.objects.keeper import Keeper
from autograder.objects.steps import Buffers, Done, Step
from autograder.values.codec import encode
from autograder.values.failures import BAD_DATA, Failure
from autograder.values.flat import BadData, at_a_glance

LARGEST_COPIED = 1_000_000  # bytes; a larger given file is linked


@dataclass
class StandIn:
    """For a function or class, `make` is the answer. For a value, it returns the answer."""

    check: MasterCell
    make: Callable[..., Any]
    others: dict[str, Any] = field(default_factory=dict)  # the notebook's other names
    given: Path | None = None  # the folder of the files beside the master
    written: Callable[..., Any] | None = None  # whose source is the answer's code

    @cached_property
    def answer(self) -> Any:
        return self.make if self.check.is_function else self.make()

    def look(self, name: str) -> bytes | Failure:
        value = self.answer if name == self.check.name else self.others.get(name)
        try:
            return encode(at_a_glance(value))
        except BadData as error:
            return Failure(BAD_DATA, str(error))

    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]:
        function = self.answer if callable(self.answer) else self.make
        return [run_here(function, sent, watched) for sent in arguments]

    def ending(self, name: str, arguments: bytes) -> None:
        return None

    @cached_property
    def keeper(self) -> Keeper:
        names = self.others | {self.check.name: self.answer}
        return Keeper(names, lambda error: Failure(type(error).__name__, str(error)))

    @cached_property
    def folder(self) -> tempfile.TemporaryDirectory[str]:
        """A working folder with the given files in it."""
        folder = tempfile.TemporaryDirectory()
        for name, path in files_under(self.given) if self.given else ():
            (copy := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
            if path.stat().st_size > LARGEST_COPIED:
                copy.symlink_to(path)
            else:
                shutil.copyfile(path, copy)
        return folder

    def take(self, step: Step, buffers: Buffers, received_bytes: int) -> Done:
        with (
            contextlib.chdir(self.folder.name),
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):
            done = self.keeper.take(step, list(map(bytearray, buffers)))
        copies = list(map(bytearray, done.buffers))
        return done._replace(buffers=copies, out=out.getvalue(), err=err.getvalue())

    def first_use(self, name: str, words: Collection[str]) -> Use | None:
        if self.written is None:
            return None
        tests = Code(Path(inspect.getfile(self.written)).read_text(encoding="utf-8"), False)
        own = Code(textwrap.dedent(inspect.getsource(self.written)))
        return first_use(self.written.__name__, words, [tests, own], {})

    def close(self) -> None:
        if "folder" in vars(self):
            self.keeper.cleanups.close()
            vars(self).pop("folder").cleanup()
