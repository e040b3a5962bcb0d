"""Inside the sandbox: collect what a cell prints, displays and raises, within bounds."""

import contextlib
import io
import linecache
import os
import re
import sys
import traceback
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from types import FrameType
from typing import Any, Literal

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher

from autograder.sandbox.inside.refusals import record_uncaught
from autograder.sandbox.messages import SHOWN_TYPES, Output
from autograder.values.failures import STOPPED, Failure, Overtime
from autograder.values.places import failure_from

IN_A_TEST = re.compile(r"\bTest\w+\.[\w.<>]*<locals>\.")  # before the name of a callback
MAX_PRINTED = 50_000
MAX_DISPLAYED = 4_000_000
STUDENT_FILE, GIVEN_FILE = "<your cell", "<given cell"
MODULES: set[str] = set()  # the paths of the files that the student fills in


class Collector:
    """Collects the running cell's outputs, and its exception if it raises one."""

    def __init__(self) -> None:
        self.start_cell()

    def start_cell(self, is_students: bool = False, is_step: bool = False) -> None:
        self.is_students = is_students
        self.is_step = is_step  # of a hidden test, which may read each stream
        self.failure: Failure | None = None
        self.clear()

    def clear(self) -> None:
        self.items: list[Output] = []
        self.is_clear_due = False  # `clear_output(wait=True)` clears when the next output comes
        # Each stream has its own limit, so that a flood on stdout cannot hide a test's stderr.
        self.printable = {"stdout": MAX_PRINTED, "stderr": MAX_PRINTED}
        self.displayable = MAX_DISPLAYED

    def write(self, kind: Literal["stdout", "stderr"], text: str) -> None:
        if kind == "stderr" and not self.is_step and is_incidental():
            kind = "stdout"  # nbgrader scores stderr as 0, but a warning is not a wrong answer
        if self.is_clear_due and text:
            self.clear()
        if (room := self.printable[kind]) <= 0 or not text:
            return
        text = clean(text[:room]) + ("\n... output truncated ...\n" if len(text) >= room else "")
        self.printable[kind] -= len(text)
        if self.items and self.items[-1].kind == kind:
            self.items[-1].data["text"] += text
        else:
            self.items.append(Output(kind, {"text": text}))

    @contextlib.contextmanager
    def from_programs(self) -> Iterator[None]:
        """Collect what the cell's subprocesses write to stderr, which is a file."""
        start = 0
        with contextlib.suppress(OSError):  # a cell may have closed it
            start = os.fstat(2).st_size
        yield
        with contextlib.suppress(OSError):
            text = os.pread(2, MAX_PRINTED, start).decode(errors="replace")
            self.write("stdout" if self.is_students else "stderr", text)

    def show(self, kind: Literal["display_data", "execute_result"], data: dict[str, Any]) -> None:
        if self.is_clear_due:
            self.clear()
        shown = {
            mime: b64encode(content).decode() if isinstance(content, bytes) else clean(str(content))
            for mime, content in data.items()
            if mime in SHOWN_TYPES
        }
        self.displayable -= 1000 + sum(map(len, shown.values()))
        if shown and self.displayable > 0:
            self.items.append(Output(kind, shown))

    def fail(self, error: BaseException) -> None:
        """Record an exception, with a traceback that shows only the notebook's own lines."""
        self.failure = failure = describe(error)
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if frame.filename.startswith((STUDENT_FILE, GIVEN_FILE))]
        lines = [*traceback.format_list(ours[-8:]), *traceback.format_exception_only(error)]
        trace = clean("".join(line[:2000] for line in lines[:40]))
        details = {"name": failure.name, "text": failure.text, "trace": trace}
        self.items.append(Output("error", details))


def clean(text: str) -> str:
    """Replace lone surrogates, which cannot be encoded."""
    return text.encode(errors="replace").decode()


def running_files() -> Iterator[str]:
    """Yield the file name of each call in progress, innermost first."""
    return (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))


def is_from_student() -> bool:
    """Whether the innermost of the notebook's lines that are running is one of the student's."""
    ours = (f for f in running_files() if f.startswith((STUDENT_FILE, GIVEN_FILE)) or f in MODULES)
    return not next(ours, GIVEN_FILE).startswith(GIVEN_FILE)


def is_incidental() -> bool:
    """Whether what is being written comes from the student's code, or is a library's warning."""
    if is_from_student():
        return True
    stack = list(traceback.walk_stack(None))
    is_warning = [frame.f_code.co_filename.endswith("warnings.py") for frame, _ in stack]
    if not any(is_warning):
        return False
    # A test that calls `warn` itself is reporting a wrong answer.
    frame, line = stack[len(stack) - is_warning[::-1].index(True)]
    file = frame.f_code.co_filename
    return not (file.startswith(GIVEN_FILE) and "warn(" in linecache.getline(file, line))


def describe(error: BaseException) -> Failure:
    """Convert an exception to a Failure, with its place in the student's code."""
    record_uncaught(error)
    text = IN_A_TEST.sub("", clean(str(error)[:500]))
    if isinstance(error, SystemExit):
        text = "it calls exit()"
    elif isinstance(error, MemoryError):
        text = "it ran out of memory"
    failure = failure_from(error, text, is_students)
    return replace(failure, name=STOPPED) if isinstance(error, Overtime) else failure


def is_students(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return file.startswith(STUDENT_FILE) or file in MODULES


class Stream(io.TextIOBase):
    """sys.stdout or sys.stderr. Whoever keeps it, as `logging` does, writes to the running cell."""

    encoding = "UTF-8"

    def __init__(self, name: Literal["stdout", "stderr"]) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        OUTPUTS.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        """Return a descriptor that leads to no cell, as ipykernel's does."""
        return 1

    def close(self) -> None:
        """Stay open for the cells that follow."""


class Publisher(DisplayPublisher):
    """Takes what a cell passes to `display`."""

    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        OUTPUTS.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        if is_from_student() and not OUTPUTS.is_students:
            return  # an answer may not wipe out what its test has reported
        if wait:
            OUTPUTS.is_clear_due = True
        else:
            OUTPUTS.clear()


class ResultHook(DisplayHook):
    """Takes a cell's result, and prints no prompt around it."""

    exec_result = None  # as a trait, it would be slow to set

    def quiet(self) -> bool:
        cell = self.shell.history_manager.input_hist_parsed[-1]  # type: ignore[union-attr]
        # IPython tokenizes the whole cell to find a last semicolon, which is slow.
        return ";" in cell and bool(super().quiet())  # type: ignore[no-untyped-call]

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        OUTPUTS.show("execute_result", format_dict)

    def start_displayhook(self) -> None:
        pass

    def write_output_prompt(self) -> None:
        pass

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        pass


OUTPUTS = Collector()
STDOUT, STDERR = Stream("stdout"), Stream("stderr")
