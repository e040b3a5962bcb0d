"""The subcommands that take work from an LMS, and give marks back."""

import sys
from pathlib import Path
from typing import Annotated

from autograder.cli.app import OUTPUT, CourseFolder, app
from autograder.course import CannotRun, find_course


@app.command
def roster(sheet: Path, /, *, course: CourseFolder = None) -> None:
    """Add students to the gradebook, so that those who hand in nothing are known too.

    Args:
        sheet: A CSV or .xlsx file with the column id, and any of first_name, last_name, email,
            lms_user_id and group. Or Canvas's gradebook export.
    """
    from autograder.lms.roster import load_roster
    from autograder.lms.students import MISFILED, Roster, read_imported
    from autograder.nbgrader_plugin.install import term_of

    sheet = sheet.absolute()
    with term_of(find_course(course)) as term, term.locked():
        print(f"Students added or updated: {load_roster(term.gradebook, sheet)}.")
        if groups := term.group_members():
            print(f"Groups: {len(groups)}. Their members share all that is handed in from now on.")
        students = Roster(term.gradebook.students)
        for name in term.assignment_names():
            if misfiled := students.misfiled(read_imported(term, name)):
                print(f"CHECK {name} has work {MISFILED}: {'; '.join(misfiled)}.")


@app.command(name="import")
def import_(
    assignment: str,
    download: Path,
    /,
    *,
    worksheet: Path | None = None,
    course: CourseFolder = None,
) -> None:
    """File a Canvas, Moodle or Blackboard download in submitted/.

    Args:
        assignment: The assignment that it answers.
        download: The zip, or a folder. It may also hold one folder for each student.
        worksheet: Moodle's grading worksheet, which has the times, the groups and the ids.
    """
    from autograder.lms.commands import import_download

    import_download(find_course(course), assignment, download, worksheet)


@app.command
def export(
    *assignments: str,
    into: Path | None = None,
    output: Annotated[Path | None, OUTPUT] = None,
    column: str | None = None,
    scale: bool = False,
    course: CourseFolder = None,
) -> None:
    """Put marks into your LMS's own sheet, or else write a table of marks by exercise.

    Args:
        assignments: Only these assignments.
        into: A Canvas or Moodle sheet, as you downloaded it. It is read, not changed.
        output: The file to write. By default, standard output.
        column: The title of the column to fill, if it is not named after the assignment.
        scale: Convert the marks to the maximum that the sheet gives.
    """
    from autograder.lms.commands import export_grades

    if not into and (column or scale):
        raise CannotRun("--column and --scale go with --into.")
    found, names = find_course(course), list(assignments)
    content, account = export_grades(found, names, into, output, column, scale)
    if output:
        output.write_bytes(content)
        print(*account, f"Wrote {output}.", sep="\n")
    else:
        sys.stdout.buffer.write(content)
        sys.stderr.writelines(f"{line}\n" for line in account)
