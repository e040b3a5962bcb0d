"""Answer the system calls that seccomp pauses in a shell: its forks and its connections."""

import contextlib
import errno
import os
import socket
from collections.abc import Iterator
from pathlib import Path

from seccompy.notify import AddFdFlag, Listener, Notification, RespFlag
from seccompy.syscalls import AARCH64_SYSCALLS, X86_64_SYSCALLS

SYSTEM_CALLS = {"x86_64": X86_64_SYSCALLS, "aarch64": AARCH64_SYSCALLS}.get(os.uname().machine, {})
FAMILY_BYTES, ADDRESS_BYTES = 2, 110  # of a struct sockaddr_un


def answer(descriptor: int, folder: Path) -> None:
    """Let the paused call go on if it is a fork. If it is a `connect`, make it or refuse it."""
    with contextlib.suppress(OSError), Listener(os.dup(descriptor)) as listener:
        call = listener.recv()
        if call.nr != SYSTEM_CALLS["connect"]:
            listener.respond(call.id, flags=RespFlag.CONTINUE)
            return
        try:
            connect(listener, call, folder)
        except (OSError, ValueError, OverflowError):
            listener.respond(call.id, error=errno.EACCES)
        else:
            listener.respond(call.id)


def connect(listener: Listener, call: Notification, folder: Path) -> None:
    """Connect the caller to a socket in its own folder, as a multiprocessing Manager needs.

    Landlock does not cover a socket's path, and the caller could change the address after it was
    checked. So its call never goes on: its socket is replaced with one that is connected here.
    """
    theirs, pointer, length = call.args[:3]
    with open(f"/proc/{call.pid}/mem", "rb", buffering=0) as memory:
        address = os.pread(memory.fileno(), min(length, ADDRESS_BYTES), pointer)
    path = Path(os.fsdecode(address[FAMILY_BYTES:].partition(b"\0")[0]))
    if not path.is_relative_to(folder) or ".." in path.parts:
        raise PermissionError
    _, _, _, flags, *_ = Path(f"/proc/{call.pid}/fdinfo/{theirs}").read_text().split()
    with socket.socket(socket.AF_UNIX) as ours, pinned(path, folder) as name:
        ours.setblocking(False)  # the student's listener must not be able to stall the grader
        ours.connect(name)
        ours.setblocking(not int(flags, 8) & os.O_NONBLOCK)
        listener.addfd(
            call.id, ours.fileno(), flags=AddFdFlag.SETFD, newfd=theirs, newfd_flags=os.O_CLOEXEC
        )


@contextlib.contextmanager
def pinned(path: Path, folder: Path) -> Iterator[str]:
    """Name a file so that it cannot be swapped. Refuse it if a link to `read_paths` led out."""
    descriptor = os.open(path, os.O_PATH)
    try:
        name = f"/proc/self/fd/{descriptor}"
        if not Path(os.readlink(name)).is_relative_to(folder):
            raise PermissionError
        yield name
    finally:
        os.close(descriptor)
