"""A mistake in a lesson gets its own hint, and not another's."""

from tests.support import Work, grade

CHOICES = {
    "01_collapse": ("why_collapse", "BE"),
    "02_xor": ("what_xor_proves", "AD"),
    "03_gradient": ("who_learns", "BD"),
    "04_regions": ("why_not_two_to_the_n", "AC"),
    "05_depth": ("depth_or_width", "BCE"),
    "06_training": ("nonlinear_is_not_random", "AD"),
}
WITH_OR = """def stranded_corner(w1, w2, b):
    for x1, x2 in {corners}:
        if (w1 * x1 + w2 * x2 + b > 0) != (x1 or x2):
            return x1, x2"""


def slips_of(course, folder, answers):
    """The slip that is recognised in each answer, which is (lesson, exercise, source)."""
    paths = [
        Work(course, lesson).answer(**{name: source}).save(folder / f"{number}.ipynb")
        for number, (lesson, name, source) in enumerate(answers)
    ]
    results = zip(answers, grade(course, *paths), strict=True)
    return [result["exercises"][name]["slip"] for (_, name, _), result in results]


def test_each_true_option_that_is_left_out_has_its_own_hint(built_lessons, tmp_path):
    answers = [
        (lesson, name, f"{name} = {set(right) - {letter}}")
        for lesson, (name, right) in CHOICES.items()
        for letter in right
    ]
    assert len(set(slips_of(built_lessons, tmp_path, answers)) - {None}) == len(answers)


def test_a_near_relative_of_a_slip_does_not_get_its_hint(built_lessons, tmp_path):
    corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    answers = [
        ("02_xor", "stranded_corner", WITH_OR.format(corners=corners)),
        ("02_xor", "stranded_corner", WITH_OR.format(corners=corners[::-1])),
        ("03_gradient", "step_by_hand", "step_by_hand = [0] * 8"),
        ("03_gradient", "step_by_hand", "step_by_hand = 3, 6, 12.5, 20, -15, -2.3, 2.6, 60"),
        ("05_depth", "sawtooth", "def sawtooth(k): return tent"),
    ]
    assert slips_of(built_lessons, tmp_path, answers) == ["or_for_xor", None, None, None, None]
