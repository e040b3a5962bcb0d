"""Which column of an instructor's sheet takes an assignment's marks, and out of how many."""

import re

from autograder.course import CannotRun
from autograder.lms.matching import Graded, is_worksheet
from autograder.lms.sheets import Sheet
from autograder.lms.worksheet import grade_column

NUMBER = re.compile(r"\d+([.,]\d+)?")
# What Canvas, Moodle's gradebook and Blackboard put around an assignment's title.
DECORATION = re.compile(r"^assignment: |\s*\((\d+|real)\)$|\s*\[total pts.*")
DERIVED = re.compile(r"(current|final) (score|points|grade)$|\((percentage|letter|feedback)\)$")


def columns_to_fill(
    sheet: Sheet, graded: list[Graded], title: str | None
) -> list[tuple[Graded, int]]:
    """Each assignment that has a column in the sheet, and that column's index."""
    if not title and not is_worksheet(sheet, *graded):
        found = [(each, column_for(sheet, each.assignment)) for each in graded]
        pairs = [(each, column) for each, column in found if column is not None]
        if not pairs or len({column for _, column in pairs}) < len(pairs):
            only(sheet, [], " or ".join(each.assignment for each in graded))
        return pairs
    chosen = [each for each in graded if each.has_worksheet(sheet)] or graded
    if len(chosen) != 1:
        names = ", ".join(each.assignment for each in chosen)
        raise CannotRun(f"Name the one assignment to export: {names}.")
    return [(chosen[0], column_titled(sheet, title) if title else grade_column(sheet))]


def words(title: str) -> list[str]:
    return [word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", DECORATION.sub("", title))]


def column_for(sheet: Sheet, assignment: str) -> int | None:
    """Find the column by its title: for 01_collapse, `Lab 1: Collapse` but not `Collapse quiz`."""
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
    """The column's maximum mark as the sheet writes it, or empty if it gives none."""
    title, records = sheet.columns[column], sheet.records()
    said = [r[title] for row, r in records if "points possible" in map(str.lower, row.cells)]
    if records and of_worksheet:
        row, record = records[0]
        said += [record.get("maximum grade", ""), *row.cells[column + 1 : column + 2]]
    said += re.findall(r"\[total pts: ([\d.,]+)", title)
    return next(filter(NUMBER.fullmatch, said), "")
