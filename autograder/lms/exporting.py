"""Putting the final grades into a column of the instructor's own sheet."""

from collections import Counter, defaultdict

from autograder.course import CannotRun, Settings
from autograder.gradebook.grade import Grade
from autograder.gradebook.record import MOODLE
from autograder.lms.columns import maximum_in, number_in
from autograder.lms.matching import Graded, Match, is_worksheet, matches_in
from autograder.lms.sheets import Sheet
from autograder.lms.students import Roster
from autograder.lms.worksheet import time_of
from autograder.reports.summary import NOT_ACCEPTED

EXCUSED = ("ex", "excused")


def fill(
    sheet: Sheet,
    column: int,
    graded: Graded,
    roster: Roster,
    scale: bool = False,
    late_settings: Settings | None = None,
) -> dict[str, list[str]]:
    """Returns what became of each row. `late_settings` is None where lateness costs nothing."""
    maximum = maximum_in(sheet, column, is_worksheet(sheet, graded))
    factor = scaling(sheet, graded, maximum) if scale else 1
    matches, outcomes = list(matches_in(sheet, graded, roster)), defaultdict(list)
    olds = ["".join(match.row.cells[column : column + 1]) for match in matches]
    has_commas = any("," in each for each in [maximum, *olds] if number_in(each) is not None)
    claims = Counter(student for match in matches for student in match.students)
    for match, old in zip(matches, olds, strict=True):
        student, label = min(match.students, default=""), match.label
        grade = graded.grades.get(student) or Grade(student)
        left = "left as they were" if old else "left blank"
        is_contested = claims[student] > 1 and not match.is_shared
        may_be_anothers = len(match.fits) > 1 and not graded.has_work(student)
        if len(match.students) > 1 or is_contested or may_be_anothers:
            who = " or ".join(sorted(match.students | match.fits))
            outcomes["left as they were: cannot tell who this is"].append(f"{label}, perhaps {who}")
        elif old.lower() in EXCUSED:
            outcomes["left as they were: excused"].append(label)
        elif grade.total is None:
            outcomes[f"{left}: {grade.status}"].append(label)
        elif late_settings and is_late_by_worksheet(match, grade, sheet, late_settings):
            outcomes[f"{left}: late by this worksheet, so import with --worksheet"].append(label)
        else:
            text = f"{grade.total * factor:.4f}".rstrip("0").removesuffix(".")
            sheet.put(match.row, column, text.replace(".", ",") if has_commas else text)
            outcomes["filled"].append(label)
            if number_in(old) not in (None, float(text)):
                outcomes["changed from an earlier mark"].append(f"{label} had {old}")
            if match.participant and float(text) > (number_in(maximum) or float(text)):
                outcomes["to check: Moodle skips a mark above the maximum"].append(label)
        if grade.has_copy_to_accept:
            outcomes[f"to check: {NOT_ACCEPTED}"].append(label)
    if unmatched := [each for each in graded.grades if graded.has_work(each) and not claims[each]]:
        outcomes["handed in, but not in the sheet"] = unmatched
    if number_in(maximum) not in (None, graded.out_of) and not scale:
        sizes = f"the marks are out of {graded.out_of:g}, the sheet of {maximum}"
        outcomes["to check"].append(f"{sizes}. --scale converts them")
    return outcomes


def is_late_by_worksheet(match: Match, grade: Grade, sheet: Sheet, settings: Settings) -> bool:
    """Whether the sheet shows that work was late, which was imported without its time."""
    if not (match.participant and grade.due and grade.copy):
        return False
    if grade.copy.route != MOODLE or grade.copy.received:
        return False
    time = time_of(match.participant, sheet, settings)
    return time is not None and time > grade.due


def scaling(sheet: Sheet, graded: Graded, maximum: str) -> float:
    if not (graded.out_of and (theirs := number_in(maximum))):
        raise CannotRun(
            f"--scale needs a maximum. {sheet.path} gives none for {graded.assignment}."
        )
    return theirs / graded.out_of
