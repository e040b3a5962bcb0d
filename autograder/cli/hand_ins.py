"""The subcommands that show where grades stand, and settle which copy counts and when it came."""

from datetime import UTC, datetime

from autograder.cli.app import CourseFolder, app
from autograder.course import CannotRun, find_course


@app.command
def status(assignment: str, student: str | None = None, /, *, course: CourseFolder = None) -> None:
    """List each student's grade, or every copy that one student has handed in.

    Args:
        assignment: The assignment.
        student: Only this student, with their copies.
    """
    from autograder.nbgrader_plugin.install import term_of
    from autograder.reports.status import class_status, student_status

    with term_of(find_course(course)) as term:
        term.require_assignment(assignment)
        if student is None:
            print(class_status(term, assignment))
        else:
            term.require_student(assignment, student)
            print(student_status(term, assignment, student))


@app.command
def received(assignment: str, student: str, time: str, /, *, course: CourseFolder = None) -> None:
    """Say when the copy that counts was handed in, as for work that Canvas only calls late.

    Args:
        assignment: The assignment.
        student: The student's id. The time holds for their whole group.
        time: As in course.yml: "2027-03-31 17:20", in its time_zone or with an offset.
    """
    from autograder.nbgrader_plugin.install import term_of
    from autograder.reports.status import student_status

    found = find_course(course)
    instant = found.settings.instant(time, "TIME")
    if instant > datetime.now(UTC):
        raise CannotRun(f"`TIME`: {time} is in the future. Give the time at which the work came.")
    with term_of(found) as term:
        term.require_student(assignment, student)
        with term.writing(assignment, [student]) as hand_ins:
            if not hand_ins.set_time(student, instant):
                raise CannotRun(f"No copy of {student}'s counts for {assignment}.")
        print(student_status(term, assignment, student))


@app.command
def accept(
    assignment: str,
    student: str,
    /,
    *,
    copy: int | None = None,
    regroup: bool = False,
    course: CourseFolder = None,
) -> None:
    """Make a copy count, and put it in submitted/. Then run nbgrader autograde.

    Args:
        assignment: The assignment.
        student: The student's id. The copy counts for their whole group.
        copy: Its number in foldlab status. By default, the last that waits to be accepted, or
            else the one that counted last.
        regroup: Share it with the student's group on today's roster, not the one that it had.
    """
    from autograder.nbgrader_plugin.install import term_of
    from autograder.reports.status import student_status

    with term_of(find_course(course)) as term:
        term.require_student(assignment, student)
        with term.writing(assignment, [student]) as hand_ins:
            record = hand_ins.record_of(student)
            index = record.to_accept if copy is None else copy - 1
            if not 0 <= index < len(record.copies):
                count = len(record.copies)
                raise CannotRun(f"{student} has no copy {index + 1} of {assignment}, only {count}.")
            hand_ins.accept(student, index, regroup)
        print(student_status(term, assignment, student))


@app.command
def withdraw(assignment: str, student: str, /, *, course: CourseFolder = None) -> None:
    """Count the student as missing. Their copies and marks are kept, and accept undoes it.

    Args:
        assignment: The assignment.
        student: The student's id. The rest of their group keep their work.
    """
    from autograder.nbgrader_plugin.install import term_of
    from autograder.reports.status import student_status

    with term_of(find_course(course)) as term:
        term.require_student(assignment, student)
        with term.writing(assignment, [student]) as hand_ins:
            hand_ins.withdraw(student)
        print(student_status(term, assignment, student))
