"""Inside the sandbox: answer the trusted side's requests, one at a time."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import msgspec

from autograder.objects.keeper import Keeper
from autograder.objects.steps import Done
from autograder.sandbox.inside.capture import (
    MODULES,
    OUTPUTS,
    STDERR,
    STDOUT,
    describe,
    is_students,
)
from autograder.sandbox.inside.kernel import Shell
from autograder.sandbox.inside.patience import within
from autograder.sandbox.inside.undo import folder_restored, hooks_restored, restore_methods
from autograder.sandbox.messages import Call, Channel, Execute, Leave, Look, Reply, Request, Take
from autograder.values.codec import call_on, encode
from autograder.values.failures import NOT_CALLABLE, STOPPED, Failure, Overtime
from autograder.values.flat import at_a_glance
from autograder.values.places import ending_of

REQUESTS = msgspec.msgpack.Decoder(Request)


class Responder:
    def __init__(self, shell: Shell, channel: Channel, steps: memoryview) -> None:
        self.shell = shell
        self.channel = channel
        self.steps = steps
        self.names: dict[str, Any] = shell.user_ns
        self.pid = os.getpid()
        self.is_probe = False
        self.keeper = Keeper(self.names, describe)

    def serve(self) -> NoReturn:
        """Enter the folder that the first message names, and answer the requests that follow."""
        folder, modules = msgspec.msgpack.decode(self.channel.receive())
        self.shell.enter(folder)
        MODULES.update(os.path.join(folder, name) for name in modules)
        while True:
            request = REQUESTS.decode(self.channel.receive())
            self.steps[0] = 0
            if isinstance(request, Leave):
                os._exit(0)
            wants_probe = isinstance(request, Call | Take) and request.forks
            if wants_probe and self.should_fork() and self.fork_and_wait():
                continue
            if self.is_probe:
                sys.stdout, sys.stderr = STDOUT, STDERR  # a cell may have left them redirected
            if isinstance(request, Take):
                self.take(request)
            elif isinstance(request, Execute):
                self.channel.send(self.run(request))
            else:
                self.channel.send(self.ask(request))

    def should_fork(self) -> bool:
        """Whether a call needs a new probe.

        A fork has none of the shell's threads, so a pool that a cell left open would hang in it.
        The shell then takes the calls itself and ends at `Leave`, and the cells are replayed.
        """
        threads = [each for each in threading.enumerate() if type(each).__name__ != "TMonitor"]
        self.is_probe |= len(threads) > 1  # nothing waits for a TMonitor, which is tqdm's
        return not self.is_probe

    def fork_and_wait(self) -> bool:
        """Fork a probe. Return False in it, and True in the shell once it has ended.

        Calls run in the probe, so that nothing that they change outlasts their exercise.
        """
        if child := os.fork():
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                os._exit(status if status > 0 else 128 - status)
            # Whether the fork left on request or by os._exit(0), the trusted side must hear.
            self.channel.send(Reply(failure=Failure("Left", "")))
            return True
        self.pid = os.getpid()
        self.is_probe = True
        return False

    def finished_step(self) -> None:
        if os.getpid() != self.pid:
            os._exit(0)  # the student's own fork has run off the end of their code
        self.steps[0] += 1

    def ask(self, request: Look | Call) -> Reply:
        OUTPUTS.start_cell()
        if request.name not in self.names:
            return Reply(failure=Failure("NameError", f"name '{request.name}' is not defined"))
        answer = self.names[request.name]
        if isinstance(request, Look):
            return Reply([self.attempt(at_a_glance, answer)])
        if not callable(answer):
            return Reply(failure=Failure(NOT_CALLABLE, ""))
        if request.for_ending:
            with contextlib.suppress(BaseException):
                call = partial(call_on, answer, request.arguments[0], ())
                return Reply(failure=ending_of(call, is_students))
            return Reply()
        values: list[bytes | Failure] = []
        for sent in request.arguments:
            if values and isinstance(values[-1], Failure) and values[-1].name == STOPPED:
                values.append(values[-1])
            else:
                values.append(
                    self.attempt(within, request.seconds, call_on, answer, sent, request.watched)
                )
        return Reply(values)

    def take(self, request: Take) -> None:
        buffers = [self.channel.read(size) for size in request.sizes]
        OUTPUTS.start_cell(is_step=True)
        try:
            done = within(request.seconds, self.keeper.take, request.step, buffers)
        except Overtime as error:
            done = Done(failure=describe(error))
        self.finished_step()
        printed = [each for each in OUTPUTS.items if each.kind in ("stdout", "stderr")]
        sizes = list(map(len, done.buffers))
        self.channel.send(Reply([done.data], printed, done.failure, sizes), done.buffers)

    def attempt(self, function: Callable[..., Any], *arguments: Any) -> bytes | Failure:
        """Call a function, and return its encoded result or the exception that it raised."""
        try:
            return encode(function(*arguments))
        except BaseException as error:
            return describe(error)
        finally:
            self.finished_step()

    def run(self, request: Execute) -> Reply:
        OUTPUTS.start_cell(request.is_students)
        restore_methods(self.shell)
        try:
            with contextlib.ExitStack() as stack:
                stack.enter_context(OUTPUTS.from_programs())
                if request.is_own_work:
                    stack.enter_context(hooks_restored(self.shell))
                if request.is_own_work and not request.may_change_folder:
                    stack.enter_context(folder_restored())
                self.shell.execute(request, self.finished_step)
        except BaseException as error:
            OUTPUTS.fail(error)
        if os.getpid() != self.pid:
            os._exit(0)
        return Reply(outputs=OUTPUTS.items, failure=OUTPUTS.failure)
