"""Moodle's grading worksheet, in any language: its participants, their groups and their times."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from autograder.course import CannotRun, Settings
from autograder.lms.sheets import Row, Sheet
from autograder.lms.students import as_id

IDENTIFIER = re.compile(r"(?P<word>\D+)(?P<number>\d+)")
HAS_A_TIME = re.compile(r"(?=.*\d{4}).*\d:\d\d.*")
DAY_OR_MONTH_FIRST = re.compile(r"(?<!\d)\d\d?[./-]\d\d?[./-]\d\d")


@dataclass
class Participant:
    row: Row
    number: str
    name: str  # "Participant" under blind marking
    group: str
    usernames: list[str]
    emails: list[str]
    handed_in: str  # as Moodle wrote it

    def is_called(self, name: str) -> bool:
        """Whether a folder of the download has this name. Older Moodles put the group first."""
        own = {as_id(self.name), as_id(self.row.cells[0]).rstrip("_0123456789")}
        return any(f"_{each}_" in f"_{as_id(name)}_" for each in own)


def participants_in(sheet: Sheet, folder_names: Collection[str]) -> dict[str, Participant]:
    """By number. The download's folder names tell the column of groups in another language."""
    records, columns = sheet.records(), sheet.columns
    group, time, found = group_column(sheet, folder_names), time_column(sheet), {}
    for row, record in records:
        identifier = IDENTIFIER.fullmatch(record.get("identifier") or row.cells[0])
        if not identifier:
            problem = "expected a Moodle grading worksheet, whose rows start like `Participant 12`"
            raise CannotRun(f"{sheet.path}, line {row.line}: {problem}.")
        name = record.get("full name", identifier["word"])
        if "identifier" not in columns:
            name = "".join(row.cells[1:2])
        found[identifier["number"]] = Participant(
            row,
            identifier["number"],
            name.strip(),
            record[group] if group else "",
            usernames=[record[c] for c in ("username", "id number") if record.get(c)],
            emails=[cell for cell in row.cells if re.fullmatch(r"[^@\s]+@[^@\s]+", cell)][:1],
            handed_in=record[time] if time else "",
        )
    return found


def group_column(sheet: Sheet, folder_names: Collection[str]) -> str | None:
    if "identifier" in sheet.columns:
        return "group" if "group" in sheet.columns else None
    names, records = set(map(as_id, folder_names)) - {""}, sheet.records()
    fitting = (c for c in sheet.columns[2:] if any(as_id(each[c]) in names for _, each in records))
    return next(fitting, None)


def grade_column(sheet: Sheet) -> int:
    """In another language, it is left of the maximum: the last with one mark all the way down."""
    if "grade" in sheet.columns:
        return sheet.columns.index("grade")
    columns = list(zip(*(row.cells for row, _ in sheet.records()), strict=False))
    for number in reversed(range(1, len(columns))):
        if len(set(columns[number])) == 1 and re.fullmatch(r"\d+[.,]\d+", columns[number][0]):
            return number - 1
    raise CannotRun(f"{sheet.path} has no column Grade. Name it with --column. {sheet.on_offer}")


def time_column(sheet: Sheet) -> str | None:
    """In another language, it is the first with times after the grade. Due dates come before."""
    if "identifier" in sheet.columns:
        return next((c for c in sheet.columns if as_id(c) == "last_modified_submission"), None)
    records = sheet.records()
    for column in sheet.columns[grade_column(sheet) :]:
        if any(HAS_A_TIME.fullmatch(record[column]) for _, record in records):
            return column
    return None


def time_of(participant: Participant, sheet: Sheet, settings: Settings) -> datetime | None:
    """When the work was handed in. Moodle writes it in the zone of whoever downloads the sheet."""
    text, where = participant.handed_in, f"{sheet.path}, line {participant.row.line}"
    if text in ("", "-"):
        return None
    if DAY_OR_MONTH_FIRST.search(text):
        advice = "Use the worksheet as Moodle wrote it"
        raise CannotRun(f"{where}: {text!r} could start with the day or the month. {advice}.")
    time: datetime | None = date_parser().get_date_data(text).date_obj
    if time is None or not HAS_A_TIME.fullmatch(text):
        raise CannotRun(f"{where}: {text!r} is not a date and time.")
    return time if time.tzinfo else time.replace(tzinfo=settings.zone("Moodle's worksheet"))


@functools.cache
def date_parser() -> Any:
    from dateparser.date import DateDataParser  # slow to import

    options: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": "YMD"}
    return DateDataParser(try_previous_locales=True, settings=options)
