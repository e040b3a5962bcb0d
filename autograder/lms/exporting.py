"""`foldlab export`: marks into the instructor's own sheet, or a table of marks by exercise."""

from collections import Counter, defaultdict
from typing import Any

from autograder.course import CannotRun
from autograder.lms.columns import maximum_in, number_in
from autograder.lms.matching import Marks, is_worksheet, matches_in
from autograder.lms.students import Aliases
from autograder.nbgrader_plugin.totals import MARKED, Total
from autograder.sheets import Sheet, as_csv

EXCUSED = ("ex", "excused")


def by_exercise(marks: list[Marks], roster: list[str]) -> str:
    students = sorted({*roster, *(student for each in marks for student in each.totals)})
    header, rows = ["student_id"], list[list[Any]]([student] for student in students)
    for each in marks:
        cells = list(dict.fromkeys(cell for total in each.totals.values() for cell in total.scores))
        has_several = len({notebook for notebook, _ in cells}) > 1
        names = [f"{n}/" * has_several + cell.removesuffix("_check") for n, cell in cells]
        header += [f"{each.assignment}/{n}" for n in (*names, "late_penalty", "total", "status")]
        for row in rows:
            total = each.totals.get(row[0]) or Total()
            numbers = [*map(total.scores.get, cells), total.penalty]
            row += numbers if total.has_number else [None] * len(numbers)
            row += [total.score if total.is_final else None, total.state]
    return as_csv([header, *rows])


def fill(
    sheet: Sheet, column: int, marks: Marks, aliases: Aliases, scale: bool
) -> dict[str, list[str]]:
    """Returns what became of each student. A cell with no mark to give is left as it is."""
    maximum = maximum_in(sheet, column, is_worksheet(sheet, marks))
    factor = scaling(sheet, marks, maximum) if scale else 1
    matches, outcomes = list(matches_in(sheet, marks, aliases)), defaultdict(list)
    olds = ["".join(match.row.cells[column : column + 1]) for match in matches]
    has_commas = any("," in each for each in [maximum, *olds] if number_in(each) is not None)
    claims = Counter(student for match in matches for student in match.students)
    for (row, label, students), old in zip(matches, olds, strict=True):
        total = marks.totals.get(student := min(students, default="")) or Total()
        if len(students) > 1 or claims[student] > 1:
            outcomes["left as they were: cannot tell who this is"].append(label)
        elif old.lower() in EXCUSED:
            outcomes["left as they were: excused"].append(label)
        elif not total.is_final:
            outcomes[f"left {'as they were' if old else 'blank'}: {total.state}"].append(label)
        else:
            text = f"{total.score * factor:.4f}".rstrip("0").removesuffix(".")
            sheet.put(row, column, text.replace(".", ",") if has_commas else text)
            outcomes["filled"].append(label)
            if total.state != MARKED:
                outcomes[f"to check: {total.state}"].append(label)
            if number_in(old) not in (None, float(text)):
                outcomes["changed from an earlier mark"].append(f"{label} had {old}")
    if missing := sorted(marks.totals.keys() - claims.keys()):
        outcomes["handed in, but not in the sheet"] = missing
    if number_in(maximum) not in (None, marks.out_of) and not scale:
        sizes = f"the marks are out of {marks.out_of:g}, the sheet of {maximum}"
        outcomes["to check"].append(f"{sizes}. --scale converts them")
    return outcomes


def scaling(sheet: Sheet, marks: Marks, maximum: str) -> float:
    if not (marks.out_of and (theirs := number_in(maximum))):
        raise CannotRun(f"--scale needs a maximum. {sheet.path} gives none for {marks.assignment}.")
    return theirs / marks.out_of
