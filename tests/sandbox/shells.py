"""Fork servers with and without namespaces, and single cells run in their shells."""

import contextlib
import errno
import math
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from autograder.course import load_course
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.messages import Execute
from autograder.sandbox.session import Session, for_own_code
from tests.support import ROOT

IN_CI = bool(os.getenv("CI"))
CONFINED = not for_own_code(load_course(ROOT)).settings.trust
UNSHARE = "unshare --map-root-user --pid --net --fork --mount-proc true"
HAS_NAMESPACES = subprocess.run(UNSHARE, shell=True, capture_output=True).returncode == 0

needs_the_sandbox = pytest.mark.skipif(not CONFINED and not IN_CI, reason="no sandbox here")
needs_namespaces = pytest.mark.skipif(not (CONFINED and HAS_NAMESPACES), reason="no namespaces")


def without_namespaces(course):
    """Start a fork server that is refused `unshare`, as Docker refuses it."""
    import seccompy

    def start():
        rules = seccompy.Filter()
        rules.errno("unshare", errno.EPERM)
        rules.load()
        return ForkServer(course)

    with ThreadPoolExecutor() as thread:  # the filter binds only that thread, and its children
        return thread.submit(start).result()


STARTS = {"as it comes": ForkServer, "without namespaces": without_namespaces}


def attempt(server, source):
    with contextlib.closing(Session(server, {}, math.inf)) as session:
        prelude = "import os, resource, signal, socket, subprocess\n"
        return session.ask(Execute(prelude + source, "1", is_students=True))
