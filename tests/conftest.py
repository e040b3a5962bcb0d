import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests import tiny
from tests.support import run

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

pytest.register_assert_rewrite("tests.staff")
collect_ignore = ["tiny"]  # its hidden tests run when its notebooks are marked


@pytest.fixture(scope="session")
def copy_of(tmp_path_factory):
    def copy(folder):
        return shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "course", symlinks=True)

    return copy


@pytest.fixture(scope="session")
def built_tiny(tmp_path_factory):
    """The tiny course, built once. To change it, ask for `course`."""
    return tiny.make_course(tmp_path_factory.mktemp("tiny") / "course")


@pytest.fixture
def course(copy_of, built_tiny):
    return copy_of(built_tiny)


@pytest.fixture
def visit():
    from tests.browser import chromium

    with chromium() as opened:
        yield opened


@pytest.fixture
def staff(course):
    from tests.staff import Staff  # only now, so that pytest explains its asserts

    return Staff(course)


@pytest.fixture(scope="session")
def built_lessons(tmp_path_factory):
    """The real course, made once by `foldlab init`. To change it, ask for `lessons`."""
    folder = tmp_path_factory.mktemp("built") / "course"
    run("foldlab", "init", folder, cwd=folder.parent)
    return folder


@pytest.fixture
def lessons(copy_of, built_lessons):
    return copy_of(built_lessons)
