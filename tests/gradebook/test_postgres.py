import csv
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from tests.support import Work, autograde, run

ONE, PASSWORD = "lab1", "hunter2"


@pytest.fixture
def server():
    """The URL of a new PostgreSQL server, which listens only in a folder of its own."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found and "CI" not in os.environ:
        pytest.skip("PostgreSQL is not installed")
    assert found, "Install PostgreSQL."
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def postgres(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        postgres("initdb", "-N", "-U", "staff", "-E", "UTF8", "-A", "md5", "--pwfile=password")
        postgres("pg_ctl", "start", "-l", "log", "-o", f"-F -h '' -k {folder}")
        yield f"postgresql://staff:{PASSWORD}@/postgres?host={folder}"
        postgres("pg_ctl", "stop", "-m", "immediate")


def test_the_gradebook_can_be_in_postgresql(course, server):
    (course / "gradebook.db").unlink()
    dates = "{due: 2027-01-01 12:00, extensions: {bo: 2027-01-03}}"
    settings = f"time_zone: UTC\nlate: {{percent_per_day: 25}}\nassignments: {{{ONE}: {dates}}}\n"
    (course / "course.yml").write_text(f"{settings}db_url: {server.replace(PASSWORD, 'hunter3')}")
    refusal = run("foldlab", "build", ONE, cwd=course, status=2).stderr
    assert "password authentication failed" in refusal and "hunter" not in refusal

    (course / "course.yml").write_text(f"{settings}db_url: {server}")
    run("foldlab", "build", ONE, cwd=course)
    for student in ("ada", "bo"):
        path = Work(course).insert_after("double", "print('\\0')").submit(student)
        path.with_name("timestamp.txt").write_text("2027-01-02 11:00:00 UTC")
    Work(course, solved=False).answer(double="double = '\0'").submit("cy")
    assert PASSWORD not in autograde(course, ONE)
    with Gradebook(server.replace("postgresql", "postgresql+psycopg", 1)) as book:
        book.find_grade("double_check", "sums", ONE, "bo").manual_score = 1
        book.db.commit()
    run("foldlab", "build", ONE, cwd=course)
    autograde(course, ONE, "--force")
    run("nbgrader", "export", cwd=course)
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    scores = {row["student_id"]: row["score"] for row in rows}
    assert scores == {"ada": "7.5", "bo": "7.0", "cy": "0.0"}
    run("foldlab", "report", "-o", "report.html", cwd=course)
    assert not (course / "gradebook.db").exists()
