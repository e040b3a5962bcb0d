"""Which column of an instructor's sheet takes an assignment's marks, and out of how many."""

import re

from autograder.course import CannotRun
from autograder.sheets import Sheet

NUMBER = re.compile(r"\d+([.,]\d+)?")
# What Canvas, Moodle's gradebook and Blackboard put around an assignment's title.
DECORATION = re.compile(r"^assignment: |\s*\((\d+|real)\)$|\s*\[total pts.*")


def constant_column(sheet: Sheet) -> int | None:
    """The last that has the same mark all the way down: a worksheet's maximum grade."""
    columns = enumerate(zip(*(row.cells for row, _ in sheet.records()), strict=False))
    same = [
        n for n, cells in columns if len(set(cells)) == 1 and re.fullmatch(r"\d+[.,]\d+", cells[0])
    ]
    return same[-1] if same else None


def worksheet_column(sheet: Sheet) -> int:
    if "grade" in sheet.columns:
        return sheet.columns.index("grade")
    if maximum := constant_column(sheet):
        return maximum - 1
    raise CannotRun(f"{sheet.path} has no column Grade. Name it with --column. {on_offer(sheet)}")


def words(title: str) -> list[str]:
    return [word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", DECORATION.sub("", title))]


def column_for(sheet: Sheet, assignment: str) -> int | None:
    """01_collapse goes to `Collapse` or `Lab 1: Collapse`, but not to `Collapse quiz`."""
    whole = words(assignment.lower())
    lettered = [word for word in whole if word and not word.isdigit()]
    found = [
        number
        for number, title in enumerate(sheet.columns)
        if not re.search(
            r"(current|final) (score|points|grade)$|\((percentage|letter|feedback)\)$", title
        )
        and (set(whole) <= set(words(title)) or (lettered and lettered == words(title)))
    ]
    exact = [number for number in found if words(sheet.columns[number]) == whole]
    return only(sheet, exact or found, assignment) if found else None


def column_titled(sheet: Sheet, title: str) -> int:
    wanted = " ".join(title.lower().split())
    found = [
        n for n, each in enumerate(sheet.columns) if wanted in (each, DECORATION.sub("", each))
    ]
    return only(sheet, found, title)


def only(sheet: Sheet, found: list[int], name: str) -> int:
    if len(found) != 1:
        raise CannotRun(
            f"{sheet.path} has {len(found) or 'no'} columns for {name}. "
            f"Name the assignment, and its column with --column. {on_offer(sheet)}"
        )
    return found[0]


def on_offer(sheet: Sheet) -> str:
    return f"It has: {', '.join(map(repr, sheet.header.cells))}."


def maximum_in(sheet: Sheet, column: int, is_worksheet: bool) -> str:
    """As the sheet writes it, or empty."""
    title, records = sheet.columns[column], sheet.records()
    said = [
        record[title] for row, record in records if "points possible" in map(str.lower, row.cells)
    ]
    if records and is_worksheet:
        row, record = records[0]
        said += [record.get("maximum grade", ""), *row.cells[column + 1 : column + 2]]
    said += re.findall(r"\[total pts: ([\d.,]+)", title)
    return next(filter(NUMBER.fullmatch, said), "")
