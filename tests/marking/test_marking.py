"""Each exercise is marked on its own merits, whatever the rest of the notebook does."""

import pytest

from tests.support import Work, grade, lost
from tests.tiny.rich import BY_COMPOSE, OFFSETS_ADDED

pytest_plugins = ["tests.tiny.rich_fixtures"]


@pytest.mark.parametrize("compose", [OFFSETS_ADDED, "def compose(a, b): 1 / 0", "def compose(:"])
def test_one_mistake_is_charged_once(grade_answers, compose):
    result = grade_answers(compose=compose, collapse=BY_COMPOSE)
    assert lost(result) == {"compose"}
    assert "right compose" in result["exercises"]["collapse"]["message"]


def test_the_right_answer_does_not_come_back_out_of_the_second_marking(grade_answers):
    thief = (
        "import inspect\ndef collapse(layers): raise ValueError(inspect.getsource(compose)[-60:])"
    )
    result = grade_answers(compose=OFFSETS_ADDED, collapse=thief)
    assert lost(result) == {"compose", "collapse"}
    assert "first[1] + second[1]" in result["exercises"]["collapse"]["message"]


def test_an_answer_is_never_marked_as_its_own_replacement(grade_answers):
    answers = {
        "affine": "affine = 0",
        "compose": "compose = missing(affine)",
        "collapse": BY_COMPOSE,
    }
    assert lost(grade_answers(**answers)) == {"affine", "compose"}


def test_an_unrelated_error_in_the_cell_leaves_partial_credit(grade_answers):
    wrong = "def affine(W, b, x): return W @ x + b if len(b) == len(x) else b\nprint(typo)"
    assert grade_answers(affine=wrong)["exercises"]["affine"]["status"] == "partial"


def test_a_helper_further_down_and_a_wrong_earlier_answer_together(built_rich, tmp_path):
    work = Work(built_rich).answer(compose=OFFSETS_ADDED, collapse="collapse = fold(compose)")
    work.insert_after(
        "why_collapse",
        "import functools\ndef fold(f): return functools.partial(functools.reduce, f)",
    )
    (result,) = grade(built_rich, work.save(tmp_path / "a.ipynb"))
    assert lost(result) == {"compose"}


def test_what_a_call_changes_does_not_reach_the_next_exercise(grade_answers):
    vandal = "def affine(W, b, x):\n    global np\n    np = None\n    return W @ x + b"
    fit = "def fit_line(xs, ys): return np.polyfit(xs, ys, 1)"
    assert not lost(grade_answers(affine=vandal, fit_line=fit))


def test_random_answers_get_the_same_mark_every_time(built_rich, tmp_path):
    dice = """import random
count_parameters = lambda _: random.random() + np.random.default_rng().random() + hash("a") % 9"""
    path = Work(built_rich).answer(count_parameters=dice).save(tmp_path / "a.ipynb")
    first, *others = grade(built_rich, path, path, path)
    assert lost(first) and others == [first, first]
