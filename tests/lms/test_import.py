import io
import json
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.lms.canvas import readings_of, settled
from tests.staff import DUE, HALF_OFF, Staff, zipped
from tests.support import Work, run
from tests.tiny import WRONG_TOTAL

WORKSHEET = (
    "Identifier,Full name,Email address,Group,Grade,Maximum Grade,Last modified (submission)\n"
)
EARLY, LATE = '"Sunday, 1 March 2020, 11:59 AM"', '"Sunday, March 1, 2020, 12:01 PM"'


def filed(staff):
    top = staff.course / "submitted"
    names = (str(path.relative_to(top)) for path in top.glob("[!.]*/lab1/**/*") if path.is_file())
    return sorted(name.replace("/lab1", "") for name in names)


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/sums.ipynb"


def test_canvas_by_the_real_command(staff):
    files = {
        "liada_0071_900_Copy of sums-1.ipynb": staff.work(),
        "wubo_LATE_72_901_answers.txt": staff.work(),
        "wubo_LATE_72_902_data.csv": "1,2",
        "wrongone_73_903_sums.ipynb": json.dumps(Work(staff.course, "lab2").notebook),
        "paper_74_904_sums.pdf": "%PDF",
        "cutshort_75_905_sums.ipynb": staff.work()[:500],
        "packed_76_906_work.zip": zipped(
            {"lab/c.ipynb": staff.work(), "../x": ""}, io.BytesIO()
        ).getvalue(),
        "__MACOSX/._liada_0071_900_sums.ipynb": "",
        "\x1b[2Jnotes.txt": "",
    }
    said = run("foldlab", "import", "lab1", staff.download(files), cwd=staff.course).stdout
    assert filed(staff) == [
        *("0071/Copy of sums-1.ipynb", "72/answers.txt.ipynb", "72/data.csv", "74/sums.pdf"),
        *("75/sums.ipynb", "76/lab/c.ipynb"),
    ]
    assert "from Canvas" in said and "5 new" in said and "received can supply: 72" in said
    assert "sums.ipynb is lab2's" in said and "to be marked by hand: 74" in said
    assert "\\x1b[2Jnotes.txt: its name does not say whose" in said and "MACOSX" not in said


def test_canvas_ids_are_looked_for_in_lms_user_id(staff):
    staff.roster("id,lms_user_id", "101,555", "ada,101", "102,556", "103,", "x,9", "y,9")
    said = staff.import_({f"a_{id}_90{id}_sums.ipynb": staff.work() for id in (101, 102, 103, 9)})
    assert filed(staff) == ["103/sums.ipynb", "ada/sums.ipynb", "canvas-102/sums.ipynb"]
    assert "9 could be x or y" in said and "not on the roster: canvas-102" in said


def test_canvas_anonymous_names_and_text_entries(staff):
    staff.roster("id,lms_user_id", "ada,12345")
    names = "anon_12345_901_x.ipynb", "LATE_anon_aB3dE_902_1_2_x.ipynb", "anon_Zz9Zz_text.html"
    said = staff.import_(dict.fromkeys(names, staff.work()[:50]))
    assert filed(staff) == ["anon_12345/x.ipynb", "anon_Zz9Zz/text.html", "anon_aB3dE/1_2_x.ipynb"]
    assert "can supply: anon_aB3dE" in said


def test_a_canvas_zip_of_mostly_text_entries_and_a_pdf_that_replaces_no_notebook(staff):
    entries = {f"name_{id}_{kind}.html": "<p>" for id, kind in enumerate(["text", "link"] * 3, 1)}
    assert "from Canvas" in staff.import_(entries | {"name_7_901_sums.ipynb": staff.work()})
    assert "it has no notebook and another copy has: 7" in staff.import_({"name_7_902_a.pdf": "%"})
    assert filed(staff)[-2:] == ["6/link.html", "7/sums.ipynb"]


@pytest.mark.parametrize(
    ("names", "known", "users"),
    [
        (["team_1_101_9001_x.ipynb"], {"101"}, ["101"]),
        (["team_1_101_9001_x.ipynb", "bo_102_9002_x.ipynb"], set(), ["101", "102"]),
        (["team_1_LATE_101_9001_2_x.ipynb"], set(), ["101"]),
        (["team_1_101_9001_x.ipynb"], set(), ["1 101"]),
        (["team_1_101_9001_x.ipynb"], {"1", "101"}, ["1 101"]),
        (["ada_71_9001_01_collapse.ipynb"], set(), ["71"]),
        (["ada_71_9001_2027_hw.ipynb", "bo_72_9002_2027_hw.ipynb"], set(), ["71", "72"]),
        (["ada_71_9001_text.html", "ada_71_9002_x.ipynb"], set(), ["71", "71"]),
    ],
)
def test_a_canvas_name_with_many_numbers_is_settled_or_has_both_readings(names, known, users):
    found = settled([readings_of(name) for name in names], known)
    assert [" ".join(each.user for each in readings) for readings in found] == users


def test_two_readings_are_refused_naming_both(staff):
    said = staff.import_({"team_1_101_9001_x.ipynb": staff.work()}, status=2)
    assert "could be from the Canvas user 1 or 101" in said and not filed(staff)


def test_canvas_team_mates_get_the_teams_mark(staff):
    staff.roster("id,lms_user_id,group", "ada,101,Team 1", "bo,102,Team 1", "cy,1,Team 2")
    assert "group's copy: bo" in staff.import_({"team1_101_9001_x.ipynb": staff.work()})
    staff.autograde()
    sheet = "Student,ID,lab1 (5)\nA,101,{0}\nB,102,{0}\nC,1,\n"
    assert staff.filled(sheet.format(""))[0] == sheet.format(10)


def test_moodle_namesakes_stay_apart_and_the_roster_gives_ids(staff):
    staff.roster("id,first_name,last_name", "s14,Bo,Wu")
    staff.import_({"Jo Li_11_assignsubmission_file_/c.ipynb": staff.work()})
    later = {
        "Jo Li_12_assignsubmission_file/c.ipynb": staff.work(),
        "Zoë O'Neil_13_assignsubmission_file_c.ipynb": staff.work(),
        "Bo Wu_14_assignsubmission_file/c.ipynb": staff.work(),
    }
    assert "not on the roster: jo_li-12; zoë_o_neil" in staff.import_(later)
    students = [name.split("/")[0] for name in filed(staff)]
    assert students == ["jo_li-12", "jo_li", "s14", "zoë_o_neil"]


def test_moodles_worksheet_gives_the_times_and_tells_namesakes_apart(staff):
    staff.configure(HALF_OFF, due=DUE)
    staff.roster("id,first_name,last_name,email", "s1,Jo,Li,one@x.org", "s2,Jo,Li,two@x.org")
    sheet = WORKSHEET + f"Participant 11,Jo Li,two@x.org,,{{}},10.00,{LATE}\n"
    sheet += f"Participant 12,Jo Li,one@x.org,,{{}},10.00,{EARLY}\nParticipant 13,A B,,,,10.00,-\n"
    worksheet = "--worksheet", staff.save("worksheet.csv", sheet.format("", ""))
    staff.import_({moodle("Jo Li", number): staff.work() for number in (11, 12)}, *worksheet)
    staff.autograde()
    assert staff.grades() == {"s1": 10, "s2": 5}
    assert staff.filled(sheet.format("", ""))[0] == sheet.format(5, 10)
    said = staff.import_({moodle("Al Ng", 11): staff.work()}, *worksheet, status=2)
    assert "no participant or group Al Ng (11)" in said


def test_work_that_only_the_worksheet_shows_to_be_late_is_not_exported_in_full(staff):
    staff.configure(HALF_OFF, due=DUE)
    download = staff.download({moodle("Jo Li", 11): staff.work()})
    assert "until you import with --worksheet: jo_li" in staff.import_(download)
    staff.autograde()
    sheet = WORKSHEET + f"Participant 11,Jo Li,,,{{}},10.00,{LATE}\n"
    filled, said = staff.filled(sheet.format(""))
    assert filled == sheet.format("") and "late by this worksheet" in said
    staff.import_(download, "--worksheet", staff.outside / "sheet.csv")
    assert staff.filled(sheet.format(""))[0] == sheet.format(5)


@pytest.mark.parametrize("source", ["worksheet", "roster", "export alone", "a second import"])
def test_a_moodle_groups_mark_goes_to_its_members_and_not_to_its_number(staff, source):
    rows = [
        (12, "Cy Ng", "Blue"),
        (21, "Ada Li", "Group 12"),
        (22, "Bo Wu", "Group 12"),
        (5, "Di Ko", "Blue"),
        (6, "Ed Ye", "Red"),
    ]
    sheet = WORKSHEET + "".join(
        f"Participant {n},{name},,{group},{{}},10.00,-\n" for n, name, group in rows
    )
    worksheet = "--worksheet", staff.save("worksheet.csv", sheet.format(*[""] * 5))
    download = staff.download(
        {moodle("Group 12", 12): staff.work(), moodle("Blue", 21): staff.work(total=WRONG_TOTAL)}
    )
    if source == "roster":
        roster = (f"s{n},{name.replace(' ', ',')},{group}" for n, name, group in rows)
        staff.roster("id,first_name,last_name,group", *roster)
    staff.import_(download, *(worksheet if source == "worksheet" else ()))
    staff.autograde()
    if source == "a second import":
        assert "now that its group is known: blue; group_12" in staff.import_(download, *worksheet)
        staff.autograde()
    filled, said = staff.filled(sheet.format(*[""] * 5))
    assert filled == sheet.format(8, 10, 10, 8, "") and "not in the sheet" not in said


WORKSHEETS = {
    "ID,Vollständiger Name,Gruppe,Bewertung,Bestwertung,Geändert": "Sonntag, 1. März 2020, 13:05",
    "Identifiant,Nom complet,Groupe,Note,Note maximale,Modifié": "dimanche 1 mars 2020, 13:05",
    "Identificador,Nombre,Grupo,Nota,Máxima,Modificado": "domingo, 1 de marzo de 2020, 13:05",
    "Identifier,Full name,Group,Grade,Maximum,Last modified (submission)": "2020-03-01 13:05",
    "Identifier,Full name,Group,Grade,Max,Last modified \uff08submission\uff09": "2020-03-01 13:05",
}


@pytest.mark.parametrize(("header", "time"), WORKSHEETS.items())
def test_a_worksheet_in_any_language(staff, header, time):
    rows = "".join(f'Teilnehmer/in{n},A {n},Rot,,"10,00","{time}"\n' for n in (1, 2))
    worksheet = staff.save("worksheet.csv", f"{header}\n{rows}")
    staff.import_({moodle("Rot", 2): staff.work()}, "--worksheet", worksheet)
    for student in ("a_1", "a_2"):
        assert (staff.folder(student) / "timestamp.txt").read_text()[:16] == "2020-03-01 13:05"


@pytest.mark.parametrize(
    ("time", "cause"), [("01/03/2020 13:05", "day or the month"), ("soon", "not a date")]
)
def test_a_time_that_could_be_misread_stops_the_import(staff, time, cause):
    worksheet = staff.save("worksheet.csv", f"{WORKSHEET}Participant 1,A B,,,,10.00,{time}")
    said = staff.import_({moodle("A B", 1): staff.work()}, "--worksheet", worksheet, status=2)
    assert cause in said and "line 2" in said and not filed(staff)


def test_blackboard_gives_the_last_attempt_and_its_time(staff):
    last, settings = staff.work(), staff.course / "course.yml"
    files = {
        "Lab_1_jo_li_attempt_2027-01-15-09-00-00_c.ipynb": staff.work(),
        "Lab_1_jo_li_attempt_2027-01-15-17-30-00_c.ipynb": last,
        "Lab_1_jo_li_attempt_2027-01-15-17-30-00.txt": "Name: Jo Li (jo_li)\r\nAssignment: Lab_1",
    }
    settings.write_text("")
    assert "undated until course.yml has a time_zone" in staff.import_(files)
    assert filed(staff) == ["jo_li/c.ipynb"] and len(staff.kept()) == 2
    settings.write_text("time_zone: Europe/Berlin")
    staff.import_(files)
    assert staff.counting("jo_li") == last
    assert (staff.folder("jo_li") / "timestamp.txt").read_text() == "2027-01-15 16:30:00.000000 UTC"


def test_a_folder_gives_no_links_and_no_time_of_the_students_own(staff):
    folder = staff.outside / "class"
    for name in ("ada/hw_1_2_final.ipynb", "di/hw_1_2_final.ipynb", "bo.ipynb", "sums.ipynb"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(staff.work())
    (folder / "ada" / "timestamp.txt").write_text("2020-01-01")
    (folder / "ada" / "link.ipynb").symlink_to(folder / "bo.ipynb")
    (folder / "cy").symlink_to(folder / "ada")
    said = staff.import_(folder)
    assert filed(staff) == ["ada/hw_1_2_final.ipynb", "bo/bo.ipynb", "di/hw_1_2_final.ipynb"]
    not_placed = [line.split()[2] for line in said.splitlines() if line.startswith("NOT PLACED")]
    assert not_placed == ["ada/link.ipynb:", "cy:", "sums.ipynb:"]


def test_a_bad_entry_costs_only_itself(staff):
    link, odd = zipfile.ZipInfo("class/link/c.ipynb"), zipfile.ZipInfo("class/odd/c.ipynb")
    link.external_attr, odd.compress_type = stat.S_IFLNK << 16, zipfile.ZIP_BZIP2
    bomb = zipped({f"{n}.ipynb": bytes(40 * 10**6) for n in range(3)}, io.BytesIO()).getvalue()
    said = staff.import_(
        {
            "class/ada/c.ipynb": staff.work(),
            "class/../../out/c.ipynb": staff.work(),
            f"{staff.outside}/out/c.ipynb": staff.work(),
            link: "../ada/c.ipynb",
            odd: staff.work(),
            "class/big/c.ipynb": bytes(51 * 10**6),
            "class/bomb/c.zip": bomb,
            "class/=1+1/c.ipynb": staff.work(),
            "class/" + "1_" * 30_000: "",
        }
    )
    assert filed(staff) == ["ada/c.ipynb"] and said.count("NOT PLACED") == 8
    assert not list(staff.outside.rglob("out"))


def test_what_is_no_zip_is_refused(staff):
    page = staff.save("page.zip", "<html>Please log in")
    assert "cannot be read as a zip" in staff.import_(page, status=2)


PIECES = ["a", "7", "_", "/", "..", ".", "\\", " ", "\n", "_assignsubmission_file", "c.ipynb"]
PIECES += [
    "_attempt_2027-13-01-00-00-00",
    "_1_2_",
    "9" * 30,
    "é" * 200,
    ".zip",
    "anon_",
    "_text.html",
]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=6))
def test_any_names_are_filed_inside_submitted_or_not_at_all(built_tiny, copy_of, names):
    staff = Staff(copy_of(built_tiny))
    download, before = staff.download(dict.fromkeys(names, "{")), set(staff.outside.rglob("*"))
    assert "Traceback" not in staff.import_(download, status=None)
    written = [path for path in set(staff.outside.rglob("*")) - before if path.is_file()]
    assert [path for path in written if staff.course / "submitted" not in path.parents] == []


def test_an_old_moodle_download_stays_with_the_groups_that_it_had(staff):
    staff.roster("id,group", "a,One", "b,One", "c,Two", "d,Two", "e,-", "f,-")
    files = {moodle("One", 5): staff.work(), moodle("Two", 6): staff.work(total=WRONG_TOTAL)}
    staff.import_(files)
    assert "Groups: 2." in staff.roster("id,group", "a,Two", "b,Two", "c,One", "d,One")
    assert "4 unchanged" in staff.import_(files)
    assert [staff.counting(student) for student in "ac"] == list(files.values())


def test_a_wrong_group_can_be_put_right_for_good(staff):
    staff.roster("id,lms_user_id,group", "a,1,One", "b,2,One", "c,3,Two", "d,4,Two")
    files = {"a_1_90_s.ipynb": staff.work(), "c_3_91_s.ipynb": staff.work(total=WRONG_TOTAL)}
    staff.import_(files)
    staff.roster("id,group", "b,Two")
    staff.foldlab("accept", "lab1", "c", "--regroup")
    staff.import_(files)
    staff.autograde()
    assert staff.exported() == {"a": 10, "b": 8, "c": 8, "d": 8}


def test_a_corrected_roster_names_the_work_that_went_to_the_wrong_student(staff):
    staff.roster("id,lms_user_id", "ann,12", "ben,11")
    first = {"a_11_90_s.ipynb": staff.work(), "b_12_91_s.ipynb": staff.work(total=WRONG_TOTAL)}
    staff.import_(first | {"c_13_92_s.ipynb": staff.work()})
    said = staff.roster("id,lms_user_id", "ann,11", "ben,12", "cat,13")
    assert "ben should be ann" in said and "13 should be cat" in said
    again = {"a_11_95_s.ipynb": staff.work(), "c_13_96_s.ipynb": staff.work()}
    said = staff.import_(again)
    assert "NOT PLACED a_11_95_s.ipynb" in said and "13 should be cat" in said
    assert staff.counting("ben") == first["a_11_90_s.ipynb"]

    (staff.course / "submitted/.imported/lab1.json").unlink()
    for old, new in (("ann", "spare"), ("ben", "ann"), ("spare", "ben"), ("13", "cat")):
        staff.folder(old).parent.rename(staff.folder(new).parent)
    assert "should be" not in staff.import_(first) + staff.import_(again)
    staff.autograde()
    assert staff.exported() == {"ann": 10, "ben": 8, "cat": 10}
    assert [staff.counting(student) for student in ("ann", "cat")] == list(again.values())
