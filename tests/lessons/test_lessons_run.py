"""The released notebooks, as a student meets them: in a real kernel, without our packages."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT, Work, grade, lost

ASSIGNMENTS = sorted(path.parent.name for path in ROOT.glob("assignments/*/*.ipynb"))
LESSONS = [name for name in ASSIGNMENTS if not name.endswith("exam")]
WIDGET = "application/vnd.jupyter.widget-view+json"


def outputs_of(work, folder, missing=()):
    """Every output of a run from top to bottom, in which the `missing` packages are absent too."""
    shutil.copytree(work.course / "assignments" / work.assignment, folder, dirs_exist_ok=True)
    notebook = nbformat.read(work.save(folder / work.name), as_version=4)
    absent = dict.fromkeys(["autograder", "reference", *missing])
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"import sys; sys.modules |= {absent}"))
    notebook.cells.append(nbformat.v4.new_code_cell("import autograder"))
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    *outputs, last = (output for cell in notebook.cells for output in cell.get("outputs", []))
    assert last.ename == "ModuleNotFoundError"
    return outputs


def errors(outputs):
    return [f"{each.ename}: {each.evalue}" for each in outputs if each.output_type == "error"]


def printed(outputs, stream):
    return "".join(each.text for each in outputs if each.get("name") == stream)


def pictures(outputs):
    return [each.data for each in outputs if "image/png" in each.get("data", {})]


def expect_clean(outputs):
    assert errors(outputs) == []
    assert printed(outputs, "stderr") == ""
    assert "cannot be drawn" not in printed(outputs, "stdout")
    assert "not answered yet" not in printed(outputs, "stdout")


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_a_blank_notebook_only_asks_for_answers(built_lessons, tmp_path, assignment):
    outputs = outputs_of(Work(built_lessons, assignment, solved=False), tmp_path)
    assert errors(outputs)
    assert [error for error in errors(outputs) if "is not answered yet" not in error] == []
    assert "cannot be drawn" not in printed(outputs, "stdout")


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_a_solved_notebook_passes_and_draws(built_lessons, tmp_path, assignment):
    work = Work(built_lessons, assignment)
    outputs = outputs_of(work, tmp_path)
    expect_clean(outputs)
    said = printed(outputs, "stdout")
    assert said.splitlines()[-1].startswith("To hand in")
    if assignment not in LESSONS:
        assert "✓" not in said and said.count("recorded, not judged") == 10
    else:
        checks = sum("from practice import check" in cell["source"] for cell in work.cells)
        assert (said.count("✓"), said.count("recorded, not judged")) == (checks - 1, 1)
        sliders = [each for each in pictures(outputs) if WIDGET in each]
        assert sliders
        assert len(pictures(outputs)) - len(sliders) >= 2


def test_without_widgets_every_slider_is_a_still(built_lessons, tmp_path):
    work = Work(built_lessons)
    work["affine"] = "def affine(W, b, x):\n    print('left in')\n    return W @ x + b"
    outputs = outputs_of(work, tmp_path, missing=["ipywidgets"])
    expect_clean(outputs)
    drawing = [cell for cell in work.cells if "import pictures" in cell["source"]]
    assert len(pictures(outputs)) == len(drawing)
    assert not any(WIDGET in each for each in pictures(outputs))
    assert "left in" not in printed(outputs, "stdout")  # thousands of calls would bury the page


def test_a_self_learner_sees_their_marks_in_the_last_cell(lessons):
    folder = lessons / "assignments" / "01_collapse"
    work = Work(lessons).answer(why_collapse="why_collapse = {'B'}")
    notebook = nbformat.read(work.save(folder / work.name), as_version=4)
    notebook.cells = notebook.cells[-1:]
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    assert "still evenly spaced?" in " ".join(printed(notebook.cells[0].outputs, "stdout").split())


def test_an_answer_that_draws_a_picture_keeps_its_marks(built_lessons, tmp_path):
    work = Work(built_lessons, "02_xor")
    work["relu"] = f"import pictures\npictures.one_cut(w1=1, w2=1, b=0)\n{work['relu']}"
    (result,) = grade(built_lessons, work.save(tmp_path / work.name))
    assert lost(result) == set() and not result["exercises"]["relu"]["message"]


RESTYLE = """
def restyle(value):
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [restyle(item) for item in value]
    return {number}(value)

def restyled(function):
    return lambda *arguments: restyle(function(*arguments))
"""


@pytest.mark.parametrize("number", ["", "sp.sympify"], ids=["lists", "sympy"])
def test_masters_accept_earlier_answers_in_any_style(built_lessons, tmp_path, number):
    paths = []
    for lesson in LESSONS:
        work = Work(built_lessons, lesson)
        for cell in work.cells:
            name = cell["metadata"].get("nbgrader", {}).get("grade_id")
            if f"def {name}(" in cell["source"]:
                cell["source"] += f"\n{name} = restyled({name})"
        work.insert_after("setup", RESTYLE.format(number=number))
        paths.append(work.save(tmp_path / work.name))
    for result in grade(built_lessons, *paths):
        assert lost(result) == set()
        assert [each["message"] for each in result["exercises"].values() if each["message"]] == []
