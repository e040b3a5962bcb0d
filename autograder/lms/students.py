"""Who is who: the roster, and which student each id in a download turned out to be."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
from nbgrader.api import Gradebook, Student

from autograder.course import CannotRun
from autograder.gradebook.directory import top_folder
from autograder.gradebook.filing import require_safe_id
from autograder.sheets import read_sheet

AS_A_NUMBER = re.compile(r"\d+[.,]0|\d[.,]\d+E\+\d+")
ROSTER_COLUMNS = {
    "id": ("id", "student id", "username"),
    "first_name": ("first name",),
    "last_name": ("last name", "surname"),
    "email": ("email", "email address"),
    "lms_user_id": ("lms user id",),
}


class Placed(msgspec.Struct):
    student: str
    order: int = 0


Imported = dict[str, dict[str, Placed]]  # by system, then by its key for the student


def record_path(coursedir: Any, assignment: str) -> Path:
    return top_folder(coursedir, "submitted") / ".imported" / f"{assignment}.json"


def imported(coursedir: Any, assignment: str) -> Imported:
    path = record_path(coursedir, assignment)
    return msgspec.json.decode(path.read_bytes(), type=Imported) if path.exists() else {}


def save_imported(coursedir: Any, assignment: str, record: Imported) -> None:
    path = record_path(coursedir, assignment)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_bytes(msgspec.json.encode(record))
    draft.replace(path)


def as_id(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))[:100]


def aliases_of(gradebook: Gradebook) -> dict[str, set[str]]:
    """The students that an id, LMS id, email or name could mean. Keys are in lower case."""
    aliases = defaultdict(set)
    for each in gradebook.students:
        name = (
            as_id(f"{each.first_name} {each.last_name}")
            if each.first_name and each.last_name
            else None
        )
        for alias in filter(None, (each.id, each.lms_user_id, each.email, name)):
            aliases[alias.lower()].add(each.id)
    return dict(aliases)


def load_roster(gradebook: Gradebook, path: Path) -> int:
    """Add or update every student in the file, or none. Returns how many it names."""
    known, lines = {student.id: student for student in gradebook.students}, dict[str, int]()
    for row, record in read_sheet(path).records():
        cells = {column.replace("_", " "): value for column, value in record.items()}
        said = {
            field: next((cells[column] for column in columns if column in cells), "")
            for field, columns in ROSTER_COLUMNS.items()
        }
        student = said["id"]
        try:
            if not student:
                raise CannotRun("expected an id, in a column `id`, `student_id` or `username`.")
            if spoiled := next(filter(AS_A_NUMBER.fullmatch, (student, said["lms_user_id"])), ""):
                raise CannotRun(
                    f"the id {spoiled} was saved as a number. Format its column as text."
                )
            require_safe_id(student)
            if lines.setdefault(student, row.line) != row.line:
                raise CannotRun(f"{student} is on line {lines[student]} too.")
        except CannotRun as error:
            raise CannotRun(f"{path}, line {row.line}: {error}") from None
        gradebook.db.add(entry := known.get(student) or Student(id=student))
        for field, value in said.items():
            setattr(entry, field, value or getattr(entry, field))
    gradebook.db.commit()
    return len(lines)
