"""Courses with no hidden pytest tests get stock nbgrader's marks, options and hooks."""

import os
import re
import shutil
from pathlib import Path

import nbgrader
import pytest

from tests import ordinary
from tests.ordinary import CONFIGURE, cell
from tests.support import auto_scores, autograde, code, run

PACKAGE = Path(nbgrader.__file__).parent
# Each expects a whole submission to fail, where foldlab marks the rest and holds what it cannot.
DIFFERENT_ON_PURPOSE = {
    "test_handle_failure",
    "test_handle_failure_single_notebook",
    "test_infinite_loop_with_output",
    "test_missing_source_kernelspec",
}


def test_nbgraders_own_autograde_tests(tmp_path):
    (tmp_path / "with_foldlab.py").write_text(
        "from traitlets.config import Config\nimport autograder\n"
        "from nbgrader.apps.baseapp import NbGrader\n"
        "def build_extra_config(self):\n"
        "    autograder.configure(config := Config())\n    return config\n"
        "NbGrader.build_extra_config = build_extra_config\n"
    )
    skipped = " and ".join(f"not {name}" for name in DIFFERENT_ON_PURPOSE)
    arguments = ["-p", "with_foldlab", "-p", "no:cacheprovider", "-q", "-k", skipped, "--pyargs"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run(
        "pytest", *arguments, "nbgrader.tests.apps.test_nbgrader_autograde", cwd=tmp_path, env=env
    )
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 35


def both_ways(root):
    stock = shutil.copytree(root, root.with_name("stock"))
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(CONFIGURE)
    assert " marked" in autograde(root, "ps1")
    assert " marked" not in autograde(stock, "ps1")
    return auto_scores(root, "ps1"), auto_scores(stock, "ps1")


def test_the_user_guides_course_gets_stocks_mark_in_every_cell(tmp_path):
    root = tmp_path / "guide"
    for folder in ("source", "submitted"):
        shutil.copytree(PACKAGE / "docs/source/user_guide" / folder, root / folder)
    (root / "nbgrader_config.py").write_text(
        "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    )
    run("nbgrader", "generate_assignment", "ps1", cwd=root)
    ours, stock = both_ways(root)
    assert ours == stock and any(any(cells.values()) for cells in ours.values())


def test_an_ordinary_course_gets_stocks_marks(tmp_path):
    root = ordinary.make_course(tmp_path / "ours")
    ordinary.hand_in(root, 4, seed=3)
    ours, stock = both_ways(root)
    assert ours == stock and {mark for cells in ours.values() for mark in cells.values()} == {0, 5}


def small_course(tmp_path, test, answers, config="", solution="def f(): return 1"):
    cells = [cell(f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", "f", solution=True)]
    root = ordinary.make_course(tmp_path / "small", [*cells, cell(test, "test", points=4)])
    (root / "nbgrader_config.py").write_text(CONFIGURE + config)
    for student, (source, *below) in answers.items():
        released = ordinary.released_cells(root)
        released[0]["source"] = source
        ordinary.save(root / f"submitted/{student}/ps1/work.ipynb", [*released, *map(code, below)])
    return root


def marks(root):
    return {student: cells["test"] for student, cells in auto_scores(root, "ps1").items()}


def test_accidents_are_not_punished_and_patching_ipython_earns_nothing(tmp_path):
    answers = {
        "warns": ["import warnings\ndef f(): warnings.warn('hm'); return 1"],
        "helper_below": ["def f(): return one()", "def one(): return 1"],
        "patches": ["ip = get_ipython()\nip.run_code = ip.showtraceback = print\nf = int"],
        "exits": ["import os\ndef f(): os._exit(0)"],
        "loops_below": ["def f(): return 1\nwhile True: pass"],
    }
    root = small_course(tmp_path, "assert f() == 1", answers, "c.Execute.timeout = 1")
    autograde(root, "ps1")
    assert marks(root) == {
        "warns": 4,
        "helper_below": 4,
        "patches": 0,
        "exits": 0,
        "loops_below": 4,
    }


def test_nbgraders_rules_for_stderr_and_trailing_numbers(tmp_path):
    test = "import sys\nif f() < 0: print('wrong', file=sys.stderr)\nf()"
    answers = {
        name: [f"def f(): return {n}"] for name, n in {"part": 2.5, "bad": -1, "over": 9}.items()
    }
    root = small_course(tmp_path, test, answers)
    assert "HELD over" in autograde(root, "ps1")
    assert marks(root) == {"part": 2.5, "bad": 0, "over": None}


def test_a_course_that_the_sandbox_breaks_is_held_until_its_path_is_granted(tmp_path):
    (tmp_path / "data.txt").write_text("1")
    reader = f"def f(): return int(open('{tmp_path}/data.txt').read())"
    root = small_course(tmp_path, "assert f() == 1", {"s": [reader]}, solution=reader)
    assert re.search("HELD s: .*read_paths", autograde(root, "ps1"))
    (root / "course.yml").write_text(f"read_paths: [{tmp_path}/data.txt]")
    autograde(root, "ps1")
    assert marks(root) == {"s": 4}


def test_hooks_and_added_preprocessors_run(tmp_path):
    config = """
from nbgrader.converters import Autograde
from nbgrader.preprocessors import NbGraderPreprocessor
class Fix(NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("TYPO", "1")
        return cell, resources
c.Autograde.sanitize_preprocessors = [Fix, *Autograde.sanitize_preprocessors.default()]
c.IgnorePattern.update(enabled=True, pattern="noise")
c.Autograde.pre_convert_hook = lambda notebooks, **_: print("before", notebooks)
c.Autograde.post_convert_hook = lambda notebooks, **_: print("after", notebooks)
"""
    test = "import sys\nprint('noise', file=sys.stderr)\nassert f() == 1"
    root = small_course(tmp_path, test, {"s": ["def f(): return TYPO"]}, config)
    shown = run("nbgrader", "autograde", "ps1", cwd=root).stdout
    assert re.fullmatch(r"before .*s/ps1/work.ipynb.*\nafter .*s/ps1/work.ipynb.*\n", shown)
    assert marks(root) == {"s": 4}
    handed_in = root / "submitted/s/ps1/work.ipynb"
    handed_in.with_name("work (1).ipynb").write_bytes(b"\xef\xbb\xbf" + handed_in.read_bytes())
    handed_in.unlink()
    assert "1 marked" in autograde(root, "ps1")
    assert marks(root) == {"s": 4}


def test_an_exchange_that_only_nbgraders_config_names_is_closed(tmp_path):
    for name in ("exchange", "data"):
        (tmp_path / "common" / name).mkdir(parents=True)
        (tmp_path / "common" / name / "n").write_text("1")
    reader = "def f(): return int(open('{}/common/{}/n').read())"
    answers = {name: [reader.format(tmp_path, name)] for name in ("exchange", "data")}
    config = f"c.Exchange.root = '{tmp_path}/common/exchange'"
    root = small_course(tmp_path, "assert f() == 1", answers, config)
    (root / "course.yml").write_text("read_paths: [../common]")
    autograde(root, "ps1")
    assert marks(root) == {"exchange": None, "data": 4}


def test_a_changed_dot_file_beside_the_master_leaves_no_stale_mark(tmp_path):
    root = small_course(tmp_path, "assert f() == int(open('.n').read())", {"s": [WRONG]})
    for number, mark in [("1", 0), ("2", 4)]:
        (root / "source/ps1/.n").write_text(number)
        autograde(root, "ps1")
        assert marks(root) == {"s": mark}


@pytest.mark.parametrize("answer, mark", [("def f(): return 1", 4), ("f = int", 0)])
def test_another_kernel_needs_trust(tmp_path, monkeypatch, answer, mark):
    run(
        "python", "-m", "ipykernel", "install", "--name=other", f"--prefix={tmp_path}", cwd=tmp_path
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share/jupyter"))
    root = small_course(
        tmp_path, "assert f() == 1", {"s": [answer]}, "c.Execute.kernel_name = 'other'"
    )
    assert "trust" in autograde(root, "ps1", status=1)
    (root / "course.yml").write_text("trust: true")
    autograde(root, "ps1")
    assert marks(root) == {"s": mark}


SOLVE = "def {}():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
WRONG = "def f(): return 2"
IN_A_PROGRAM = "import subprocess\nsubprocess.run(['sh', '-c', f'[ {f()} = 1 ] || echo no >&2']);"
STOCKS_RULES = {
    "captured": "%%capture\nassert f() == 1",
    "run": "open('t.py', 'w').write('assert f() == 1')\n%run -i t.py",
    "flooded": "import sys\nprint('.' * 60_000)\nif f() != 1: print('no', file=sys.stderr)",
    "program": IN_A_PROGRAM,
    "silenced": "assert f() == 1\n0.5;  # no score",
    "history": "assert any('return 1' in text for text in In[:-1])",
    "helper": "import autograder\nassert f() == autograder.ONE",
}


def test_assert_cells_of_many_kinds_get_stocks_marks(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # under it, a kernel ignores its programs' output
    cells = [
        cell(SOLVE.format("f"), "f", solution=True),
        *(cell(source, name, points=1) for name, source in STOCKS_RULES.items()),
        cell("stack = [1]", "given"),
        code("stack.pop()") | {"id": "uses_it"},
        code("stack = [1]") | {"id": "resets_it"},
        cell(SOLVE.format("g"), "g", solution=True),
        cell("assert [g()] == stack", "left_blank", points=1),
        code("def g(): return 1  # the next part needs it") | {"id": "ours"},
        cell("### BEGIN SOLUTION\ntotal = 10\n### END SOLUTION", "total", solution=True),
        cell("assert total == 10", "misspelt", points=1),
        cell("total = 10", "ours_too"),
    ]
    (tmp_path / "ours/source/ps1").mkdir(parents=True)
    (tmp_path / "ours/source/ps1/autograder.py").write_text("ONE = 1")
    root = ordinary.make_course(tmp_path / "ours", cells)
    right = {"f": "def f(): return 1", "g": "def g(): return 1", "total": "total = 10"}
    for student, answers in {"right": right, "wrong": {"f": WRONG, "total": "totl = 7"}}.items():
        work = [
            c | {"source": answers.get(c["id"], c["source"])} for c in ordinary.released_cells(root)
        ]
        ordinary.save(root / f"submitted/{student}/ps1/work.ipynb", work)
    ours, stock = both_ways(root)
    assert ours == stock
    assert (set(ours["right"].values()), set(ours["wrong"].values())) == ({1}, {0})


def test_a_written_answer_that_lost_its_cell_goes_to_a_person(tmp_path):
    essay = cell("Because.", "essay", points=2, solution=True) | {"cell_type": "markdown"}
    del essay["outputs"], essay["execution_count"]
    root = ordinary.make_course(tmp_path / "ours", [essay, cell("assert True", "test", points=1)])
    (root / "nbgrader_config.py").write_text(CONFIGURE)
    lost_its_ids = {"cell_type": "markdown", "metadata": {}, "source": "My answer."}
    ordinary.save(
        root / "submitted/s/ps1/work.ipynb", [lost_its_ids, ordinary.released_cells(root)[1]]
    )
    autograde(root, "ps1")
    assert auto_scores(root, "ps1") == {"s": {"essay": None, "test": 1}}


def test_changed_data_and_a_vanished_notebook_leave_no_stale_mark(tmp_path):
    test = f"assert f() == int(open('{tmp_path}/n').read())"
    root = small_course(tmp_path, test, {"s": [WRONG]})
    (root / "course.yml").write_text(f"read_paths: [{tmp_path}/n]")
    for number, mark in [("1", 0), ("02", 4)]:
        (tmp_path / "n").write_text(number)
        autograde(root, "ps1")
        assert marks(root) == {"s": mark}
    (root / "submitted/s/ps1/work.ipynb").rename(root / "submitted/s/ps1/work.py")
    assert "no notebook" in autograde(root, "ps1", status=1)
    assert marks(root) == {"s": None}
