"""A roster: a sheet with a row for each student, and the students that it puts in the gradebook."""

import re
from pathlib import Path

from nbgrader.api import Gradebook, Student

from autograder.course import CannotRun
from autograder.gradebook.filing import require_safe_id
from autograder.sheets import Sheet, read_sheet

AS_A_NUMBER = re.compile(r"\d+[.,]0|\d[.,]\d+E\+\d+")
TITLES = {  # where a sheet has several for one field, only the first settles it
    "id": ("id", "student id", "student", "username", "roster identifier"),
    "first_name": ("first name",),
    "last_name": ("last name", "surname"),
    "email": ("email", "email address"),
    "lms_user_id": ("lms user id",),
    "url": ("url", "repository", "repository url", "repo", "repo url", "student repository url"),
}


def read_roster(path: Path, required: tuple[str, ...], *optional: str) -> dict[str, dict[str, str]]:
    """By id, each student's fields. One that the sheet lacks is empty."""
    sheet = read_sheet(path)
    columns = {name: column_of(sheet, name, name in required) for name in (*required, *optional)}
    first: dict[str, tuple[int, dict[str, str]]] = {}
    for row, record in sheet.records():
        said = {field: record[column] if column else "" for field, column in columns.items()}
        student, where = said["id"], f"{path}, line {row.line}"
        if not student:
            raise CannotRun(f"{where}: expected an id in the column `{columns['id']}`.")
        for id in filter(AS_A_NUMBER.fullmatch, (student, said.get("lms_user_id", ""))):
            raise CannotRun(f"{where}: {id} was saved as a number. Format its column as text.")
        line, earlier = first.setdefault(student, (row.line, said))
        if earlier != said:
            raise CannotRun(f"{where}: {student!a} is on line {line} too, and differs.")
    if not first:
        raise CannotRun(f"{path} has no students under its header.")
    return {student: said for student, (_, said) in first.items()}


def column_of(sheet: Sheet, field: str, is_required: bool) -> str | None:
    titles = TITLES[field]
    found = [column for column in sheet.columns if column.replace("_", " ") in titles]
    found = [column for column in found if column.replace("_", " ") == titles[0]] or found
    if len(found) > 1 or (is_required and not found):
        named = " or ".join(f"`{title}`" for title in titles)
        raise CannotRun(f"{sheet.path} needs one column named {named}. {sheet.on_offer}")
    return next(iter(found), None)


def load_roster(gradebook: Gradebook, path: Path) -> int:
    """Add or update every student in the file, or none. Returns how many it names."""
    roster = read_roster(path, ("id",), "first_name", "last_name", "email", "lms_user_id")
    known = {student.id: student for student in gradebook.students}
    for id, said in roster.items():
        require_safe_id(id)
        gradebook.db.add(student := known.get(id) or Student(id=id))
        for field, value in said.items():
            setattr(student, field, value or getattr(student, field))
    gradebook.db.commit()
    return len(roster)
