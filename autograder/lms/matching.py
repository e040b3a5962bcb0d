"""Which student each row of an instructor's sheet is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autograder.course import CannotRun
from autograder.gradebook.grade import Grade, State
from autograder.gradebook.record import BLACKBOARD, CANVAS, MOODLE
from autograder.lms.sheets import Row, Sheet
from autograder.lms.students import Imported, Roster, as_id
from autograder.lms.worksheet import IDENTIFIER, Participant, participants_in

SIS_COLUMNS = ("sis user id", "sis login id")
USERNAME_COLUMNS = ("id", *SIS_COLUMNS, "username", "student id", "student_id", "id number")
EMAIL_COLUMNS = ("email", "email address")


@dataclass
class Graded:
    """An assignment's grades, and the ids under which its work was imported."""

    assignment: str
    out_of: float
    grades: dict[str, Grade]
    imported: Imported

    def placed(self, system: str) -> dict[str, str]:
        return {key: owner.student for key, owner in self.imported.get(system, {}).items()}

    def has_work(self, student: str) -> bool:
        return student in self.grades and self.grades[student].state != State.MISSING

    def has_worksheet(self, sheet: Sheet) -> bool:
        """Whether it is Moodle's, in any language, with a number or group of this download's."""
        rows, owners = [row for row, _ in sheet.records()], self.imported.get(MOODLE, {})
        identifiers = [IDENTIFIER.fullmatch(row.cells[0]) for row in rows]
        names = {owner.name for owner in owners.values() if owner.name}
        has_number = any(each and each["number"] in owners for each in identifiers)
        return all(identifiers) and (has_number or any(names & {*row.cells[2:]} for row in rows))


class Match(NamedTuple):
    row: Row
    label: str  # what to call them in a message
    students: set[str]  # who they could be
    is_shared: bool = False  # the student is a group, so other rows have the same
    participant: Participant | None = None
    fits: frozenset[str] = frozenset()  # with those whom another row of the worksheet claims


def is_worksheet(sheet: Sheet, *graded: Graded) -> bool:
    if "identifier" in sheet.columns:
        return True
    # `ID` is also German for `Identifier`, but there it is not filled with the students' ids.
    has_ids = any(each.has_work(row.cells[0]) for each in graded for row, _ in sheet.records())
    return not has_ids and any(each.has_worksheet(sheet) for each in graded)


def is_from_canvas(sheet: Sheet) -> bool:
    return "id" in sheet.columns and bool({"student", *SIS_COLUMNS} & set(sheet.columns))


def matches_in(sheet: Sheet, graded: Graded, roster: Roster) -> Iterator[Match]:
    if is_worksheet(sheet, graded):
        return worksheet_matches(sheet, graded, roster)
    if is_from_canvas(sheet):
        return canvas_matches(sheet, graded, roster)
    if not {*USERNAME_COLUMNS, *EMAIL_COLUMNS, "first name"} & set(sheet.columns):
        wanted = ", ".join([*USERNAME_COLUMNS, *EMAIL_COLUMNS])
        raise CannotRun(f"{sheet.path} has no column of ids ({wanted}). {sheet.on_offer}")
    return other_matches(sheet, graded, roster)


def canvas_matches(sheet: Sheet, graded: Graded, roster: Roster) -> Iterator[Match]:
    placed = graded.placed(CANVAS)
    has_canvas_id = {*placed.values(), *(id for id, s in roster.students.items() if s.lms_user_id)}
    for row, record in sheet.records():
        if not (id := record["id"]):
            continue
        found = {placed[id]} if id in placed else roster.with_canvas_id(id)
        others = (roster.with_email(record[c]) for c in SIS_COLUMNS if record.get(c))
        by_login = {student for each in others for student in each} - has_canvas_id
        yield Match(row, f"{row.cells[0]} ({id})", readings(found, by_login, graded))


def worksheet_matches(sheet: Sheet, graded: Graded, roster: Roster) -> Iterator[Match]:
    owners = graded.imported.get(MOODLE, {})
    by_name = {owner.called: owner for owner in owners.values()}
    participants = participants_in(sheet, by_name)
    groups = {as_id(each.group) for each in participants.values() if each.group}
    # A group's folder has the group's number, which means nothing among the participants'.
    own = {key: each for key, each in owners.items() if each.called not in groups}
    numbered = {owner.student for owner in own.values()}
    for number, one in participants.items():
        label, owner = f"{one.name} ({number})", own.get(number)
        found = {owner.student} if owner and one.is_called(owner.name or one.name) else set()
        group = None if found or not one.group else by_name.get(as_id(one.group))
        found = {group.student} if group else found
        others = roster.in_row(one.usernames, one.emails, "" if found else one.name)
        students = readings(found, others - numbered, graded)
        fits = frozenset(found or others.union([owner.student] if owner else []))
        yield Match(one.row, label, students, bool(group), one, fits)


def other_matches(sheet: Sheet, graded: Graded, roster: Roster) -> Iterator[Match]:
    """Blackboard's sheet, Moodle's gradebook export, or the instructor's own."""
    placed, from_moodle = graded.placed(BLACKBOARD), set(graded.placed(MOODLE).values())
    for row, record in sheet.records():
        usernames = [record[column] for column in USERNAME_COLUMNS if record.get(column)]
        emails = [record[column] for column in EMAIL_COLUMNS if record.get(column)]
        name = " ".join(filter(None, map(record.get, ("first name", "last name", "surname"))))
        if not (usernames or emails or name):
            continue
        found = {placed[key]} if (key := record.get("username", "")) in placed else set()
        others = roster.in_row(usernames, emails, name) - set(placed.values())
        if not (found or others) and as_id(name) in from_moodle and not roster.with_name(name):
            others = {as_id(name)}  # the name is all that is known of them
        label = f"{name or row.cells[0]} ({next(iter(usernames + emails), f'line {row.line}')})"
        yield Match(row, label, readings(found, others, graded))


def readings(by_own_id: set[str], by_other_ids: set[str], graded: Graded) -> set[str]:
    """The LMS's own id decides, unless another id points to somebody else who has work too."""
    if not by_own_id:
        return by_other_ids
    return by_own_id | set(filter(graded.has_work, by_other_ids))
