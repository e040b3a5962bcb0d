"""Inside the sandbox: interrupt a call that is known to be slow, to see which line it is on."""

import signal
from collections.abc import Callable
from typing import Any

from autograder.sandbox.messages import Call
from autograder.values.codec import call_on
from autograder.values.failures import Overtime


def call_within(function: Callable[..., Any], sent: bytes, request: Call) -> Any:
    """Make one call, and raise Overtime in it if the request has a time that it passes."""
    if not request.seconds:
        return call_on(function, sent, request.watched)

    def interrupt(*_: object) -> None:
        raise Overtime(f"was still running after {request.seconds:g} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, request.seconds)
    try:
        return call_on(function, sent, request.watched)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
