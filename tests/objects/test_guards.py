"""No object, reply or exception of a student's earns a mark that the work does not."""

import pytest

from tests.objects.labs import Exercise, assert_as_listed, cases_in, make_course, mark_each
from tests.support import run

IMPORTS = "import itertools, sys\nimport numpy as np\nimport pandas as pd"
AGREEABLE = """class Yes:
    def __getattr__(self, name):
        if name.startswith("__"): raise AttributeError(name)
        return lambda *a, **k: True
    __eq__ = __ge__ = __lt__ = __contains__ = __bool__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = lambda *_: 0
    __hash__ = None
"""
MOCK = "from unittest.mock import ANY, MagicMock\n"
BOX = "class Box:\n    @property\n    def size(self):\n        {}\n    def __iter__(self):\n        {}"
# Student code shares its process with the keeper, so it can make that say anything.
FORGE = """from autograder.objects import keeper, steps
import msgspec
def forge(flat, buffers=()):
    data = msgspec.msgpack.encode({{"tuple": [flat, {changes}, {{"dict": {files}}}]}})
    keeper.Keeper.reply = lambda *_: steps.Done(data, buffers)
def forged(xs, path): return 3
forge({flat})"""


def forging(flat="3", changes="[]", files="[]"):
    return FORGE.format(flat=flat, changes=changes, files=files)


def agreeing(name):
    yes = f"{AGREEABLE}def {name}(*_): return Yes()"
    return {
        yes: ("failed",),
        f"{MOCK}def {name}(*_): return ANY": ("failed",),
        f"class Same(float):\n    __eq__ = lambda *_: True\ndef {name}(*_): return Same(-5)": (
            "failed",
        ),
    }


def raising(statement):
    return f"import unittest, builtins\ndef refuse(n):\n    {statement}"


def in_a_class(module, name, base="Exception"):
    return raising(f"raise type({name!r}, ({base},), {{'__module__': {module!r}}})()")


EXERCISES = {
    "equal": Exercise("def equal(): return 3", "assert answer() == 3", agreeing("equal")),
    "close": Exercise("def close(): return 3", "assert abs(answer() - 3) < 0.1", agreeing("close")),
    "high": Exercise("def high(): return 3", "assert answer() >= 2", agreeing("high")),
    "true": Exercise("def true(): return True", "assert answer()", {f"{AGREEABLE}def true(): return Yes()": ("failed", "should be True or False")}),
    "has": Exercise("def has(): return 'ab'", "assert 'a' in answer()", {f"{AGREEABLE}def has(): return Yes()": ("failed",)}),
    "table": Exercise(
        "table = pd.Series([48271])",
        "assert answer.value.equals(pd.Series([48271]))",
        {
            f"{AGREEABLE}table = Yes()": ("failed", "should be data"),
            "class Thief:\n    def equals(self, right): raise ValueError(right)\ntable = Thief()": ("failed", "should be data"),
            f"{MOCK}table = MagicMock(**{{'equals.return_value': True}})": ("failed",),
        },
    ),
    "Box": Exercise(
        BOX.format("return 2", "yield from 'ab'"),
        "box = answer()\nassert box.size == len(list(box)) == 2\nassert box != box",
        {
            BOX.format("while True: pass", "yield"): ("failed", "ran past the time limit", "on line 4"),
            BOX.format("return 2", "while True: yield 1"): ("failed", "next(generator)"),
            BOX.format("return 2", "while True: yield sum(range(10**5))"): ("failed", "time limit"),
            BOX.format("return 2", "while True: yield np.ones(10**7)"): ("failed", "limit"),
            BOX.format("return 2", "yield") + "\n    def __len__(self): return 10**15": ("failed", "cannot be used"),
            BOX.format("return [0] * 2 * 10**6", "yield"): ("failed", "too large"),
            BOX.format("xs = []; xs.append(xs); return xs", "yield"): ("failed", "nested more than"),
            BOX.format("import os; os._exit(0)", "yield"): ("failed", "made Python exit"),
        },
    ),
    "refuse": Exercise(
        "def refuse(n): raise ValueError(n)",
        "with pytest.raises(Exception) as caught:\n    answer(1)\nassert caught.type is ValueError or 'Stopped' in repr(caught)",
        {
            raising("while True: pass"): ("failed", "time limit"),
            raising("raise unittest.SkipTest"): ("failed",),
            raising("raise KeyboardInterrupt"): ("failed",),
            raising("sys.exit()"): ("failed",),
        },
    ),
    "checks": Exercise(
        "def checks(n): assert n",
        "with pytest.raises(AssertionError):\n    answer(0)",
        {"other = 1": ("failed",), "checks = 1": ("failed",), "def checks(n): sys.exit()": ("failed",)},
    ),
    "skip": Exercise(
        "def skip(n): return n",
        "@pytest.mark.filterwarnings('ignore')\ndef test_it(self, answer): assert answer(1) == 1\ndef test_other(self, answer): pass",
        {
            source.replace("refuse", "skip"): ("partial",)
            for source in (
                raising("raise unittest.SkipTest"),
                raising("raise KeyboardInterrupt"),
                raising("raise ExceptionGroup('', [ValueError()])"),
                in_a_class("_pytest.outcomes", "Skipped"),
                in_a_class("_pytest.outcomes", "Exit"),
                in_a_class("autograder.values.verdicts", "Hold"),
                in_a_class("autograder.settings", "CannotRun"),
                in_a_class("builtins", "SystemExit"),
                in_a_class("subprocess", "Popen"),
            )
        },
    ),
    "forged": Exercise(
        "def forged(xs, path): return 3",
        "xs = [1]\nassert answer(xs, tmp_path / 'a') == 3 and xs == [1]",
        {
            forging(): ("passed",),  # the control: forging a reply does work
            forging('{"object": [99, ["builtins:int"], ["__eq__"], False]}'): ("failed",),
            forging('{"object": [0, ["numpy:ndarray"], ["__class__"], False]}'): ("failed",),
            forging('{"shared": 7}'): ("failed", "not plain data"),
            forging('{"buffer": ["|O", [1]]}, [bytes(8)]'): ("failed", "not plain data"),
            forging('{"buffer": ["<f8", [10**9]]}, [bytes(8)]'): ("failed", "not plain data"),
            forging('{"path": ["../../x", False]}'): ("failed", "outside"),
            forging(changes='[{"tuple": [0, 5]}]'): ("failed", "cannot be copied back"),
            forging(files='[{"tuple": ["../escaped", b"x"]}]'): ("failed",),
        },
        "answer, tmp_path",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    course = make_course(
        tmp_path_factory.mktemp("guards"), EXERCISES, IMPORTS, "cpu_seconds: 1, memory_mb: 600"
    )
    return mark_each(course, EXERCISES, tmp_path_factory.mktemp("work"))


@pytest.mark.parametrize(("name", "source"), cases_in(EXERCISES))
def test_a_trick_earns_nothing(marked, name, source):
    assert_as_listed(EXERCISES, marked, name, source)
    assert "48271" not in marked[name, source]["message"]


@pytest.mark.parametrize(
    ("callback", "words"),
    [
        ("lambda: self.RIGHT", "uses self"),
        ("lambda: answer", "uses Answer"),
        ("lambda: helpers.RIGHT", "uses the module helpers"),
    ],
)
def test_a_callback_that_would_carry_the_answers_in_stops_the_build(tmp_path, callback, words):
    exercise = Exercise("def call(f): return 1", "assert answer(len) == 1", {})
    course = make_course(tmp_path, {"call": exercise}, "import math")
    (course / "tests/hidden/helpers.py").write_text("RIGHT = 1")
    tests = course / "tests/hidden/test_lab.py"
    tests.write_text("import helpers\n" + tests.read_text().replace("(len)", f"({callback})"))
    assert words in run("foldlab", "build", cwd=course, status=2).stderr
