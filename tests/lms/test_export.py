import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.api import Student

from autograder.course import CannotRun
from autograder.exercise.score import Exercise
from autograder.gradebook.grade import Grade, Reason, State
from autograder.gradebook.marks import Mark, MarkedNotebook
from autograder.lms.columns import columns_to_fill
from autograder.lms.exporting import fill
from autograder.lms.matching import Graded
from autograder.lms.sheets import read_sheet
from autograder.lms.students import Owner, Roster
from autograder.reports.tables import as_csv


def final(student, points, penalty=0):
    notebook = MarkedNotebook("", "n", [Mark(Exercise("a", "partial", points, 20), points)])
    return Grade(student, State.FINAL, notebooks=[notebook], penalties={"n": penalty})


GRADES = {
    "ada": final("ada", 19.5, penalty=2),
    "bo": Grade("bo", State.NEEDS_A_PERSON, (Reason.HELD,)),
    "cy": Grade("cy", State.WAITING, (Reason.NOT_MARKED,)),
    "di": final("di", 0),
}
CANVAS = """\
Student,ID,SIS User ID,Collapse quiz (4),Lab 1: Collapse (5),Collapse Current Score
,,,,Manual Posting,
    Points Possible,,,5.00,20.00,(read only)
"Li, Ada",0071,007,1.00,{},=1+1
"Wu, Bo",72,0071,,,
"Ng, Cy",73,,,,
"Ko, Di",74,,,EX,
"Ye, Ed",75,ada,,,
"""


@pytest.fixture
def export(tmp_path):
    def export(text, imported=None, title=None, scale=False, others=()):
        (tmp_path / "sheet.csv").write_bytes(text.encode())
        sheet = read_sheet(tmp_path / "sheet.csv")
        if imported is None:
            imported = {"Canvas": dict(zip(["0071", "72", "73", "74"], GRADES, strict=True))}
        placed = {system: {k: Owner(s) for k, s in ids.items()} for system, ids in imported.items()}
        students = [
            Student(id="ada", first_name="Ada", last_name="Li"),
            Student(id="di", first_name="Di", last_name="Ko", email="di@example.org"),
            *others,
        ]
        ((each, column),) = columns_to_fill(
            sheet, [Graded("01_collapse", 20, GRADES, placed)], title
        )
        outcomes = fill(sheet, column, each, Roster(students, GRADES), scale)
        return sheet.content().decode(), outcomes

    return export


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").rstrip("\n"),
        lambda text: "Autumn term\n\n" + text.replace("Student,ID", "STUDENT, id ") + ",,,,,\n\n",
    ],
)
def test_only_the_marks_change_in_a_canvas_sheet(export, saved):
    filled, outcomes = export(saved(CANVAS.format("")))
    assert filled == saved(CANVAS.format("17.5"))
    assert {what: len(who) for what, who in outcomes.items()} == {
        "filled": 1,
        "left blank: needs a person: held": 1,
        "left blank: waiting: handed in, not yet marked": 1,
        "left as they were: excused": 1,
        "left blank: missing": 1,
    }


def test_another_maximum_is_pointed_out_or_scaled_to(export):
    sheet = CANVAS.replace("20.00", "100.00")
    assert "out of 20, the sheet of 100.00" in export(sheet.format(""))[1]["to check"][0]
    assert export(sheet.format(""), scale=True)[0] == sheet.format("87.5")


def test_a_german_worksheet_goes_by_participant_number(export):
    sheet = (
        'ID,"Vollständiger Name",Status,Bewertung,Bestwertung,Feedback\n'
        'Teilnehmer/in11,"Ada Li",,,"20,00",\n'
        'Teilnehmer/in12,"Ada Li","Zur Bewertung\nabgegeben",{},"20,00",\n'
    )
    filled, _ = export(sheet.format(""), {"Moodle": {"12": "ada"}})
    assert filled == sheet.format('"17,5"')


def test_moodles_gradebook_goes_by_email_or_a_name_that_only_one_has(export):
    sheet = "First name,Last name,Email address,Assignment: Collapse (Real)\n"
    sheet += "Ada,Li,,{}\nD,K,DI@example.org,{}\n"
    assert export(sheet.format("-", "-"))[0] == sheet.format("17.5", "0")
    filled, outcomes = export(sheet.format("", "") + "Ada,Li,,\n")
    assert filled == sheet.format("", "0") + "Ada,Li,,\n"
    assert len(outcomes["left as they were: cannot tell who this is"]) == 2


def test_a_column_with_another_title_must_be_named(export):
    sheet = CANVAS.replace("Lab 1: Collapse", "Homework")
    with pytest.raises(CannotRun, match="no columns for 01_collapse.*--column.*Homework"):
        export(sheet.format(""))
    assert export(sheet.format(""), title="homework")[0] == sheet.format("17.5")


CELLS = st.text('a1 ,;"=+-@\t\r\n', max_size=6)


@given(st.lists(CELLS, min_size=3, max_size=3), st.integers(0, 2), st.sampled_from(",;\t"))
def test_putting_one_cell_leaves_the_others(tmp_path_factory, cells, column, delimiter):
    out, path = io.StringIO(), tmp_path_factory.getbasetemp() / "put.csv"
    csv.writer(out, delimiter=delimiter).writerows([["id", *"abc"], ["x", *cells]])
    path.write_bytes(out.getvalue().encode())
    sheet = read_sheet(path)
    sheet.put(sheet.rows[1], column + 1, "9")
    cells[column] = "9"
    text = io.StringIO(sheet.content().decode(), newline="")
    assert list(csv.reader(text, delimiter=delimiter))[1] == ["x", *cells]


@given(st.lists(CELLS, min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_however_it_is_split(cells, delimiter):
    (row,) = csv.reader(io.StringIO(as_csv([["id", *cells]])), delimiter=delimiter)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n1,Zoë".encode("cp1252"), "not UTF-8"),
        (b"id,ID\n1,2", "two columns are named `id`"),
        (b'id,name\n1,"Ada\n2,Bo', "line 2: not valid CSV"),
        (b"id,name\n1,Li, Ada", "line 2: more cells than the header"),
        (b"\n,\n", "is empty"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(CannotRun, match=message):
        read_sheet(tmp_path / "table.csv").records()


@pytest.mark.parametrize(
    ("header", "row", "mark"),
    [
        ("First name,Last name,Username", "Ada,Li,ADA", "17.5"),
        ("First name,Last name,Username", "Ada,Li,ali2", ""),
        ("First name,Last name,Email address", "Di,Ko,another@example.org", ""),
        ("First name,Last name,ID number", "Ada,Li,77", ""),
        ("Student,ID,SIS Login ID", "Li,5,ada", "17.5"),
        ("Student,ID,SIS Login ID", "Ye,ada,ed", ""),
        ("Identifier,Full name,Email address", "Participant 3,Di Ko,another@example.org", ""),
    ],
)
def test_a_row_is_matched_by_its_ids_and_not_by_a_name_beside_them(export, header, row, mark):
    column = "Grade" if "Identifier" in header else "Collapse"
    sheet, ed = f"{header},{column}\n{row},{{}}\n", Student(id="ed", lms_user_id="ada")
    others = [ed] if row.endswith(",ed") else []
    assert export(sheet.format(""), {}, others=others)[0] == sheet.format(mark)


def test_a_row_whose_ids_are_two_students_is_refused_naming_both(export):
    sheet = "Username,Email,Collapse\nada,di@example.org,\n"
    filled, outcomes = export(sheet, {})
    assert filled == sheet
    assert outcomes["left as they were: cannot tell who this is"] == [
        "ada (ada), perhaps ada or di"
    ]


@pytest.mark.parametrize(
    "row",
    ["Participant 13,Someone,ada,bo@example.org", "Participant 11,Bo Wu,,bo@example.org"],
)
def test_a_worksheet_row_that_fits_two_students_is_not_called_missing(staff, row):
    staff.roster("id,first_name,last_name,email", "ada,Ada,Li,", "bo,Bo,Wu,bo@example.org")
    folders = "Ada Li_11_assignsubmission_file_", "Bo Wu_12_assignsubmission_file_"
    staff.import_({f"{folder}/sums.ipynb": staff.work() for folder in folders})
    staff.autograde()
    sheet = f"Identifier,Full name,Username,Email address,Grade\n{row},\nParticipant 12,Bo Wu,,,"
    filled, said = staff.filled(f"{sheet}\n")
    assert filled == f"{sheet}10\n"
    assert "perhaps ada or bo" in said and "missing" not in said
