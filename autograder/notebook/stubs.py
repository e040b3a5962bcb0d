"""The markers around solutions and hidden tests, and the stubs that students get in their place."""

import re

from autograder.notebook.code import names_in
from autograder.notebook.files import Cell

SOLUTION = re.compile(r"^([ \t]*).*BEGIN SOLUTION.*\n((?:.*\n)*?).*END SOLUTION.*", re.MULTILINE)
STAFF_ONLY = re.compile(
    r"^.*BEGIN (HIDDEN TESTS|MARK SCHEME).*\n(?:.*\n)*?.*END \1.*\n?", re.MULTILINE
)


def stub_of(cell: Cell, dots: bool) -> str:
    """Replace an answer cell's solution with the stub that students get.

    With `dots`, a value's stub is `name = ...`, which runs without a traceback.
    """
    name = cell.nbgrader["grade_id"]

    def stub(indent: str, solution: str) -> str:
        if not cell.is_code:
            return f"{indent}YOUR ANSWER HERE"
        if dots and not indent and name in names_in(solution).binds:
            return value_stub(name)
        return code_stub(indent)

    text, regions = SOLUTION.subn(lambda region: stub(*region.groups()), cell.source)
    return text if regions else stub("", cell.source)


def stub_of_module(source: str) -> str:
    """Replace each solution in a .py file. What is left can still be imported."""

    def stub(indent: str, solution: str) -> str:
        names = [] if indent else sorted(names_in(solution).binds)
        return "\n".join(map(value_stub, names)) or code_stub(indent)

    return SOLUTION.sub(lambda region: stub(*region.groups()), source)


def value_stub(name: str) -> str:
    return f"{name} = ...  # YOUR ANSWER HERE, in place of the dots"


def code_stub(indent: str) -> str:
    return f"{indent}# YOUR CODE HERE\n{indent}raise NotImplementedError()"
