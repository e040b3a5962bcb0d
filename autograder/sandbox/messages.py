"""What the trusted side and the shell say to each other, and how it is framed."""

import socket
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from msgspec import Struct

MAX_FRAME_BYTES = 16_000_000
# No HTML, SVG or JavaScript: what a student displays is opened by the staff.
SHOWN_TYPES = ["text/plain", "image/png", "image/jpeg"]


class Setup(Struct):
    """Sent once, to the fork server."""

    folder: str
    readable: list[str] | None  # None runs code unconfined
    libraries: list[str]
    network: bool
    memory_bytes: int
    disk_bytes: int


class Run(Struct, tag=True):
    source: str
    label: str
    is_students: bool
    statements: int | None = None  # run only so many: the next one stopped the shell before


class Look(Struct, tag=True):
    name: str


class Call(Struct, tag=True):
    """The first call forks the shell. The fork serves every request until `Leave`."""

    name: str
    arguments: list[bytes]


class Leave(Struct, tag=True):
    pass


Request = Run | Look | Call | Leave


class Failure(Struct, frozen=True):
    """An exception in the sandbox. `function` is the student's function that raised it."""

    name: str
    text: str
    function: str = ""

    def __str__(self) -> str:
        return f"{self.name[:60]}: {self.text[:300]}".removesuffix(": ")


class Output(Struct):
    kind: Literal["stdout", "stderr", "display_data", "execute_result", "error"]
    data: dict[str, str]


class Reply(Struct):
    values: list[bytes | Failure] = []
    outputs: list[Output] = []
    failure: Failure | None = None


class Channel:
    """Messages over a socket, each after its length."""

    def __init__(self, connection: socket.socket, wait: Callable[[], None] = lambda: None) -> None:
        self.connection, self.wait = connection, wait
        self.buffer = bytearray()

    def send(self, message: Any) -> None:
        self.connection.sendall(frame(message))

    def receive(self) -> bytes:
        if (length := int.from_bytes(self.read(4))) > MAX_FRAME_BYTES:
            raise ConnectionError("a frame is too long")
        return self.read(length)

    def read(self, count: int) -> bytes:
        while len(self.buffer) < count:
            self.wait()
            if not (chunk := self.connection.recv(65536)):
                raise ConnectionError("the other side has gone")
            self.buffer += chunk
        data = bytes(self.buffer[:count])
        del self.buffer[:count]
        return data


def frame(message: Any) -> bytes:
    data = msgspec.msgpack.encode(message)
    return len(data).to_bytes(4) + data
