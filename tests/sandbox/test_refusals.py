"""Marks that a refusal may have cost are held, and no others are.

Every act is aimed at a file or listener that the test itself made.
"""

import socket
import tempfile
from pathlib import Path

import pytest

from tests import ordinary
from tests.sandbox.shells import needs_the_sandbox
from tests.support import Work, grade
from tests.tiny import configure

pytestmark = needs_the_sandbox

IMPORTS = "import glob, os, socket, sqlite3, subprocess, threading, urllib.request, numpy as np\n"
WRONG = "def double(x): return 0.5"
# For each: an act, and what the message must say.
REFUSED = {
    "socket": ("socket.socket()", "a socket or network connection (PermissionError): socket."),
    "download": ("urllib.request.urlopen('http://127.0.0.1:{port}')", "a socket"),
    "write": ("open('{shut}/new', 'w')", "{shut}/new"),
    "read": ("open('{shut}/file')", "{shut}/file"),
    "write in the real /tmp": ("open('{tmp}/new', 'w')", "{tmp}"),
    "read in the real /tmp": ("np.loadtxt('{tmp}/file')", "{tmp}/file"),
    "write from C": ("sqlite3.connect('{shut}/new')", "{shut}"),
    "link": ("os.symlink('a', 'shortcut')", "a link (PermissionError): shortcut"),
    "system call": ("os.nice(1)", "a system call (PermissionError): os.nice(1)"),
    "chmod": ("open('a', 'w'); os.chmod('a', 0o700)", "mode"),
    "glob": ("glob.glob('{shut}/*')", "{shut}"),
    "program": ("subprocess.run(['cat', '{shut}/file'])", "{shut}/file"),
    "captured program": ("subprocess.getoutput('cat {tmp}/file')", "{tmp}/file"),
    "caught": ("try: open('{shut}/file')\n    except OSError: pass", "{shut}/file"),
    "caught from a library": ("try: np.loadtxt('{shut}/file')\n    except: pass", "{shut}/file"),
    "in a thread": (
        "t = threading.Thread(target=lambda: socket.socket()); t.start(); t.join()",
        "a socket",
    ),
    "a large pool": ("__import__('multiprocessing').Pool(60).map(abs, range(60))", "processes"),
    "then a crash": ("try: socket.socket()\n    finally: os._exit(1)", "a socket"),
}
ORDINARY = {
    "wrong": "pass",
    "missing": "open('nothing.csv')",
    "missing elsewhere": "open('{shut}/nothing.csv')",
    "missing folder": "sqlite3.connect('nowhere/x.db')",
    "its own error": "raise PermissionError('Permission denied')",
    "a library does without": "import mimetypes; os.path.exists('{shut}/file'); mimetypes.init([])",
    "cache": "try: open(os.path.abspath('c'))\n    except OSError: open('c', 'w')",
    "failing program": "subprocess.run(['cat', 'nothing'], check=True)",
}
# For each: a scratch cell, the answer below it, and that answer's status.
SCRATCH = {
    "unrelated": ("import math\ns = socket.socket()", "total = math.floor(1.5)", "failed"),
    "unrelated, right": ("socket.socket()", "total = 55", "passed"),
    "name reused": ("n = open('{shut}/file')", "n = 3\ntotal = n", "failed"),
    "right anyway": ("", "try: socket.socket()\nexcept OSError: total = 55", "passed"),
    "own cell": ("", "total = int(open('{shut}/file').read())", "error"),
    "its variable": ("n = int(open('{shut}/file').read())\n", "m = n\ntotal = m", "error"),
    "its fallback": ("try: n = open('{shut}/file')\nexcept OSError: n = 0", "total = n", "error"),
    "its file": ("!cp {shut}/file data.txt", "total = int(open('data.txt').read())", "error"),
}


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    # /var/tmp is refused by Landlock, where /tmp is out of sight.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as shut,
        tempfile.TemporaryDirectory(dir="/tmp") as tmp,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        for folder in (shut, tmp):
            Path(folder, "file").write_text("55")
        yield {"shut": shut, "tmp": tmp, "port": listener.getsockname()[1]}


@pytest.fixture(scope="module")
def marked(built_tiny, places, tmp_path_factory):
    """Every case's exercises, from one batch."""
    acts = {name: act for name, (act, _) in REFUSED.items()} | ORDINARY
    works = {
        name: Work(built_tiny).answer(
            double=f"{IMPORTS}def double(x):\n    {act.format(**places)}\n    return 0.5",
            total="total = 54",
        )
        for name, act in acts.items()
    }
    for name, (scratch, answer, _) in SCRATCH.items():
        works[name] = Work(built_tiny).answer(double=WRONG, total=answer.format(**places))
        works[name].insert_after("setup", scratch.format(**places)).insert_after("setup", IMPORTS)
    works["input"] = Work(built_tiny).answer(
        double=f"def double(x):\n    open('{places['shut']}/input' + str(x), 'w')"
    )
    folder = tmp_path_factory.mktemp("cases")
    names = {
        str(work.save(folder / f"{n}.ipynb")): name for n, (name, work) in enumerate(works.items())
    }
    return {names[each["notebook"]]: each["exercises"] for each in grade(built_tiny, *names)}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_holds_its_own_exercise_and_is_named(marked, places, case):
    double, quadruple, total = marked[case].values()
    assert (double["status"], double["score"]) == ("error", None)
    assert "the sandbox refused" in double["message"]
    assert REFUSED[case][1].format(**places) in double["message"]
    assert (quadruple["status"], total["status"]) == ("passed", "failed")


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_mistake_is_not_held(marked, case):
    assert marked[case]["double"]["status"] == "failed"


@pytest.mark.parametrize("case", SCRATCH)
def test_a_refusal_in_another_cell_holds_only_what_depends_on_it(marked, case):
    assert marked[case]["total"]["status"] == SCRATCH[case][2]
    assert marked[case]["double"]["status"] == "failed"


def test_the_message_does_not_carry_out_a_hidden_input(marked):
    quoted, remedy = marked["input"]["double"]["message"].split(" To allow")
    assert quoted.endswith("/input' + str(x), 'w').") and "read_paths" in remedy


def test_a_package_that_only_the_sandbox_lacks_is_held(built_tiny, tmp_path, monkeypatch):
    (tmp_path / "arithmetic.py").write_text("def add(x, y): return x + y")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    work = Work(built_tiny).answer(
        double="import arithmetic\ndef double(x): return arithmetic.add(x, x)",
        total="import no_such_package\ntotal = no_such_package.total",
    )
    (result,) = grade(built_tiny, work.save(tmp_path / "a.ipynb"))
    double, _, total = result["exercises"].values()
    assert (
        double["status"] == "error"
        and "own folders (ModuleNotFoundError): arithmetic" in double["message"]
    )
    assert total["status"] == "failed"


def test_an_assert_cell_is_held_without_quoting_its_hidden_part(tmp_path, places):
    answer = "def f(path):\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
    hidden = f"### BEGIN HIDDEN TESTS\nassert f('{places['shut']}/file')\n### END HIDDEN TESTS"
    cells = [
        ordinary.cell(answer, "f", solution=True),
        ordinary.cell(hidden, "reads", points=1),
        ordinary.cell("assert f('') == 1", "wrong", points=1),
    ]
    course = ordinary.make_course(tmp_path, cells)
    configure(course)
    cells = ordinary.released_cells(course)
    cells[0]["source"] = "def f(path):\n    return path and open(path)"
    ordinary.save(tmp_path / "work.ipynb", cells)
    (result,) = grade(course, tmp_path / "work.ipynb")
    reads, wrong = result["exercises"].values()
    assert (result["status"], reads["status"], wrong["status"]) == ("held", "error", "failed")
    assert "open(path)" in reads["message"] and places["shut"] not in reads["message"]
