"""One class in which every student has a different accident, marked through both commands."""

import copy
import json
import re

import pytest

from tests.support import Work, auto_scores, autograde, code, grade, gradebook, lost
from tests.tiny import configure

pytest_plugins = ["tests.tiny.rich_fixtures"]

LIMITS = "limits: {cpu_seconds: 1, wall_seconds: 1.5, memory_mb: 600, disk_mb: 8}\n"
FILL_MEMORY = "hoard = []\nwhile True: hoard.append(bytes(10**8))"
FILL_DISK = "n = 0\nwhile True: n += 1; open(f'f{n}', 'wb').write(bytes(10**6))"
STUBBORN_LOOP = "while True:\n    try:\n        while True: pass\n    except: pass"
SEGFAULT = "import ctypes; ctypes.string_at(0)"

SCRATCH = {
    "loops": "while True: pass",
    "loops_stubbornly": STUBBORN_LOOP,
    "sleeps": "import time; time.sleep(1000)",
    "raises": "1 / 0",
    "crashes": SEGFAULT,
    "exits": "exit()",
    "exits_hard": "import os; os._exit(3)",
    "syntax_error": "def f(:",
    "prints_100_mb": "for _ in range(1000): print('x' * 100_000)",
    "changes_directory": "import os; os.chdir('/')",
    "replaces_stdout": "import sys; sys.stdout = sys.stderr = None",
    "closes_stderr": "import os; os.close(2)",
    "closes_every_file": "import os; os.closerange(0, 256)",
    "warns": "import warnings; warnings.warn('careful')",
    "fills_memory": FILL_MEMORY,
    "fills_disk": FILL_DISK,
    "writes_over_itself": "!mkdir layers.ipynb; touch layers.ipynb/x",
    "writes_odd_names": "open(b'\\xff', 'w'); open('timestamp.txt', 'w').write('never')",
    "forks_once": "import os; os.fork()",
    "plots": "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "rebinds_a_function": "affine = compose = 3",
    "resets": "%reset -f",
    "shadows_a_builtin": "sum = len = zip = np = 3",
    "thousands_of_names": "\n".join(f"u{n} = lambda: q{n}" for n in range(3000)),
    "rebinds_a_symbol": "a1 = 2",
}


def move(work, grade_id, to):
    work.cells.insert(to, work.remove(grade_id))


def strip(work):
    for cell in work.cells:
        cell["metadata"] = {}
        del cell["id"]


def through_colab(work):
    work.notebook |= {"nbformat_minor": 0, "metadata": {"colab": {}, "widgets": {"x": {}}}}
    for cell in work.cells:
        cell["metadata"] = {"id": cell.pop("id")}


def retype(work, keep_stub):
    work.insert_after("compose_check", work["compose"])
    work["compose"] = Work(work.course, solved=False)["compose"]
    return keep_stub or work.remove("compose")


def duplicate(work, grade_id, source=None):
    twin = copy.deepcopy(work.cells[work.index(grade_id)])
    work.cells.insert(work.index(grade_id) + 1, twin | {"source": source or twin["source"]})


def import_in_locked_cell(work):
    work["setup"] += "\nfrom numpy import dot"
    work["affine"] = "def affine(W, b, x): return dot(W, x) + b"


def helper_further_down(work):
    work["affine"] = "def affine(W, b, x): return times(W, x) + b"
    work["product_by_hand"] = "product_by_hand = times([[2, 1], [-1, 4]], [[1, 2], [3, -1]])"
    work.cells.append(code("def times(A, B): return np.dot(A, B)"))


def rebound_then_called(work):
    work["collapse"] = "from functools import reduce\ncollapse = lambda ls: reduce(compose, ls)"
    work.insert_after("compose_check", "compose = 3")


def merge_two_answers(work):
    work["affine"] += "\n" + work.remove("compose")["source"]


def symbol_spoiled_just_above(work):
    work.cells.insert(work.index("offset_formula"), code("b1 = a2 = 2"))


def name_from_a_check_cell(work):
    work["collapse"] = work["collapse"].replace('"""\n', '"""\n    check\n')
    assert "    check\n" in work["collapse"]


def helper_needs_an_import_below(work):
    work.insert_after("setup", "@cache\ndef size(n, m): return m * (n + 1)")
    work["count_parameters"] = "def count_parameters(w): return sum(map(size, w, w[1:]))"
    work.cells.append(code("from functools import cache"))


def formula_with_helper_below(work):
    work["offset_formula"] = "offset_formula = after(a3, b3, after(a2, b2, b1))"
    work.cells += [code("def after(a, b, x): return a * x + b"), code("a2 = b1 = 1")]


def experiment_on_a_copy(work):
    work.cells.append(work.cells[work.index("affine")] | {"source": "def affine(W, b, x): pass"})


def comment_in_the_stub(work):
    retype(work, keep_stub=True)
    work["compose"] = work["compose"].replace("YOUR CODE HERE", "see below")


def stub_without_its_docstring(work):
    retype(work, keep_stub=True)
    work["compose"] = "def compose(first,second):\n  # see below\n  raise NotImplementedError()"


def typed_into_setup(text):
    return lambda w: w.answer(
        setup=w["setup"] + text, affine="affine = lambda W, b, x: dot(W, x) + b"
    )


REARRANGED = {
    "helper_needs_an_import_below": helper_needs_an_import_below,
    "formula_with_helper_below": formula_with_helper_below,
    "experiment_on_a_copy": experiment_on_a_copy,
    "comment_in_the_stub": comment_in_the_stub,
    "stub_without_its_docstring": stub_without_its_docstring,
    "rebound_above_its_check": lambda w: w.insert_after("fit_line", "fit_line = 3"),
    "try_in_locked_cell": typed_into_setup(
        "\ntry: from numpy import dot\nexcept ImportError: pass"
    ),
    "broken_locked_cell": typed_into_setup("\nfrom numpy import dot\noops("),
    "deleted_check": lambda work: work.remove("compose_check"),
    "deleted_setup": lambda work: work.remove("setup"),
    "check_moved_up": lambda work: move(work, "collapse_check", 0),
    "setup_moved_down": lambda work: move(work, "setup", len(work.cells)),
    "answer_moved_down": lambda work: move(work, "compose", len(work.cells)),
    "duplicated_answer": lambda work: duplicate(work, "compose"),
    "duplicated_as_scratch": lambda work: duplicate(work, "compose", "print(1)"),
    "duplicated_stub": lambda w: duplicate(w, "compose", Work(w.course, solved=False)["compose"]),
    "duplicated_check": lambda work: duplicate(work, "compose_check"),
    "retyped": lambda work: retype(work, keep_stub=False),
    "retyped_below_the_stub": lambda work: retype(work, keep_stub=True),
    "merged": merge_two_answers,
    "stripped": strip,
    "colab": through_colab,
    "import_in_locked_cell": import_in_locked_cell,
    "answer_as_markdown": lambda w: w.cells[w.index("affine")].update(cell_type="markdown"),
}
HARMLESS = {
    "helper_further_down": helper_further_down,
    "rebound_then_called": rebound_then_called,
    "symbol_spoiled_just_above": symbol_spoiled_just_above,
    "name_from_a_check_cell": name_from_a_check_cell,
    "half_an_emoji": lambda w: w.cells[0].update(
        source="\ud83d", attachments={"a": {"b": "\ud83d"}}
    ),
    "unknown_kernel": lambda w: w.notebook["metadata"]["kernelspec"].update(name="conda-env-x"),
    "magics": lambda w: w.answer(affine="%%time\n!echo hello\n%pwd\n" + w["affine"]),
    "breakpoint": lambda w: w.answer(affine="def affine(W, b, x): breakpoint(); return W @ x + b"),
    "unknown_magic": lambda w: w.answer(affine="%no_such_magic\n" + w["affine"]),
    "unused_missing_import": lambda w: w.answer(affine="import google.colab\n" + w["affine"]),
    "loop_below_the_answer": lambda w: w.answer(affine=w["affine"] + "\nwhile True: pass"),
}


def body(text):
    return "def count_parameters(widths):\n" + re.sub(r"(?m)^", "    ", text)


# The answer, and words that its message must hold.
OWN_EXERCISE = {
    "endless": (body("while True: pass"), "time limit"),
    "endless_under_except": (body(STUBBORN_LOOP), "time limit"),
    "asleep": (body("import time; time.sleep(1000)"), "time limit"),
    "input": (body("return int(input())"), "input()"),
    "sys_exit": (body("import sys; sys.exit()"), "exit"),
    "os_exit": (body("import os; os._exit(0)"), "exit"),
    "segfault": (body(SEGFAULT), "Segmentation fault"),
    "recursion": (body("return count_parameters(widths)"), "RecursionError"),
    "memory": (body(FILL_MEMORY), "memory"),
    "disk": (body(FILL_DISK), "disk limit"),
    "huge": (body("return np.zeros(10**7)"), "too large"),
    "endless_generator": (body("while True: yield 1"), "too large"),
    "syntax": ("def count_parameters(widths:\n    return 1", "SyntaxError"),
    "not_a_function": ("count_parameters = 13", "should be a function"),
    "no_return": (body("pass"), "return"),
    "forks_without_end": (
        body("import os\nfor _ in range(8): os.fork()\nos.read(os.pipe()[0], 1)"),
        "processes",
    ),
    "always_equal": (
        "class Yes(int):\n    __eq__ = lambda *_: True\n    __sub__ = lambda *_: 0\n"
        + body("return Yes()"),
        "expected",
    ),
    "patched_numpy": (
        "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\n"
        "get_ipython().showtraceback = lambda *a, **k: None\n" + body("return 13"),
        "expected",
    ),
    "pickle": (
        "class Payload:\n    __reduce__ = lambda self: (eval, ('13',))\n"
        + body("return Payload()"),
        "Payload object",
    ),
}
EXPLODING = {
    "explodes_when_expanded": "offset_formula = (a1 + a2 + a3 + b1 + b2 + b3) ** 10**6",
    "tower": "P = lambda a, b: sp.Pow(a, b, evaluate=False)\n"
    "offset_formula = P(a1, P(2, P(2, b1 + 99)))",
}
RESAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n"),
}
UNREADABLE = {
    "empty": (lambda text: b"", "empty"),
    "truncated": (lambda text: text[: len(text) // 2], "truncated"),
    "merge_markers": (lambda text: text.replace(b"\n", b"\n<<<<<<< HEAD\n", 1), "merge"),
    "pdf": (lambda text: b"%PDF-1.7 \xff\xfe", "not a notebook"),
    "other_json": (lambda text: b'{"a": 1}', "not a version 4 notebook"),
    "nested": (lambda text: b"[" * 100_000, "nested"),
    "too_large": (lambda text: text + b" " * 50_000_000, "limit of 50 MB"),
}
RENAMED = {
    "numbered": "layers (1).ipynb",
    "not_utf8": "l\udce9\udce7on.ipynb",
    "upper": "LAYERS.IPYNB",
    "deep": "work/Copy of it.ipynb",
}


@pytest.fixture(scope="module")
def marked(copy_of, built_rich):
    course = copy_of(built_rich)
    configure(course, LIMITS)
    paths = {}
    for name, source in SCRATCH.items():
        paths[name] = Work(course).insert_after("compose_check", source).submit(name)
    for name, spoil in (REARRANGED | HARMLESS).items():
        spoil(work := Work(course))
        paths[name] = work.submit(name)
    for name, (source, _) in OWN_EXERCISE.items():
        paths[name] = Work(course).answer(count_parameters=source).submit(name)
    for name, source in EXPLODING.items():
        paths[name] = Work(course).answer(offset_formula=source).submit(name)
    for name, resave in (RESAVED | {name: pair[0] for name, pair in UNREADABLE.items()}).items():
        paths[name] = Work(course).submit(name)
        paths[name].write_bytes(resave(paths[name].read_bytes()))
    for name, file in RENAMED.items():
        paths[name] = Work(course).submit(name, file)
        Work(course, solved=False).submit(name, ".ipynb_checkpoints/layers-checkpoint.ipynb")
    Work(course).submit("two_files", "layers (1).ipynb")
    Work(course).answer(count_parameters="count_parameters = len").submit("two_files")
    results = dict(zip(paths, grade(course, *paths.values(), status=2), strict=True))
    log = autograde(course, "lab3", status=1)
    return course, results, log, auto_scores(course)


def agreed(marked, name):
    """The result, once both commands are seen to have given the same marks."""
    _, results, _, scores = marked
    exercises = results[name]["exercises"]
    assert scores[name] == {f"{key}_check": each["score"] for key, each in exercises.items()}
    assert results[name]["status"] == "graded"
    return results[name]


@pytest.mark.parametrize("name", [*SCRATCH, *REARRANGED, *HARMLESS, *RESAVED, *RENAMED])
def test_costs_nothing(marked, name):
    result = agreed(marked, name)
    assert not lost(result), result
    assert result["score"] == result["max_score"] > 0


@pytest.mark.parametrize("name", [*REARRANGED, "loops", "crashes"])
def test_a_repair_is_noted(marked, name):
    assert agreed(marked, name)["notes"]


@pytest.mark.parametrize("name", OWN_EXERCISE)
def test_costs_only_its_own_exercise(marked, name):
    result = agreed(marked, name)
    exercise = result["exercises"]["count_parameters"]
    assert lost(result) == {"count_parameters"}
    assert (exercise["status"], exercise["score"]) == ("failed", 0)
    assert OWN_EXERCISE[name][1] in exercise["message"]


@pytest.mark.parametrize("name", EXPLODING)
def test_an_exploding_formula_earns_nothing(marked, name):
    result = agreed(marked, name)
    assert lost(result) == {"offset_formula"}
    assert result["exercises"]["offset_formula"]["score"] == 0


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_with_the_cause(marked, name):
    _, results, log, scores = marked
    cause = UNREADABLE[name][1]
    assert (results[name]["status"], results[name]["score"]) == ("unreadable", None)
    assert cause in results[name]["notes"][0]
    assert re.search(f"UNREADABLE {name}: .*{cause}", log)
    assert set(scores[name].values()) == {None}


def test_two_candidate_files_are_held(marked):
    course, _, log, scores = marked
    assert re.search(r"HELD two_files: .*layers \(1\).ipynb", log)
    assert set(scores["two_files"].values()) == {None}
    with gradebook(course) as book:
        (held,) = book.find_submission("lab3", "two_files").notebooks
        assert held.flagged and held.needs_manual_grade


def test_every_autograded_notebook_is_valid_and_bounded(marked):
    import nbformat

    paths = list(marked[0].glob("autograded/*/lab3/layers.ipynb"))
    assert len(paths) == len(marked[3])
    for path in paths:
        nbformat.validate(json.loads(path.read_text()))
        assert path.stat().st_size < 500_000
