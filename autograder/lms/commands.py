"""What the LMS commands do, and what they say about it."""

from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import one_writer
from autograder.gradebook.ledger import Ledger
from autograder.lms.columns import columns_to_fill
from autograder.lms.exporting import by_exercise, fill
from autograder.lms.importing import Import
from autograder.lms.matching import Marks
from autograder.lms.students import aliases_of, imported
from autograder.nbgrader_plugin.install import gradebook_of
from autograder.nbgrader_plugin.totals import totals_of
from autograder.reports.terminal import inert
from autograder.sheets import read_sheet

ONLY_COUNTED = ("new", "unchanged", "filled")


def import_download(course: Course, assignment: str, download: Path) -> None:
    course.require_assignments([assignment], "import")
    download = download.resolve()
    with one_writer(course.root), gradebook_of(course) as (app, gradebook):
        job = Import(course, app.coursedir, assignment)
        system = job.run(download, aliases_of(gradebook))
    print(f"{assignment}, from {system}:", *account_of(job.outcomes), sep="\n")
    for name, reason in sorted(job.not_placed):
        print(one_line(f"NOT PLACED {name}: {reason}."))
    if "replaced" in job.outcomes:
        print(f"What was replaced is in {app.coursedir.submitted_directory}/.earlier/.")
    if not job.outcomes:
        raise CannotRun(f"{download} holds no work for {assignment}.")


def export_marks(
    course: Course, names: list[str], into: Path | None, column: str | None, scale: bool
) -> tuple[bytes, list[str]]:
    """The file's content, and an account of what went into it."""
    course.require_assignments(names, "export")
    sheet, marks, account = read_sheet(into) if into else None, [], []
    with gradebook_of(course) as (app, gradebook):
        app.log.setLevel("WARNING")
        aliases, students = aliases_of(gradebook), [each.id for each in gradebook.students]
        for each in sorted(gradebook.assignments, key=lambda each: each.name):
            is_wanted = each.name in names or not names
            if is_wanted and (totals := totals_of(app, Ledger(gradebook, each))):
                placed = imported(app.coursedir, each.name)
                marks.append(Marks(each.name, each.max_score, totals, placed))
    if not marks:
        raise CannotRun("Nothing has been handed in, so there are no marks to export.")
    if not sheet:
        return by_exercise(marks, students).encode(), []
    pairs = columns_to_fill(sheet, marks, column)
    for each, number in pairs:
        account.append(one_line(f"{each.assignment}, into {sheet.header.cells[number]}:"))
        account += account_of(fill(sheet, number, each, aliases, scale))
    if rest := {each.assignment for each in marks} - {each.assignment for each, _ in pairs}:
        account.append(f"Not in this sheet: {', '.join(sorted(rest))}.")
    return sheet.content(), account


def account_of(outcomes: dict[str, list[str]]) -> list[str]:
    lines = []
    for what, who in sorted(outcomes.items(), key=lambda pair: pair[0] not in ONLY_COUNTED):
        names = "" if what in ONLY_COUNTED else f": {'; '.join(sorted(who))}"
        lines.append(one_line(f"  {len(who)} {what}{names}"))
    return lines


def one_line(text: str) -> str:
    return inert(text.replace("\n", "\\n"))
