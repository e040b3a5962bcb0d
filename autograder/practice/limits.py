"""Run a student's code quietly, and stop it after a time. Windows has no signal for that."""

import contextlib
import contextvars
import ctypes
import io
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from autograder.values.failures import Overtime

STOP_TRIES = 40  # a bare `except:` may swallow some


class TimeUp(Exception):
    """The time passed. `stack` has each frame that was running, with its line, outermost first."""

    def __init__(self, stack: list[tuple[FrameType, int]]) -> None:
        self.stack = stack


class Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def run_within(seconds: float, call: Callable[[], Any]) -> Any:
    """Return what a call returns, or raise what it raises, or raise TimeUp.

    It runs in a thread of its own, so that stopping it can disturb nothing else.
    """
    outputs: list[Any] = []
    errors: list[BaseException] = []

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                outputs.append(call())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
    with contextlib.redirect_stdout(Silence()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        thread.start()
        try:
            thread.join(seconds)
            if thread.is_alive() and (frame := sys._current_frames().get(thread.ident or 0)):
                raise TimeUp(list(traceback.walk_stack(frame))[::-1])
        finally:
            stop(thread)
    if errors:
        raise errors[0]
    return outputs[0]


def stop(thread: threading.Thread) -> None:
    """Raise Overtime in a thread until it ends. One that waits for ever is left behind."""
    if not thread.is_alive():
        return
    for _ in range(STOP_TRIES):
        if thread.is_alive():
            raise_overtime_in(thread)
            thread.join(0.01)
    # In Python 3.11, traced code hangs from now until some thread has received such an exception.
    with contextlib.suppress(Overtime):
        raise_overtime_in(threading.current_thread())


def raise_overtime_in(thread: threading.Thread) -> None:
    ident, error = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Overtime)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)
