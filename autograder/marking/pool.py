"""Run marking jobs on a pool of worker processes, one for each core.

Workers are new processes, not forks, because the caller may be the formgrader's web server.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import TypeVar, cast

from autograder.course import CannotRun, Course
from autograder.marking.marker import Marker
from autograder.notebook.master import Master
from autograder.sandbox.fork_server import ONE_THREAD
from autograder.sandbox.paths import readable_paths

T = TypeVar("T")
CRASHED = "The grader's own process died while marking this."


class Worker:
    """A worker process. It is sent a course, then masters, then jobs, and replies to each job."""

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
        """Whether this idle worker can be reused: same sandbox settings, and no error waiting."""
        mine = self.course
        is_same_course = mine.root == course.root and mine.settings == course.settings
        is_same_sandbox = readable_paths(mine) == readable_paths(course)
        return is_same_course and is_same_sandbox and not self.pipe.poll()

    def close(self) -> None:
        self.pipe.close()
        self.process.kill()  # its fork server sees it go, and clears up
        self.process.wait()


SPARES: list[Worker] = []


@contextlib.contextmanager
def head_start(course: Course, master: Master) -> Iterator[None]:
    """Start a spare worker, which prepares this master while the caller loads nbgrader."""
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
    """Yield each job's index and outcome as it finishes. The outcome is None if its worker died."""
    waiting = list(reversed(range(len(jobs))))
    busy: dict[Connection, tuple[int, int | None]] = {}  # by pipe: the job, and the worker's core
    with contextlib.ExitStack() as workers:

        def assign(pipe: Connection | None, core: int | None) -> None:
            """Send the next job down this pipe, or to a new worker if the pipe is None."""
            if pipe is None:
                has_spare = SPARES and SPARES[0].suits(course)
                worker = SPARES.pop() if has_spare else Worker(course, core)
                workers.callback(worker.close)
                pipe = worker.pipe
                pipe.send(masters)
            index = waiting.pop()
            busy[pipe] = index, core
            pipe.send(jobs[index])

        for core in cores_for(len(jobs)):
            assign(None, core)
        while busy:
            pipe = cast(Connection, wait(list(busy))[0])
            index, core = busy.pop(pipe)
            outcome = None
            with contextlib.suppress(EOFError, ConnectionError):
                outcome = pipe.recv()
            if isinstance(outcome, CannotRun):
                raise outcome
            if waiting:
                assign(None if outcome is None else pipe, core)
            yield index, outcome


def cores_for(jobs: int) -> Sequence[int | None]:
    """Choose a core to pin each worker to, or None to leave it unpinned.

    Forks are quicker on their parent's core, so workers are pinned when there is a job for every
    core.
    """
    if not hasattr(os, "sched_getaffinity"):
        return [None] * min(jobs, os.cpu_count() or 1)
    cores = sorted(os.sched_getaffinity(0))
    return cores if jobs >= len(cores) else [None] * jobs


def work(pipe: Connection) -> None:
    """The worker's main loop: prepare a master, take a list of masters, or run a job."""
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
        # Keep reading, or the parent's next send would hit a broken pipe before it saw the error.
        while True:
            pipe.recv()


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        work(Connection(int(sys.argv[1])))
    os._exit(0)
