"""The trusted side's handle on the sandbox: a fork server, which starts one shell at a time."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from autograder.course import CannotRun, Course
from autograder.sandbox.folder import empty
from autograder.sandbox.messages import Channel, Setup
from autograder.sandbox.paths import library_folders, readable_paths
from autograder.sandbox.watch import MEGABYTE

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class NoSandbox(CannotRun):
    def __str__(self) -> str:
        return (
            f"The sandbox cannot be set up here ({self.args[0]}). To run student code unconfined, "
            "pass --trust to foldlab grade, or set `trust: true` in course.yml."
        )


def server_environment() -> dict[str, str]:
    """Nothing of the grader's, apart from what it takes to load the same libraries."""
    needed = ("HOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
    return {name: os.environ[name] for name in needed if name in os.environ} | {
        **ONE_THREAD,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([*library_folders(), str(Path(__file__).parents[2])]),
        "PYTHONHASHSEED": "0",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONBREAKPOINT": "0",
        "PIP_NO_INDEX": "1",
    }


class ForkServer:
    """Starts warming as soon as it is made."""

    def __init__(self, course: Course) -> None:
        settings, self.limits = course.settings, course.settings.limits
        if not settings.trust and sys.platform != "linux":
            raise NoSandbox("it needs Linux")
        readable = None if settings.trust else readable_paths(course)
        self.folder = Path(tempfile.mkdtemp(prefix="foldlab-")).resolve()
        ours, theirs = socket.socketpair()
        with theirs:
            self.server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "autograder.sandbox.inside.server",
                    str(theirs.fileno()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=server_environment(),
                cwd="/",
                start_new_session=True,
            )
        self.control = Channel(ours)
        sizes = self.limits.memory_mb * MEGABYTE, self.limits.disk_mb * MEGABYTE
        self.tell(Setup(str(self.folder), readable, library_folders(), settings.network, *sizes))
        self.loaded: set[str] = set()

    def warm(self, modules: list[str]) -> None:
        """Have these imported before the next shell starts. It does not wait."""
        if new := [module for module in modules if module not in self.loaded]:
            self.loaded.update(new)
            self.tell(new)

    def start_shell(self, connection: socket.socket) -> int:
        """Fork a shell that talks on this socket. Returns its process id."""
        self.tell("start")
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self.control.connection, [b"."], [connection.fileno()])
        return int(self.hear())

    def end_shell(self) -> tuple[int, int]:
        """Once all its processes are gone: its exit status, and the steps of its last request."""
        self.tell("end")
        status, steps = self.hear()
        return status, steps

    def tell(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `hear` reads its last words
            self.control.send(message)

    def hear(self) -> Any:
        try:
            answer = msgspec.msgpack.decode(self.control.receive())
        except ConnectionError:
            raise CannotRun("The sandbox's fork server has died. Run the command again.") from None
        if isinstance(answer, str):
            raise NoSandbox(answer)
        return answer

    def close(self) -> None:
        self.control.connection.close()
        self.server.wait()
        if self.folder.exists():  # the server cannot clear what needs a chmod first
            empty(self.folder)
            self.folder.rmdir()
