import contextlib
import csv
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course import CannotRun, load_course
from autograder.sandbox.paths import readable_paths
from autograder.settings import Settings, read_settings
from tests.support import ROOT, Work, run

BERLIN = "time_zone: Europe/Berlin\n"


def read(tmp_path, text):
    (tmp_path / "course.yml").write_bytes(text.encode())
    return read_settings(tmp_path / "course.yml")


def due(text):
    return f"assignments:\n  a:\n    due: {text}\n"


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-01-15 17:00", "2027-01-15 16:00"),
        ("2027-07-15T17:00:30", "2027-07-15 15:00:30"),
        ("2027-01-15 9:05", "2027-01-15 08:05"),
        ("2027-01-15", "2027-01-15 22:59:59"),
        ("2027-01-15 17:00:00Z", "2027-01-15 17:00"),
        ("2027-10-31 02:30 +01:00", "2027-10-31 01:30"),
    ],
)
def test_a_due_date_is_read_in_the_time_zone(tmp_path, text, utc):
    as_windows_saves_it = "\ufeff" + (BERLIN + due(text)).replace("\n", "\r\n")
    expected = datetime.fromisoformat(utc).replace(tzinfo=UTC)
    assert read(tmp_path, as_windows_saves_it).due("a") == expected


def test_an_extension_keeps_the_zeros_of_its_id_and_never_shortens(tmp_path):
    extensions = "    extensions: {00123: 2027-01-20, early: 2027-01-01}"
    settings = read(tmp_path, BERLIN + due("2027-01-15") + extensions)
    assert [settings.due("a", s).day for s in ("00123", "123", "early")] == [20, 15, 15]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (due("2027-01-15 17:00"), "`assignments.a.due` needs a `time_zone`"),
        (BERLIN + due("01/02/2027"), "`assignments.a.due`: expected year-month-day"),
        (BERLIN + due("2027-02-30"), "`assignments.a.due`: expected year-month-day"),
        (BERLIN + due("2027-01-15 5:00 pm"), "24-hour"),
        (BERLIN + due("2027-10-31 02:30"), "the clocks change"),
        (BERLIN + due("2027-03-28 02:30"), "the clocks change"),
        ("time_zone: Europe/Berln", "`time_zone`: expected a name like Europe/Berlin"),
        ("timezone: UTC", "Did you mean `time_zone`"),
        ("assignments: {a: {extensions: {ada: 2027-01-01}}}", "expected a `due` date"),
        ("late: {percent_per_day: 110}", "`late.percent_per_day`: Expected `float` <= 100"),
        ("late: {percent_per_day: 10%}", "`late.percent_per_day`: Expected `float`"),
        ("course_id: ../x", "`course_id`: expected letters"),
        ("db_url: postgres://u:hunter2@h/d", "`db_url`: expected sqlite"),
        ("db_url: postgresql://u:p@hunter2@h/d", "%40"),
        ("db_url: postgresql://u:hunter2@h/d\ndb_url: x", "duplicate key"),
        ("{db_url:postgresql://u:hunter2@h/d}", "unknown key `db_url`"),
        ("db_url: 'postgresql://u:hunter2@h/d", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_key_and_no_password(tmp_path, text, message):
    with pytest.raises(CannotRun) as refusal:
        read(tmp_path, text)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@given(st.text("0123456789-:TZ+ ", max_size=25) | st.datetimes().map(lambda t: str(t)[:16]))
def test_any_date_is_an_instant_or_a_message(text):
    with contextlib.suppress(CannotRun):
        assert Settings(time_zone="Asia/Tokyo").instant(text, "due").tzinfo is UTC


def test_the_shipped_file_lists_every_assignment_and_the_docs_every_key():
    course = load_course(ROOT)
    assert list(course.settings.assignments) == course.assignment_names()
    assert course.settings.assignment("07_exam").withhold
    page = (ROOT / "docs" / "instructors.md").read_text()
    assert [key for key in Settings.__struct_fields__ if f"| `{key}" not in page] == []


def test_a_granted_folder_does_not_open_the_exchange_or_the_gradebook(tmp_path):
    for name in ("course", "common/exchange", "common/data"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "common" / "marks.db").touch()

    def granted(text):
        read(tmp_path / "course", f"read_paths: [../common]\n{text}")
        paths = readable_paths(load_course(tmp_path / "course"))
        return [path for path in paths if path.startswith(str(tmp_path))]

    assert granted("") == [str(tmp_path / "common")]
    closed = "exchange: ../common/exchange\ndb_url: sqlite:///../common/marks.db"
    assert granted(closed) == [str(tmp_path / "common" / "data")]


def test_course_yml_is_found_from_the_root_and_yields_to_the_command_line(course, tmp_path):
    (course / "nbgrader_config.py").unlink()
    (course / "gradebook.db").rename(course / "marks.db")
    with (course / "course.yml").open("a") as settings:
        settings.write("db_url: sqlite:///marks.db\n")
    (tmp_path / "nbgrader_config.py").write_text(
        "from autograder import configure\nc = get_config()\nconfigure(c)\n"
        f"c.CourseDirectory.root = {str(course)!r}\n"
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    options = {"cwd": elsewhere, "env": os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path)}}
    Work(course).submit("ada")

    def exported(*arguments):
        run("nbgrader", "export", *arguments, **options)
        rows = csv.DictReader((elsewhere / "grades.csv").read_text().splitlines())
        return [(row["student_id"], row["score"]) for row in rows]

    assert exported() == [("ada", "")]
    assert exported(f"--db=sqlite:///{tmp_path}/other.db") == []
    assert not (course / "gradebook.db").exists()

    (course / "course.yml").write_text("db_url: marks.db")
    refusal = run("nbgrader", "export", status=1, **options).stderr
    assert "`db_url`: expected" in refusal and "Traceback" not in refusal


FORMGRADER = """
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from pathlib import Path

app = NbGrader()
for root, name in (("a", "one"), ("b", "two"), ("a", "three")):
    Path(root, "course.yml").write_text(f"course_id: {name}\\nexchange: {name}")
    app.load_config_file()
    api = NbGraderAPI(CourseDirectory(parent=app, root=str(Path(root).absolute())), parent=app)
    print(api.course_id, Path(api.exchange_root).relative_to(Path.cwd()))
"""


def test_one_server_gives_each_course_its_own_settings(tmp_path):
    for root in "ab":
        (tmp_path / root).mkdir()
    (tmp_path / "nbgrader_config.py").write_text((ROOT / "nbgrader_config.py").read_text())
    lines = run("python", "-c", FORMGRADER, cwd=tmp_path).stdout.splitlines()
    assert lines == ["one a/one", "two b/two", "three a/three"]
