"""Who is who: finding a student by an id, and remembering whose each id in a download was."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec
from nbgrader.api import Student

from autograder.course import CannotRun
from autograder.files import replace_file
from autograder.gradebook.folders import top_folder
from autograder.gradebook.record import CANVAS
from autograder.gradebook.term import Term

MISFILED = "filed under another id than the roster's (see `Work under the wrong id` in the manual)"


class Owner(msgspec.Struct, omit_defaults=True):
    student: str
    name: str = ""  # in a Moodle download

    @property
    def called(self) -> str:
        """The download's name for them, as an id."""
        return as_id(self.name or self.student)


Imported = dict[str, dict[str, Owner]]  # by system, then by its id for the student


def imported_path(term: Term, assignment: str) -> Path:
    return top_folder(term.coursedir, "submitted") / ".imported" / f"{assignment}.json"


def read_imported(term: Term, assignment: str) -> Imported:
    path = imported_path(term, assignment)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Imported) if path.exists() else {}
    except msgspec.DecodeError as error:
        raise CannotRun(f"{path} cannot be read: {error}.") from None


def write_imported(term: Term, assignment: str, imported: Imported) -> None:
    replace_file(imported_path(term, assignment), msgspec.json.encode(imported))


def as_id(name: str) -> str:
    """`Zoë O'Neil` as `zoë_o_neil`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))[:100]


def should_be(student: str, others: set[str]) -> str:
    return f"{student} should be {' or '.join(sorted(others))}"


class Roster:
    """Finds students. Each method returns all who fit, so that two readings can be refused."""

    def __init__(self, students: Iterable[Student], unlisted: Iterable[str] = ()) -> None:
        self.students = {id: Student(id=id) for id in unlisted} | {s.id: s for s in students}
        self.index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for id, student in self.students.items():
            name = as_id(f"{student.first_name or ''} {student.last_name or ''}")
            facts = {"id": id, "lms": student.lms_user_id, "email": student.email, "name": name}
            for column, value in facts.items():
                if value:
                    self.index[column, value.lower()].add(id)

    def having(self, column: str, value: str) -> set[str]:
        return set(self.index.get((column, value.lower()), ()))

    def with_id(self, id: str) -> set[str]:
        return {id} if id in self.students else self.having("id", id)

    def with_email(self, email: str) -> set[str]:
        return self.with_id(email) | self.having("email", email)

    def with_username(self, username: str) -> set[str]:
        """An LMS's own name for a user, which a roster may have in either column of ids."""
        return self.with_email(username) | self.having("lms", username)

    def with_canvas_id(self, id: str) -> set[str]:
        """Canvas's ids live in `lms_user_id`. A student's `id` serves only if they have none."""
        unmapped = {each for each in self.with_id(id) if not self.students[each].lms_user_id}
        return self.having("lms", id) or unmapped

    def misfiled(self, imported: Imported) -> list[str]:
        """Each student who was given work that the roster says is another's, and whose it is."""
        return [
            should_be(owner.student, rightful)
            for key, owner in imported.get(CANVAS, {}).items()
            if (rightful := self.having("lms", key)) and owner.student not in rightful
        ]

    def with_name(self, name: str) -> set[str]:
        return self.having("name", as_id(name))

    def in_row(self, usernames: list[str], emails: list[str], name: str) -> set[str]:
        """Who a row of a sheet could be. Its name serves only if no id can be compared."""
        readings = [*map(self.with_username, usernames), *map(self.with_email, emails)]
        if readings := [each for each in readings if each]:
            return set.intersection(*readings) or set.union(*readings)
        if usernames:
            return set()
        return {each for each in self.with_name(name) if not (emails and self.students[each].email)}
