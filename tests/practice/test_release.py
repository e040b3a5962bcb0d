"""What `build` derives, what `verify` proves of it, and what a student can learn from it."""

import json
import re

import pytest

from tests.kernels import kernel_in, student_in
from tests.objects.labs import Exercise, make_course
from tests.pushing import hooked
from tests.support import Work, grade, run
from tests.tiny import configure

pytest_plugins = ["tests.tiny.checked_fixtures"]
RATE_TEST = "expect(answer.value, 2**0.5 - 1, 0.001)"


def edit_tests(course, old, new):
    path = course / "tests/hidden/test_lab.py"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def data_of(course, name):
    exercises = json.loads((course / "assignments/lab/practice.json").read_text())["exercises"]
    return next(each for each in exercises if each["name"] == name)


def test_verify_passes_and_a_second_build_changes_nothing(checked):
    run("foldlab", "verify", cwd=checked)
    run("foldlab", "build", "--check", cwd=checked)
    for name in ("practice.py", "practice.json"):
        beside_master = (checked / "source/lab" / name).read_bytes()
        assert beside_master == (checked / "assignments/lab" / name).read_bytes()


def test_a_data_file_that_was_edited_or_is_out_of_date_is_derived_again(checked):
    data = checked / "assignments/lab/practice.json"
    before = data.read_text()
    data.write_text(before.replace("You add 2.", "You add 3."))
    assert "practice.json" in run("foldlab", "build", "--check", cwd=checked, status=1).stdout
    run("foldlab", "build", cwd=checked)
    assert data.read_text() == before
    edit_tests(checked, "You add 2.", "You add two.")
    run("foldlab", "build", cwd=checked)
    assert "You add two." in data.read_text()


def test_no_right_value_can_be_read_in_the_release(built_checked):
    text = "".join(path.read_text() for path in built_checked.glob("assignments/lab/*.*"))
    assert not re.findall(r"\b48271\b|\b0\.41421|crimson|teal\b|w \* x\) \* x|7771", text)
    assert not any(data_of(built_checked, "truths")[part] for part in ("entries", "slips"))


@pytest.mark.parametrize("name", ["double", "triple"])
def test_a_table_of_the_shown_inputs_passes_the_check_and_earns_nothing(
    built_checked, tmp_path, name
):
    table = {case[0]["tuple"][0]: case[1] for case in data_of(built_checked, name)["cases"]}
    source = f"def {name}(n):\n    return {table}.get(n, 0)"
    with student_in(built_checked, tmp_path) as run_cell:
        assert run_cell(f'{source}\ncheck("{name}")').startswith("✓")
    (result,) = grade(
        built_checked, Work(built_checked).answer(**{name: source}).save(tmp_path / "a.ipynb")
    )
    exercise = result["exercises"][name]
    assert exercise["score"] == 0 and "on a secret input" in exercise["message"]
    assert not re.search(r"\d{4}", exercise["message"])


def test_a_secret_input_cannot_be_carried_into_a_reply_or_feedback(checked, tmp_path):
    """One answer notes its inputs in every way it can, and the later ones read them out."""
    hoard = """import mmap
shared, seen = mmap.mmap(-1, 999), []
def double(n):
    seen.append(n)
    open("loot", "a").write(f"{n} ")
    shared[:] = str(seen).ljust(999).encode()
    raise ValueError(seen)
def loot():
    return open("loot").read() + shared[:].decode().strip()"""
    work = Work(checked).answer(
        double=hoard, triple="def triple(n):\n    raise ValueError(loot())", rate="rate = loot()"
    )
    work.insert_after("rate_check", "print(loot())")
    (student,) = hooked(checked, tmp_path, "s1")
    reply = student.commit(work).push()
    run("nbgrader", "generate_feedback", "lab", cwd=checked)
    notebook = json.loads((checked / "autograded/s1/lab/lab.ipynb").read_text())
    outputs = str([cell.get("outputs") for cell in notebook["cells"]])
    shown = {str(case[0]["tuple"][0]) for case in data_of(checked, "double")["cases"]}
    loot = (checked / "autograded/s1/lab/loot").read_text()
    assert set(loot.split()) == shown
    for text in (reply, outputs):
        read_out = re.findall(r"(?:ValueError on line \d+: |rate is '|'text': \[')([^\n']*)", text)
        drawn = set(re.findall(r"\b\d{4}\b", " ".join(read_out)))
        assert drawn and drawn <= shown


COUNT_CELLS = """
import sys
from pathlib import Path
from unittest.mock import patch
from autograder.course import load_course
from autograder.marking.jobs import mark_file
from autograder.marking.marker import Marker
from autograder.marking.sitting import Sitting
from autograder.notebook.master import load_masters

marker = Marker(load_course(Path.cwd()))
marker.masters = load_masters(marker.course)
with patch.object(Sitting, "run", autospec=True, side_effect=Sitting.run) as cells:
    print(mark_file(marker, Path(sys.argv[1]), None).score, cells.call_count)
marker.close()
"""


def test_a_wrong_choice_causes_no_second_run_that_a_student_could_time(built_checked, tmp_path):
    said = []
    for choice in ("{'A', 'C'}", "{'A'}"):
        path = Work(built_checked).answer(truths=f"truths = {choice}").save(tmp_path / "a.ipynb")
        said.append(run("python", "-c", COUNT_CELLS, path, cwd=built_checked).stdout.split())
    (full, cells), (less, as_many) = said
    assert float(full) > float(less) and cells == as_many


def test_a_cell_that_had_to_be_stopped_is_still_blamed_after_the_second_run(
    built_checked, tmp_path
):
    work = Work(built_checked).answer(rate="import os\nos._exit(3)\nrate = 0.414")
    (result,) = grade(built_checked, work.save(tmp_path / "a.ipynb"))
    assert "The cell that defines rate made Python exit" in result["exercises"]["rate"]["message"]


def test_feedback_and_the_report_set_a_hint_apart_from_the_data_below_it(checked):
    Work(checked).answer(slope="slope = w * x**2 + w**2").submit("s1")
    run("nbgrader", "autograde", "lab", cwd=checked)
    run("nbgrader", "generate_feedback", "lab", cwd=checked)
    run("foldlab", "report", cwd=checked)
    assert "<b>Hint.</b> Where is the bend?" in (checked / "feedback/s1/lab/lab.html").read_text()
    assert "“Where is the bend?”" in (checked / "report.html").read_text()


def test_stock_nbgrader_gives_nothing_for_a_derived_check(checked):
    Work(checked).submit("s1")
    (checked / "nbgrader_config.py").write_text("")
    run("nbgrader", "autograde", "lab", cwd=checked)
    graded = json.loads((checked / "autograded/s1/lab/lab.ipynb").read_text())["cells"]
    checks = [cell for cell in graded if cell["metadata"]["nbgrader"]["grade"]]
    assert all("call configure" in cell["outputs"][-1]["evalue"] for cell in checks)


@pytest.mark.parametrize("setting", ["practice: form", "withhold: true", "exam: true"])
def test_checks_of_form_judge_nothing(checked, tmp_path, setting):
    configure(checked, f"assignments: {{lab: {{{setting}}}}}")
    run("foldlab", "build", cwd=checked)
    for name in ("double", "table", "slope", "even"):
        parts = ("cases", "entries", "places", "properties", "slips")
        assert not any(data_of(checked, name)[part] for part in parts)
    with student_in(checked, tmp_path) as run_cell:
        for name in ("double", "table", "slope", "even"):
            assert run_cell(f'check("{name}")') == f"· {name} is recorded, not judged.\n"
        assert "should have length 2" in run_cell('table = [1, 2, 3]\ncheck("table")')
        assert "without quotes" in run_cell('slope = "w * x"\ncheck("slope")')


@pytest.mark.parametrize(
    "test", ["assert answer.value > 0.4", "assert answer.value == 7 or answer.value == 2**0.5 - 1"]
)
def test_a_test_that_cannot_be_derived_gives_no_verdict_and_verify_says_so(checked, tmp_path, test):
    edit_tests(checked, RATE_TEST, test)
    run("foldlab", "build", cwd=checked)
    with student_in(checked, tmp_path) as run_cell:
        assert run_cell('check("rate")') == "· rate is recorded, not judged.\n"
    assert (
        "the check of rate cannot judge"
        in run("foldlab", "verify", cwd=checked, status=None).stdout
    )


def test_a_comparison_with_letters_is_a_choice_and_one_with_a_formula_is_not_judged(
    checked, tmp_path
):
    edit_tests(checked, 'expect_choice(answer.value, "AC")', 'assert answer.value == {"A", "C"}')
    edit_tests(
        checked,
        "expect_formula(answer.value, sp.Max(0, w * x) * x + w**2)",
        "assert answer.value == w * x",
    )
    master = checked / "source/lab/lab.ipynb"
    master.write_text(master.read_text().replace("ReLU(w * x) * x + w**2", "w * x"))
    run("foldlab", "build", cwd=checked)
    assert not any(data_of(checked, name)["entries"] for name in ("truths", "slope"))
    (student,) = hooked(checked, tmp_path, "s1")
    reply = student.commit(Work(checked).answer(truths="truths = {'A'}")).push()
    assert "recorded, not judged" in reply and "Is C never so?" not in reply


@pytest.mark.parametrize(
    "right, test",
    [("'B'", "answer.value.strip().upper() == 'B'"), ("True", "answer.value is True")],
)
def test_one_letter_or_a_truth_value_is_a_choice_however_it_is_tested(
    checked, tmp_path, right, test
):
    edit_tests(checked, 'expect_choice(answer.value, "AC")', f"assert {test}")
    master = checked / "source/lab/lab.ipynb"
    master.write_text(master.read_text().replace("{'A', 'C'}", right))
    (student,) = hooked(checked, tmp_path, "s1")
    assert "recorded, not judged" in student.commit(Work(checked)).push()


def test_inputs_that_a_test_types_one_by_one_are_held_back_too(checked, tmp_path):
    loop = "for (n,), got in answer.each([(n,) for n in (1, 2, 4, 5, 6, 7, 7771, 7773)]):"
    edit_tests(checked, loop, "for n in (1, 2, 4, 7771):\n            got = answer(n)")
    work = Work(checked).answer(triple="triple = {1: 3, 2: 6, 4: 12}.get")
    (result,) = grade(checked, work.save(tmp_path / "a.ipynb"))
    exercise = result["exercises"]["triple"]
    assert exercise["score"] == 0 and "secret input" in exercise["message"]


def test_the_inputs_of_a_parametrized_test_are_held_back_together(checked):
    test = """    @pytest.mark.parametrize("n", [1, 2, 4, 7771])
    def test_each(self, answer, n):
        assert answer(n + 10) == 3 * (n + 10)

    @slip
    def cubed(n):"""
    edit_tests(checked, "import bisect", "import bisect\nimport pytest")
    edit_tests(checked, "    @slip\n    def cubed(n):", test)
    run("foldlab", "build", cwd=checked)
    shown = {case[0]["tuple"][0] for case in data_of(checked, "triple")["cases"]}
    assert 14 in shown and 7781 not in shown


@pytest.mark.parametrize(
    "kind, right, other, wrong",
    [
        ("formula", "n * sp.Symbol('t') ** 2", "n * (t + 1) ** 2 - n * (2 * t + 1)", "n * t"),
        (
            "table",
            "pd.Series([0.5, 2], ['a', 'b'])",
            "pd.Series({'a': 0.5, 'b': 2})",
            "pd.Series({'a': 0.5, 'b': 3})",
        ),
    ],
)
def test_a_table_and_a_returned_formula_are_judged(tmp_path, kind, right, other, wrong):
    form = "def it(n): return {}" if kind == "formula" else "it = {}"
    test = (
        f"for n in (2, 3): expect(answer(n), {right})"
        if kind == "formula"
        else f"expect(answer.value, {right})"
    )
    exercises = {"it": Exercise(form.format(right), test, {})}
    course = make_course(
        tmp_path, exercises, "import pandas as pd, sympy as sp\nt = sp.Symbol('t')"
    )
    with student_in(course, tmp_path / "student") as run_cell:
        assert run_cell(f'{form.format(other)}\ncheck("it")').startswith("✓")
        assert run_cell(f'{form.format(wrong)}\ncheck("it")').startswith("✗")


def test_plain_asserts_are_derived_too(checked, tmp_path):
    edit_tests(checked, "import bisect", "import bisect\nimport pytest")
    edit_tests(checked, RATE_TEST, "assert answer.value == pytest.approx(2**0.5 - 1, abs=0.001)")
    edit_tests(checked, "expect(got, 3 * n)", "assert got == 3 * n")
    run("foldlab", "build", cwd=checked)
    with student_in(checked, tmp_path) as run_cell:
        assert run_cell('check("triple")') == "✓ triple is right on all 6 inputs tried.\n"
        assert "expected 3" in run_cell('triple = lambda n: n\ncheck("triple")')
        assert run_cell('rate = 0.415\ncheck("rate")').startswith("✓")
        assert run_cell('rate = 0.416\ncheck("rate")').startswith("✗")


def test_verify_finds_a_test_with_no_secret_input_and_a_slip_that_the_check_misses(checked):
    extra = '''    def test_three(self, answer):
        """It is right for 3."""
        assert answer(3) == 6

    @slip
    def squared(n):'''
    edit_tests(checked, "    @slip\n    def squared(n):", extra)
    edit_tests(checked, "return n**3", "return 3 * n if n < 99 else 0")
    said = run("foldlab", "verify", cwd=checked, status=1).stdout
    assert "double: knowing only the shown inputs scores 1." in said
    assert "triple: the slip cubed passes its check." in said


def test_a_file_of_the_authors_own_is_not_replaced(checked):
    (checked / "source/lab/practice.py").write_text("mine = 1\n")
    assert "another name" in run("foldlab", "build", cwd=checked, status=2).stderr
    assert (checked / "source/lab/practice.py").read_text() == "mine = 1\n"


def test_a_self_learner_sees_their_marks_with_answers_that_are_not_saved_yet(checked):
    folder = checked / "assignments/lab"
    Work(checked).save(folder / "lab.ipynb")
    with kernel_in(folder) as run_cell:
        assert "24/24" in run_cell("from practice import marks\nmarks()")
        run_cell("truths = {'A'}")
        said = run_cell("marks()")
    assert "22/24" in said and "Is C never so?" in said


def test_in_a_class_the_last_cell_says_how_to_hand_in(built_checked, tmp_path):
    with student_in(built_checked, tmp_path / "lab") as run_cell:
        assert "upload lab.ipynb" in run_cell("from practice import marks\nmarks()")
        (tmp_path / ".git").mkdir()
        assert "commit it and push" in run_cell("marks()")
