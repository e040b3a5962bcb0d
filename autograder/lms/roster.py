"""A roster: a sheet with a row for each student, and the students that it puts in the gradebook."""

import re
from pathlib import Path

from nbgrader.api import Gradebook, Student
from sqlalchemy import delete, insert

from autograder.course import CannotRun
from autograder.gradebook.folders import SAFE_ID, require_safe_id
from autograder.gradebook.tables import GROUPS
from autograder.lms.matching import is_from_canvas
from autograder.lms.sheets import Sheet, read_sheet
from autograder.lms.students import Roster, as_id

Titles = dict[str, tuple[str, ...]]  # for each field, what its column may be called, best first

AS_A_NUMBER = re.compile(r"\d+[.,]0|\d[.,]\d+E\+\d+")
NO_GROUP = ("", "n_a", "none", "no_group")  # as ids, so `-` is the first
IDS = ("id", "student id", "username")
DETAILS: Titles = {
    "first_name": ("first name", "firstname"),
    "last_name": ("last name", "lastname", "surname"),
    "email": ("email", "email address"),
    "lms_user_id": ("lms user id",),
    "group": ("group",),
}
CANVAS_DETAILS: Titles = {
    "name": ("student",),
    "login": ("sis login id",),
    "sis_id": ("sis user id",),
}


def read_roster(
    sheet: Sheet, required: Titles, optional: Titles, is_ranked: bool = False
) -> dict[int, dict[str, str]]:
    """Each student's fields, by line. A row that only repeats another is left out.

    Several columns may fit one field. Then its first title decides, or with `is_ranked` its best.
    """
    path = sheet.path
    present = {column.replace("_", " "): column for column in sheet.columns}
    columns = {}
    for field, titles in (required | optional).items():
        found = [title for title in titles if title in present]
        if found and (is_ranked or len(found) == 1 or found[0] == titles[0]):
            columns[field] = present[found[0]]
        elif found or field in required:
            named = " or ".join(f"`{title}`" for title in titles)
            raise CannotRun(f"{path} needs one column named {named}. {sheet.on_offer}")
    first: dict[str, tuple[int, dict[str, str]]] = {}
    for row, record in sheet.records():
        said = {field: record[column] for field, column in columns.items()}
        where = f"{path}, line {row.line}"
        for id in filter(AS_A_NUMBER.fullmatch, (said["id"], said.get("lms_user_id", ""))):
            raise CannotRun(f"{where}: {id} was saved as a number. Format its column as text.")
        line, earlier = first.setdefault(said["id"] or where, (row.line, said))
        if earlier != said:
            raise CannotRun(f"{where}: {said['id']!a} is on line {line} too, and differs.")
    if not first:
        raise CannotRun(f"{path} has no students under its header.")
    return dict(first.values())


def from_canvas(sheet: Sheet, known: Roster) -> dict[int, dict[str, str]]:
    """Read Canvas's gradebook export. A new student's id is their login, if it gives one."""
    sheet.rows = [row for row, record in sheet.records() if record["id"]]  # not Points Possible
    roster = {}
    for line, said in read_roster(sheet, {"id": ("id",)}, DETAILS | CANVAS_DETAILS).items():
        canvas_id, name = said["id"], said.pop("name", "")
        logins = [said.pop("login", ""), said.pop("sis_id", "")]
        if name in ("Student, Test", "Test Student") and not logins[1]:
            continue  # Canvas's own, for Student View
        last, _, first = name.partition(",")
        ids = [*known.with_canvas_id(canvas_id), *filter(known.students.get, logins)]
        id = next(filter(SAFE_ID.fullmatch, [*ids, *logins]), canvas_id)
        names = {"first_name": first.strip(), "last_name": last.strip()}
        roster[line] = (
            names | said | {"id": id, "lms_user_id": said.get("lms_user_id") or canvas_id}
        )
    return roster


def load_roster(gradebook: Gradebook, path: Path) -> int:
    """Add or update every student in the file, or none. Returns how many it names."""
    sheet, known, db = read_sheet(path), Roster(gradebook.students), gradebook.db
    if is_from_canvas(sheet) and ("sis login id" in sheet.columns or has_points_row(sheet)):
        roster = from_canvas(sheet, known)
    else:
        roster = read_roster(sheet, {"id": IDS}, DETAILS, is_ranked=True)
    lines: dict[str, int] = {}
    for line, said in roster.items():
        require_safe_id(id := said["id"], f"{path}, line {line}: ")
        if lines.setdefault(id, line) != line:
            raise CannotRun(f"{path}, line {line}: {id} is on line {lines[id]} too.")
        db.add(student := known.students.get(id) or Student(id=id))
        if "group" in said:
            db.execute(delete(GROUPS).where(GROUPS.c.student == id))
            if as_id(group := said.pop("group")) not in NO_GROUP:
                db.execute(insert(GROUPS).values(student=id, name=group))
        for field, value in said.items():
            setattr(student, field, value or getattr(student, field))
    db.commit()
    return len(roster)


def has_points_row(sheet: Sheet) -> bool:
    return any("points possible" in map(str.lower, row.cells) for row in sheet.rows)
