"""What the LMS commands do, and what they say about it."""

import sys
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.gradebook.directory import one_writer
from autograder.gradebook.seam import nbgrader_in
from autograder.gradebook.term import open_gradebook
from autograder.gradebook.totals import totals_of
from autograder.lms.exporting import Marks, by_exercise, columns_to_fill, fill
from autograder.lms.importing import Import
from autograder.lms.students import aliases_of, imported
from autograder.reports.terminal import inert
from autograder.sheets import read_sheet

ONLY_COUNTED = ("new", "unchanged", "filled")


def import_download(course: Course, assignment: str, download: Path) -> int:
    course.require_assignments([assignment], "import")
    download = download.resolve()
    with nbgrader_in(course) as app, one_writer(course.root):
        with open_gradebook(app.coursedir) as gradebook:
            aliases = aliases_of(gradebook)
        job = Import(course, app.coursedir, assignment)
        system = job.run(download, aliases)
    print(f"{assignment}, from {system}:", *account_of(job.outcomes), sep="\n")
    for name, reason in sorted(job.not_placed):
        print(one_line(f"NOT PLACED {name}: {reason}."))
    if "replaced" in job.outcomes:
        print(f"What was replaced is in {app.coursedir.submitted_directory}/.earlier/.")
    if not job.outcomes:
        raise CannotRun(f"{download} holds no work for {assignment}.")
    return 0


def export_marks(
    course: Course,
    names: list[str],
    into: Path | None,
    output: Path | None,
    column: str | None,
    scale: bool,
) -> int:
    course.require_assignments(names, "export")
    if not into and (column or scale):
        raise CannotRun("--column and --scale go with --into.")
    sheet = read_sheet(into) if into else None
    with nbgrader_in(course) as app, open_gradebook(app.coursedir) as gradebook:
        app.log.setLevel("WARNING")
        aliases, students = aliases_of(gradebook), [each.id for each in gradebook.students]
        marks = [
            Marks(
                each.name,
                each.max_score,
                totals_of(app, gradebook, each),
                imported(app.coursedir, each.name),
            )
            for each in sorted(gradebook.assignments, key=lambda each: each.name)
            if each.name in names or not names
        ]
    if not (marks := [each for each in marks if each.totals]):
        raise CannotRun("Nothing has been handed in, so there are no marks to export.")
    account = []
    if sheet:
        pairs = columns_to_fill(sheet, marks, column)
        for each, number in pairs:
            account += [one_line(f"{each.assignment}, into {sheet.header.cells[number]}:")]
            account += account_of(fill(sheet, number, each, aliases, scale))
        if rest := {each.assignment for each in marks} - {each.assignment for each, _ in pairs}:
            account.append(f"Not in this sheet: {', '.join(sorted(rest))}.")
    content = sheet.content() if sheet else by_exercise(marks, students).encode()
    if output:
        output.write_bytes(content)
        print(*account, f"Wrote {output}.", sep="\n")
    else:
        sys.stdout.buffer.write(content)
        sys.stderr.writelines(f"{line}\n" for line in account)
    return 0


def account_of(outcomes: dict[str, list[str]]) -> list[str]:
    return [
        one_line(
            f"  {len(who)} {what}" + f": {'; '.join(sorted(who))}" * (what not in ONLY_COUNTED)
        )
        for what, who in sorted(outcomes.items(), key=lambda pair: pair[0] not in ONLY_COUNTED)
    ]


def one_line(text: str) -> str:
    return inert(text.replace("\n", "\\n"))
