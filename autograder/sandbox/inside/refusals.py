"""Inside the sandbox: record each refusal that the notebook meets, even one that it catches.

Libraries try many things and do without them, so a refusal counts only once its exception reaches
the notebook. The notes guard nothing: a student who forges one only gets their work held.
"""

import contextlib
import errno
import linecache
import os
import socket
import subprocess
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

import msgspec

from autograder.sandbox.refusals import MAX_NOTES_BYTES, NOTES, Kind, Refusal, complaints, path_in

REFUSED = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EXDEV, errno.ENOSYS)
# The audit events that Python raises just before an act that the sandbox may refuse.
ACTS = frozenset((
    "open", "sqlite3.connect", "subprocess.Popen", "os.listdir", "os.scandir", "os.mkdir",
    "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.link", "os.truncate", "os.chmod",
    "os.chown", "os.utime", "socket.__new__", "socket.bind", "socket.connect",
    "socket.getaddrinfo", "socket.gethostbyname",
))  # fmt: skip
MAX_TRACED_CALLS = 1000


class Recorder:
    """Records refusals in a file, which the notebook's forks share and which outlasts a crash."""

    active: "Recorder | None" = None

    def __init__(self, folder: str, names: dict[str, Any], network: bool) -> None:
        self.folder = folder
        self.names = names
        self.network = network
        self.act = ""  # the latest one
        self.created = ""  # the file that it was to create, if any
        self.traced_calls = 0

    def start(self) -> None:
        Recorder.active = self
        communicate = subprocess.Popen.communicate

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in ACTS:
                self.before(event, arguments)

        def communicate_and_read(process: Any, *arguments: Any, **options: Any) -> Any:
            outputs = communicate(process, *arguments, **options)
            if process.returncode:
                for refusal in complaints("\n".join(map(as_text, outputs))):
                    self.write(refusal)
            return outputs

        sys.addaudithook(audit)
        subprocess.Popen.communicate = communicate_and_read  # type: ignore[method-assign, assignment]

    def is_notebooks(self, frame: FrameType) -> bool:
        """Whether a frame runs a cell, or a module that lies beside the notebook."""
        return frame.f_globals is self.names or frame.f_code.co_filename.startswith(self.folder)

    def before(self, act: str, arguments: tuple[Any, ...]) -> None:
        """Watch how an act turns out, unless it is part of an import."""
        frame = caller = sys._getframe(1).f_back
        while frame and not self.is_notebooks(frame):
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return
            frame = frame.f_back
        if not (frame and caller):
            return
        path = as_text(arguments[0])
        creates = arguments[2] & os.O_CREAT if act == "open" else act.endswith(("mkdir", "connect"))
        self.act, self.created = act, path if creates else ""
        if act in ("os.chmod", "os.utime") and (
            caller is frame or caller.f_code.co_name == "chmod"
        ):
            self.write(Refusal("metadata", path, line_of(frame)))  # it will seem to succeed
        if act == "os.scandir" and path:  # glob and os.walk pass over a folder that is refused
            try:
                os.listdir(path)
            except OSError as error:
                self.record(error, line_of(frame))
        if sys.gettrace() in (None, self.count_call):
            self.traced_calls = 0
            frame.f_trace = self.see_outcome
            sys.settrace(self.count_call)

    def count_call(self, *_: object) -> None:
        """Stop tracing, which is slow, once the act has been followed by much other work."""
        self.traced_calls += 1
        if self.traced_calls > MAX_TRACED_CALLS:
            sys.settrace(None)

    def see_outcome(self, frame: FrameType, event: str, detail: Any) -> None:
        """Trace the notebook's next event after an act: an exception, a new line or a return."""
        frame.f_trace = None
        sys.settrace(None)
        if event == "exception":
            self.record(detail[1], line_of(frame))

    def record(self, error: BaseException, line: str) -> None:
        """Write down whichever of an exception and its causes may be the sandbox's doing."""
        for cause in causes(error):
            if found := self.explain(cause):
                self.write(Refusal(*found, line, type(cause).__name__))

    def explain(self, error: BaseException) -> tuple[Kind, str] | None:
        """Return the kind of refusal that an exception shows, and its path."""
        if getattr(error, "sqlite_errorname", "") == "SQLITE_CANTOPEN":
            return "missing", os.path.dirname(self.created)
        if isinstance(error, socket.gaierror) and not self.network:
            return "socket", ""
        if isinstance(error, ModuleNotFoundError):
            return "module", str(error.name)
        if not isinstance(error, OSError):
            return None
        path = as_text(error.filename)
        if error.errno in REFUSED:
            if error.filename2 and self.act in ("os.link", "os.symlink"):
                return "link", as_text(error.filename2)
            if path:
                return "file", path
            return "socket" if self.act.startswith("socket.") else "call", ""
        if error.errno not in (None, errno.ENOENT):
            return None
        path = path or path_in(str(error))  # numpy and pandas name it only in their message
        if path == self.created:
            path = os.path.dirname(path)
        elif os.path.exists(path):  # then it is the folder of a rename's target that is missing
            path = os.path.dirname(as_text(error.filename2))
        return ("missing", path) if path else None

    def write(self, refusal: Refusal) -> None:
        path = os.path.join(self.folder, NOTES)
        act, created = self.act, self.created  # opening the notes is an act too
        with contextlib.suppress(OSError, UnicodeError), open(path, "ab") as notes:
            if notes.tell() < MAX_NOTES_BYTES:
                notes.write(msgspec.json.encode(refusal) + b"\n")
        self.act, self.created = act, created


def record_uncaught(error: BaseException) -> None:
    """Record an exception that has ended a cell or a call, since not every act has an event."""
    if recorder := Recorder.active:
        places = [
            at for at in traceback.walk_tb(error.__traceback__) if recorder.is_notebooks(at[0])
        ]
        recorder.record(error, line_of(*places[-1]) if places else "")


def causes(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, and those that led to it or that it groups."""
    found = [error]
    for each in found:
        yield each
        grouped = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        behind = (each.__cause__, each.__context__, *grouped)
        found += [other for other in behind if other is not None and other not in found]


def line_of(frame: FrameType, number: int = 0) -> str:
    return linecache.getline(frame.f_code.co_filename, number or frame.f_lineno).strip()


def as_text(value: object) -> str:
    """Return a path or a program's output as text, and "" for anything else."""
    return os.fsdecode(value) if isinstance(value, str | bytes | os.PathLike) else ""
