import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course import CannotRun
from autograder.lms.columns import columns_to_fill
from autograder.lms.exporting import fill
from autograder.lms.matching import Marks
from autograder.lms.roster import load_roster
from autograder.lms.students import Owner
from autograder.nbgrader_plugin.totals import HELD, INCOMPLETE, MARKED, Total
from autograder.sheets import as_csv, read_sheet
from tests.support import gradebook

TOTALS = {
    "ada": Total(MARKED, penalty=2, scores={("n", "a"): 19.5}),
    "bo": Total(HELD),
    "cy": Total(INCOMPLETE, scores={("n", "a"): 3}),
    "di": Total(MARKED, scores={("n", "a"): 0}),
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
    def export(text, imported=None, title=None, scale=False):
        (tmp_path / "sheet.csv").write_bytes(text.encode())
        sheet = read_sheet(tmp_path / "sheet.csv")
        imported = imported or {
            "Canvas": dict(zip(["0071", "72", "73", "74"], TOTALS, strict=True))
        }
        placed = {system: {k: Owner(s) for k, s in ids.items()} for system, ids in imported.items()}
        marks = [Marks("01_collapse", 20, TOTALS, placed)]
        aliases = {"ada": {"ada"}, "ada_li": {"ada"}, "di@example.org": {"di"}}
        ((each, column),) = columns_to_fill(sheet, marks, title)
        outcomes = fill(sheet, column, each, aliases, scale)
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
        "left blank: held": 1,
        f"left blank: {INCOMPLETE}": 1,
        "left as they were: excused": 1,
        "left blank: absent": 1,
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


def test_a_roster_is_loaded_whole_or_not_at_all(course):
    roster = course / "roster.csv"
    roster.write_text("\ufeffID;First name\r\n007;Ada\r\n;\r\n007;Bo\r\n")
    with gradebook(course) as book, pytest.raises(CannotRun, match="line 4: '007' is on line 2"):
        load_roster(book, roster)
    roster.write_text("id\n2.02712E+11\n")
    with gradebook(course) as book, pytest.raises(CannotRun, match="saved as a number"):
        load_roster(book, roster)
    for text, cause in [("Student,Email\nAnn,", "column named `id`"), ("id\n1\na b", "line 3")]:
        roster.write_text(text)
        with gradebook(course) as book, pytest.raises(CannotRun, match=cause):
            load_roster(book, roster)
    roster.write_text("\ufeffUsername;Student ID;First name\r\nbwu;008;Bo\r\n")
    with gradebook(course) as book:
        load_roster(book, roster)
        assert [(each.id, each.first_name) for each in book.students] == [("008", "Bo")]
