"""The check of a class, by a released property and a rule, in a file that students edit."""

import subprocess
import sys

import pytest

from tests.kernels import kernel_in
from tests.ordinary import cell, save
from tests.pushing import Repository
from tests.support import ROOT, grade, run
from tests.tiny import configure

STACK = """class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        self.items.append(item)

    def pop(self):
{}
"""
RIGHT = "        return self.items.pop()"
PROPERTIES = """def is_last_out_first(Stack):
    stack = Stack()
    stack.push(1)
    stack.push(2)
    assert stack.pop() == 2, "the last item in is not the first out"
"""
TESTS = """from autograder.marking.kit import released, slip

class TestStack:
    def test_it(self, answer):
        answer.satisfies(released("lab/properties.py").is_last_out_first)
        answer.avoids("reversed")

    @slip
    class queue(list):
        "That is a queue."
        push = list.append
        def pop(self): return self[0]

    @slip
    class forgetful:
        "It keeps nothing."
        def push(self, item): pass
        def pop(self): return 0
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("stack")
    check = cell('from practice import check\ncheck("Stack")', "Stack_check", 2)
    save(root / "source/lab/lab.ipynb", [cell("import stacks", "setup"), check])
    solution = f"        ### BEGIN SOLUTION\n{RIGHT}\n        ### END SOLUTION"
    (root / "source/lab/stacks.py").write_text(STACK.format(solution))
    (root / "source/lab/properties.py").write_text(PROPERTIES)
    (root / "tests/hidden").mkdir(parents=True)
    (root / "tests/hidden/test_lab.py").write_text(TESTS)
    (root / "nbgrader_config.py").write_bytes((ROOT / "nbgrader_config.py").read_bytes())
    configure(root, "limits: {cpu_seconds: 1}")
    run("foldlab", "build", cwd=root)
    return root


def test_verify_has_nothing_to_note(built):
    assert run("foldlab", "verify", cwd=built).stdout == "✓ lab/lab.ipynb: 1 exercises, 2 slips\n"


def test_the_check_and_the_last_cell_judge_the_file_as_it_is_saved(built, copy_of):
    folder = copy_of(built) / "assignments/lab"
    with kernel_in(folder) as run_cell:
        run_cell("import stacks\nfrom practice import check, marks")
        assert run_cell('check("Stack")') == "✗ Stack is not answered yet."
        for body, words in {
            "return self.items[0]": "the last item in is not the first out",
            "return self.items[5]": "raised IndexError on line 9 of stacks.py, in Stack.pop",
            "while True: pass": "still running",
            "return next(reversed(self.items))": "may not use `reversed`",
            RIGHT.strip(): "✓ Stack is right",
        }.items():
            (folder / "stacks.py").write_text(STACK.format(f"        {body}"))
            assert words in run_cell('check("Stack")')
        assert "2/2" in run_cell("marks()")


def test_ci_sees_work_that_is_only_in_the_file(built, copy_of, tmp_path):
    course = copy_of(built)
    run("foldlab", "publish", tmp_path, cwd=course)
    before = Repository(course).commit().head()
    for folder in (tmp_path / "lab", course / "assignments/lab"):
        (folder / "stacks.py").write_text(STACK.format(RIGHT))
    done = subprocess.run([sys.executable, "run_checks.py"], cwd=tmp_path, capture_output=True)
    assert "✓ Stack" in done.stdout.decode()
    assert [each["score"] for each in grade(course, "assignments", "--since", before)] == [2]
