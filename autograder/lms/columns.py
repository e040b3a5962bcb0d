"""Which column of an instructor's sheet takes an assignment's marks, and out of how many."""

import re

from autograder.course import CannotRun
from autograder.lms.matching import Marks, is_worksheet
from autograder.sheets import Sheet

NUMBER = re.compile(r"\d+([.,]\d+)?")
# What Canvas, Moodle's gradebook and Blackboard put around an assignment's title.
DECORATION = re.compile(r"^assignment: |\s*\((\d+|real)\)$|\s*\[total pts.*")
DERIVED = re.compile(r"(current|final) (score|points|grade)$|\((percentage|letter|feedback)\)$")


def columns_to_fill(sheet: Sheet, marks: list[Marks], title: str | None) -> list[tuple[Marks, int]]:
    if not title and not is_worksheet(sheet, *marks):
        found = [(each, column_for(sheet, each.assignment)) for each in marks]
        pairs = [(each, column) for each, column in found if column is not None]
        if not pairs or len({column for _, column in pairs}) < len(pairs):
            only(sheet, [], " or ".join(each.assignment for each in marks))
        return pairs
    chosen = [each for each in marks if each.has_worksheet(sheet)] or marks
    if len(chosen) != 1:
        names = ", ".join(each.assignment for each in chosen)
        raise CannotRun(f"Name the one assignment to export: {names}.")
    return [(chosen[0], column_titled(sheet, title) if title else worksheet_column(sheet))]


def worksheet_column(sheet: Sheet) -> int:
    """In another language, it is left of the maximum: the last with one mark all the way down."""
    if "grade" in sheet.columns:
        return sheet.columns.index("grade")
    columns = list(zip(*(row.cells for row, _ in sheet.records()), strict=False))
    for number in reversed(range(1, len(columns))):
        if len(set(columns[number])) == 1 and re.fullmatch(r"\d+[.,]\d+", columns[number][0]):
            return number - 1
    raise CannotRun(f"{sheet.path} has no column Grade. Name it with --column. {sheet.on_offer}")


def words(title: str) -> list[str]:
    return [word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", DECORATION.sub("", title))]


def column_for(sheet: Sheet, assignment: str) -> int | None:
    """01_collapse goes to `Collapse` or `Lab 1: Collapse`, but not to `Collapse quiz`."""
    whole = words(assignment.lower())
    lettered = [word for word in whole if word and not word.isdigit()]
    found = [
        number
        for number, title in enumerate(sheet.columns)
        if not DERIVED.search(title)
        and (set(whole) <= set(words(title)) or (lettered and lettered == words(title)))
    ]
    exact = [number for number in found if words(sheet.columns[number]) == whole]
    return only(sheet, exact or found, assignment) if found else None


def column_titled(sheet: Sheet, title: str) -> int:
    wanted = " ".join(title.lower().split())
    found = [n for n, t in enumerate(sheet.columns) if wanted in (t, DECORATION.sub("", t))]
    return only(sheet, found, title)


def only(sheet: Sheet, found: list[int], name: str) -> int:
    if len(found) != 1:
        raise CannotRun(
            f"{sheet.path} has {len(found) or 'no'} columns for {name}. "
            f"Name the assignment, and its column with --column. {sheet.on_offer}"
        )
    return found[0]


def number_in(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def maximum_in(sheet: Sheet, column: int, of_worksheet: bool) -> str:
    """As the sheet writes it, or empty."""
    title, records = sheet.columns[column], sheet.records()
    said = [r[title] for row, r in records if "points possible" in map(str.lower, row.cells)]
    if records and of_worksheet:
        row, record = records[0]
        said += [record.get("maximum grade", ""), *row.cells[column + 1 : column + 2]]
    said += re.findall(r"\[total pts: ([\d.,]+)", title)
    return next(filter(NUMBER.fullmatch, said), "")
