"""Fixtures for the course in checked.py. A test module names this one in its `pytest_plugins`."""

import pytest

from tests.tiny.checked import make_course


@pytest.fixture(scope="session")
def built_checked(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("checked") / "course")


@pytest.fixture
def checked(copy_of, built_checked):
    return copy_of(built_checked)
