"""A whole term of simulated students, through the real commands."""

import csv
import json
import os
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.support import Work, autograde, code, gradebook, run

ONE = "01_collapse"
WRONG_COUNT = "def count_parameters(*arguments):\n    return -1"
SETTINGS = """\
seed: {seed}
course_id: term
exchange: ../exchange
time_zone: Asia/Tokyo
late: {{percent_per_day: 10}}
assignments:
  01_collapse:
    due: {due:%Y-%m-%d %H:%M}
    extensions: {extensions}
"""
SHEET = """\
Student,ID,SIS Login ID,01_collapse (5)
Points Possible,,,{}
"Li, Ada",71,ada,{}
"Wu, Bo",72,bo,{}
"Ng, Cy",73,cy,{}
"Ko, Di",74,di,{}
"Ye, Ed",75,ed,{}
"Oh, Flo",76,flo,{}
"""
DOUBLE = """
class TestDouble:
    def test_it(self, answer):
        \"\"\"It doubles.\"\"\"
        expect(answer(4), 8)
"""


def add_exercises(course):
    """An automatic one worth 1 point, and a written one worth 3."""
    master = course / "source" / ONE / "collapse.ipynb"
    notebook = json.loads(master.read_text())
    like = {c["metadata"].get("nbgrader", {}).get("grade_id"): c for c in notebook["cells"]}

    def cell(name, model, source, **flags):
        flags = like[model]["metadata"]["nbgrader"] | {"grade_id": name} | flags
        return code(source) | {"id": name, "metadata": {"nbgrader": flags}}

    check = 'from practice import check\n\ncheck("double")'
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    essay = cell("essay", "affine", "Because.", grade=True, points=3) | {"cell_type": "markdown"}
    del essay["outputs"], essay["execution_count"]
    notebook["cells"] += [
        cell("double", "affine", solution),
        cell("double_check", "affine_check", check, points=1),
        essay,
    ]
    master.write_text(json.dumps(notebook))
    with (course / "tests" / "hidden" / f"test_{ONE}.py").open("a") as tests:
        tests.write(DOUBLE)


def mark_by_hand(course, student, **scores):
    with gradebook(course) as book:
        for cell, score in scores.items():
            grade = book.find_grade(cell, "collapse", ONE, student)
            grade.manual_score, grade.needs_manual_grade = score, False
        book.db.commit()


def exported(course):
    said = run("nbgrader", "export", "--assignment", ONE, cwd=course).stderr
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    return {row["student_id"]: row["score"] for row in rows}, said


def test_a_term(lessons, tmp_path):
    course = lessons
    seed = (course / "course.yml").read_text().partition("\nseed: ")[2].split()[0]
    now = datetime.now(UTC).astimezone(ZoneInfo("Asia/Tokyo"))

    def set_dates(hours_ago, extensions="{}"):
        due = now - timedelta(hours=hours_ago)
        text = SETTINGS.format(seed=seed, due=due, extensions=extensions)
        (course / "course.yml").write_text(text)

    def nbgrader(*arguments):
        return run("nbgrader", *arguments, cwd=course).stderr

    # The term begins. Students have plain nbgrader, and no course.
    set_dates(hours_ago=25)
    names = {"ada": "=1+1", "bo": "Wu, Bo", "cy": "", "di": "", "ed": "", "flo": ""}
    rows = [f"{id};{name};{n}" for n, (id, name) in enumerate(names.items(), 71)]
    (course / "roster.csv").write_text("\r\n".join(["\ufeffID;Last name;LMS user id", *rows]))
    run("foldlab", "roster", "roster.csv", cwd=course)
    nbgrader("release_assignment", ONE)
    (home := tmp_path / "ada").mkdir()
    (home / "nbgrader_config.py").write_text(
        f"c.Exchange.root = {str(course.parent / 'exchange')!r}\n"
        "c.CourseDirectory.course_id = 'term'\n"
    )
    at_home = {"cwd": home, "env": os.environ | {"JUPYTER_DATA_DIR": str(home / "data")}}
    run("nbgrader", "fetch_assignment", ONE, **at_home)
    assert "BEGIN SOLUTION" not in (home / ONE / "collapse.ipynb").read_text()

    # Ada hands in through the exchange, two days late. Others use Canvas, and Flo nothing.
    Work(course).save(home / ONE / "collapse.ipynb")
    run("nbgrader", "submit", ONE, "--student", "ada", **at_home)
    nbgrader("collect", ONE)
    slipped = Work(course).answer(count_parameters=WRONG_COUNT)
    with zipfile.ZipFile(course / "canvas.zip", "w") as download:
        download.writestr("wubo_72_1_Copy of collapse.ipynb", json.dumps(slipped.notebook))
        download.writestr("ngcy_73_2_a.ipynb", json.dumps(slipped.notebook))
        download.writestr("ngcy_73_3_b.ipynb", json.dumps(Work(course).notebook))
        download.writestr("kodi_74_4_collapse.ipynb", "{")
    run("foldlab", "import", ONE, "canvas.zip", cwd=course)
    assert "2 marked, 1 held, 1 unreadable, 1 late" in autograde(course, ONE, status=1)
    Work(course).submit("ed")
    scores, said = exported(course)
    assert scores == {"ada": "16.0", "bo": "18.0", "cy": "", "di": "", "ed": "", "flo": ""}
    assert "held: cy" in said and "unreadable: di" in said and "not yet marked: ed" in said
    assert ",'=1+1," in (course / "grades.csv").read_text()
    run("foldlab", "withdraw", ONE, "di", cwd=course)

    # An extension needs no marking again. Bo and Cy get manual marks.
    set_dates(hours_ago=25, extensions=f"{{ada: {now - timedelta(hours=1):%Y-%m-%d %H:%M}}}")
    assert "2 unchanged" in autograde(course, ONE)
    mark_by_hand(course, "bo", count_parameters_check=1)
    with gradebook(course) as book:
        assert book.find_submission(ONE, "ada").late_submission_penalty == 2
        book.find_comment("count_parameters", "collapse", ONE, "bo").manual_comment = "Close."
        book.db.commit()
        cells = [cell.name for cell in book.find_notebook("collapse", ONE).grade_cells]

    # Exercises are added. Until the next autograde, nobody has a whole mark.
    add_exercises(course)
    run("foldlab", "build", ONE, cwd=course)
    assert set(exported(course)[0].values()) == {""}
    Work(course).answer(essay="It stays a line.").submit("ed")
    Work(course).answer(count_parameters=WRONG_COUNT + "00").submit("bo", "Copy of collapse.ipynb")
    said = autograde(course, ONE)
    assert "Mark moved: ed, collapse: 20 -> 21 (not final)" in said
    assert "CHECK bo: the answer has changed since count_parameters_check" in said
    mark_by_hand(course, "cy", **dict.fromkeys([*cells, "double_check", "essay"], 1))
    mark_by_hand(course, "ada", essay=2)
    mark_by_hand(course, "bo", essay=0, count_parameters_check=1)
    said = autograde(course, ONE)
    assert "1 settled by hand" in said and "HELD" not in said
    scores, said = exported(course)
    assert scores == {"ada": "19.8", "bo": "20.0", "cy": "11.0", "di": "", "ed": "", "flo": ""}
    assert "a written answer still needs its mark: ed" in said

    # Feedback, the class report, and marks back to Canvas.
    nbgrader("generate_feedback", ONE)
    nbgrader("release_feedback", ONE)
    assert "Close." in (course / "feedback" / "bo" / ONE / "collapse.html").read_text()
    assert len(list((course.parent / "exchange" / "term" / "feedback").glob("*.html"))) == 1
    run("foldlab", "report", ONE, "-o", "report.html", cwd=course)
    assert "flo" in (course / "report.html").read_text()
    (course / "canvas.csv").write_text(SHEET.format(24, *[""] * 6))
    said = run("foldlab", "export", "--into", "canvas.csv", "-o", "out.csv", cwd=course).stdout
    assert (course / "out.csv").read_text() == SHEET.format(24, 19.8, 20, 11, "", "", "")
    assert (
        "still needs its mark: Ye, Ed (75)" in said and "missing: Ko, Di (74); Oh, Flo (76)" in said
    )

    # Work handed in again has no mark until it is marked again.
    Work(course, solved=False).submit("ada")
    Work(course, solved=False).submit("cy", "a.ipynb")  # held, and marked by hand
    table = run("foldlab", "export", cwd=course).stdout.splitlines()
    rows = {row["student_id"]: row for row in csv.DictReader(table)}
    assert (rows["bo"][f"{ONE}/count_parameters"], rows["bo"][f"{ONE}/total"]) == ("1.0", "20.0")
    for row in (rows["ada"], rows["cy"]):
        assert (row[f"{ONE}/total"], row[f"{ONE}/status"]) == (
            "",
            "waiting: handed in, not yet marked",
        )
