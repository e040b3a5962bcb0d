"""One confined shell, from the trusted side: send it a request, and watch it until it replies."""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Sequence

import msgspec

from autograder.course import Course
from autograder.files import Files, write_file
from autograder.objects.steps import Buffers
from autograder.sandbox.folder import changed_files, empty, versions
from autograder.sandbox.fork_server import ForkServer, NoSandbox
from autograder.sandbox.layout import FLAT, Layout
from autograder.sandbox.messages import Call, Channel, Execute, Reply, Request, Take
from autograder.sandbox.refusals import RefusalLog, Refusals
from autograder.sandbox.watch import MEGABYTE, TooMany, Watch
from autograder.values.failures import OutOfPatience, Stopped

REPLIES = msgspec.msgpack.Decoder(Reply)
FORKS_BETWEEN_COUNTS = 16


class Session:
    """One sandboxed shell, in a fresh working folder that holds `files`.

    If a request raises Stopped, the shell has been killed and the session is closed. What the
    sandbox refuses the shell is added to `found`. `modules` are those of the files that are the
    student's answers.
    """

    def __init__(
        self,
        fork_server: ForkServer,
        files: Files,
        deadline: float,
        found: Refusals | None = None,
        layout: Layout = FLAT,
        modules: Sequence[str] = (),
    ) -> None:
        self.fork_server = fork_server
        self.deadline = deadline
        self.work = fork_server.folder / "work" / layout.work
        self.fill(files, layout)
        self.connection, theirs = socket.socketpair()
        with theirs:
            fork_server.start_shell(theirs)
        self.is_open = True
        self.forks = 0
        self.steps = 0
        greeting, self.listeners, _, _ = socket.recv_fds(self.connection, 1000, 1)
        if not greeting.isdigit():  # its process id, or else why it could not start
            self.close()
            raise NoSandbox(greeting.decode() or "the shell did not start")
        self.connection.setblocking(False)
        self.channel = Channel(self.connection, self.wait)
        self.watch = Watch(int(greeting), fork_server.writable, fork_server.limits)
        self.refusals = RefusalLog(fork_server.folder, {} if found is None else found)
        self.channel.send((str(self.work), modules))

    def fill(self, files: Files, layout: Layout) -> None:
        for folder, mount_points in self.fork_server.writable.items():
            empty(folder, mount_points)
        layout.make(self.fork_server.folder / "work")
        (self.fork_server.folder / "home").mkdir()
        for name, content in files.items():
            write_file(self.work / name, content)
        self.given = versions(self.work)

    def files_made(self) -> dict[str, bytes]:
        """Read the files that the notebook wrote.

        The session must be closed, so that no student's process can swap a file while it is being
        read.
        """
        assert not self.is_open
        if os.path.realpath(self.work) != str(self.work):
            return {}  # the notebook has moved a link to granted data into its place
        return changed_files(self.work, self.given)

    def ask(self, request: Request, buffers: Buffers = (), received_bytes: int = 0) -> Reply:
        """Send a request and return the reply. Raise Stopped on a crash or a broken limit.

        The reply's buffers are left in `self.buffers`. With the `received_bytes` that its test has
        had already, they must fit in the limit on memory.
        """
        if is_timed_anew := not isinstance(request, Take) or request.step.is_timed_anew:
            self.watch.restart()
        reply, has_too_many = Reply(), False
        try:
            self.channel.send(request, buffers)
            reply = REPLIES.decode(self.channel.receive())
            if reply.failure and reply.failure.name == "MemoryError":
                raise self.watch.out_of_memory()  # the shell still holds the memory, so replace it
            self.buffers = self.read_buffers(reply.sizes, received_bytes)
            if isinstance(request, Execute | Call | Take) and is_timed_anew:
                self.watch.check_disk()
        except (ConnectionError, msgspec.MsgspecError, UnicodeError, RecursionError):
            raise self.stop(Stopped(cause_of_death(self.close()))) from None
        except Stopped as stopped:
            has_too_many = isinstance(stopped, TooMany)
            raise self.stop(stopped) from None
        finally:
            if self.listeners:  # an unconfined shell has none, and is refused nothing
                self.refusals.collect(request, reply, has_too_many)
        return reply

    def read_buffers(self, sizes: list[int], received_bytes: int) -> Buffers:
        limit = self.fork_server.limits.memory_mb
        if min(sizes, default=1) <= 0 or received_bytes + sum(sizes) > limit * MEGABYTE:
            raise Stopped(f"gave one test more than the memory limit of {limit} MB")
        return [self.channel.read(size) for size in sizes]

    def stop(self, stopped: Stopped) -> Stopped:
        """Close the session, and return the exception with its count of finished steps."""
        self.close()
        stopped.steps = self.steps
        return stopped

    def wait(self, event: int) -> None:
        """Block until the socket is ready, meanwhile checking limits and approving forks."""
        poll = select.poll()
        poll.register(self.connection, event)
        for listener in self.listeners:
            poll.register(listener, select.POLLIN)
        while True:
            events = dict(poll.poll(max(0, self.watch.next_tick - time.monotonic()) * 1000))
            if time.monotonic() > self.deadline:
                raise OutOfPatience("The notebook as a whole ran for too long to be marked.")
            if self.listeners and events.get(self.listeners[0], 0) & select.POLLIN:
                self.supervise()
            self.watch.tick(is_ready := self.connection.fileno() in events)
            if is_ready:
                return

    def supervise(self) -> None:
        """Answer a call that seccomp has paused, counting the processes now and then.

        RLIMIT_NPROC would be simpler, but it does not apply to root.
        """
        from autograder.sandbox.supervisor import answer  # only Linux has seccomp

        self.forks += 1
        if self.forks % FORKS_BETWEEN_COUNTS == 0:
            self.watch.measure()
        answer(self.listeners[0], self.fork_server.folder)

    def close(self) -> int:
        """Kill the shell, and return its exit status."""
        if not self.is_open:
            return 0
        self.is_open = False
        status, self.steps = self.fork_server.end_shell()
        self.connection.close()
        for listener in self.listeners:
            os.close(listener)
        return status


def cause_of_death(status: int) -> str:
    """Describe a shell's exit status to the student."""
    number = -status if status < 0 else status - 128
    if number == signal.SIGKILL:
        return "was killed, or broke the grader's connection to the notebook"
    if number in signal.valid_signals():
        return f"crashed Python ({signal.strsignal(number)})"
    return "made Python exit"


def for_own_code(course: Course) -> Course:
    """Return the course, with `trust` turned on if this machine has no sandbox.

    This is for running the course's own notebooks, never a student's.
    """
    try:
        with contextlib.closing(ForkServer(course)) as fork_server:
            Session(fork_server, {}, deadline=0).close()
    except NoSandbox:
        return course.with_settings(trust=True)
    return course
