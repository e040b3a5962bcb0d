"""A second chance pays no wrong work, gives no answer away, and misses no right one."""

import pytest

from tests.support import Work, code, grade, lost
from tests.tiny import configure
from tests.tiny.rich import BY_COMPOSE, OFFSETS_ADDED

pytest_plugins = ["tests.tiny.rich_fixtures"]

STUB = "def compose(a, b):\n    raise NotImplementedError"
COUNT = "def count_parameters(w): return sum((n + 1) * m for n, m in zip(w, w[1:]))"
GUESSES = "why_collapse = {'D'} if 'flag' in globals() else {'B', 'E'}"
GUESSES_LATE = """why_collapse = {'A'}
why_collapse = later()"""
GUESSES_TWICE = "why_collapse = later('flag' in globals())"
LATER = "def later(first=False): return {'D'} if first else {'B', 'E'}"
COPIES = "def fit_line(xs, ys): return np.polyfit(xs, ys, 1) if product_by_hand[0][0] else 0"


def below(work, source):
    work.cells.append(code(source))
    return work


def also(work, name, line):
    return work.answer(**{name: f"{work[name]}\n{line}"})


# What is done to a right notebook, and the exercises that then lose marks.
CASES = {
    "choice_changed": (
        lambda w: w.insert_after("why_collapse", "why_collapse = {'D'}"),
        {"why_collapse"},
    ),
    "choice_edited": (
        lambda w: w.insert_after("why_collapse", "why_collapse.add('D')"),
        {"why_collapse"},
    ),
    "formula_changed": (
        lambda w: w.insert_after("offset_formula", "offset_formula += 1"),
        {"offset_formula"},
    ),
    "function_changed": (
        lambda w: w.insert_after("fit_line", "def fit_line(x, y): return 7, 7"),
        {"fit_line"},
    ),
    "conditional": (
        lambda w: w.insert_after("setup", "flag = 1").answer(why_collapse=GUESSES),
        {"why_collapse"},
    ),
    "guess_before_an_error": (
        lambda w: below(w.answer(why_collapse=GUESSES_LATE), LATER),
        {"why_collapse"},
    ),
    "guess_in_each_later_run": (
        lambda w: below(
            w.insert_after("setup", "flag = 1").answer(why_collapse=GUESSES_TWICE), LATER
        ),
        {"why_collapse"},
    ),
    "blank_value_is_not_supplied": (
        lambda w: w.answer(product_by_hand="product_by_hand = ...", fit_line=COPIES),
        {"product_by_hand", "fit_line"},
    ),
    "wrong_value_is_not_supplied": (
        lambda w: w.answer(product_by_hand="product_by_hand = [[0]]", fit_line=COPIES),
        {"product_by_hand", "fit_line"},
    ),
    "blank_function_is_not_supplied": (
        lambda w: w.answer(compose=STUB, collapse=BY_COMPOSE),
        {"compose", "collapse"},
    ),
    "builtin_reused_in_an_answer": (lambda w: also(w, "affine", "sum = 5"), set()),
    "builtin_reused_in_a_loop": (lambda w: also(w, "affine", "for zip in [1]: pass"), set()),
    "builtin_imported_over": (
        lambda w: also(w, "affine", "from sympy import Symbol as zip"),
        set(),
    ),
    "given_name_reused": (lambda w: also(w, "affine", "np = 5"), set()),
    "builtin_reused_beside_a_helper": (
        lambda w: w.insert_after("setup", "sum = 5\ndef size(n, m): return (n + 1) * m").answer(
            count_parameters="def count_parameters(w): return sum(map(size, w, w[1:]))"
        ),
        set(),
    ),
    "helper_reused": (
        lambda w: also(
            w.insert_after("setup", "def size(n, m): return (n + 1) * m"), "affine", "size = 3"
        ).answer(count_parameters="def count_parameters(w): return sum(map(size, w, w[1:]))"),
        set(),
    ),
    "builtin_that_a_value_needs": (
        lambda w: also(w, "affine", "sum = 5").answer(
            product_by_hand="product_by_hand = [[sum([2, 3]), 3], [11, -6]]"
        ),
        set(),
    ),
    "builtin_reused_in_its_own_cell": (
        lambda w: w.answer(count_parameters=f"{COUNT}\nsum = 5"),
        {"count_parameters"},
    ),
}


@pytest.fixture(scope="module")
def results(built_rich, tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    paths = [
        spoil(Work(built_rich)).save(folder / f"{name}.ipynb") for name, (spoil, _) in CASES.items()
    ]
    return dict(zip(CASES, grade(built_rich, *paths), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_only_wrong_answers_lose_marks(results, name):
    assert lost(results[name]) == CASES[name][1]


def test_nothing_of_the_masters_stands_in_during_an_exam(rich, grade_answers):
    with (rich / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write("\n\ndef variant_ids(exercise):\n    return []\n")
    result = grade_answers(rich, compose=OFFSETS_ADDED, collapse=BY_COMPOSE)
    assert lost(result) == {"compose", "collapse"}


def test_nor_in_an_exam_with_one_paper_for_all(rich, grade_answers):
    configure(rich, "assignments: {lab3: {exam: true}}")
    result = grade_answers(rich, compose=OFFSETS_ADDED, collapse=BY_COMPOSE)
    assert lost(result) == {"compose", "collapse"}
