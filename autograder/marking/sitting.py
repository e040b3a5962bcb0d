"""One run through a notebook, which survives whatever ends its shell."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.files import Files
from autograder.notebook.repair import Placed
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.messages import Call, Execute, Leave, Look, Reply
from autograder.sandbox.session import Session
from autograder.values.failures import STOPPED, Failure, OutOfPatience, Stopped

MAX_STOPS = 25
WALL_LIMITS_IN_ALL = 60


@dataclass
class Conditions:
    """What all the runs through one notebook share."""

    sandbox: ForkServer
    files: Files
    labels: dict[Placed, str]
    cuts: dict[Placed, int] = field(default_factory=dict)  # statements that a cell may run
    stops: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        limits = self.sandbox.limits
        return self.began + WALL_LIMITS_IN_ALL * max(limits.wall_seconds, limits.cpu_seconds, 10)


class Sitting:
    """After a hang or a crash, a new shell replays the cells so far, short of what caused it."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.history: list[Placed] = []
        self.session: Session | None = None
        self.is_forked = False

    def close(self) -> None:
        if self.session:
            self.session.close()

    def shell(self) -> Session:
        while not (self.session and self.session.is_open):
            given = self.conditions
            if given.stops > MAX_STOPS:
                raise OutOfPatience(f"It hung or crashed more than {MAX_STOPS} times.")
            given.stops += self.session is not None
            self.session = Session(given.sandbox, given.files, given.deadline)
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
        cuts, label = self.conditions.cuts, self.conditions.labels.get(placed, "0")
        try:
            return session.ask(
                Execute(placed.cell.source, label, placed.is_students, cuts.get(placed))
            )
        except Stopped as stopped:
            # A replay runs the statements that finished. If it dies too, one fewer each time.
            cuts[placed] = max(0, min(stopped.steps, cuts.get(placed, stopped.steps + 1) - 1))
            return Reply(failure=Failure(STOPPED, str(stopped)))

    def look(self, name: str) -> bytes | Failure:
        return self.values(self.shell().ask(Look(name)), 1)[0]

    def call(self, name: str, arguments: list[bytes]) -> Sequence[bytes | Failure]:
        session = self.shell()
        self.is_forked = True
        return self.values(session.ask(Call(name, arguments)), len(arguments))

    def values(self, reply: Reply, count: int) -> Sequence[bytes | Failure]:
        if reply.failure and reply.failure.name == "NameError":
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
