"""Start and control the fork server, which forks one sandboxed shell at a time."""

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
from autograder.sandbox.messages import PROCESSORS, USER, Channel, Setup
from autograder.sandbox.paths import library_folders, readable_paths, temporary_folders
from autograder.sandbox.watch import MEGABYTE

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class NoSandbox(CannotRun):
    def __str__(self) -> str:
        return (
            f"The sandbox cannot be set up here ({self.args[0]}). To run student code unconfined, "
            "pass --trust to foldlab grade, or set `trust: true` in course.yml."
        )


def server_environment(course: Course) -> dict[str, str]:
    """Build the server's environment variables.

    Only those needed to load the same libraries, and those that the course names, are copied from
    the grader's, since the others may hold secrets.
    """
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
        "USER": USER,
        "LOGNAME": USER,
        "PYTHON_CPU_COUNT": str(PROCESSORS),
        # `n_jobs` runs its jobs in turn: each worker would spend a second of the limit on imports.
        "JOBLIB_MULTIPROCESSING": "0",
        **course.passed_variables,
    }


class ForkServer:
    """The trusted side's handle on a fork server process.

    The process starts at once, and loads its libraries in the background.
    """

    def __init__(self, course: Course) -> None:
        settings = course.settings
        self.limits = settings.limits
        if not settings.trust and sys.platform != "linux":
            raise NoSandbox("it needs Linux")
        readable = None if settings.trust else readable_paths(course)
        self.root = Path(tempfile.mkdtemp(prefix="foldlab-")).resolve()
        self.folder = self.root / "own"
        temporary = {} if readable is None else temporary_folders(readable, self.folder)
        # Each folder that a shell can write in, with the names of the server's mount points there.
        self.writable: dict[Path, set[str]] = {self.folder: set()}
        for place, kept in temporary.items():
            mount_points = {Path(path).relative_to(place).parts[0] for path in kept}
            self.writable[self.root / Path(place).name] = mount_points
        for folder in self.writable:
            folder.mkdir()
        ours, theirs = socket.socketpair()
        with theirs:
            self.server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "autograder.sandbox.inside.start",
                    str(theirs.fileno()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=server_environment(course),
                cwd="/",
                start_new_session=True,
            )
        self.control = Channel(ours)
        setup = Setup(
            root=str(self.root),
            folder=str(self.folder),
            temporary=temporary,
            readable=readable,
            libraries=library_folders(),
            network=settings.network,
            memory_bytes=self.limits.memory_mb * MEGABYTE,
            disk_bytes=self.limits.disk_mb * MEGABYTE,
        )
        self.tell(setup)
        self.loaded: set[str] = set()

    def warm(self, modules: list[str]) -> None:
        """Ask the server to import these modules before its next fork, without waiting."""
        if new := [module for module in modules if module not in self.loaded]:
            self.loaded.update(new)
            self.tell(new)

    def start_shell(self, connection: socket.socket) -> None:
        """Fork a shell that talks on this socket."""
        self.tell("start")
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self.control.connection, [b"."], [connection.fileno()])
        self.hear()

    def end_shell(self) -> tuple[int, int]:
        """Kill the shell and its children, and wait for them.

        Returns its exit status, and how many statements or calls of its last request had finished.
        """
        self.tell("end")
        status, steps = self.hear()
        return status, steps

    def tell(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # if it has died, `hear` reports that
            self.control.send(message)

    def hear(self) -> Any:
        """Receive the server's reply. A string is the reason why it cannot work."""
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
        if self.root.exists():  # the server may not chmod, so it can leave files behind
            empty(self.root)
            self.root.rmdir()
