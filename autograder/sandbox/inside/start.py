"""Start the fork server: read its `Setup`, make its namespaces, and clear up when it ends."""

import contextlib
import os
import shutil
import socket
import sys

import msgspec

from autograder.sandbox.inside.namespaces import continue_in_namespaces
from autograder.sandbox.messages import Channel, Setup


def main(control: socket.socket) -> None:
    requests = Channel(control)
    setup = msgspec.msgpack.decode(requests.receive(), type=Setup)
    namespaces = None if setup.readable is None else continue_in_namespaces(setup)
    # Only now: or the ancestors that wait outside the namespaces would hold the libraries too.
    from autograder.sandbox.inside.server import serve

    with contextlib.suppress(ConnectionError):  # the trusted side has finished, or was killed
        try:
            serve(requests, setup, namespaces)
        except (OSError, ImportError) as error:
            requests.send(str(error))
            while control.recv(4096):
                pass  # keep the folder until the trusted side has read the error and hung up
    with contextlib.suppress(RecursionError):
        shutil.rmtree(setup.root, ignore_errors=True)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
