"""A file that has the assignment's name, but none of its exercises, is held with the reason."""

from tests.ordinary import save
from tests.support import Work, auto_scores, autograde, code, run


def test_the_note_says_whose_notebook_it_is(course):
    Work(course, "lab2").save(course / "submitted/mixed_up/lab1/sums.ipynb")
    save(course / "submitted/unrelated/lab1/sums.ipynb", [code("print('hello')")])
    save(course / "source/draft/draft.ipynb", "not a list of cells")  # this must not stop the run
    log = " ".join(autograde(course, "lab1").split())
    assert "HELD mixed_up: sums.ipynb is lab2's notebook, not lab1's." in log
    assert "HELD unrelated: sums.ipynb has none of lab1's exercises." in log
    assert set(auto_scores(course, "lab1")["mixed_up"].values()) == {None}


def test_one_part_of_an_assignment_saved_as_another(course):
    halves = Work(course, "lab2")
    (course / "source/lab2/halves.ipynb").rename(course / "source/lab1/halves.ipynb")
    with (course / "tests/hidden/test_lab1.py").open("a") as tests:
        tests.write((course / "tests/hidden/test_lab2.py").read_text())
    run("foldlab", "build", "lab1", cwd=course)
    halves.save(course / "submitted/s1/lab1/sums.ipynb")
    log = " ".join(autograde(course, "lab1").split())
    assert "sums.ipynb has the exercises of halves.ipynb, not those of sums.ipynb." in log
