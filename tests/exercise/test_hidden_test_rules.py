"""How hidden tests are loaded and run, by the grader and by plain pytest."""

import pytest

from tests.support import Work, run
from tests.tiny.rich import OFFSETS_ADDED

pytest_plugins = ["tests.tiny.rich_fixtures"]


@pytest.mark.parametrize("fault", ["assert False", "reference.nothing()", "import"])
def test_a_faulty_hidden_test_is_never_a_zero(rich, grade_answers, fault):
    tests = rich / "tests/hidden/test_lab3.py"
    tests.write_text(tests.read_text().replace("answer.matches(self.SQUARE)", fault, 1))
    result = grade_answers(rich)
    assert result["status"] == "held" and result["notes"]
    assert (result["exercises"]["affine"]["status"], result["exercises"]["affine"]["score"]) == (
        "error",
        None,
    )


def test_no_fixture_is_carried_from_one_submission_to_the_next(rich, tmp_path):
    with (rich / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write("""
import pytest
@pytest.fixture(scope="session")
def seen(): return []
class TestProductByHand:
    def test_fixture(self, answer, seen):
        seen.append(answer.value)
        expect(seen[0], [[5, 3], [11, -6]])
    def test_instance(self, answer):
        expect(vars(self).setdefault("first", answer.value), [[5, 3], [11, -6]])
""")
    right = Work(rich).save(tmp_path / "right.ipynb")
    wrong = Work(rich).answer(product_by_hand="product_by_hand = 0").save(tmp_path / "wrong.ipynb")
    # One Marker, since a pool might give each notebook a process of its own.
    script = f"""
from pathlib import Path
from autograder.course import load_course
from autograder.marking.marker import Marker
from autograder.notebook.files import read_notebook
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import Candidate
marker = Marker(load_course(Path.cwd()))
(master,) = load_masters(marker.course)
for path in map(Path, {[str(right), str(wrong)]!r}):
    marked = marker.mark(Candidate(path, read_notebook(path)), master, None, master.given_files())
    print(marked.result.score)
marker.close()
"""
    assert run("python", "-c", script, cwd=rich).stdout.split() == ["16.0", "14.0"]


def test_plain_pytest_marks_a_submission(built_rich, tmp_path):
    path = Work(built_rich).answer(compose=OFFSETS_ADDED).save(tmp_path / "a.ipynb")
    (tmp_path / "conftest.py").write_text(
        "raise SystemExit('the submission ran on the trusted side')"
    )
    shown = run("pytest", "tests/hidden", "--submission", path, cwd=built_rich, status=1).stdout
    assert "FAILED tests/hidden/test_lab3.py::TestCompose" in shown
    assert "TestAffine" not in shown and "compose(first=" in shown
