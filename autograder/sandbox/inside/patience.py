"""Inside the sandbox: interrupt a call that is known to be slow, to see which line it is on."""

import signal
from collections.abc import Callable
from typing import Any

from autograder.values.failures import Overtime


def within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Make a call, and raise Overtime in it if it takes over so many seconds, unless that is 0."""
    if not seconds:
        return function(*arguments)

    def interrupt(*_: object) -> None:
        raise Overtime(f"was still running after {seconds:g} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
