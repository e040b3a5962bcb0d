"""pytest reads [ and ] in a path as a test's parameters. A course may have them all the same."""

import pytest

from tests.support import Work, grade, lost, run
from tests.tiny import SQUARES


@pytest.mark.parametrize("folder, assignment", [("maths [2027]", "lab1"), ("maths", "lab[1]")])
def test_brackets_in_a_path(course, tmp_path, folder, assignment):
    notebook = Work(course).answer(double=SQUARES).save(tmp_path / "a.ipynb")
    root = course.rename(course.with_name(folder))
    for path in ("source/lab1", "assignments/lab1", "tests/hidden/test_lab1.py"):
        (root / path).rename(root / path.replace("lab1", assignment))
    (root / "tests/hidden/test_lab2.py").write_text("raise SystemExit('only lab1 is wanted')")

    # The second job opens its relative path after the first has loaded the tests.
    results = grade(tmp_path, "--course", root, *[notebook.name] * 4)
    assert [(each["status"], lost(each)) for each in results] == [("graded", {"double"})] * 4
    assert results[0]["exercises"]["double"]["slip"] == "squared"
    said = run("foldlab", "verify", assignment, cwd=root).stdout
    assert said == f"✓ {assignment}/sums.ipynb: 3 exercises, 6 slips\n"
