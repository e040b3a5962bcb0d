"""Tell from an exercise's hidden tests whether it is a choice.

The tests' code is read, not run. A malformed answer can fail a test before it reaches `letters`.
"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

import pytest

from autograder.values.reading import expect_choice, letters


def reads_a_choice(test: pytest.Function, folder: Path) -> bool:
    """Whether a test, or a helper or fixture in `folder` that it uses, reads a choice's letters."""
    fixtures = [each.func for same in test._fixtureinfo.name2fixturedefs.values() for each in same]
    waiting, seen = [test.function, *fixtures], set()
    while waiting:
        function = inspect.unwrap(waiting.pop())
        code = getattr(function, "__code__", None)
        if code in (expect_choice.__code__, letters.__code__):
            return True
        if code is None or code in seen or folder not in Path(code.co_filename).parents:
            continue
        seen.add(code)
        names = set(names_used_by(code))
        named = [function.__globals__.get(name) for name in names]
        owners = [test.cls, *filter(inspect.ismodule, named)]
        named += [inspect.getattr_static(owner, name, None) for owner in owners for name in names]
        waiting += filter(inspect.isroutine, named)
    return False


def names_used_by(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in this code, and in its lambdas and comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_used_by(constant)
