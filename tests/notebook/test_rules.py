"""What `answer.avoids` counts as naming something."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.notebook.rules import Code, first_use

GIVEN = Code(
    "import numpy as np\nfrom sklearn.svm import SVC\ndef tidy(xs): return sorted(xs)", False
)
MINE = {"mine": Code("def helper(xs):\n    return sorted(xs)\ndef other(): pass", file="mine.py")}


def use_of(word, *cells):
    return first_use("f", [word], [GIVEN, *map(Code, cells)], MINE)


@pytest.mark.parametrize(
    ("word", "cells"),
    [
        ("sort", ["def f(xs): xs.sort()"]),
        ("sort", ["def f(xs): return np.sort(xs)"]),
        ("sort", ["def f(xs): getattr(xs, 'sort')()"]),
        ("sort", ["class f:\n    def go(self): self.xs.sort()"]),
        ("sorted", ["def g(xs): return sorted(xs)", "def f(xs): return g(xs)"]),
        ("sorted", ["order = sorted", "f = lambda xs: order(xs)"]),
        ("sorted", ["def f(xs): return sorted(xs)", "if False:\n    def f(xs): pass"]),
        ("sorted", ["from mine import helper as h", "def f(xs): return h(xs)"]),
        ("sorted", ["import mine\ndef f(xs): return mine.helper(xs)"]),
        ("sorted", ["def f(xs): return f'{sorted(xs)}'"]),
        ("sorted", ["%time 1\ndef f(xs, key=sorted): pass"]),
        ("sklearn", ["def f(): return SVC()"]),
        ("sklearn", ["def f():\n    import sklearn.svm"]),
        ("sklearn", ["from sklearn.tree import *", "def f(): return Tree()"]),
        ("sklearn", ["model = SVC()", "def f(X): return model.predict(X)"]),
        ("sklearn", ["step = SVC()\nf = [step]"]),
        ("numpy.linalg", ["from numpy import linalg as la", "def f(A): return la.inv(A)"]),
        ("np.linalg.inv", ["def f(A): return np.linalg.inv(A)"]),
        ("for", ["def f(xs): return [x for x in xs]"]),
        ("for", ["def f(xs): return f'{[x for x in xs]}'"]),
        ("while", ["def f():\n    while 1: pass"]),
        ("@", ["def f(A): return A @ A"]),
        ("f", ["def f(n): return n and f(n - 1)"]),
    ],
)
def test_it_is_named(word, cells):
    assert use_of(word, *cells).word == word


@pytest.mark.parametrize(
    ("word", "cells"),
    [
        ("sort", ["def f(xs):\n    'Do not sort.'\n    return 'sort'  # xs.sort()"]),
        ("sort", ["def sort(xs): pass\ndef f(xs): return sort(xs)"]),
        ("sort", ["def f(xs): return sorted(xs)"]),
        ("sort", ["class f:\n    def sort(self): pass\n    def go(self): self.sort()"]),
        ("sorted", ["def f(xs):\n    sorted = []\n    return sorted"]),
        ("sorted", ["def f(xs): return xs\nprint(f([1]) == sorted([1]))"]),
        ("sorted", ["def f(xs): return sorted(xs)", "def f(xs): return xs"]),
        ("sorted", ["def f(xs): return tidy(xs)"]),
        ("sorted", ["from mine import other\ndef f(): return other()"]),
        ("sklearn", ["import sklearn\ndef f(): return np.ones(2)"]),
        ("sklearn", ["from sklearn.tree import *", "def f(xs): return len(xs)"]),
        ("sklearn", ["guesses = SVC().predict(1)", "f = guesses.mean()"]),
        ("for", ["def f(xs): return 'for'  # for"]),
    ],
)
def test_it_is_not(word, cells):
    assert use_of(word, *cells) is None


def test_the_place_is_in_the_helpers_own_file():
    use = use_of("sorted", "from mine import helper\nf = lambda xs: helper(xs)")
    assert use == ("sorted", "helper", 2, "return sorted(xs)", "mine.py")


PIECES = [
    "def f():",
    "f = ",
    "f",
    "(",
    ")",
    "\n",
    "\n    ",
    "import ",
    "from . ",
    "*",
    ".",
    "'",
    "\f",
    "g",
]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=3))
def test_any_text_can_be_read(cells):
    assert use_of("sorted", *cells) is None
