"""Pushed work through nbgrader's autograde, and its marks read back from the gradebook."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace
from nbgrader.api import Gradebook

from autograder.course import Course
from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.autograde import Autograde
from autograder.nbgrader_plugin.options import open_gradebook
from autograder.reports.terminal import new_console, print_result


class AutogradePushed(Autograde):
    def init_notebooks(self) -> None:
        """The students are given."""

    def convert_notebooks(self) -> None:
        self.mark_all()  # unreadable work is no failure here: its student is told


def mark(app: Any, assignment: str, students: set[str]) -> None:
    app.log.setLevel("INFO")
    converter = AutogradePushed(coursedir=app.coursedir, parent=app)
    converter.students = {assignment: students}
    converter.start()


def standing(course: Course, app: Any, student: str, assignments: list[str]) -> list[str]:
    with open_gradebook(app.coursedir) as gradebook:
        return [describe(course, gradebook, student, name) for name in assignments]


def describe(course: Course, gradebook: Gradebook, student: str, name: str) -> str:
    submission = gradebook.find_submission(name, student)
    due = submission.duedate  # with any extension
    is_due = due is not None and due.replace(tzinfo=UTC) < datetime.now(UTC)
    is_withheld = course.settings.assignment(name).withhold and not is_due
    ledger, console = Ledger(gradebook, submission.assignment), new_console()
    with console.capture() as text:
        when = f" {submission.timestamp:%Y-%m-%d %H:%M:%S} UTC" if submission.timestamp else ""
        late = timedelta(seconds=int(submission.total_seconds_late))
        console.print(f"{name}: received{when}" + (f", late by {late}." if late else "."))
        for marking in ledger.markings([copy.id for copy in submission.notebooks]):
            # Named by its file, not by its path on the server.
            result = replace(marking.result, notebook=f"{marking.notebook}.ipynb")
            if not is_withheld or result.status == "unreadable":
                print_result(result, console)
        if is_withheld:
            until = f"until it is due, at {due:%Y-%m-%d %H:%M} UTC" if due else "by the staff"
            console.print(f"Its marks are withheld {until}.")
        elif penalty := submission.late_submission_penalty:
            console.print(f"Late penalty: {penalty:g}, to be taken off the marks above.")
    return text.get()
