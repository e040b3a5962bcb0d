"""One trusted worker for each core. They are started afresh: the formgrader must not be forked."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Protocol, TypeVar

from autograder.course import CannotRun, Course
from autograder.marking.marker import Marker
from autograder.notebook.master import Master
from autograder.sandbox.client import ONE_THREAD
from autograder.sandbox.paths import readable_paths

T = TypeVar("T", covariant=True)
CRASHED = "The grader's own process died while marking this."
SPARES: list[tuple[Course, Connection]] = []


class Job(Protocol[T]):
    def run(self, marker: Marker, masters: list[Master]) -> T: ...


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    course: Course, masters: list[Master], jobs: Sequence[Job[T]], private: tuple[Path, ...] = ()
) -> Iterator[tuple[int, T | None]]:
    """Each job's index and outcome, as they finish. The outcome is None if its worker died."""
    waiting = list(reversed(range(len(jobs))))
    busy: dict[Connection, int] = {}
    workers: list[subprocess.Popen[bytes]] = []

    def assign(connection: Connection | None) -> None:
        if not waiting:
            return connection.close() if connection else None
        if connection is None and (connection := take_spare(course, private)):
            connection.send(masters)
        if connection is None:
            connection = start_worker(workers)
            connection.send((course, masters, private))
        busy[connection] = waiting.pop()
        return connection.send(jobs[busy[connection]])

    try:
        for _ in range(core_count()):
            assign(None)
        while busy:
            for connection in wait(list(busy)):
                assert isinstance(connection, Connection)
                index = busy.pop(connection)
                try:
                    outcome = connection.recv()
                except (EOFError, ConnectionError):
                    outcome = None
                if isinstance(outcome, CannotRun):
                    raise outcome
                assign(None if outcome is None else connection)
                yield index, outcome
    finally:
        for worker in workers:
            worker.kill()  # its fork server sees it go, and clears up
            worker.wait()


@contextlib.contextmanager
def head_start(course: Course, master: Master) -> Iterator[None]:
    """A worker gets ready to mark this master while the caller loads nbgrader."""
    workers: list[subprocess.Popen[bytes]] = []
    with start_worker(workers) as connection:
        connection.send((course, [], ()))
        connection.send(master)
        SPARES.append((course, connection))
        try:
            yield
        finally:
            SPARES.clear()
            workers[0].kill()
            workers[0].wait()


def take_spare(course: Course, private: tuple[Path, ...]) -> Connection | None:
    """Only if it is confined just as a new one would be. One that has spoken up has failed."""
    if SPARES and readable_paths(course) == readable_paths(course, private):
        started_for, connection = SPARES.pop()
        if started_for == course and not connection.poll():
            return connection
    return None


def start_worker(workers: list[subprocess.Popen[bytes]]) -> Connection:
    ours, theirs = socket.socketpair()
    # -P: the working directory may be a student's, and must not be imported from.
    command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
    with theirs:
        workers.append(
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        )
    return Connection(ours.detach())


def work(connection: Connection) -> None:
    course, masters, private = connection.recv()
    try:
        marker = Marker(course, private)
        while True:
            match connection.recv():
                case Master() as master:
                    marker.prepare(master)
                case list() as masters:
                    pass
                case job:
                    connection.send(job.run(marker, masters))
    except CannotRun as error:
        connection.send(error)
        connection.recv()


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        work(Connection(int(sys.argv[1])))
    os._exit(0)
