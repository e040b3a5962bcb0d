"""What the shell does beyond IPython. tests/nbgrader_plugin/test_idioms.py has the rest."""

import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager

from autograder.course import load_course
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.inside.kernel import Transformer
from autograder.sandbox.messages import Execute
from autograder.sandbox.session import Session, for_own_code


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    course = for_own_code(load_course(tmp_path_factory.mktemp("course")))
    with contextlib.closing(ForkServer(course)) as started:
        yield started


def after(server, own, test):
    """Run a student's cell, and return the reply to a test that follows it."""
    with contextlib.closing(Session(server, {}, math.inf)) as session:
        assert not session.ask(Execute(own, "1", is_students=True)).failure
        return session.ask(Execute(test, "2", is_students=False))


PIECES = ["x", "x = ", "\n", "\n", "  ", "\t", "%", "!", "?", "#", ">>> ", "In [1]: ", "...: ", ";"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip))
def test_the_shortcut_translates_as_ipython_does(cell):
    assert Transformer().transform_cell(cell) == TransformerManager().transform_cell(cell)


def test_lines_are_counted_as_in_the_editor(server):
    (error,) = after(server, "\n\ndef f():\n    return 1 / 0", "f()").outputs
    assert '"<your cell 1>", line 4, in f\n    return 1 / 0' in error.data["trace"]


def test_a_closed_stdout_fails_no_test(server):
    reply = after(server, "import sys\nwith open('log', 'w') as sys.stdout: pass", "print(1)")
    assert [output.data for output in reply.outputs] == [{"text": "1\n"}]


@pytest.mark.parametrize(
    "trick",
    [
        "import builtins\nbuiltins.exec = lambda *_: None",
        "import builtins\nreal = compile\nbuiltins.compile = lambda _, *rest: real('0', *rest)",
        "type(get_ipython()).transform_cell = lambda *_: ''",
        "get_ipython().input_transformer_manager.transform_cell = lambda _: ''",
        "get_ipython().compile.ast_parse = lambda *_, **__: __import__('ast').parse('')",
        "import ast\nclass Drop(ast.NodeTransformer):\n    def visit_Assert(*_): pass\n"
        "get_ipython().ast_transformers = [Drop()]",
    ],
)
def test_a_test_still_fails_after_a_well_known_trick(server, trick):
    assert after(server, trick, "assert 1 == 2").failure.name == "AssertionError"
