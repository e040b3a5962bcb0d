"""The released check, in a real kernel that has numpy and sympy but not the grader."""

import re

import pytest

from tests.kernels import kernel_in, student_in
from tests.support import Work, grade
from tests.tiny.checked import FUNCTIONS, VALUES

pytest_plugins = ["tests.tiny.checked_fixtures"]

SIGNATURES = {signature.partition("(")[0]: signature for signature in FUNCTIONS}


def answer(name, code):
    if name in VALUES:
        return f"{name} = {code}"
    return f"def {SIGNATURES[name]}:\n" + "".join(f"    {line}\n" for line in code.splitlines())


@pytest.fixture(scope="module")
def run_cell(built_checked, tmp_path_factory):
    with student_in(built_checked, tmp_path_factory.mktemp("student")) as run_cell:
        yield run_cell


@pytest.fixture
def checked_as(run_cell, built_checked):
    """A function that types an answer and runs its check. The right answer is then put back."""
    typed = set()

    def check(name, code):
        typed.add(name)
        run_cell(answer(name, code))
        return run_cell(f'check("{name}")')

    yield check
    for name in typed:
        run_cell(Work(built_checked)[name])


RIGHT = [
    ("double", "print('noise')\nreturn sp.Integer(n) * 2"),
    ("both", "return np.array([2 * a + b, a * b])"),
    ("position", "import bisect\nreturn bisect.bisect_left(items, n)"),
    ("scaled", "return (k * M).tolist()"),
    ("triple", "return 3.0 * n"),
    ("factors", "return next((n // k, k) for k in range(n - 1, 1, -1) if n % k == 0)"),
    ("table", "np.array([[48271, 0.1 + 0.2 - 0.3], [0.25, -3]])"),
    ("table", "sp.Matrix([[48271, 0], [sp.Rational(1, 4), -3]])"),
    ("rate", "0.415"),
    ("rate", "sp.sqrt(2) - 1"),
    ("colours", "frozenset(['teal', 'crimson'])"),
    ("slope", "w * w + x * (w * x + abs(w * x)) / 2 + y - y"),
    ("slope", "sp.Heaviside(w * x) * w * x**2 + w**2.0"),
    ("even", "-8"),
]
# Each wrong answer, with what its check and the grader must both say.
WRONG = [
    ("double", "return n * n", "double(n=3) gave 9; expected 6.\nYou square it."),
    ("double", "return -2 * n", "your result has the right size but the wrong sign"),
    ("double", "return 6 * n", "your result is 3 times what it should be"),
    ("double", "return 2 * n + 7", "your result is too high by 7"),
    ("double", "return 6", "On every input tried, your result is always 6."),
    ("double", "m = n\nreturn m / (n - 3)", "raised ZeroDivisionError on line 3: division by"),
    ("double", "m = [n]\nreturn m[n]", "    return m[n]\nThere m is [3] and n is 3."),
    ("double", "return halved([n])", "raised TypeError on line 2"),
    ("double", "2 * n", "Does it end with a return? It ends after line 2"),
    ("double", "if n > 0:\n    return 2 * n", "it reaches no return. It ends after line 2"),
    ("double", "return print(2 * n)", "The return on line 2 gives None"),
    ("double", "while True:\n    n += 1", "was still running after"),
    ("both", "return a * b, 2 * a + b", "has the right parts in the wrong order"),
    ("both", "return 2 * a + b, a * b / 2", "The second part of your result is 0.5 times"),
    ("both", "return 2 * a + b, a * a * b", "The second part of your result is a times"),
    ("both", "return 2 * max(a, 0) + b, a * b", "it fails just where a is negative"),
    ("both", "return 2 * a, b * b", "there is another too. Where is b in your sum?"),
    ("position", "k = sum(i < n for i in items)\nitems.clear()\nreturn k", "the caller's items"),
    ("scaled", "return M @ np.ones(7)", "There M has the shape (2, 2)."),
    ("factors", "return n, 1", "factors(n=6) gave (6, 1); each must be more than 1."),
    ("factors", "return [1, n]", "1 divides everything."),
    ("scaled", "return M / M.sum()", "in the right proportions"),
    ("table", "[[48271, 0], [0.26, -3]]", "its entry [1][0] is not right"),
    ("table", "[[48271.00001, 0]]", "that should have length 2, not 1"),
    ("table", "[[48271, 0.25], [0, -3]]", "You swapped rows and columns."),
    ("both", "return -2 * a, -a * b", "Where is b in your sum? Apart from that"),
    ("double", "return np.float64(n) / 0", "A nan or inf comes from"),
    ("rate", "1 / 0", "The cell that defines rate raised ZeroDivisionError"),
    ("rate", "0.41", "It is close. Give more decimal places."),
    ("rate", "1.414", "That is the root itself."),
    ("colours", "{'crimson', 'blue'}", "that is not right"),
    ("slope", "w * x**2 + w * w", "Where is the bend?"),
    ("slope", "-ReLU(w * x) * x - w**2", "it has the right size but the wrong sign"),
    ("slope", "w**2", "It leaves out x."),
    ("slope", "ReLU(w * x) * y + w**2", "it uses y, on which the right formula does not depend"),
    ("slope", "abs(w * x) * x + w**2", "it fails just where w*x is negative"),
    ("slope", "relu(w * x)", "Did you mean ReLU?"),
    ("slope", "np.sqrt(x)", "use sp.exp, sp.sqrt and so on"),
    ("slope", "ReLU(w * x) * x + w^2", "^ is not a power"),
    ("slope", "2x", "A product needs its *"),
    ("even", "7", "even is 7; it is not even."),
]


@pytest.mark.parametrize("name, code", RIGHT)
def test_a_right_answer_gets_one_line_with_a_tick(checked_as, name, code):
    assert re.fullmatch(rf"✓ {name} is right.*\.\n", checked_as(name, code))


@pytest.mark.parametrize("name, code, words", WRONG)
def test_a_wrong_answer_is_told_why(checked_as, name, code, words):
    said = checked_as(name, code)
    assert said.startswith("✗ ") and words in said.replace("\n  ", "\n")
    assert ("end with a return" in said) == ("end with a return" in words)


def test_the_grader_agrees_with_the_check(built_checked, tmp_path):
    cases = [*((name, code, "") for name, code in RIGHT), *WRONG]
    paths = [
        Work(built_checked).answer(**{name: answer(name, code)}).save(tmp_path / f"{at}.ipynb")
        for at, (name, code, _) in enumerate(cases)
    ]
    for (name, code, words), result in zip(cases, grade(built_checked, *paths), strict=True):
        exercise = result["exercises"][name]
        assert (exercise["status"] == "passed") == (not words), code
        assert words in exercise["message"], code


@pytest.mark.parametrize("code", ["{'A', 'C'}", "{'B'}", "'a, c'"])
def test_a_choice_is_recorded_and_not_judged(checked_as, code):
    assert checked_as("truths", code) == "· truths is recorded, not judged.\n"


def test_a_choice_must_have_the_form_of_one(checked_as):
    assert "a set of the options' letters" in checked_as("truths", "3")


@pytest.mark.parametrize("name, code", [("rate", "..."), ("double", "raise NotImplementedError()")])
def test_a_stub_is_not_answered(checked_as, name, code):
    assert checked_as(name, code) == f"✗ {name} is not answered yet."


def test_an_older_value_is_not_ticked_after_its_cell_failed(run_cell, checked_as):
    assert "raised NameError on line 1" in checked_as("rate", "root - 1")
    assert "raised NameError on line 1" in run_cell('check("rate")')
    assert checked_as("rate", "0.414\nprint(undefined)").startswith("✓")


def test_nor_is_it_if_no_check_has_run_yet(built_checked):
    with kernel_in(built_checked / "assignments/lab") as run_cell:
        run_cell("import sys; sys.dont_write_bytecode = True\nrate = 0.414")
        run_cell("rate = 1 / 0")
        assert "ZeroDivisionError" in run_cell('from practice import check\ncheck("rate")')


def test_a_wrong_earlier_answer_is_named_instead_of_a_slip(run_cell, checked_as):
    checked_as("double", "return n * n")
    assert "It calls double, which fails its own check." in run_cell('check("both")')
    checked_as("double", "raise NotImplementedError()")
    assert run_cell('check("both")') == "✗ double is not answered yet. both calls it."


@pytest.mark.parametrize(
    "code, line",
    [
        ("while True:\n    try:\n        n += 1\n    except Exception:\n        pass", "[2-4]"),
        ("def f(k):\n    return f(k - 1) + f(k - 1) if k else 1\nreturn f(n + 80)", "[23]"),
        ("import time\ntime.sleep(600)", "3"),
    ],
)
def test_a_function_that_does_not_end_is_stopped_and_its_line_named(checked_as, code, line):
    assert re.search(rf"still running after 1.2 s, on line {line}\b", checked_as("double", code))


OFF_BY_ONE = "count = 0\nfor item in items:\n    if item <= n:\n        count += 1\nreturn count"


def test_the_line_of_a_small_mistake_is_named_but_not_the_edit(checked_as):
    said = checked_as("position", OFF_BY_ONE)
    assert "One small change on line 4" in said and "item < n" not in said


@pytest.mark.parametrize(
    "name, code, words",
    [
        ("both", "s = 2 * a - b\nt = a - b\nreturn s, t", "Small changes on line 2 and line 3"),
        (
            "double",
            "one = n ** 3\nother = n ** 3\nreturn one + other",
            "line 2 and line 3",
        ),
        (
            "scaled",
            "return k * np.minimum(M, 1)",
            "entries tried, it fails just where M is positive",
        ),
        ("slope", "ReLU(w * x) * w - w**2", "Two small changes, in "),
    ],
)
def test_a_repeated_or_double_mistake_is_placed(checked_as, name, code, words):
    assert words in checked_as(name, code)


def test_the_search_survives_an_edit_that_puts_a_list_inside_itself(checked_as):
    code = "out = []\nfor row in M:\n    out.append(np.sin(row))\nreturn np.array(out)"
    assert checked_as("scaled", code).startswith("✗ scaled(")


def test_the_part_of_a_formula_to_change_is_named(checked_as):
    said = checked_as("slope", "ReLU(w * x) * x + 2 * w**2")
    assert "One small change in 2*w**2 makes it right" in said
    assert "Your answer was" in said and "Max" not in said


def test_parameters_in_another_order_are_pointed_out(run_cell, checked_as, built_checked, tmp_path):
    source = "def both(b, a):\n    return 2 * a + b, a * b"
    checked_as("both", "return 0")
    (result,) = grade(
        built_checked, Work(built_checked).answer(both=source).save(tmp_path / "a.ipynb")
    )
    for said in (run_cell(f'{source}\ncheck("both")'), result["exercises"]["both"]["message"]):
        assert "The order must be both(a, b)." in said


def test_the_search_leaves_the_kernel_as_it_was(run_cell, checked_as):
    run_cell("import random; seen = []; random.seed(1)")
    noisy = f"seen.append(n)\nprint(n)\n{OFF_BY_ONE}"
    said = checked_as("position", noisy)
    assert said.startswith("✗") and "One small change on line 6" in said
    assert run_cell("print(len(seen), random.random() == random.Random(1).random())") == "9 True\n"


@pytest.mark.parametrize(
    "touch",
    [
        "open('log', 'a').write('.')",
        "import pathlib; pathlib.Path('log').touch()",
        "np.save('log', items)",
        "record()",
    ],
)
def test_code_that_could_touch_a_file_is_not_edited(run_cell, checked_as, touch):
    run_cell("def record():\n    open('log', 'a').close()")
    said = checked_as("position", f"{touch}\n{OFF_BY_ONE}")
    assert "expected 1" in said and "One small change" not in said
