"""The links that lead to `read_paths` grant nothing, and the trusted side follows none of them."""

import contextlib
import math
import socket

import pytest

from autograder.course import load_course
from autograder.notebook.master import Master
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.layout import layout_for
from autograder.sandbox.messages import Execute
from autograder.sandbox.session import Session
from tests.sandbox.shells import needs_the_sandbox

pytestmark = needs_the_sandbox


@pytest.fixture(scope="module")
def granting(tmp_path_factory):
    root = tmp_path_factory.mktemp("c")
    for name in ("data/ps1/n", "source/ps1/n", "tests/n"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text("1")
    course = load_course(root).with_settings(read_paths=("data/ps1", "data", "tests"))
    with contextlib.closing(ForkServer(course)) as server:
        yield course, server


def run_cell(granting, source, student="s"):
    """Return the name of the cell's exception, if any, and the files that it made."""
    course, server = granting
    layout = layout_for(course, Master("ps1", "n", course.source / "ps1", [], {}, []), student)
    with contextlib.closing(Session(server, {}, math.inf, layout=layout)) as session:
        reply = session.ask(Execute(f"import os, socket\n{source}", "1", is_students=True))
    return reply.failure and reply.failure.name, session.files_made()


def test_a_link_leads_only_to_reading_what_is_granted(granting):
    assert run_cell(granting, "open('../../data/ps1/n')") == (None, {})
    for act in ("open('../../data/ps1/n', 'w')", "open('../../data/../source/ps1/n')"):
        assert run_cell(granting, act)[0]
    assert run_cell(granting, "open('../../tests/n')")[0]
    assert (granting[0].root / "data/ps1/n").read_text() == "1"


def test_granted_files_are_not_taken_for_the_notebooks_own(granting):
    assert run_cell(granting, "open('n', 'w')", "data")[1] == {"n": b""}
    # Its own folder is autograded/data/ps1, which then leads through the link `data`.
    swap = """os.chdir('../../..')
os.rename('autograded', '../home/old')
top = os.getcwd()
os.chdir('..')
os.rename(top, 'home/tree')
os.mkdir(top)
os.rename('home/tree', f'{top}/autograded')"""
    assert run_cell(granting, swap, "data") == (None, {})


def test_a_socket_behind_a_link_is_refused(granting):
    connect = "socket.socket(socket.AF_UNIX).connect(os.path.abspath('{}'))"
    own = "own = socket.socket(socket.AF_UNIX)\nown.bind('s')\nown.listen()\n"
    assert run_cell(granting, own + connect.format("s"))[0] is None
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(granting[0].root / "data/s"))
        listener.listen()
        assert run_cell(granting, connect.format("../../data/s"))[0] == "PermissionError"


@pytest.mark.parametrize("student", ["../../..", "..", ".", "/etc", None])
def test_an_id_cannot_move_the_folder(granting, student):
    ends = "assert os.getcwd().endswith('/work/autograded/student/ps1')"
    assert run_cell(granting, ends, student) == (None, {})
