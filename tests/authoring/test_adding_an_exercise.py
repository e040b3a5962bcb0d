"""docs/adding-an-exercise.md, followed word for word, and each thing that it says verify proves."""

import re
import shlex

import nbformat
import pytest

from tests.support import ROOT, Work, grade, lost, run

pytest_plugins = ["tests.tiny.rich_fixtures"]

PAGE = (ROOT / "docs" / "adding-an-exercise.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


def append(path, text):
    path.write_text(f"{path.read_text(encoding='utf-8')}\n\n{text}", encoding="utf-8")


def graded_cell(source, grade_id, **panel):
    """What JupyterLab's Create Assignment panel writes."""
    unset = {"grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": unset | panel | {"grade_id": grade_id, "schema_version": 3}}
    return nbformat.v4.new_code_cell(source.rstrip(), metadata=metadata)


def test_the_page_adds_an_exercise(lessons, tmp_path):
    answer, check, derivation, hidden, slipped = blocks("python")
    master = lessons / "source/02_xor/xor.ipynb"
    notebook = nbformat.read(master, as_version=4)
    notebook.cells += [
        graded_cell(answer, "leaky", solution=True),
        graded_cell(check, "leaky_check", grade=True, locked=True, points=2),
    ]
    nbformat.write(notebook, master)
    append(lessons / "reference/xor.py", derivation)
    append(lessons / "tests/hidden/test_02_xor.py", hidden)
    building, grading = blocks("sh")
    said = [run(*shlex.split(line), cwd=lessons).stdout for line in building.splitlines()]
    assert "✓ 02_xor/xor.ipynb" in said[-1]

    assert "slope * z\n" not in Work(lessons, "02_xor", solved=False)["leaky"]
    (solved,) = grade(lessons, Work(lessons, "02_xor").save(tmp_path / "xor.ipynb"))
    assert lost(solved) == set()
    assert solved["exercises"]["leaky"]["score"] == 2

    *_, copy = command = shlex.split(grading)
    Work(lessons, "02_xor", solved=False).answer(leaky=slipped).save(lessons / copy)
    (promised,) = blocks("text")
    assert " ".join(promised.split()) in " ".join(run(*command, cwd=lessons).stdout.split())


MASTER = "source/lab3/layers.ipynb"
HIDDEN = "tests/hidden/test_lab3.py"
IN_THE_CLASS = "class TestCountParameters:\n"

PASSING_SLIP = '''
    @slip
    def no_mistake(widths):
        """Nothing is wrong with this."""
        return sum((n + 1) * m for n, m in zip(widths, widths[1:]))
'''
UNRECOGNISED_SLIP = '''
    @slip(when=lambda got, widths: False)
    def never_named(widths):
        """Its predicate does not fit it."""
        return -sum(widths)
'''
PRINTED_EXAMPLE = '''
    def test_printed(self, answer):
        """The docstring's own example."""
        expect(answer([2, 3, 1]), 13)
'''

# The file, the text in it, what replaces that, and the complaint.
FAULTS = {
    "a_slip_that_passes": (
        HIDDEN,
        IN_THE_CLASS,
        IN_THE_CLASS + PASSING_SLIP,
        "count_parameters: the slip no_mistake is `passed`",
    ),
    "an_unrecognised_slip": (
        HIDDEN,
        IN_THE_CLASS,
        IN_THE_CLASS + UNRECOGNISED_SLIP,
        "count_parameters: the slip never_named is recognised as nothing",
    ),
    "a_test_that_a_memoriser_passes": (
        HIDDEN,
        IN_THE_CLASS,
        IN_THE_CLASS + PRINTED_EXAMPLE,
        "count_parameters: knowing only the shown inputs scores",
    ),
    "a_solution_in_a_released_file": (
        "assignments/lab3/helpers.py",
        "def check",
        "product_by_hand = [[5, 3], [11, -6]]\ndef check",
        "helpers.py holds the solution of product_by_hand",
    ),
    "a_master_that_fails": (
        MASTER,
        "[[5, 3], [11, -6]]",
        "[[5, 3], [11, 6]]",
        "product_by_hand: the master does not pass",
    ),
}


@pytest.mark.parametrize(("file", "old", "new", "complaint"), FAULTS.values(), ids=FAULTS)
def test_verify_fails_on(rich, file, old, new, complaint):
    text = (rich / file).read_text(encoding="utf-8")
    assert text.count(old) == 1
    (rich / file).write_text(text.replace(old, new), encoding="utf-8")
    heading, problem = run("foldlab", "verify", "lab3", cwd=rich, status=1).stdout.split("\n", 1)
    assert heading.startswith("✗ lab3")
    assert complaint in problem
    assert len(problem.strip().splitlines()) == 1
