"""Run a notebook's cells in a shell, and replace the shell if it hangs or crashes."""

import contextlib
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from autograder.files import Files
from autograder.notebook.code import imports_in
from autograder.notebook.master import MasterCell
from autograder.notebook.modules import text_of
from autograder.notebook.repair import Placed
from autograder.notebook.rules import Code, Use, first_use
from autograder.objects.steps import Buffers, Done, Step
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.layout import FLAT, Layout
from autograder.sandbox.messages import Call, Execute, Leave, Look, Reply, Take
from autograder.sandbox.refusals import Refusals
from autograder.sandbox.session import Session
from autograder.values.failures import NOT_CALLABLE, STOPPED, Failure, OutOfPatience, Stopped

UNNUMBERED = "0"  # the label of a cell that the grader adds
MAX_STOPS = 25
MOST_FILES_READ = 50
WALL_LIMITS_IN_ALL = 60


@dataclass
class Conditions:
    """The fork server, files and limits that all the runs of one notebook share."""

    fork_server: ForkServer
    files: Files
    labels: dict[Placed, str]  # each cell's number, for tracebacks and notes
    layout: Layout = FLAT
    may_change_folder: bool = False  # a student's cell may, for the cells that follow too
    modules: Sequence[str] = ()  # the files that the student fills in
    given: Collection[str] = ()  # the files that are not the student's
    cuts: dict[Placed, int] = field(default_factory=dict)  # how many statements a cell may run
    refusals: Refusals = field(default_factory=dict)
    usual: dict[MasterCell, set[str]] = field(default_factory=dict)  # see `Link.guard`
    stops: int = 0  # how many shells have been replaced
    began: float = field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        limits = self.fork_server.limits
        return self.began + WALL_LIMITS_IN_ALL * max(limits.wall_seconds, limits.cpu_seconds, 10)


class Sitting:
    """A shell that recovers from hangs and crashes.

    A new shell replays the cells so far, but stops each short of the statement that killed the last
    one.
    """

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.history: list[Placed] = []
        self.session: Session | None = None
        self.is_forked = False
        self.forks = True  # whether calls are kept apart from the shell
        self.call_seconds = 0.0  # if not 0, calls are interrupted after this long

    def close(self) -> None:
        if self.session:
            self.session.close()

    def shell(self) -> Session:
        """Return the open session, first starting one and replaying the cells if need be."""
        while not (self.session and self.session.is_open):
            conditions = self.conditions
            if conditions.stops > MAX_STOPS:
                raise OutOfPatience(f"It hung or crashed more than {MAX_STOPS} times.")
            if self.session is not None:
                conditions.stops += 1
            self.session = Session(
                conditions.fork_server,
                conditions.files,
                conditions.deadline,
                conditions.refusals,
                conditions.layout,
                conditions.modules,
            )
            self.is_forked = False
            for placed in self.history:
                if self.session.is_open:
                    self.send_cell(self.session, placed)
        return self.session

    def run(self, placed: Placed) -> Reply:
        self.leave()
        reply = self.send_cell(self.shell(), placed)
        self.history.append(placed)
        return reply

    def send_cell(self, session: Session, placed: Placed) -> Reply:
        if placed.cell.is_skipped:
            return Reply()
        cuts = self.conditions.cuts
        # A given cell goes on past a student's module that cannot be imported, as their own would.
        modules = () if placed.is_students else self.conditions.modules
        imports_a_module = any(each[:-3] in imports_in(placed.cell.source) for each in modules)
        request = Execute(
            placed.cell.source,
            self.conditions.labels.get(placed, UNNUMBERED),
            placed.is_students or imports_a_module,
            cuts.get(placed),
            placed.is_given or imports_a_module,
            self.conditions.may_change_folder,
        )
        try:
            return session.ask(request)
        except Stopped as stopped:
            # A replay runs only the statements that finished. If that dies too, it runs one fewer.
            allowed = min(stopped.steps, cuts[placed] - 1) if placed in cuts else stopped.steps
            cuts[placed] = max(0, allowed)
            return Reply(failure=Failure(STOPPED, str(stopped)))

    def look(self, name: str) -> bytes | Failure:
        return self.values(self.shell().ask(Look(name)), 1)[0]

    def call(
        self, name: str, arguments: list[bytes], watched: tuple[int, ...] = ()
    ) -> Sequence[bytes | Failure]:
        session = self.shell()
        self.is_forked = self.forks
        reply = session.ask(Call(name, arguments, watched, self.call_seconds, forks=self.forks))
        return self.values(reply, len(arguments))

    def take(self, step: Step, buffers: Buffers, received_bytes: int) -> Done:
        session = self.shell()
        self.is_forked = self.forks
        request = Take(step, list(map(len, buffers)), self.call_seconds, self.forks)
        reply = session.ask(request, buffers, received_bytes)
        if not (len(reply.values) == 1 and isinstance(data := reply.values[0], bytes)):
            raise session.stop(Stopped("made Python exit"))
        out, err = (
            "".join(each.data.get("text", "") for each in reply.outputs if each.kind == stream)
            for stream in ("stdout", "stderr")
        )
        return Done(data, session.buffers, reply.failure, out, err)

    def first_use(self, name: str, words: Collection[str]) -> Use | None:
        """Find a forbidden word behind an answer, in the cells so far or the student's files."""
        cells = [Code(each.cell.source, each.is_own_work) for each in self.history]
        files, given = self.conditions.files, self.conditions.given
        own = [file for file in files if file.endswith(".py") and file not in given]
        modules = {
            file[:-3]: Code(text_of(files[file]), True, file) for file in own[:MOST_FILES_READ]
        }
        return first_use(name, words, cells, modules)

    def ending(self, name: str, arguments: bytes) -> Failure | None:
        """Repeat a call that gave None, to learn where the function ended."""
        with contextlib.suppress(Stopped):
            call = Call(name, [arguments], for_ending=True, forks=self.forks)
            return self.shell().ask(call).failure
        return None

    def values(self, reply: Reply, count: int) -> Sequence[bytes | Failure]:
        """Return a reply's `count` values. If some are missing, the student's code exited."""
        if reply.failure and reply.failure.name in ("NameError", NOT_CALLABLE):
            return [reply.failure] * count
        if len(reply.values) == count:
            return reply.values
        assert self.session
        raise self.session.stop(Stopped("made Python exit"))

    def leave(self) -> None:
        """End the fork that an exercise was tested in."""
        if self.is_forked and self.session and self.session.is_open:
            self.is_forked = False
            with contextlib.suppress(Stopped):  # the next request replays the notebook
                self.session.ask(Leave())

    def files_made(self) -> dict[str, bytes]:
        return self.session.files_made() if self.session else {}
