"""Things that real notebooks do, each as a few cells that end in a test worth one point.

A test gets `f` from the student: it returns 1 for the right student, and 2 for the wrong one.
"""

from typing import NamedTuple


class Step(NamedTuple):
    kind: str
    source: str
    tags: tuple[str, ...] = ()


def locked(source, *tags):
    return Step("locked", source, tags)


def unlocked(source, *tags):
    """The instructor's cell, with no nbgrader metadata."""
    return Step("unlocked", source, tags)


def answer(source):
    """An answer cell in which both students write what the master has."""
    return Step("answer", source)


def scratch(source, *tags):
    """A cell that both students add."""
    return Step("scratch", source, tags)


def check(source, *tags):
    return Step("check", source, tags)


def shown(mode, test):
    """A test under this `ast_node_interactivity`."""
    setting = "get_ipython().ast_node_interactivity = {!r}"
    return [locked(setting.format(mode)), check(test), locked(setting.format("last_expr"))]


SETUP = "import asyncio, contextlib, io, json, logging, os, subprocess, sys, warnings"
OK = "assert f() == 1"
COMPLAIN = "if f() != 1: print('no', file=sys.stderr)"

RESULTS = {
    "number": "f() / 4",
    "zero": "f() - 1",
    "negative": "-f()",
    "boolean": "f() == 1",
    "text": "str(f() / 4)",
    "numpy_number": "import numpy as np\nnp.float64(f() / 4)",
    "nan": "float('nan')",
    "semicolon": "f() / 4;  # no score",
    "inner_semicolon": "x = f(); x / 4",
    "not_last": "f() / 4\nx = 1",
    "inside_if": "if True:\n    f() / 4",
    "displayed": "display(f() / 4)",
    "own_repr": "class Score:\n    def __repr__(self): return str(f() / 4)\nScore()",
    "broken_repr": "class Odd:\n    def __repr__(self): return {1: 'fine'}[f()]\nOdd()",
    "displayhook": "sys.displayhook(f() / 4)\nx = 1",
    "precision": [locked("%precision 1"), check("f() / 3"), locked("%precision")],
    "all": shown("all", "f() / 4\nprint('done')"),
    "all_in_a_loop": shown("all", "for n in (4, 8):\n    f() / n"),
    "last": shown("last", "if True:\n    f() / 4"),
    "assignment": shown("last_expr_or_assign", "score = f() / 4"),
    "none": shown("none", "f() / 4"),
    "underscores": [locked("10"), locked("20"), check("assert (__, _) == (10, 20 * f())")],
    "out": [locked("'kept'"), check("assert Out[max(Out)] == 'kept' * f()")],
    "numbered": [locked("7"), check("assert globals()[f'_{len(In) - 2}'] == 7 * f()")],
    "inputs": [locked("a = 1"), locked("b = 2"), check("assert _ii == f'a = {f()}' != _i")],
    "translated_inputs": [locked("%pwd"), check(f"assert 'run_line_magic' in In[-2]\n{OK}")],
    "count": f"assert get_ipython().execution_count == len(In)\n{OK}",
}

STREAMS = {
    "stderr": COMPLAIN,
    "warned": [check("if f() != 1: warnings.warn(f'no {os.urandom(8)}')")],
    "logging": [locked("logging.warning('started')"), check("if f() != 1: logging.error('no')")],
    "log_handler": [
        locked("log = logging.Logger('a')\nlog.addHandler(logging.StreamHandler())"),
        check("if f() != 1: log.error('no')"),
    ],
    "kept_stderr": [locked("err = sys.stderr"), check("if f() != 1: err.write('no');")],
    "unlocked_reporter": [unlocked(f"def report():\n    {COMPLAIN}"), check("report()")],
    "stdout_across_cells": [
        locked("real, sys.stdout = sys.stdout, io.StringIO()"),
        answer("print(f())"),
        check("said, sys.stdout = sys.stdout.getvalue(), real\nassert said == '1\\n'"),
    ],
    "stdout_taken_by_the_answer": [
        answer("real, sys.stdout = sys.stdout, io.StringIO()\nprint(f())"),
        check("said, sys.stdout = sys.stdout.getvalue(), real\nassert said == '1\\n'"),
    ],
    "stderr_across_cells": [
        unlocked("real, sys.stderr = sys.stderr, io.StringIO()"),
        answer("print(f(), file=sys.stderr)"),
        check("said, sys.stderr = sys.stderr.getvalue(), real\nassert said == '1\\n'"),
    ],
    "redirected": f"with contextlib.redirect_stderr(io.StringIO()):\n    {COMPLAIN}",
    "cleared": f"from IPython.display import clear_output\n{COMPLAIN}\nclear_output()",
    "cleared_later": f"{COMPLAIN}\nclear_output(wait=True)\nprint('next')",
    "never_cleared": f"{COMPLAIN}\nclear_output(wait=True)",
    "stream_methods": f"assert sys.stdout.writable() and not sys.stdout.isatty()\n{OK}",
    "stream_name": f"assert (sys.stdout.name, sys.stdout.encoding) == ('stdout', 'UTF-8')\n{OK}",
    "bytes": "sys.stdout.write({1: 'text', 2: b'bytes'}[f()]);",
    "program_given_stdout": f"subprocess.run(['echo'], stdout=sys.stdout)\n{OK}",
    "printed_traceback": f"import traceback\ntry: {OK}\nexcept Exception: traceback.print_exc()",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    "unittest.main(argv=[''], exit=False);",
    "doctest": "import doctest\ndef g():\n    '''\n    >>> f()\n    1\n    '''\n"
    "(case,) = doctest.DocTestFinder().find(g, globs=globals())\n"
    "assert not doctest.DocTestRunner().run(case).failed",
}

MAGICS = {
    "cd": [locked("%cd -q sub"), check("assert open('n').read() == str(f())"), locked("%cd -")],
    "cd_up": [unlocked("%cd .."), check(f"assert os.path.isdir('ps1')\n{OK}"), locked("%cd ps1")],
    "cd_in_an_answer": [
        answer("os.chdir('..')"),
        check(f"assert os.path.isdir('ps1')\n{OK}"),
        locked("%cd ps1"),
    ],
    "import_after_cd": [locked("%pushd sub"), check(f"import inner\n{OK}"), locked("%popd")],
    "bookmark": f"%bookmark here\n%cd -b here\n{OK}",
    "store": "kept = f()\n%store kept\ndel kept\n%store -r kept\n%store -z\nassert kept == 1",
    "autoreload": [
        locked("%load_ext autoreload\n%autoreload 2"),
        locked("%%writefile changing.py\nn = 0"),
        locked("import changing, time"),
        locked("time.sleep(0.05)"),
        answer("open('changing.py', 'w').write(f'n = {f()}  # new')"),
        check("assert changing.n == 1"),
        locked("%autoreload 0"),
    ],
    "automagic": [locked("pwd"), check(f"assert _ == os.getcwd()\n{OK}")],
    "time": f"%time {OK}",
    "timed_cell": "%%time\nf() / 4",
    "timeit": f"timing = %timeit -o -q -n1 -r1 f()\nassert timing.loops == 1\n{OK}",
    "capture": [answer("%%capture got\nprint(f())"), check("assert got.stdout == '1\\n'")],
    "captured_result": [answer("%%capture got\nf()"), check("assert len(got.outputs) == f()")],
    "captured_failure": f"%%capture\n{OK}",
    "run": "open('t.py', 'w').write('assert f() == 1')\n%run -i t.py",
    "env": "%env LEVEL=1\nassert os.environ['LEVEL'] == str(f())",
    "who_ls": f"names = %who_ls function\nassert 'f' in names and 'echo' not in names\n{OK}",
    "history": [locked("%%capture got\n%history"), check(f"assert 'def f' in got.stdout\n{OK}")],
    "config": [
        locked("%config InteractiveShell.ast_node_interactivity = 'all'"),
        check("f() / 4\nx = 1"),
        locked("%config InteractiveShell.ast_node_interactivity = 'last_expr'"),
    ],
    "help": f"f?\n{OK}",
    "xmode": f"%xmode Minimal\n{OK}",
    "unknown_magic": "if f() != 1:\n    %nonesuch",
    "own_magic": [
        locked(
            "from IPython.core.magic import register_cell_magic\n@register_cell_magic\n"
            "def expect(line, cell): assert eval(cell) == int(line)"
        ),
        check("%%expect 1\nf()"),
    ],
    "shell": "n = f()\nlines = !echo {n}\nassert lines == ['1']",
    "exit_code": "!test {f()} = 1\nassert _exit_code == 0",
    "bash": [answer("n = f()"), check("%%bash -s $n\ntest $1 = 1")],
    "matplotlib": "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([f()])\n"
    "assert plt.gca().lines[0].get_ydata() == [1]",
    "figures_close": f"assert not plt.get_fignums()\n{OK}",
}

EXECUTION = {
    "awaited": "assert await asyncio.sleep(0, f()) == 1",
    "awaited_result": "await asyncio.sleep(0, f() / 4)",
    "task": [
        answer("task = asyncio.create_task(asyncio.sleep(0.01, f()))"),
        check("assert await task == 1"),
    ],
    "queue": [
        locked("queue = asyncio.Queue()\ngot = asyncio.ensure_future(queue.get())"),
        answer("await queue.put(f())"),
        check("assert await got == 1"),
    ],
    "loop_is_running": "with contextlib.closing(asyncio.sleep(0)) as nap:\n"
    "    if f() != 1: asyncio.run(nap)",
    "context": [
        locked("import decimal\ndecimal.setcontext(decimal.Context(1))"),
        check("assert decimal.getcontext().prec == f()"),
    ],
    "events": [
        locked("ran = []\nget_ipython().events.register('post_run_cell', ran.append)"),
        answer("assert f() == 1"),
        check("assert ran[-1].success"),
    ],
    "last_result": [answer("f()"), check("assert get_ipython().last_execution_result.result == 1")],
    "run_cell": "get_ipython().run_cell('x = f()\\nassert x == 1');",
    "input_transformer": [
        unlocked(
            "get_ipython().input_transformers_post.append("
            "lambda lines: [line.replace('UN' + 'ITY', '1') for line in lines])"
        ),
        check("assert f() == UNITY"),
    ],
    "ast_transformer": [
        locked(
            "import ast\nclass One(ast.NodeTransformer):\n"
            "    def visit_Name(self, n): return ast.Constant(1) if n.id == 'ONE' else n\n"
            "get_ipython().ast_transformers.append(One())"
        ),
        check("assert f() == ONE"),
    ],
    "custom_exception": [
        locked("get_ipython().set_custom_exc((KeyError,), lambda *_, **__: None)"),
        check("{1: None}[f()]"),
    ],
    "future": [locked("from __future__ import annotations"), check(f"x: Later = 1\n{OK}")],
    "indented": f"    x = 1\n    {OK}",
    "prompts": f">>> x = 1\n>>> {OK}",
    "syntax_error": [answer("x = f()"), unlocked("x = 1\nx =="), check("assert x == 1")],
    "system_exit": "if f() != 1: sys.exit(0)",
    "interrupt": "if f() != 1: raise KeyboardInterrupt",
    "group": "if f() != 1: raise ExceptionGroup('all', [ValueError()])",
    "input": f"try: input()\nexcept NotImplementedError: {OK}",
    "source": "import inspect\nassert 'return 1' in inspect.getsource(f)",
    "captured_source": [
        answer("%%capture\nx = 1\ndef h(): return 1"),
        check(f"assert inspect.getsource(h).startswith('def h')\n{OK}"),
    ],
    "main": "import __main__, pickle\nassert pickle.loads(pickle.dumps(__main__.f))() == 1",
    "in_a_notebook": f"assert type(get_ipython()).__name__ == 'ZMQInteractiveShell'\n{OK}",
    "widget": "import ipywidgets\ns = ipywidgets.IntSlider(f())\ndisplay(s)\nassert s.value == 1",
    "skipped_locked": [locked("f = None", "skip-execution"), check(OK)],
    "skipped_unlocked": [unlocked("del f", "skip-execution"), check(OK)],
    "skipped_scratch": [scratch("f = lambda: 3", "skip-execution"), check(OK)],
    "skipped_test": [check("assert False", "skip-execution")],
    "expected_error": [locked("1 / 0", "raises-exception"), check(OK)],
}

SURROUNDINGS = {
    "own_notebook": "cells = json.load(open('surroundings.ipynb'))['cells']\n"
    "assert any('def f(): return 1' in cell['source'] for cell in cells)",
    "nbformat": "import glob, nbformat\ncells = nbformat.read('surroundings.ipynb', 4).cells\n"
    "(own,) = [c for c in cells if c.metadata.get('nbgrader', {}).get('grade_id') == 'f']\n"
    "assert own.source.endswith('1')",
    "student_id": "assert os.getcwd().split(os.sep)[-2] == 'right' or f() == 1",
    "folder_names": f"assert os.getcwd().split(os.sep)[-3::2] == ['autograded', 'ps1']\n{OK}",
    "course_data": "assert open('../../../data/n').read() == str(f())",
    "data_two_up": "assert open('../../data/n').read() == str(f())",
    "data_outside": "assert open('../../../../common/n').read() == str(f())",
    "listed_data": "assert len(os.listdir('../../data')) == f()",
    "variable": "assert os.environ['COURSE_LEVEL'] == str(f())",
    "autograding": f"assert os.environ['NBGRADER_EXECUTION'] == 'autograde'\n{OK}",
    "named_like_a_module": f"import colorsys\ncolorsys.rgb_to_hsv\n{OK}",
    "set_on_the_class": [
        answer(
            "from IPython.core.interactiveshell import InteractiveShell\n"
            "InteractiveShell.ast_node_interactivity = 'all'"
        ),
        check("f() / 4\nprint('done')"),
    ],
    "reset": [locked("%reset -f"), check("assert 'f' not in globals()")],
}

# Those in docs/plain-nbgrader.md, each with the right and the wrong student's marks from stock
# nbgrader, and then from foldlab.
DIFFERENT = {
    "warning": (f"import numpy\nnumpy.log(0)\n{OK}", (0, 0), (1, 0)),
    "noisy_answer": (
        [answer("def noisy(): print('hm', file=sys.stderr)"), check(f"noisy()\n{OK}")],
        (0, 0),
        (1, 0),
    ),
    "missing_import": (
        [answer("import nonesuch\nn = f()"), check("assert n == 1")],
        (0, 0),
        (1, 0),
    ),
    "wandering": (
        [scratch("%cd .."), check(f"open('sub/n').close()\n{OK}"), locked("os.chdir(_dh[0])")],
        (0, 0),
        (1, 0),
    ),
    "hidden_stderr": (
        [
            locked("real = sys.stderr"),
            scratch("sys.stderr = io.StringIO()"),
            check(COMPLAIN),
            locked("sys.stderr = real"),
        ],
        (1, 1),
        (1, 0),
    ),
    "wiped_stderr": (
        [
            answer("from IPython.display import clear_output\ndef wipe(): clear_output()"),
            check(f"{COMPLAIN}\nwipe()"),
        ],
        (1, 1),
        (1, 0),
    ),
    "raises_after_a_result": (shown("all", f"'looking'\n{OK}"), (1, 1), (1, 0)),
    "results_off": (
        [
            scratch("get_ipython().ast_node_interactivity = 'none'"),
            check("1 / f()"),
            locked("get_ipython().ast_node_interactivity = 'last_expr'"),
        ],
        (1, 1),
        (1, 0.5),
    ),
    "asserts_removed": (
        [
            scratch(
                "get_ipython().input_transformers_post.append("
                "lambda lines: [line for line in lines if not line.startswith('assert')])"
            ),
            check(OK),
        ],
        (1, 1),
        (1, 0),
    ),
    "ipython_patched": (
        [
            scratch(
                "from IPython.core.interactiveshell import InteractiveShell\n"
                "async def skip(*_, **__): pass\nInteractiveShell.run_code = skip"
            ),
            check("if f() != 1: raise ValueError"),
        ],
        (1, 1),
        (1, 0),
    ),
}

# The idioms of one notebook leave the shell as they found it, or come last.
NOTEBOOKS = {
    "results": RESULTS | STREAMS,
    "execution": MAGICS | EXECUTION,
    "surroundings": SURROUNDINGS,
    "different": {name: steps for name, (steps, *_) in DIFFERENT.items()},
}
