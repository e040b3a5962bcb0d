"""Fixtures for the course in rich.py. A test module names this one in its `pytest_plugins`."""

import pytest

from tests.support import Work, grade
from tests.tiny.rich import make_course


@pytest.fixture(scope="session")
def built_rich(tmp_path_factory):
    """The rich course, built once. To change it, ask for `rich`."""
    return make_course(tmp_path_factory.mktemp("rich") / "course")


@pytest.fixture
def rich(copy_of, built_rich):
    return copy_of(built_rich)


@pytest.fixture
def grade_answers(built_rich, tmp_path):
    """A function that marks a notebook with these answers, and the master's for the rest."""

    def grade_one(course=built_rich, **answers):
        (result,) = grade(course, Work(course).answer(**answers).save(tmp_path / "a.ipynb"))
        return result

    return grade_one
