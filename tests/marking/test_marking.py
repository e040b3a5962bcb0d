"""What `foldlab grade` gives and says for right, wrong and half-right answers."""

import json

import pytest

from tests.support import Work, grade, lost, run

LESSON = {
    "collapse": "01_collapse",
    "xor_features": "02_xor",
    "gradients": "03_gradient",
    "r": "04_regions",
}
RIGHT = {
    "collapse": [
        """def collapse(layers):
    if len(layers) == 1: return layers[0]
    (W, b), (V, c) = collapse(layers[:-1]), layers[-1]
    print("debug", W)
    return [(V @ W).tolist(), list(V @ b + c)]""",
        """def collapse(layers):
    W, b = (sp.Matrix(part) for part in layers.pop(0))
    for V, c in layers: W, b = sp.Matrix(V) * W, sp.Matrix(V) * b + sp.Matrix(c)
    return W, b""",
    ],
    "xor_features": [
        "xor_features = lambda a, b: np.maximum(0, [a - b, b - a])",
        "def xor_features(x1, x2): return [ReLU(x1 - x2), ReLU(x2 - x1)]",
        "def xor_features(x1, x2):\n    yield max(0, x1 - x2)\n    yield max(0, x2 - x1)",
    ],
    "gradients": [
        """def gradients(x, w, v, t):
    if w * x <= 0: return 0, 0
    gap = sp.nsimplify(v * w * x - t)
    return gap * v * x, np.float32(gap * w * x)""",
    ],
    "r": [
        """import functools
@functools.cache
def r(N, m): return 1 if N == 0 or m == 0 else r(N - 1, m) + r(N - 1, m - 1)""",
        "def r(N, m): return sum(sp.binomial(N, k) for k in range(m + 1))",
    ],
}
NARROW = {
    "collapse": [
        """def collapse(layers):
    W, b = np.eye(len(layers[0][1])), np.zeros(len(layers[0][1]))
    for V, c in layers: W, b = V @ W, V @ b + c
    return W, b""",
    ],
    "xor_features": ["def xor_features(x1, x2): return int(x1 > x2), int(x2 > x1)"],
    "gradients": [
        "def gradients(x, w, v, t): return -0.5, -0.5",
        "def gradients(x, w, v, t): return (v*w*x - t) * v * x, (v*w*x - t) * w * x",
    ],
    "r": [
        "def r(N, m): return 7",
        "def r(N, m): return float(sum(math.comb(N, k) for k in range(m + 1)))",
    ],
}


def graded(course, folder, table):
    cases = [(name, source) for name, sources in table.items() for source in sources]
    paths = [
        Work(course, LESSON[name]).answer(**{name: source}).save(folder / f"{number}.ipynb")
        for number, (name, source) in enumerate(cases)
    ]
    return zip(cases, grade(course, *paths), strict=True)


def one(course, tmp_path, assignment="01_collapse", **answers):
    (result,) = grade(course, Work(course, assignment).answer(**answers).save(tmp_path / "a.ipynb"))
    return result


def test_right_in_any_style(built_course, tmp_path):
    for (_, source), result in graded(built_course, tmp_path, RIGHT):
        assert not lost(result), (source, result)


def test_right_only_on_easy_inputs(built_course, tmp_path):
    for (name, source), result in graded(built_course, tmp_path, NARROW):
        assert lost(result) == {name}, source
        assert (
            " gave " in result["exercises"][name]["message"]
            or " raised " in result["exercises"][name]["message"]
        )


OFFSETS_ADDED = "def compose(first, second): return second[0] @ first[0], first[1] + second[1]"
BY_COMPOSE = "from functools import reduce\ndef collapse(layers): return reduce(compose, layers)"


@pytest.mark.parametrize(
    "compose", [OFFSETS_ADDED, "def compose(a, b):\n    raise NotImplementedError", "def compose(:"]
)
def test_one_mistake_is_charged_once(built_course, tmp_path, compose):
    result = one(built_course, tmp_path, compose=compose, collapse=BY_COMPOSE)
    assert lost(result) == {"compose"}
    assert "right compose" in result["exercises"]["collapse"]["message"]


def test_the_right_answer_does_not_come_back_out_of_the_second_marking(built_course, tmp_path):
    thief = (
        "import inspect\ndef collapse(layers): raise ValueError(inspect.getsource(compose)[-60:])"
    )
    result = one(built_course, tmp_path, compose=OFFSETS_ADDED, collapse=thief)
    assert lost(result) == {"compose", "collapse"}
    assert "first[1] + second[1]" in result["exercises"]["collapse"]["message"]


def test_an_answer_is_never_marked_as_its_own_replacement(built_course, tmp_path):
    answers = {
        "affine": "affine = 0",
        "compose": "compose = missing(affine)",
        "collapse": BY_COMPOSE,
    }
    assert lost(one(built_course, tmp_path, **answers)) == {"affine", "compose"}


def test_an_unrelated_error_in_the_cell_leaves_partial_credit(built_course, tmp_path):
    wrong = "def affine(W, b, x): return W @ x + b if len(b) == len(x) else b\nprint(typo)"
    assert one(built_course, tmp_path, affine=wrong)["exercises"]["affine"]["status"] == "partial"


def test_a_helper_further_down_and_a_wrong_earlier_answer_together(built_course, tmp_path):
    work = Work(built_course).answer(compose=OFFSETS_ADDED, collapse="collapse = fold(compose)")
    work.insert_after(
        "why_collapse",
        "import functools\ndef fold(f): return functools.partial(functools.reduce, f)",
    )
    (result,) = grade(built_course, work.save(tmp_path / "a.ipynb"))
    assert lost(result) == {"compose"}


def test_what_a_call_changes_does_not_reach_the_next_exercise(built_course, tmp_path):
    vandal = "def affine(W, b, x):\n    global np\n    np = None\n    return W @ x + b"
    fit = "def fit_line(xs, ys): return np.polyfit(xs, ys, 1)"
    assert not lost(one(built_course, tmp_path, affine=vandal, fit_line=fit))


def test_values_formulas_and_choices_are_never_given_away(built_course, tmp_path):
    exercises = one(
        built_course,
        tmp_path,
        product_by_hand="product_by_hand = [[0, 0], [0, 0]]",
        offset_formula="offset_formula = b1 + b2 + b3",
        why_collapse="why_collapse = 'abcde'",
    )["exercises"]
    messages = [
        exercises[name]["message"] for name in ("product_by_hand", "offset_formula", "why_collapse")
    ]
    assert all(messages) and not any("expected" in message for message in messages)
    assert exercises["offset_formula"]["slip"] == "offsets_added"
    assert "a3*" not in messages[1]


@pytest.mark.parametrize(
    "typed, advice",
    [
        ("'N**2/2 + N/2 + 1'", "quotes"),
        ("(N^2 + N)/2 + 1", "**"),
        ("max(0, N)", "use ReLU"),
        ("2N", "2 * x"),
        ("math.exp(N)", "sp.exp"),
        ("np.exp(N)", "sp.exp"),
    ],
)
def test_a_mistyped_formula_is_told_what_to_type(built_course, tmp_path, typed, advice):
    exercise = one(built_course, tmp_path, "04_regions", r_plane=f"r_plane = {typed}")["exercises"][
        "r_plane"
    ]
    assert exercise["status"] == "failed" and advice in exercise["message"]


def test_an_unknown_mistake_gets_no_hint(built_course, tmp_path):
    exercise = one(built_course, tmp_path, affine="affine = lambda W, b, x: W @ x + b + 1")[
        "exercises"
    ]["affine"]
    assert exercise["slip"] is None and "\n" not in exercise["message"]


def test_random_answers_get_the_same_mark_every_time(built_course, tmp_path):
    dice = """import random
count_parameters = lambda _: random.random() + np.random.default_rng().random() + hash("a") % 9"""
    path = Work(built_course).answer(count_parameters=dice).save(tmp_path / "a.ipynb")
    first, *others = grade(built_course, path, path, path)
    assert lost(first) and others == [first, first]


@pytest.mark.parametrize("fault", ["assert False", "reference.nothing()", "import"])
def test_a_faulty_hidden_test_is_never_a_zero(course, tmp_path, fault):
    tests = course / "tests/hidden/test_01_collapse.py"
    tests.write_text(tests.read_text().replace("answer.matches(self.SQUARE)", fault, 1))
    result = one(course, tmp_path)
    assert result["status"] == "held" and result["notes"]
    assert (result["exercises"]["affine"]["status"], result["exercises"]["affine"]["score"]) == (
        "error",
        None,
    )


def test_no_fixture_is_carried_from_one_submission_to_the_next(course, tmp_path):
    with (course / "tests/hidden/test_01_collapse.py").open("a") as tests:
        tests.write("""
import pytest
@pytest.fixture(scope="session")
def seen(): return []
class TestProductByHand:
    def test_it(self, answer, seen):
        seen.append(answer.value)
        expect(seen[0], [[5, 3], [11, -6]])
""")
    right = Work(course).save(tmp_path / "right.ipynb")
    wrong = (
        Work(course).answer(product_by_hand="product_by_hand = 0").save(tmp_path / "wrong.ipynb")
    )
    assert [lost(each) for each in grade(course, *[right] * 4, wrong)] == [set()] * 4 + [
        {"product_by_hand"}
    ]


def test_json_has_the_documented_keys(built_course):
    done = run("foldlab", "grade", "--json", "assignments/02_xor/xor.ipynb", cwd=built_course)
    result = json.loads(done.stdout)
    assert " ".join(result) == "notebook assignment student status score max_score notes exercises"
    assert " ".join(result["exercises"][0]) == "name status score max_score slip message"
    assert {exercise["status"] for exercise in result["exercises"]} == {"blank"}


def test_student_text_cannot_drive_the_terminal(built_course, tmp_path):
    source = "def affine(W, b, x): raise ValueError('\\x1b[2J[bold]\\r\\u202e')"
    path = Work(built_course).answer(affine=source).save(tmp_path / "a.ipynb")
    shown = run("foldlab", "grade", path, cwd=built_course).stdout
    assert "\\x1b[2J[bold]\\r\\u202e" in shown and "\x1b" not in shown


def test_plain_pytest_marks_a_submission(built_course, tmp_path):
    path = Work(built_course).answer(compose=OFFSETS_ADDED).save(tmp_path / "a.ipynb")
    (tmp_path / "conftest.py").write_text(
        "raise SystemExit('the submission ran on the trusted side')"
    )
    shown = run("pytest", "tests/hidden", "--submission", path, cwd=built_course, status=1).stdout
    assert "FAILED tests/hidden/test_01_collapse.py::TestCompose" in shown
    assert "TestAffine" not in shown and "compose(first=" in shown


def test_help_loads_nothing_heavy(tmp_path):
    loaded = run(
        "python",
        "-X",
        "importtime",
        "-c",
        "import autograder.cli as c; c.main()",
        "--help",
        cwd=tmp_path,
    ).stderr
    assert "cyclopts" in loaded
    assert not [
        name
        for name in ("sympy", "nbgrader", "matplotlib", "numpy")
        if f"| {name}" in " ".join(loaded.split())
    ]
