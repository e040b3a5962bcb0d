"""Inside the sandbox: answer the trusted side's requests, one at a time."""

import __future__

import ast
import builtins
import contextlib
import inspect
import linecache
import os
import threading
from asyncio import run as run_coroutine
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import msgspec

from autograder.sandbox.inside.capture import GIVEN_FILE, STUDENT_FILE, Shell, describe, is_students
from autograder.sandbox.inside.patience import call_within
from autograder.sandbox.messages import Call, Channel, Execute, Leave, Look, Reply, Request
from autograder.values.codec import call_on, encode
from autograder.values.failures import NOT_CALLABLE, STOPPED, Failure
from autograder.values.libraries import is_function
from autograder.values.opaque import FUNCTION
from autograder.values.places import ending_of

# Taken now, so that rebinding them in `builtins` does not change how a check cell runs.
COMPILE, EVALUATE = compile, eval
AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
REQUESTS = msgspec.msgpack.Decoder(Request)


def no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() waits for typing, and nobody is there when a notebook is marked")


def depends_on_the_machine(statement: ast.stmt) -> bool:
    """Whether a statement is an import or a magic.

    These may work for the student and fail here, so their failure does not stop the rest of the
    cell.
    """
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return True
    return isinstance(statement, ast.Expr) and ast.unparse(statement).startswith("get_ipython()")


class Responder:
    def __init__(self, shell: Shell, channel: Channel, steps: memoryview) -> None:
        self.shell = shell
        self.channel = channel
        self.steps = steps
        self.names: dict[str, Any] = shell.user_ns
        self.folder = os.getcwd()
        self.pid = os.getpid()
        self.is_probe = False
        self.flags = AWAIT
        builtins.input = no_input

    def serve(self) -> NoReturn:
        while True:
            request = REQUESTS.decode(self.channel.receive())
            self.steps[0] = 0
            if isinstance(request, Leave):
                os._exit(0)
            if isinstance(request, Call) and self.should_fork() and self.fork_and_wait():
                continue
            self.shell.collect()
            self.channel.send(
                self.run(request) if isinstance(request, Execute) else self.ask(request)
            )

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
        if request.name not in self.names:
            return Reply(failure=Failure("NameError", f"name '{request.name}' is not defined"))
        answer = self.names[request.name]
        if isinstance(request, Look):
            return Reply([self.attempt(lambda: FUNCTION if is_function(answer) else answer)])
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
                values.append(self.attempt(call_within, answer, sent, request))
        return Reply(values)

    def attempt(self, function: Callable[..., Any], *arguments: Any) -> bytes | Failure:
        """Call a function, and return its encoded result or the exception that it raised."""
        try:
            return encode(function(*arguments))
        except BaseException as error:
            return describe(error)
        finally:
            self.finished_step()

    def run(self, request: Execute) -> Reply:
        outputs = self.shell.outputs
        history = self.names.get("In")
        if isinstance(history, list) and history:  # some tests read the student's last cell
            self.names["_i"] = history[-1]
            history.append(request.source)
        try:
            with self.shell.builtin_trap, outputs.from_programs(request.is_students):
                self.execute(request)
        except BaseException as error:
            outputs.fail(error)
        if os.getpid() != self.pid:
            os._exit(0)
        self.shell.events.trigger("post_execute")  # draws the cell's figures
        if request.is_students and not self.is_in_own_folder():
            os.chdir(self.folder)
        return Reply(outputs=outputs.items, failure=outputs.failure)

    def is_in_own_folder(self) -> bool:
        try:
            return os.getcwd().startswith(self.folder)
        except OSError:
            return False

    def execute(self, request: Execute) -> None:
        """Run a cell statement by statement, as IPython does, counting those that finish."""
        file = f"{STUDENT_FILE if request.is_students else GIVEN_FILE} {request.label}>"
        source, statements = self.parse(request.source, file)
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        for statement in statements[: request.statements]:
            try:
                if statement is statements[-1] and isinstance(statement, ast.Expr):
                    value = self.evaluate(ast.Expression(statement.value), file, "eval")
                    self.shell.show_result(value, source)
                else:
                    self.evaluate(ast.Module([statement], []), file, "exec")
            except Exception as error:
                if not (request.is_students and depends_on_the_machine(statement)):
                    raise
                self.shell.outputs.fail(error)
            self.finished_step()

    def parse(self, source: str, file: str) -> tuple[str, list[ast.stmt]]:
        """Parse a cell, translating IPython's syntax only if it is not plain Python.

        The translation is slow, and would run any hook that a student has added to it.
        """
        try:
            tree = COMPILE(source, file, "exec", ast.PyCF_ONLY_AST | AWAIT)
        except SyntaxError:
            source = self.shell.transform_cell(source)  # type: ignore[no-untyped-call]
            tree = COMPILE(source, file, "exec", ast.PyCF_ONLY_AST | AWAIT)
        return source, tree.body

    def evaluate(self, tree: ast.Module | ast.Expression, file: str, mode: str) -> Any:
        code = COMPILE(tree, file, mode, self.flags)
        self.flags |= code.co_flags & __future__.annotations.compiler_flag
        value = EVALUATE(code, self.names)
        return run_coroutine(value) if code.co_flags & inspect.CO_COROUTINE else value
