"""How hidden tests are loaded and run, by the grader and by plain pytest."""

import pytest

from tests.support import Work, grade, lost, run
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
    def test_it(self, answer, seen):
        seen.append(answer.value)
        expect(seen[0], [[5, 3], [11, -6]])
""")
    right = Work(rich).save(tmp_path / "right.ipynb")
    wrong = Work(rich).answer(product_by_hand="product_by_hand = 0").save(tmp_path / "wrong.ipynb")
    assert [lost(each) for each in grade(rich, *[right] * 4, wrong)] == [set()] * 4 + [
        {"product_by_hand"}
    ]


def test_plain_pytest_marks_a_submission(built_rich, tmp_path):
    path = Work(built_rich).answer(compose=OFFSETS_ADDED).save(tmp_path / "a.ipynb")
    (tmp_path / "conftest.py").write_text(
        "raise SystemExit('the submission ran on the trusted side')"
    )
    shown = run("pytest", "tests/hidden", "--submission", path, cwd=built_rich, status=1).stdout
    assert "FAILED tests/hidden/test_lab3.py::TestCompose" in shown
    assert "TestAffine" not in shown and "compose(first=" in shown
