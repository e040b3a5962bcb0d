"""The fork server: a warm process that never loads a test, an answer or a submission.

After a `Setup`, it is sent either a list of modules to import, or "start" and a socket. It forks a
shell on that socket and answers with its process id. On "end", it kills the shell and says how that
ended. If it cannot work, it answers with the reason, as text.
"""

import contextlib
import gc
import importlib
import mmap
import os
import resource
import signal
import socket
import sys
import tempfile
from typing import TYPE_CHECKING, NoReturn

import msgspec
import numpy

from autograder.sandbox.inside import adapt
from autograder.sandbox.inside.kernel import Shell
from autograder.sandbox.inside.namespaces import Namespaces
from autograder.sandbox.inside.refusals import Recorder
from autograder.sandbox.inside.shell import Responder
from autograder.sandbox.messages import Call, Channel, Execute, Setup
from autograder.values.codec import encode

if TYPE_CHECKING:
    from autograder.sandbox.inside.confine import Walls

MAX_OPEN_FILES = 256
# Libraries finish loading on first use. Doing that here saves it in every fork.
WARM_UPS = {
    "numpy": """
import numpy as np, numpy.testing
a = np.maximum(0, np.eye(3) @ np.ones((3, 3)) - 1)
np.linalg.svd(np.exp(a) / a.mean(axis=0).max(initial=1) + a.var() * (a > 0)), np.allclose(a, a)
""",
    "sympy": """
import numpy as np, sympy as sp, autograder.values.trees
a, b = sp.symbols("a b", real=True)
sp.expand((sp.Max(0, a * b) - 1) ** 2 * sp.Heaviside(a, 0)).diff(a).subs({a: 1, b: 0.5})
sp.Matrix([[1, a]]) * sp.Matrix([sp.Abs(b), 2])
m = sp.Matrix(np.array([[1, -2], [3, 4]])) * sp.Matrix([a, b]) + sp.Matrix([1, 2])
np.array(m.jacobian([a, b]), dtype=float), m.subs({a: 0, b: -2}), float(sp.Max(0, -0.5))
""",
}


def serve(requests: Channel, setup: Setup, namespaces: Namespaces | None) -> None:
    walls = None
    if setup.readable is not None:
        from autograder.sandbox.inside.confine import Walls

        walls = Walls(setup.readable, setup.folder, setup.network, namespaces)
        if not namespaces:
            adapt.do_without_namespaces()
    adapt.adapt_to_the_sandbox()
    shell = Shell.start(setup.folder)
    rehearse(shell, requests)
    preload(["numpy"])
    while True:
        request = msgspec.msgpack.decode(requests.receive())
        if isinstance(request, list):
            preload(request)
            continue
        _, (descriptor,), _, _ = socket.recv_fds(requests.connection, 1, 1)
        steps = step_counter()
        if not (child := os.fork()):
            requests.connection.close()
            become_shell(socket.socket(fileno=descriptor), shell, walls, namespaces, setup, steps)
        os.close(descriptor)
        try:
            with contextlib.suppress(OSError):  # the child does the same; either may be first
                os.setpgid(child, child)
            requests.send(child)
            requests.receive()  # "end"
        finally:
            status = end_group(child)
        requests.send((status, steps[0]))


def step_counter() -> memoryview:
    """Make a counter in shared memory, which shows how far a shell got even if it crashes."""
    return memoryview(mmap.mmap(-1, 4)).cast("I")


def rehearse(shell: Shell, channel: Channel) -> None:
    """Serve some dummy requests, so that every fork inherits code that is already warm."""
    responder = Responder(shell, channel, step_counter())
    fresh = dict(shell.user_ns)
    for _ in range(20):  # Python specialises code that it has run often
        responder.run(Execute("def echo(*a):\n    return a\necho(1)", "0", is_students=True))
        responder.run(Execute("x = echo(1)\nassert not x", "0", is_students=False))
        responder.ask(Call("echo", [encode(([numpy.eye(2), 0.5], (numpy.int64(1), 2)))]))
    shell.reset()  # type: ignore[no-untyped-call]
    shell.user_ns.update(fresh)  # a reset also drops names such as __spec__


def preload(modules: list[str]) -> None:
    gc.disable()  # imports make little garbage, so collecting during them only wastes time
    for module in modules:
        with contextlib.suppress(Exception):  # the notebook that needs it will meet the error
            importlib.import_module(module)
            exec(WARM_UPS.get(module, ""), {})
    gc.freeze()  # a collection in a fork would copy every page that it touched
    gc.enable()


def become_shell(
    connection: socket.socket,
    shell: Shell,
    walls: "Walls | None",
    namespaces: Namespaces | None,
    setup: Setup,
    steps: memoryview,
) -> NoReturn:
    """In a new fork: enter the sandbox, greet the trusted side, and serve its requests."""
    try:
        os.setpgid(0, 0)
        pid = namespaces.enter() if namespaces else os.getpid()
        settle_in(setup)
        try:
            listener = [walls.enter()] if walls else []
        except OSError as error:
            connection.sendall(str(error).encode())
            raise
        socket.send_fds(connection, [str(pid).encode()], listener)
        for descriptor in listener:
            os.close(descriptor)
        if walls:
            Recorder(setup.folder, shell.user_ns, setup.network).start()
        Responder(shell, Channel(connection), steps).serve()
    finally:
        os._exit(1)


def settle_in(setup: Setup) -> None:
    """Set a new shell's environment, resource limits and random seeds."""
    home = os.path.join(setup.folder, "home")
    os.environ.update(HOME=home, TMPDIR=home)
    tempfile.tempdir = None  # a library that the server loaded may have looked it up already
    sys.path[:] = setup.libraries
    errors = os.open(os.path.join(setup.folder, "stderr"), os.O_RDWR | os.O_CREAT | os.O_APPEND)
    os.dup2(errors, 2)  # until now it was the grader's
    os.close(errors)
    for limit, value in {
        resource.RLIMIT_DATA: setup.memory_bytes,
        resource.RLIMIT_FSIZE: setup.disk_bytes,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }.items():
        with contextlib.suppress(ValueError):  # already lower than this
            resource.setrlimit(limit, (value, value))
    adapt.fix_random_numbers()


def end_group(leader: int) -> int:
    """Kill a process group, wait until it is gone, and return its leader's exit status."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(leader, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-leader, 0)
    return status
