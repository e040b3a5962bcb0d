import pytest


@pytest.fixture
def course(lessons):
    return lessons
