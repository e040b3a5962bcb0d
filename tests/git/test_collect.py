"""Collecting a roster's repositories, and telling work from what is not."""

import json
import os
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course import CannotRun, load_course
from autograder.git.collect import COLUMNS
from autograder.git.work import digest, work_at
from autograder.lms.roster import read_roster
from autograder.lms.sheets import read_sheet
from autograder.notebook.master import load_masters
from tests.pushing import Repository
from tests.support import Work, run


def test_a_bad_repository_is_reported_and_the_rest_are_filed(course, tmp_path):
    good = Repository(tmp_path / "good").commit(Work(course), Work(course, "lab2", solved=False))
    empty, trace = Repository(tmp_path / "empty"), tmp_path / "trace"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rows = {
            "silent": f"git://127.0.0.1:{silent.getsockname()[1]}/work",
            "gone": tmp_path / "nowhere",
            "option": f"--upload-pack=touch {trace}",
            "command": f"ext::touch {trace}",
            "../out": good.folder,
            "empty": empty.folder,
            "none": "",
            "": good.folder,
            "007": good.folder,
        }
        lines = ["\ufeffName;Student ID;Repository URL", ";;"]
        lines += [f"Simulated, A;{student}; {url}" for student, url in rows.items()]
        (roster := tmp_path / "roster.csv").write_text("\r\n".join(lines))
        arguments = "collect", roster, "--timeout", 3, "--received", "2027-03-01T17:00:00+01:00"
        lax = {"GIT_ALLOW_PROTOCOL": "ext:file:git"}
        output = run("foldlab", *arguments, cwd=course, status=2, env=os.environ | lax).stdout
    told = dict(line.split(": ", 1) for line in output.splitlines()[:-1])
    assert told.pop("007") == "filed lab1."
    assert len(told) == 8 and all(line.startswith("NOT COLLECTED") for line in told.values())
    assert "within 3 seconds" in told["silent"] and "no commits" in told["empty"]
    assert not trace.exists()
    (folder,) = course.glob("submitted/[!.]*/*")
    assert folder == course / "submitted/007/lab1"
    assert (folder / "timestamp.txt").read_text().startswith("2027-03-01 16:00:00")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,url\na,b", "one column named `id`"),
        ("id,address\na,b", "one column named `url`"),
        ("id,repo,repository\na,b,c", "one column named `url`"),
        ("student,username,url\na,b,c", "one column named `id`"),
        ("id,url\na,b\na,c", "on line 2 too, and differs"),
        ("id,url\n", "no students"),
    ],
)
def test_an_ambiguous_roster_is_refused(tmp_path, text, cause):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(CannotRun, match=cause):
        read_roster(read_sheet(tmp_path / "roster.csv"), COLUMNS, {})


def test_renamed_and_damaged_notebooks_are_found(built_tiny, tmp_path):
    student = Repository(tmp_path)
    Work(built_tiny).save(tmp_path / "mine/Copy of \x1bit.ipynb")
    Work(built_tiny, "lab2").save(tmp_path / ".ipynb_checkpoints/halves.ipynb")
    (tmp_path / "HALVES.ipynb").write_text("<<<<<<< HEAD\n")
    (tmp_path / "notes.ipynb").write_text("")
    scratch = Work(built_tiny, "lab2", solved=False).insert_after("half", "1 + 1")
    student.commit(Work(built_tiny, solved=False), scratch)
    work, notes = work_at(tmp_path / ".git", "HEAD", load_masters(load_course(built_tiny)))
    assert {name: list(files) for name, files in work.items()} == {
        "lab1": ["Copy of _it.ipynb"],
        "lab2": ["HALVES.ipynb"],
    }
    assert notes == ["Left out notes.ipynb. The file is empty."]


def test_a_repair_by_the_staff_stands_until_the_student_changes_an_answer(staff):
    def collect(work):
        roster = staff.save("urls.csv", f"id,url\ns1,{staff.commit('s1', work).folder}")
        return staff.foldlab("collect", roster).splitlines()[0]

    assert collect(first := staff.work()) == "s1: filed lab1."
    (staff.folder("s1") / "sums.ipynb").write_text(repaired := staff.work())
    assert collect(first) == "s1: nothing new."
    assert staff.counting("s1") == repaired
    assert collect(staff.work()) == "s1: filed lab1."
    assert staff.kept() > {first, repaired}


@given(st.lists(st.text("ab\n ", min_size=1).filter(str.strip), max_size=3), st.binary())
def test_only_typing_changes_the_digest(sources, junk):
    def saved(sources, **more):
        cells = [{"cell_type": "code", "source": source, **more} for source in sources]
        return json.dumps({"cells": cells}).encode()

    rerun = saved([*(text.splitlines(True) for text in sources), ""], outputs=[junk.hex()])
    assert digest([saved(sources)]) == digest([rerun])
    assert digest([saved(sources)]) not in (digest([saved([*sources, "c"])]), digest([junk]))
