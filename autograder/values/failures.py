"""The ways in which a student's code can fail to give a value."""

from dataclasses import dataclass

STOPPED = "Stopped"  # the name of a Failure that stands for a `Stopped`
BAD_DATA = "BadData"  # the name of the Failure to give a value within the limits
NOT_CALLABLE = "NotCallable"  # the name of the Failure to call an answer that is no function
# The names of the Failures that say why a call gave None.
RETURNED_NONE, MISSED_RETURNS, HAS_NO_RETURN = "ReturnedNone", "MissedReturns", "HasNoReturn"


@dataclass(frozen=True)
class Failure:
    """An exception from a student's code, and the innermost place in that code that it passed."""

    name: str
    text: str
    function: str = ""
    line: int = 0  # counted in its cell
    code: str = ""  # the text of that line
    names: str = ""  # what the names on that line held
    file: str = ""  # the student's file that has the line, if it is not in a cell
    classes: tuple[str, ...] = ()  # the full names of the exception's class and its bases

    def __str__(self) -> str:
        return f"{self.name[:60]}: {self.text[:300]}".removesuffix(": ")


class Stopped(Exception):
    """The shell hung, crashed or passed a limit, and was killed.

    The message is a sentence without its subject, such as "made Python exit".
    """

    steps = 0  # how many statements or calls finished before it was stopped


class Overtime(BaseException):
    """A test's time limit has passed. It is not an Exception, so that no library swallows it."""


class MasterNeeded(BaseException):
    """A test cannot go on until it is known what it asks of the master's objects."""


class OutOfPatience(Exception):
    """The submission as a whole took too long, or crashed too often, to be marked."""
