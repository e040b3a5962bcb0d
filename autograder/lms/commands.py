"""What the LMS commands do, and what they say about it."""

from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.lms.columns import columns_to_fill
from autograder.lms.exporting import fill
from autograder.lms.importing import Import
from autograder.lms.matching import Graded
from autograder.lms.sheets import read_sheet
from autograder.lms.students import Roster, read_imported
from autograder.lms.workbooks import is_workbook
from autograder.nbgrader_plugin.install import term_of
from autograder.reports.summary import left_open
from autograder.reports.tables import by_exercise
from autograder.reports.terminal import one_line

ONLY_COUNTED = ("new", "unchanged", "filled")


def import_download(
    course: Course, assignment: str, download: Path, worksheet: Path | None
) -> None:
    course.require_assignments([assignment], "import")
    download, sheet = download.resolve(), read_sheet(worksheet) if worksheet else None
    with term_of(course) as term:
        job = Import(term, assignment, sheet)
        system = job.run(download)
    print(f"{assignment}, from {system}:", *account_of(job.outcomes), sep="\n")
    for name, reason in sorted(job.not_placed):
        print(one_line(f"NOT PLACED {name}: {reason}."))
    if any(outcome.startswith(("replaced", "passed over", "kept")) for outcome in job.outcomes):
        print(f"Every copy is kept. `foldlab status {assignment} STUDENT` lists them.")
    if not job.outcomes:
        raise CannotRun(f"{download} holds no work for {assignment} that could be placed.")


def export_grades(
    course: Course,
    names: list[str],
    into: Path | None,
    output: Path | None,
    column: str | None,
    scale: bool,
) -> tuple[bytes, list[str]]:
    """The file's content, and an account of what went into it."""
    course.require_assignments([each for each in names if each not in course.removed], "export")
    as_workbook = output is not None and is_workbook(output)
    if as_workbook and not (into and is_workbook(into)):
        raise CannotRun(f"{output} would be CSV. Only --into an .xlsx file gives another.")
    sheet = read_sheet(into) if into else None
    with term_of(course) as term:
        grades = term.handed_in(names)
        roster = Roster(term.gradebook.students, {s for each in grades.values() for s in each})
        graded = [
            Graded(name, term.store(name).out_of, grades[name], read_imported(term, name))
            for name in grades
        ]
    if not graded:
        raise CannotRun("Nothing has been handed in, so there are no marks to export.")
    if not sheet:
        lines = [f"{name}, {line}" for name in grades for line in left_open(grades[name].values())]
        return by_exercise(grades).encode(), list(map(one_line, lines))
    pairs, account = columns_to_fill(sheet, graded, column), []
    for each, number in pairs:
        account.append(one_line(f"{each.assignment}, into {sheet.header.cells[number]}:"))
        late_settings = course.settings if term.late_rule else None
        account += account_of(fill(sheet, number, each, roster, scale, late_settings))
    if rest := grades.keys() - {each.assignment for each, _ in pairs}:
        account.append(f"Not in this sheet: {', '.join(sorted(rest))}.")
    return sheet.content(as_workbook), account


def account_of(outcomes: dict[str, list[str]]) -> list[str]:
    lines = []
    for what, who in sorted(outcomes.items(), key=lambda pair: pair[0] not in ONLY_COUNTED):
        names = "" if what in ONLY_COUNTED else f": {'; '.join(sorted(who))}"
        lines.append(one_line(f"  {len(who)} {what}{names}"))
    return lines
