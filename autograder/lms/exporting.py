"""`foldlab export`: marks into the instructor's own sheet, or a table of marks by exercise."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from autograder.course import CannotRun
from autograder.gradebook.totals import MARKED, Total
from autograder.lms import columns
from autograder.lms.layouts import BLACKBOARD, CANVAS, MOODLE
from autograder.lms.students import Imported, as_id
from autograder.sheets import Row, Sheet, as_csv

ID_COLUMNS = (
    "id, sis user id, sis login id, username, student id, student_id, id number, "
    "email, email address"
)
PARTICIPANT = re.compile(r"\D+(\d+)")
EXCUSED = ("ex", "excused")


@dataclass
class Marks:
    assignment: str
    out_of: float
    totals: dict[str, Total]
    imported: Imported


def by_exercise(marks: list[Marks], students: list[str]) -> str:
    rows: dict[str, list[Any]] = {
        s: [s] for s in sorted({*students, *(s for m in marks for s in m.totals)})
    }
    header = ["student_id"]
    for each in marks:
        cells = list(dict.fromkeys(cell for total in each.totals.values() for cell in total.scores))
        has_several = len({notebook for notebook, _ in cells}) > 1
        names = [f"{n}/" * has_several + cell.removesuffix("_check") for n, cell in cells]
        header += [f"{each.assignment}/{n}" for n in (*names, "late_penalty", "total", "status")]
        for student, row in rows.items():
            total = each.totals.get(student) or Total()
            numbers = [*map(total.scores.get, cells), total.penalty]
            row += numbers if total.has_number else [None] * len(numbers)
            row += [total.score if total.is_final else None, total.state]
    return as_csv([header, *rows.values()])


def is_worksheet_of(sheet: Sheet, marks: Marks) -> bool:
    """A Moodle worksheet, in any language, has the numbers of that assignment's download."""
    keys = {key_of(MOODLE, record) for _, record in sheet.records()}
    return "" not in keys and bool(keys & marks.imported.get(MOODLE, {}).keys())


def is_worksheet(sheet: Sheet, marks: list[Marks]) -> bool:
    return "identifier" in sheet.columns or any(is_worksheet_of(sheet, each) for each in marks)


def columns_to_fill(sheet: Sheet, marks: list[Marks], title: str | None) -> list[tuple[Marks, int]]:
    if not title and not is_worksheet(sheet, marks):
        found = [(each, columns.column_for(sheet, each.assignment)) for each in marks]
        pairs = [(each, column) for each, column in found if column is not None]
        if not pairs or len({column for _, column in pairs}) < len(pairs):
            columns.only(sheet, [], " or ".join(each.assignment for each in marks))
        return pairs
    chosen = [each for each in marks if is_worksheet_of(sheet, each)] or marks
    if len(chosen) != 1:
        raise CannotRun(
            f"Name the one assignment to export: {', '.join(m.assignment for m in chosen)}."
        )
    column = columns.column_titled(sheet, title) if title else columns.worksheet_column(sheet)
    return [(chosen[0], column)]


def key_of(system: str, record: dict[str, str]) -> str:
    """What this row's student is called in that system's downloads."""
    if system == MOODLE:
        number = PARTICIPANT.fullmatch(record.get("identifier") or next(iter(record.values())))
        return number[1] if number else ""
    return record.get("id" if system == CANVAS else "username", "")


def students_in(
    sheet: Sheet, marks: Marks, aliases: dict[str, set[str]]
) -> list[tuple[Row, str, set[str]]]:
    """Each student's row, what to call them, and who in the gradebook they could be."""
    system = (
        MOODLE if is_worksheet(sheet, [marks]) else CANVAS if "id" in sheet.columns else BLACKBOARD
    )
    placed, id_columns = marks.imported.get(system, {}), ID_COLUMNS.split(", ")
    if system != MOODLE and not {*id_columns, "first name"} & set(sheet.columns):
        raise CannotRun(
            f"{sheet.path} has no column of ids ({ID_COLUMNS}). {columns.on_offer(sheet)}"
        )
    # Imported work goes back by the LMS's own id alone, so that a namesake cannot get its mark.
    spoken_for, found = {each.student for each in placed.values()}, []
    for row, record in sheet.records():
        name = " ".join(record.get(c, "") for c in ("first name", "last name", "surname")).strip()
        name = record.get("full name", "".join(row.cells[1:2])) if system == MOODLE else name
        ids = [record[column] for column in id_columns if record.get(column)]
        if (key := key_of(system, record)) in placed:
            could_be = {placed[key].student}
        else:
            by_id = {student for each in ids for student in aliases.get(each.lower(), ())}
            could_be = (
                by_id & marks.totals.keys() or by_id or aliases.get(as_id(name), set())
            ) - spoken_for
        if ids or name or key:
            label = f"{name or row.cells[0]} ({key or next(iter(ids), f'line {row.line}')})"
            found.append((row, label, could_be & marks.totals.keys()))
    return found


def fill(
    sheet: Sheet, column: int, marks: Marks, aliases: dict[str, set[str]], scale: bool
) -> dict[str, list[str]]:
    """Returns what became of each student. A cell with no mark to give is left as it is."""
    maximum = columns.maximum_in(sheet, column, is_worksheet(sheet, [marks]))
    title = sheet.header.cells[column]
    theirs = float(maximum.replace(",", ".")) if maximum else None
    if scale and not (theirs and marks.out_of):
        raise CannotRun(f"--scale needs a maximum, and {sheet.path} gives none for {title!r}.")
    factor = theirs / marks.out_of if scale and theirs else 1
    rows, outcomes = students_in(sheet, marks, aliases), defaultdict(list)
    olds = [(row.cells[column:] or [""])[0] for row, _, _ in rows]
    has_commas = any("," in each for each in filter(columns.NUMBER.fullmatch, [maximum, *olds]))
    claims = Counter(student for _, _, could_be in rows for student in could_be)
    for (row, label, could_be), old in zip(rows, olds, strict=True):
        student = min(could_be, default="")
        total = marks.totals.get(student) or Total()
        if len(could_be) > 1 or claims[student] > 1:
            outcomes["left as they were: cannot tell who this is"].append(label)
        elif old.lower() in EXCUSED:
            outcomes["left as they were: excused"].append(label)
        elif not total.is_final:
            outcomes[f"left {'as they were' if old else 'blank'}: {total.state}"].append(label)
        else:
            text = f"{total.score * factor:.4f}".rstrip("0").removesuffix(".")
            text = text.replace(".", "," if has_commas else ".")
            sheet.put(row, column, f'"{text}"' if sheet.delimiter in text else text)
            outcomes["filled"].append(label)
            if total.state != MARKED:
                outcomes[f"to check: {total.state}"].append(label)
            if columns.NUMBER.fullmatch(old) and float(old.replace(",", ".")) != float(
                text.replace(",", ".")
            ):
                outcomes["changed from an earlier mark"].append(f"{label} had {old}")
    if missing := sorted(marks.totals.keys() - claims.keys()):
        outcomes["handed in, but not in the sheet"] = missing
    if theirs not in (None, marks.out_of) and not scale:
        outcomes["to check"].append(
            f"the marks are out of {marks.out_of:g}, the sheet of {maximum}. --scale converts them"
        )
    return outcomes
