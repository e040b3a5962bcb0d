"""One trusted worker for each core. They are started afresh: the formgrader must not be forked."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

from autograder.course import CannotRun, Course
from autograder.marking.marker import Marker
from autograder.notebook.master import Master
from autograder.sandbox.fork_server import ONE_THREAD
from autograder.sandbox.paths import readable_paths

T = TypeVar("T")
CRASHED = "The grader's own process died while marking this."


class Worker:
    """Is sent a course, then masters, then jobs, and answers each job."""

    def __init__(self, course: Course, core: int | None = None) -> None:
        self.course = course
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                # -P: the working directory may be a student's, and must not be imported from.
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        if core is not None:
            os.sched_setaffinity(self.process.pid, {core})
        self.pipe.send(course)

    def suits(self, course: Course) -> bool:
        """Only if it is confined just as a new one would be. One that has spoken has failed."""
        mine, wanted = ((c.root, c.settings, readable_paths(c)) for c in (self.course, course))
        return mine == wanted and not self.pipe.poll()

    def close(self) -> None:
        self.pipe.close()
        self.process.kill()  # its fork server sees it go, and clears up
        self.process.wait()


SPARES: list[Worker] = []


@contextlib.contextmanager
def head_start(course: Course, master: Master) -> Iterator[None]:
    """A worker gets ready to mark this master while the caller loads nbgrader."""
    with contextlib.closing(Worker(course)) as worker:
        worker.pipe.send(master)
        SPARES.append(worker)
        try:
            yield
        finally:
            SPARES.clear()


def run_jobs(
    course: Course, masters: list[Master], jobs: Sequence[Callable[[Marker], T]]
) -> Iterator[tuple[int, T | None]]:
    """Each job's index and outcome, as they finish. The outcome is None if its worker died."""
    waiting = list(reversed(range(len(jobs))))
    busy: dict[Any, tuple[int, int | None]] = {}  # by pipe: the job, and the worker's core
    with contextlib.ExitStack() as workers:

        def assign(pipe: Connection | None, core: int | None) -> None:
            if pipe is None:
                has_spare = SPARES and SPARES[0].suits(course)
                worker = SPARES.pop() if has_spare else Worker(course, core)
                workers.callback(worker.close)
                (pipe := worker.pipe).send(masters)
            busy[pipe] = (index := waiting.pop()), core
            pipe.send(jobs[index])

        for core in cores_for(len(jobs)):
            assign(None, core)
        while busy:
            pipe: Any = wait(list(busy))[0]
            (index, core), outcome = busy.pop(pipe), None
            with contextlib.suppress(EOFError, ConnectionError):
                outcome = pipe.recv()
            if isinstance(outcome, CannotRun):
                raise outcome
            if waiting:
                assign(None if outcome is None else pipe, core)
            yield index, outcome


def cores_for(jobs: int) -> Sequence[int | None]:
    """One for each worker, or None if it may roam. Forks are quicker on their parent's core."""
    if not hasattr(os, "sched_getaffinity"):
        return [None] * min(jobs, os.cpu_count() or 1)
    cores = sorted(os.sched_getaffinity(0))
    return cores if jobs >= len(cores) else [None] * jobs


def work(pipe: Connection) -> None:
    try:
        marker = Marker(pipe.recv())
        while True:
            match pipe.recv():
                case Master() as master:
                    marker.prepare(master)
                case list(masters):
                    marker.masters = masters
                case job:
                    pipe.send(job(marker))
    except CannotRun as error:
        pipe.send(error)
        while True:
            pipe.recv()  # or the next message would meet a broken pipe before the error is read


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        work(Connection(int(sys.argv[1])))
    os._exit(0)
