"""`foldlab report`: from the gradebook to one HTML file."""

from pathlib import Path

from nbgrader import api
from sqlalchemy import select

from autograder.course import CannotRun, Course, suggestion
from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.install import gradebook_of
from autograder.nbgrader_plugin.standing import current_copies
from autograder.nbgrader_plugin.totals import handed_in
from autograder.notebook.master import load_masters
from autograder.reports.class_report import Results, report_page
from autograder.reports.copies import Copy


def write_report(course: Course, assignment: str | None, path: Path) -> None:
    """Of one assignment, or of all that have been handed in."""
    with gradebook_of(course) as (app, gradebook):
        known = {each.name: each for each in gradebook.assignments}
        if assignment and assignment not in known:
            hint = suggestion(assignment, sorted(known))
            raise CannotRun(f"The gradebook has no assignment `{assignment}`. {hint}")
        roster = select(api.Student.id, api.Student.first_name, api.Student.last_name)
        names = {id: " ".join(filter(None, name)) for id, *name in gradebook.db.execute(roster)}
        found = [
            results_of(course, name, copies, set(names), set(handed_in(app.coursedir, name)))
            for name in ([assignment] if assignment else sorted(known))
            if (copies := current_copies(app, Ledger(gradebook, known[name])))
        ]
    if not found:
        raise CannotRun(f"{assignment or 'The course'} has no marks yet. Run nbgrader autograde.")
    page = report_page(course.settings.title or course.root.name, found, names)
    path.write_text(page, encoding="utf-8")


def results_of(
    course: Course, name: str, copies: list[Copy], roster: set[str], submitted: set[str]
) -> Results:
    answer_to = {
        (master.name, role.grade_id): (role.answer or role).grade_id
        for master in load_masters(course, [name])
        for role in master.marked
    }
    marked = {copy.student for copy in copies}
    missing = roster - marked - submitted
    return Results(name, copies, answer_to, sorted(missing), sorted(submitted - marked))
