"""The exchange between real Unix accounts. Only root can act as them."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.forking import forked
from tests.support import Work

ONE = "01_collapse"
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root, to become two users")


def print_readable_files(*roots):
    """Every file under these folders that this user can find and read."""
    for root in roots:
        for folder, _, names in os.walk(root):
            for path in (Path(folder, name) for name in names):
                if os.access(path, os.R_OK):
                    print(path.read_text(errors="replace"))


@pytest.fixture
def machine():
    """A folder that every account can enter, as /srv is."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def test_neither_of_two_users_can_read_the_others_work_or_feedback(machine, built_lessons):
    course = shutil.copytree(built_lessons, machine / "course", symlinks=True)
    (machine / "exchange").mkdir()
    (machine / "exchange").chmod(0o777)
    with (course / "course.yml").open("a") as settings:
        settings.write("exchange: ../exchange\n")
    users = {}
    for name in ("nobody", "daemon"):
        account, home = pwd.getpwnam(name), machine / name
        home.mkdir(mode=0o700)
        (home / "nbgrader_config.py").write_text(
            f"c.Exchange.root = '{machine}/exchange'\nc.CourseDirectory.course_id = 'foldlab'\n"
        )
        os.chown(home, account.pw_uid, account.pw_gid)
        users[name] = pwd.struct_passwd((*account[:5], str(home), account.pw_shell))

    def as_user(name, command, *arguments, **options):
        return forked(command, *arguments, cwd=machine / name, user=users[name], **options)

    def as_staff(command, *arguments):
        return forked("nbgrader", command, ONE, *arguments, cwd=course).stderr

    def submit(name, remark, *options):
        Work(course).insert_after("setup", f"# {remark}").save(
            machine / name / ONE / "collapse.ipynb"
        )
        as_user(name, "nbgrader", "submit", ONE, *options)

    as_staff("release_assignment")
    for name in users:
        as_user(name, "nbgrader", "fetch_assignment", ONE)
        submit(name, f"the work of {name}")
    for command in ("collect", "autograde", "generate_feedback", "release_feedback"):
        as_staff(command)
    for name, other in (("nobody", "daemon"), ("daemon", "nobody")):
        as_user(name, "nbgrader", "fetch_feedback", ONE)
        as_user(name, "nbgrader", "fetch_feedback", ONE, f"--CourseDirectory.student_id={other}")
        assert other not in as_user(name, "nbgrader", "list", "--inbound", status=None).stderr
        (page,) = (machine / name / ONE).glob("feedback/*/collapse.html")
        assert f"the work of {name}" in page.read_text()
        seen = as_user(name, print_readable_files, machine).stdout
        assert f"the work of {name}" in seen
        assert f"the work of {other}" not in seen and "BEGIN SOLUTION" not in seen

    # Nor can one hand in under the other's name.
    submit("nobody", "forged", "--student=daemon")
    assert "only if the staff accept" in as_staff("collect", "--update")
    assert "forged" not in (course / "submitted/daemon" / ONE / "collapse.ipynb").read_text()
