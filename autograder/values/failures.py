"""What comes back from a student's code in place of a value."""

from msgspec import Struct

STOPPED = "Stopped"  # the name of a Failure that stands for a `Stopped`


class Failure(Struct, frozen=True):
    """An exception in the sandbox. `function` is the student's function that raised it."""

    name: str
    text: str
    function: str = ""

    def __str__(self) -> str:
        return f"{self.name[:60]}: {self.text[:300]}".removesuffix(": ")


class Stopped(Exception):
    """The shell had to be ended. The message continues a sentence that begins "It ..."."""

    steps = 0  # the statements or calls that finished first


class OutOfPatience(Exception):
    """The whole submission is past a limit that no ordinary accident reaches."""
