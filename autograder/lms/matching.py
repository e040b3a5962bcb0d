"""Which student in the gradebook each row of an instructor's sheet is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autograder.course import CannotRun
from autograder.lms.layouts import BLACKBOARD, CANVAS, MOODLE
from autograder.lms.students import Aliases, Imported, as_id
from autograder.nbgrader_plugin.totals import Total
from autograder.sheets import Row, Sheet

ID_COLUMNS = (
    *("id", "sis user id", "sis login id", "username", "student id", "student_id", "id number"),
    *("email", "email address"),
)
PARTICIPANT = re.compile(r"\D+(\d+)")


@dataclass
class Marks:
    assignment: str
    out_of: float
    totals: dict[str, Total]
    imported: Imported

    def has_worksheet(self, sheet: Sheet) -> bool:
        """A Moodle worksheet, in any language, has the numbers of this assignment's download."""
        keys = {key_of(MOODLE, record) for _, record in sheet.records()}
        return "" not in keys and bool(keys & self.imported.get(MOODLE, {}).keys())


class Match(NamedTuple):
    row: Row
    label: str  # what to call them in a message
    students: set[str]  # who, of those that handed in, they could be


def is_worksheet(sheet: Sheet, *marks: Marks) -> bool:
    return "identifier" in sheet.columns or any(each.has_worksheet(sheet) for each in marks)


def system_of(sheet: Sheet, marks: Marks) -> str:
    if is_worksheet(sheet, marks):
        return MOODLE
    if not {*ID_COLUMNS, "first name"} & set(sheet.columns):
        wanted = ", ".join(ID_COLUMNS)
        raise CannotRun(f"{sheet.path} has no column of ids ({wanted}). {sheet.on_offer}")
    return CANVAS if "id" in sheet.columns else BLACKBOARD


def key_of(system: str, record: dict[str, str]) -> str:
    """What this row's student is called in that system's downloads."""
    if system == MOODLE:
        number = PARTICIPANT.fullmatch(record.get("identifier") or next(iter(record.values())))
        return number[1] if number else ""
    return record.get("id" if system == CANVAS else "username", "")


def name_in(system: str, row: Row, record: dict[str, str]) -> str:
    if system == MOODLE:
        return record.get("full name", "".join(row.cells[1:2]))
    return " ".join(record.get(each, "") for each in ("first name", "last name", "surname")).strip()


def matches_in(sheet: Sheet, marks: Marks, aliases: Aliases) -> Iterator[Match]:
    """Imported work goes back by the LMS's own id alone, so that a namesake cannot get its mark."""
    system, handed_in = system_of(sheet, marks), set(marks.totals)
    placed = {key: each.student for key, each in marks.imported.get(system, {}).items()}
    others = handed_in - set(placed.values())
    for row, record in sheet.records():
        key, name = key_of(system, record), name_in(system, row, record)
        ids = [record[column] for column in ID_COLUMNS if record.get(column)]
        by_id = {student for each in ids for student in aliases.get(each.lower(), ())}
        guesses = others & (by_id or aliases.get(as_id(name), set()))
        if ids or name or key:
            label = f"{name or row.cells[0]} ({key or next(iter(ids), f'line {row.line}')})"
            yield Match(row, label, handed_in & {placed[key]} if key in placed else guesses)
