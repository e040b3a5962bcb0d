import openpyxl
import pytest

from tests.support import gradebook

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,lab1 (5)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Li, Ada",71,0042,ali,A,
"Wu, Bo",72,0043,,A,
"Ng, Cy",73,,,A,
"Student, Test",99,,4f1c,A,
"""


def students(staff):
    with gradebook(staff.course) as book:
        return sorted((each.id, each.first_name, each.lms_user_id) for each in book.students)


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["A3"].number_format = "0000"
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\ufeffID;First name\r\n007;Ada\r\n;\r\n007;Bo\r\n", "line 4: '007' is on line 2"),
        ("id\n2.02712E+11\n", "saved as a number"),
        ("Student,Email\nAnn,", "column named `id`"),
        ("id,group\n1,a\na b,a", "line 3"),
    ],
)
def test_a_roster_is_loaded_whole_or_not_at_all(staff, text, cause):
    assert cause in staff.foldlab("roster", staff.save("roster.csv", text), status=2)
    assert students(staff) == []


def test_the_best_column_of_ids_is_used(staff):
    staff.roster("\ufeffUsername;Student ID;First name\r", "bwu;008;Bo\r")
    assert students(staff) == [("008", "Bo", None)]


def test_canvas_gradebook_is_a_roster_and_adds_nobody_twice(staff):
    staff.roster(CANVAS)
    assert students(staff) == [("0043", "Bo", "72"), ("73", "Cy", "73"), ("ali", "Ada", "71")]
    staff.roster(CANVAS.replace(",ali,", ",renamed,").replace("0043,", "0043,bwu"))
    assert [id for id, *_ in students(staff)] == ["0043", "73", "ali"]


def test_an_excel_file_is_a_roster_and_a_sheet_to_fill(staff):
    header = ["id", "First name", "lms_user_id", "lab1"]
    path = workbook(
        staff.outside / "class.XLSX",
        ["Autumn"],
        header,
        [42, "Ada", 71.0],
        [],
        [202712345678, "Bo"],
    )
    staff.foldlab("roster", path)
    assert students(staff) == [("0042", "Ada", "71"), ("202712345678", "Bo", None)]
    staff.copy_in("0042", staff.work())
    staff.autograde()
    assert "0042,Ada,71,10" in staff.foldlab("export", "--into", path)
    staff.foldlab("export", "--into", path, "-o", filled := staff.outside / "filled.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(filled).active[3]] == [42, "Ada", 71, 10]
    assert "would be CSV" in staff.foldlab("export", "-o", filled, status=2)
    damaged = staff.save("damaged.xlsx", "id\nada")
    assert "cannot be read as an Excel workbook" in staff.foldlab("roster", damaged, status=2)
