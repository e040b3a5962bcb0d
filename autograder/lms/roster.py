"""A roster: a sheet with a row for each student, and the students that it puts in the gradebook."""

import re
from pathlib import Path

from nbgrader.api import Gradebook, Student

from autograder.course import CannotRun
from autograder.gradebook.filing import require_safe_id
from autograder.sheets import read_sheet

Titles = dict[str, tuple[str, ...]]  # for each field, what its column may be called, best first

AS_A_NUMBER = re.compile(r"\d+[.,]0|\d[.,]\d+E\+\d+")
IDS = ("id", "student id", "username")
DETAILS: Titles = {
    "first_name": ("first name",),
    "last_name": ("last name", "surname"),
    "email": ("email", "email address"),
    "lms_user_id": ("lms user id",),
}


def read_roster(
    path: Path, required: Titles, optional: Titles, is_ranked: bool = False
) -> dict[int, dict[str, str]]:
    """Each student's fields, by line. A row that only repeats another is left out.

    Of several columns for one field, only its first title settles it, unless `is_ranked`.
    """
    sheet = read_sheet(path)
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


def load_roster(gradebook: Gradebook, path: Path) -> int:
    """Add or update every student in the file, or none. Returns how many it names."""
    roster = read_roster(path, {"id": IDS}, DETAILS, is_ranked=True)
    known = {student.id: student for student in gradebook.students}
    for line, said in roster.items():
        require_safe_id(said["id"], f"{path}, line {line}: ")
        gradebook.db.add(student := known.get(said["id"]) or Student(id=said["id"]))
        for field, value in said.items():
            setattr(student, field, value or getattr(student, field))
    gradebook.db.commit()
    return len(roster)
