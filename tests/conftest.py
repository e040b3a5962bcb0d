import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def built_course(tmp_path_factory):
    """Made once by `foldlab init`. Do not change it: ask for `course`."""
    from tests.support import run

    folder = tmp_path_factory.mktemp("built") / "course"
    run("foldlab", "init", folder, cwd=folder.parent)
    return folder


@pytest.fixture(scope="session")
def copy_course(built_course, tmp_path_factory):
    def copy():
        return shutil.copytree(
            built_course, tmp_path_factory.mktemp("copy") / "course", symlinks=True
        )

    return copy


@pytest.fixture
def course(copy_course):
    return copy_course()
