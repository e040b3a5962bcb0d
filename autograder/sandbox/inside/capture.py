"""Inside the sandbox: an IPython shell whose output is collected, within bounds."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import traceback
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from types import FrameType
from typing import Any, Literal

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox.inside.refusals import record_uncaught
from autograder.sandbox.messages import SHOWN_TYPES, Output
from autograder.values.failures import STOPPED, Failure, Overtime
from autograder.values.places import failure_from

MAX_PRINTED = 50_000
MAX_DISPLAYED = 4_000_000
STUDENT_FILE, GIVEN_FILE = "<your cell", "<given cell"


class Collector:
    """Collects one cell's outputs, and its exception if it raises one."""

    def __init__(self) -> None:
        self.items: list[Output] = []
        self.failure: Failure | None = None
        # Each stream has its own limit, so that a flood on stdout cannot hide a test's stderr.
        self.printable = {"stdout": MAX_PRINTED, "stderr": MAX_PRINTED}
        self.displayable = MAX_DISPLAYED

    def write(self, kind: Literal["stdout", "stderr"], text: str) -> None:
        if kind == "stderr" and is_incidental():
            kind = "stdout"  # nbgrader scores stderr as 0, but a warning is not a wrong answer
        if (room := self.printable[kind]) <= 0 or not text:
            return
        text = clean(text[:room]) + ("\n... output truncated ...\n" if len(text) >= room else "")
        self.printable[kind] -= len(text)
        if self.items and self.items[-1].kind == kind:
            self.items[-1].data["text"] += text
        else:
            self.items.append(Output(kind, {"text": text}))

    @contextlib.contextmanager
    def from_programs(self, is_students: bool) -> Iterator[None]:
        """Collect what the cell's subprocesses write to stderr, which is a file."""
        start = 0
        with contextlib.suppress(OSError):  # a cell may have closed it
            start = os.fstat(2).st_size
        yield
        with contextlib.suppress(OSError):
            text = os.pread(2, MAX_PRINTED, start).decode(errors="replace")
            self.write("stdout" if is_students else "stderr", text)

    def show(self, kind: Literal["display_data", "execute_result"], data: dict[str, Any]) -> None:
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


def is_incidental() -> bool:
    """Whether what is being written is a warning, or comes from the student's own code."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(file.startswith(STUDENT_FILE) or file.endswith("warnings.py") for file in files)


def describe(error: BaseException) -> Failure:
    """Convert an exception to a Failure, with its place in the student's code."""
    record_uncaught(error)
    text = clean(str(error)[:500])
    if isinstance(error, SystemExit):
        text = "it calls exit()"
    elif isinstance(error, MemoryError):
        text = "it ran out of memory"
    failure = failure_from(error, text, is_students)
    return replace(failure, name=STOPPED) if isinstance(error, Overtime) else failure


def is_students(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(STUDENT_FILE)


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, outputs: Collector, kind: Literal["stdout", "stderr"]) -> None:
        self.outputs = outputs
        self.kind = kind

    def write(self, text: str) -> int:
        self.outputs.write(self.kind, text)
        return len(text)


class Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        Shell.outputs.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class Shell(InteractiveShell):
    outputs = Collector()

    @classmethod
    def start(cls, scratch: str) -> "Shell":
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"colors": "nocolor"})
        with tempfile.TemporaryDirectory(dir=scratch) as profile:  # not the grader's own
            shell = cls.instance(config=config, ipython_dir=profile, display_pub_class=Publisher)
        shell.display_formatter.active_types = SHOWN_TYPES  # type: ignore[union-attr]
        return shell

    def collect(self) -> Collector:
        """Start collecting a new cell's output. This also restores stdout and stderr."""
        Shell.outputs = Collector()
        sys.stdout, sys.stderr = Stream(self.outputs, "stdout"), Stream(self.outputs, "stderr")
        return self.outputs

    def show_result(self, value: Any, source: str) -> None:
        is_silenced = ";" in source and self.displayhook.semicolon_at_end_of_expression(source)
        if value is not None and not is_silenced and self.display_formatter:
            self.user_ns["_"] = value
            self.outputs.show("execute_result", self.display_formatter.format(value)[0])

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """Record an error that a magic such as %run reports instead of raising."""
        if error := (exc_tuple or sys.exc_info())[1]:
            self.outputs.fail(error)

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        """Run `!command` through a pipe, where IPython would open a terminal."""
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        with subprocess.Popen(
            command, shell=True, errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            while process.stdout and (chunk := process.stdout.read(65536)):
                sys.stdout.write(chunk)
        self.user_ns["_exit_code"] = process.returncode

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing: `%matplotlib` asks for an event loop, but there is no screen."""

    def ask_exit(self) -> None:
        raise SystemExit

    def init_virtualenv(self) -> None:
        """Do nothing: IPython would add to sys.path, which is already set."""
