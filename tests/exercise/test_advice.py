"""What a wrong answer's message says, and what it must not say."""

import pytest

pytest_plugins = ["tests.tiny.rich_fixtures"]


def test_values_formulas_and_choices_are_never_given_away(grade_answers):
    exercises = grade_answers(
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


def test_an_unknown_mistake_is_described_and_given_no_slips_hint(grade_answers):
    result = grade_answers(affine="affine = lambda W, b, x: W @ x + b + 1")
    exercise = result["exercises"]["affine"]
    assert exercise["slip"] is None
    assert exercise["message"].splitlines()[1:] == [
        "On every input tried, your result is too high by 1."
    ]


@pytest.mark.parametrize(
    "name, typed, advice",
    [
        ("offset_formula", "'b1**2/2 + b1/2 + 1'", "quotes"),
        ("offset_formula", "(b1^2 + b1)/2 + 1", "**"),
        ("offset_formula", "max(0, b1)", "use ReLU"),
        ("offset_formula", "2b1", "2 * x"),
        ("offset_formula", "math.exp(b1)", "sp.exp"),
        ("offset_formula", "np.exp(b1)", "sp.exp"),
        ("why_collapse", "{B, E}", "put it in quotes"),
        ("affine", "lambda W, b, x: W @ x + b ^ 1", "Type ** instead"),
    ],
)
def test_a_mistyped_answer_is_told_what_to_type(grade_answers, name, typed, advice):
    exercise = grade_answers(**{name: f"{name} = {typed}"})["exercises"][name]
    assert exercise["status"] == "failed" and advice in exercise["message"]


def test_text_that_only_looks_like_an_error_gets_no_advice(grade_answers):
    quoting = "affine = lambda W, b, x: 'TypeError: cannot determine truth value'"
    message = grade_answers(affine=quoting)["exercises"]["affine"]["message"]
    assert "cannot determine" in message and "use ReLU" not in message
