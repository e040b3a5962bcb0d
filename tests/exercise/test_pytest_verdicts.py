"""A hidden test gets the verdict that plain pytest would give it."""

import textwrap

import pytest

from tests.support import Work, grade

pytest_plugins = ["tests.tiny.rich_fixtures"]

IS_RIGHT = "answer.value == [[5, 3], [11, -6]]"
ALSO = f"def test_also(self, answer): assert {IS_RIGHT}"
CASE = """
@pytest.fixture(autouse=True)
def take(self, answer): self.answer = answer
def test_it(self):
"""
# Each is the body of a class that passes the right product_by_hand, and fails a wrong one.
BODIES = {
    "subtests": f"""
def test_it(self, answer, subtests):
    with subtests.test(): pytest.skip()
    with subtests.test(): assert {IS_RIGHT}
    with subtests.test(): pass""",
    "unittest": CASE + "    self.assertEqual(self.answer.value, [[5, 3], [11, -6]])",
    "unittest_subtest": CASE + f"    with self.subTest(): self.assertTrue(self.{IS_RIGHT})",
    "skipif": f"@pytest.mark.skipif(True, reason='')\ndef test_it(self): assert False\n{ALSO}",
    "xfail": f"@pytest.mark.xfail\ndef test_it(self): assert False\n{ALSO}",
    "xfail_called": f"def test_it(self): pytest.xfail()\n{ALSO}",
    "xfail_strict": f"""
@pytest.mark.xfail(strict=True)
def test_it(self, answer): assert not {IS_RIGHT}
{ALSO}""",
    "tmp_path": f"""
def test_it(self, answer, tmp_path):
    (tmp_path / "new").mkdir()
    assert {IS_RIGHT}""",
    "caplog": f"""
def test_it(self, answer, caplog):
    logging.warning("%s", {IS_RIGHT})
    assert caplog.messages == ["True"]""",
    "capsys": f"""
def test_it(self, answer, capsys):
    print({IS_RIGHT}, end="")
    assert capsys.readouterr().out == "True" """,
    "filterwarnings": f"""
@pytest.mark.filterwarnings("error")
def test_it(self, answer):
    if not {IS_RIGHT}: warnings.warn("it should be [[5, 3], [11, -6]]")""",
    "numpy_testing": """
def test_it(self, answer): np.testing.assert_allclose(answer.value, [[5, 3], [11, -6]])""",
}


@pytest.mark.parametrize("name", BODIES)
def test_the_verdict_is_pytests(rich, tmp_path, name):
    base = "unittest.TestCase" if name.startswith("unittest") else ""
    with (rich / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write("\nimport logging, unittest, warnings, pytest\n")
        tests.write(f"class TestProductByHand({base}):\n{textwrap.indent(BODIES[name], '    ')}\n")
    right = Work(rich).save(tmp_path / "right.ipynb")
    wrong = Work(rich).answer(product_by_hand="product_by_hand = 0").save(tmp_path / "wrong.ipynb")
    marks = [each["exercises"]["product_by_hand"] for each in grade(rich, right, wrong)]
    assert [each["status"] for each in marks] == ["passed", "failed"]
    assert "11" not in marks[1]["message"]


def test_xfail_does_not_swallow_a_hold(rich, grade_answers):
    with (rich / "tests/hidden/test_lab3.py").open("a") as tests:
        tests.write(f"""
import pytest
from autograder.marking.kit import Hold
class TestProductByHand:
    @pytest.mark.xfail
    def test_it(self): raise Hold("look at it")
    {ALSO}
""")
    assert "look at it" in grade_answers(rich)["exercises"]["product_by_hand"]["message"]
