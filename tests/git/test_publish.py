"""The student repository: what is in it, and what is never let in."""

import shutil

import pytest

from autograder.course import CannotRun, load_course
from autograder.git.publish import publish_course
from tests.support import Work, run
from tests.tiny import configure


def publish(course, folder, *assignments):
    publish_course(load_course(course), folder, list(assignments))


def test_publishing_again_adds_assignments_and_keeps_answers(course, tmp_path):
    (course / "assignments/lab1/my_answers.py").write_text("scratch = 1")
    run("foldlab", "publish", tmp_path, "lab1", cwd=course)
    assert {path.name for path in tmp_path.iterdir()} == {
        *(".git", ".github", ".gitignore", "README.md", "requirements.txt", "run_checks.py"),
        "lab1",
    }
    assert not (tmp_path / "lab1/my_answers.py").exists()
    assert "foldlab" not in (tmp_path / "requirements.txt").read_text()

    notebook = Work(course).save(tmp_path / "lab1/sums.ipynb")
    answers = notebook.read_bytes()
    (tmp_path / "damaged.ipynb").write_text("{")
    assert f"Kept {notebook}" in run("foldlab", "publish", tmp_path, cwd=course).stdout
    assert notebook.read_bytes() == answers
    released = {
        path.relative_to(course / "assignments") for path in course.glob("assignments/*/*.ipynb")
    }
    assert {path.relative_to(tmp_path) for path in tmp_path.glob("*/*.ipynb")} == released


def typed_in(course, folder):
    work = Work(course, solved=False).answer(total="total = [[1, 2], [3, 4]]")
    work.save(course / "assignments/lab1/sums.ipynb")


def typed_run_and_undone(course, folder):
    work = Work(course, solved=False)
    work.cells[work.index("double")]["outputs"] = [{"output_type": "stream", "text": "[7, 5]"}]
    work.save(course / "assignments/lab1/sums.ipynb")


def another_lessons_tests(course, folder):
    (course / "source/lab1/pictures.py").touch()
    shutil.copy(course / "tests/hidden/test_lab2.py", course / "assignments/lab1/pictures.py")


def master_already_there(course, folder):
    shutil.copy(course / "source/lab2/halves.ipynb", folder)


def settings_already_there(course, folder):
    shutil.copy(course / "course.yml", folder)


def link_into_the_course(course, folder):
    (folder / "lab1").symlink_to(course / "source/lab2")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (typed_in, "typed in"),
        (typed_run_and_undone, "typed in or run"),
        (another_lessons_tests, "lab1/pictures.py holds part of tests/hidden/test_lab2.py"),
        (master_already_there, "BEGIN SOLUTION"),
        (settings_already_there, "seed"),
        (link_into_the_course, "behind a link"),
    ],
)
def test_nothing_is_written_if_a_secret_would_be_there(course, tmp_path, spoil, cause):
    spoil(course, tmp_path)
    before = set(tmp_path.iterdir())
    with pytest.raises(CannotRun, match=cause):
        publish(course, tmp_path, "lab1")
    assert set(tmp_path.iterdir()) == before


def test_a_secret_is_found_whatever_its_folder_is_called(built_tiny, tmp_path):
    (folder := tmp_path / ".the solution of week 1").mkdir()
    shutil.copy(built_tiny / "tests/hidden/test_lab2.py", folder)
    with pytest.raises(CannotRun, match="part of tests/hidden/test_lab2.py"):
        publish(built_tiny, tmp_path)


def test_the_course_itself_is_no_place_to_publish(built_tiny):
    with pytest.raises(CannotRun, match="the course's own files"):
        publish(built_tiny, built_tiny)


def withheld(course):
    configure(course, "assignments: {lab2: {withhold: true}}")


def with_variants(course):
    with (course / "tests/hidden/test_lab2.py").open("a") as tests:
        tests.write("\n\ndef variant_ids(exercise):\n    return []\n")


@pytest.mark.parametrize("make_an_exam", [withheld, with_variants])
def test_an_exam_is_published_only_by_name(course, tmp_path, make_an_exam):
    make_an_exam(course)
    said = run("foldlab", "publish", tmp_path, cwd=course).stdout
    assert "Left out lab2" in said and "already there" not in said
    assert [path.parent.name for path in tmp_path.glob("*/*.ipynb")] == ["lab1"]

    publish(course, tmp_path, "lab2")
    assert "lab2 is already there" in run("foldlab", "publish", tmp_path, cwd=course).stdout
    assert (tmp_path / "lab2/halves.ipynb").exists()

    shutil.rmtree(course / "assignments/lab1")
    with pytest.raises(CannotRun, match="only if you name it: lab2"):
        publish(course, tmp_path)
