"""Find out what the sandbox refused a shell, so that no student loses marks for it."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from autograder.sandbox.messages import Execute, Reply, Request

# The last two were not found. They are refusals only if the sandbox hid them.
Kind = Literal[
    "file", "link", "metadata", "socket", "call", "program", "pool", "package", "missing", "module"
]

NOTES = "refusals"
OURS = ("autograder", "reference", "source", "tests")  # no honest answer imports these
MAX_NOTES_BYTES = 50_000
# How command-line programs report a refusal.
COMPLAINT = re.compile(
    r"[]:] (Permission denied|Operation not permitted|Read-only file system)\b"
    r"|Could not resolve host|Couldn't connect to server|failure in name resolution"
)
PATH = re.compile(r"(?<![\w.:/])/[^\s'\":’]+")
SHELL_COMMAND = re.compile(r"^\s*(!|%%(bash|sh)\b)", re.MULTILINE)


class Refusal(msgspec.Struct, frozen=True):
    """Something that the sandbox refused. The student's code can put any text in it."""

    kind: Kind
    path: str = ""
    line: str = ""  # the notebook's line that met it
    error: str = ""  # the name of its exception


Refusals = dict[str, list[Refusal]]  # by the label of the cell, or the name of the answer


def complaints(printed: str) -> Iterator[Refusal]:
    """Yield the refusals that a program's output tells of."""
    for line in printed[-MAX_NOTES_BYTES:].splitlines():
        if COMPLAINT.search(line):
            yield Refusal("program", path_in(line))
        elif line.endswith(": No such file or directory"):
            yield Refusal("missing", path_in(line))


def path_in(text: str) -> str:
    """Return the last absolute path in a message, or ""."""
    return str(["", *PATH.findall(text)][-1])


@lru_cache(maxsize=256)
def is_installed(module: str) -> bool:
    """Whether the grader's Python can import a package, as it can one installed as editable."""
    if not module.isidentifier() or module in OURS:
        return False
    finds = "import sys, importlib.util as u; sys.exit(not u.find_spec(sys.argv[1]))"
    return subprocess.run([sys.executable, "-P", "-c", finds, module], check=False).returncode == 0


def without_following_links(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW)  # a notebook can move its links to `read_paths`


class RefusalLog:
    """Gathers one shell's refusals from its notes, and from the programs that it ran."""

    def __init__(self, folder: Path, found: Refusals) -> None:
        self.folder = folder
        self.found = found
        self.read_so_far = {str(folder / NOTES): 0, str(folder / "stderr"): 0}

    def collect(self, request: Request, reply: Reply, has_too_many: bool) -> None:
        """File the refusals since the last request under this one."""
        notes, printed = map(self.read_new, self.read_so_far)
        refusals = [Refusal("pool")] if has_too_many else []
        if notes:
            with contextlib.suppress(OSError):
                (self.folder / NOTES).unlink()  # to make room for the next request's
                self.read_so_far[str(self.folder / NOTES)] = 0
        for note in dict.fromkeys(notes.splitlines()):
            with contextlib.suppress(msgspec.MsgspecError, RecursionError):
                refusals.append(msgspec.json.decode(note.encode(), type=Refusal))
        if isinstance(request, Execute) and SHELL_COMMAND.search(request.source):
            printed += "".join(output.data.get("text", "") for output in reply.outputs)
        refusals = list(map(self.checked, [*refusals, *complaints(printed)]))
        if refusals:
            key = request.label if isinstance(request, Execute) else getattr(request, "name", "")
            self.found[key] = list(dict.fromkeys([*self.found.get(key, []), *refusals]))

    def read_new(self, path: str) -> str:
        """Read the start of what has been added to a file."""
        start = self.read_so_far[path]
        try:
            self.read_so_far[path] = size = os.lstat(path).st_size
            if size <= start:
                return ""
            with open(path, "rb", opener=without_following_links) as file:
                return os.pread(file.fileno(), MAX_NOTES_BYTES, start).decode(errors="replace")
        except OSError:
            return ""

    def checked(self, refusal: Refusal) -> Refusal:
        """Turn a missing file into a refused one if it exists here, as in the real /tmp."""
        if refusal.kind == "module":
            return replace(refusal, kind="package" if is_installed(refusal.path) else "missing")
        path = Path(refusal.path)
        is_outside = path.is_absolute() and not path.is_relative_to(self.folder)
        if refusal.kind == "missing" and is_outside and os.path.exists(path):
            return replace(refusal, kind="file", error="")
        return refusal
