import io
import json
import stat
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.coursedir import CourseDirectory

from autograder.course import CannotRun, load_course
from autograder.gradebook.filing import file_submission
from autograder.lms.importing import Import
from tests.support import Work, run

ONE = "01_collapse"


def zipped(files, target=None):
    target = target or io.BytesIO()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target


@pytest.fixture(scope="module")
def work(built_course):
    def work(remark="", assignment=ONE):
        notebook = Work(built_course, assignment).notebook
        notebook["cells"][0]["source"] += remark
        return json.dumps(notebook)

    return work


@pytest.fixture
def take(built_course, tmp_path):
    """Import into a submitted/ of this test's own."""

    def take(files, aliases=None, **settings):
        directory = CourseDirectory(root=str(tmp_path))
        job = Import(load_course(built_course).with_settings(**settings), directory, ONE)
        download = zipped(files, tmp_path / "download.zip") if isinstance(files, dict) else files
        job.run(download, aliases or {})
        return job

    return take


def filed(root):
    paths = (root / "submitted").glob(f"[!.]*/{ONE}/**/*")
    names = (str(path.relative_to(root / "submitted")) for path in paths if path.is_file())
    return sorted(name.replace(f"/{ONE}", "") for name in names)


def test_canvas_by_the_real_command(course, work):
    files = {
        "liada_0071_900_Copy of collapse-1.ipynb": work(),
        "wubo_LATE_72_901_answers.txt": work(),
        "wubo_LATE_72_902_data.csv": "1,2",
        "wrongone_73_903_collapse.ipynb": work(assignment="02_xor"),
        "paper_74_904_collapse.pdf": "%PDF",
        "cutshort_75_905_collapse.ipynb": work()[:500],
        "packed_76_906_work.zip": zipped({"lab/c.ipynb": work(), "../x": ""}).getvalue(),
        "__MACOSX/._liada_0071_900_collapse.ipynb": "",
        "\x1b[2Jnotes.txt": "",
    }
    zipped(files, course / "download.zip")
    said = run("foldlab", "import", ONE, "download.zip", cwd=course).stdout
    assert filed(course) == [
        "0071/Copy of collapse-1.ipynb",
        "72/answers.txt.ipynb",
        "72/data.csv",
        "75/collapse.ipynb",
        "76/lab/c.ipynb",
    ]
    assert "from Canvas" in said and "4 new" in said and "no penalty here: 72" in said
    assert "collapse.ipynb is 02_xor's" in said and "pdf: no notebook was handed in" in said
    assert "\\x1b[2Jnotes.txt: its name does not say whose" in said and "MACOSX" not in said


def test_a_resubmission_keeps_the_earlier_one_and_an_old_download_changes_nothing(
    take, work, tmp_path
):
    first, second = {"a_7_1_c.ipynb": work("1")}, {"a_7_2_c-1.ipynb": work("2")}
    outcomes = [list(take(files).outcomes) for files in (first, first, second, first)]
    assert outcomes == [["new"], ["unchanged"], ["replaced"], ["passed over for a later attempt"]]
    assert filed(tmp_path) == ["7/c-1.ipynb"]
    (kept,) = (tmp_path / "submitted" / ".earlier").rglob("*.ipynb")
    assert kept.read_text() == work("1")


def test_moodle_namesakes_stay_apart_and_the_roster_gives_ids(take, work, tmp_path):
    take({"Jo Li_11_assignsubmission_file_/c.ipynb": work()})
    later = {
        "Jo Li_12_assignsubmission_file/c.ipynb": work("another"),
        "Zoë O'Neil_13_assignsubmission_file_c.ipynb": work(),
        "Bo Wu_14_assignsubmission_file/c.ipynb": work(),
    }
    outcomes = take(later, aliases={"bo_wu": {"s14"}, "s14": {"s14"}}).outcomes
    assert sorted(outcomes["not on the roster"]) == ["jo_li-12", "zoë_o_neil"]
    students = [name.split("/")[0] for name in filed(tmp_path)]
    assert students == ["jo_li-12", "jo_li", "s14", "zoë_o_neil"]


def test_blackboard_gives_the_last_attempt_and_its_time(take, work, tmp_path):
    files = {
        "Lab_1_jo_li_attempt_2027-01-15-09-00-00_c.ipynb": work("1"),
        "Lab_1_jo_li_attempt_2027-01-15-17-30-00_c.ipynb": work("2"),
        "Lab_1_jo_li_attempt_2027-01-15-17-30-00.txt": "Name: Jo Li (jo_li)\r\nAssignment: Lab_1",
    }
    assert "undated until course.yml has a time_zone" in take(files).outcomes
    assert filed(tmp_path) == ["jo_li/c.ipynb"]
    take(files, time_zone="Europe/Berlin")
    folder = tmp_path / "submitted" / "jo_li" / ONE
    assert (folder / "c.ipynb").read_text() == work("2")
    assert (folder / "timestamp.txt").read_text() == "2027-01-15 16:30:00.000000 UTC"


def test_a_folder_gives_no_links_and_no_time_of_the_students_own(take, work, tmp_path):
    folder = tmp_path / "class"
    (folder / "ada").mkdir(parents=True)
    for name in ("ada/hw_1_2_final.ipynb", "bo.ipynb", "collapse.ipynb"):
        (folder / name).write_text(work())
    (folder / "ada" / "timestamp.txt").write_text("2020-01-01")
    (folder / "ada" / "link.ipynb").symlink_to(folder / "bo.ipynb")
    (folder / "cy").symlink_to(folder / "ada")
    job = take(folder)
    assert filed(tmp_path) == ["ada/hw_1_2_final.ipynb", "bo/bo.ipynb"]
    assert sorted(dict(job.not_placed)) == ["ada/link.ipynb", "collapse.ipynb", "cy"]


def test_a_bad_entry_costs_only_itself(take, work, tmp_path):
    link, odd = zipfile.ZipInfo("class/link/c.ipynb"), zipfile.ZipInfo("class/odd/c.ipynb")
    link.external_attr, odd.compress_type = stat.S_IFLNK << 16, zipfile.ZIP_BZIP2
    bomb = zipped({f"{n}.ipynb": bytes(40 * 10**6) for n in range(3)}).getvalue()
    job = take(
        {
            "class/ada/c.ipynb": work(),
            "class/../../out/c.ipynb": work(),
            f"{tmp_path}/out/c.ipynb": work(),
            link: "../ada/c.ipynb",
            odd: work(),
            "class/big/c.ipynb": bytes(51 * 10**6),
            "class/bomb/c.zip": bomb,
            "class/=1+1/c.ipynb": work(),
            "class/" + "1_" * 30_000: "",
        }
    )
    assert filed(tmp_path) == ["ada/c.ipynb"]
    assert len(job.not_placed) == 8
    assert sorted(path.name for path in tmp_path.iterdir()) == ["download.zip", "submitted"]


def test_what_is_no_zip_is_refused(take, tmp_path):
    (tmp_path / "page.zip").write_text("<html>Please log in")
    with pytest.raises(CannotRun, match="cannot be read as a zip"):
        take(tmp_path / "page.zip")


PIECES = ["a", "7", "_", "/", "..", ".", "\\", " ", "\n", "_assignsubmission_file", "c.ipynb"]
PIECES += ["_attempt_2027-13-01-00-00-00", "_1_2_", "9" * 30, "é" * 200, ".zip"]


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=4))
def test_any_names_are_filed_inside_submitted_or_not_at_all(built_course, tmp_path_factory, names):
    root = tmp_path_factory.mktemp("names") / "a" / "b"
    root.mkdir(parents=True)
    directory = CourseDirectory(root=str(root))
    job = Import(load_course(built_course).with_settings(time_zone="UTC"), directory, ONE)
    job.run(zipped(dict.fromkeys(names, "{"), root / "download.zip"), {})
    written = [path for path in root.parents[1].rglob("*") if path.is_file()]
    assert [p.name for p in written if root / "submitted" not in p.parents] == ["download.zip"]


def test_unchanged_work_keeps_its_time(tmp_path):
    times = [datetime(2027, 1, day, tzinfo=UTC) for day in (1, 2)]
    course = CourseDirectory(root=str(tmp_path))
    assert [file_submission(course, "a", ONE, {"n": b""}, t) for t in times] == [True, False]
    assert "2027-01-01" in (tmp_path / "submitted" / "a" / ONE / "timestamp.txt").read_text()
