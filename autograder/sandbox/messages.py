"""The messages between the trusted side and the sandbox, and the channel that carries them."""

import select
import socket
from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec import Struct

from autograder.objects.steps import Buffers, Step
from autograder.values.failures import Failure

Wait = Callable[[int], None]

MAX_FRAME_BYTES = 16_000_000
# No HTML, SVG or JavaScript: what a student displays is opened by the staff.
SHOWN_TYPES = ["text/plain", "image/png", "image/jpeg"]
# What student code is told of the machine, whichever one marks it.
USER = "student"
PROCESSORS = 4


class Setup(Struct):
    """The fork server's settings, sent once when it starts."""

    root: str  # holds `folder`, and the folders that stand in for /tmp and /dev/shm
    folder: str
    temporary: dict[str, list[str]]  # for each of those two, the paths in it that stay in view
    readable: list[str] | None  # None runs code unconfined
    libraries: list[str]
    network: bool
    memory_bytes: int
    disk_bytes: int


class Execute(Struct, tag=True):
    """Run a cell."""

    source: str
    label: str
    is_students: bool  # the student may edit it
    statements: int | None = None  # run only this many, because the next one hung or crashed
    is_given: bool = False  # the instructor wrote it, though the student may edit it
    may_change_folder: bool = False  # for later cells too, as the master's solution does

    @property
    def is_own_work(self) -> bool:
        return self.is_students and not self.is_given


class Look(Struct, tag=True):
    """Get the value of a name in the notebook."""

    name: str


class Call(Struct, tag=True):
    """Call a function once for each encoded tuple of arguments.

    The first call forks the shell. That fork, the probe, serves every request until `Leave`.
    """

    name: str
    arguments: list[bytes]
    watched: tuple[int, ...] = ()  # the places of the arguments to send back with each output
    seconds: float = 0  # if not 0, interrupt the calls after this long
    for_ending: bool = False  # reply with where the one call ended, and not with its output
    forks: bool = True  # if not, the shell itself takes the calls


class Take(Struct, tag=True):
    """Take one step with an answer or its objects, in the probe. Buffers of these sizes follow."""

    step: Step
    sizes: list[int]
    seconds: float = 0
    forks: bool = True

    @property
    def name(self) -> str:
        return self.step.name


class Leave(Struct, tag=True):
    """End the probe, and return to the shell as it was before the first `Call`."""


Request = Execute | Look | Call | Take | Leave


class Output(Struct):
    kind: Literal["stdout", "stderr", "display_data", "execute_result", "error"]
    data: dict[str, str]


class Reply(Struct):
    values: list[bytes | Failure] = []
    outputs: list[Output] = []
    failure: Failure | None = None
    sizes: list[int] = []  # of the buffers that follow


class Channel:
    """Sends and receives length-prefixed messages over a socket.

    For a non-blocking socket, pass `wait`: it is called with a poll event, and must return when the
    socket is ready.
    """

    def __init__(self, connection: socket.socket, wait: Wait = lambda event: None) -> None:
        self.connection = connection
        self.wait = wait

    def send(self, message: object, buffers: Buffers = ()) -> None:
        data = msgspec.msgpack.encode(message)
        for part in (len(data).to_bytes(4) + data, *buffers):
            self.write(memoryview(part))

    def write(self, rest: memoryview) -> None:
        while rest:
            try:
                rest = rest[self.connection.send(rest) :]
            except BlockingIOError:
                self.wait(select.POLLOUT)

    def receive(self) -> bytearray:
        if (length := int.from_bytes(self.read(4))) > MAX_FRAME_BYTES:
            raise ConnectionError("a frame is too long")
        return self.read(length)

    def read(self, count: int) -> bytearray:
        data = bytearray(count)
        rest = memoryview(data)
        while rest:
            try:
                if not (received := self.connection.recv_into(rest)):
                    raise ConnectionError("the other side has gone")
                rest = rest[received:]
            except BlockingIOError:
                self.wait(select.POLLIN)
        return data
