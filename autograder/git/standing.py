"""Pushed work through nbgrader's autograde, and what its student is then told."""

from datetime import timedelta

from msgspec.structs import replace
from nbgrader.apps.baseapp import NbGrader
from rich.console import Console

from autograder.exercise.score import Exercise, marks
from autograder.git.choices import hides_choices, without_verdicts
from autograder.gradebook.grade import Grade
from autograder.gradebook.marks import Mark, MarkedNotebook
from autograder.gradebook.term import Term
from autograder.marking.result import Result
from autograder.nbgrader_plugin.autograde import Autograde
from autograder.reports.phrases import number
from autograder.reports.terminal import new_console, print_result

NOT_ACCEPTED = (
    "Your latest work came after your marks were shown. It is kept, but counts only if the staff "
    "accept it."
)


class AutogradePushed(Autograde):
    def init_notebooks(self) -> None:
        """Look for no folders: the students are given."""

    def convert_notebooks(self) -> None:
        self.mark_all()  # unreadable work is no failure here: its student is told


def mark(app: NbGrader, assignment: str, students: set[str]) -> None:
    app.log.setLevel("INFO")
    converter = AutogradePushed(coursedir=app.coursedir, parent=app)
    converter.students, converter.is_for_everyone = {assignment: students}, False
    converter.start()


def standing(term: Term, student: str, name: str) -> str:
    """The student's grade for an assignment, as their terminal shows it."""
    grade, is_withheld = term.grades(name, [student])[student], term.is_withheld(name)
    if not is_withheld:
        term.note_marks_shown(name, [grade])
    console = new_console()
    with console.capture() as text:
        if grade.has_copy_to_accept:
            console.print(NOT_ACCEPTED)
        console.print(receipt(name, grade))
        last = term.deadlines(name).last
        until = f"until it is due, at {last:%Y-%m-%d %H:%M} UTC" if last else ""
        if is_withheld:
            for notebook in grade.notebooks:
                if notebook.is_unreadable:
                    print_result(as_it_stands(notebook), console, total_of(notebook, grade))
            console.print(f"Its marks are withheld {until or 'by the staff'}.")
        elif hides_choices(term, name, grade):
            for notebook in map(without_verdicts, grade.notebooks):
                print_result(as_it_stands(notebook), console, so_far(notebook))
            wait = until if until and not term.is_over(name) else "until you get your feedback"
            console.print(f"There is no total yet: a choice gets no verdict {wait}.")
        else:
            print_grade(grade, console)
    return text.get()


def print_grade(grade: Grade, console: Console) -> None:
    for notebook in grade.notebooks:
        print_result(as_it_stands(notebook), console, total_of(notebook, grade))
    if grade.reasons:
        console.print(f"There is no total yet: {'; '.join(grade.reasons)}.")
    elif grade.penalty:
        console.print(f"Late penalty: {number(grade.penalty)}, already taken off the total.")


def total_of(notebook: MarkedNotebook, grade: Grade) -> str:
    out_of = sum(mark.exercise.max_score for mark in notebook.marks)
    return "" if grade.total is None else marks(grade.total_of(notebook), out_of)


def so_far(notebook: MarkedNotebook) -> str:
    """The points of the exercises that have a mark, out of theirs alone, before any penalty."""
    scored = [each for each in map(with_manual_mark, notebook.marks) if each.score is not None]
    points, out_of = sum(each.score or 0 for each in scored), sum(e.max_score for e in scored)
    return f"{marks(points, out_of)} so far" if scored else ""


def receipt(name: str, grade: Grade) -> str:
    if not grade.copy:
        return f"{name}: no copy of your work counts at present. Please ask the staff."
    time = f" {grade.copy.received:%Y-%m-%d %H:%M:%S} UTC" if grade.copy.received else ""
    late = timedelta(seconds=int(grade.late_by.total_seconds()))
    return f"{name}: received{time}" + (f", late by {late}." if late else ".")


def as_it_stands(notebook: MarkedNotebook) -> Result:
    """The grader's result with the staff's marks in it, and without the path on the server."""
    result = notebook.result or Result("", None, None, "graded")
    is_settled = result.status != "graded" and not notebook.is_held
    return replace(
        result,
        notebook=f"{notebook.name}.ipynb",
        status="graded" if is_settled else result.status,
        notes=[] if is_settled else result.notes,
        exercises=[with_manual_mark(mark) for mark in notebook.marks],
    )


def with_manual_mark(mark: Mark) -> Exercise:
    if mark.is_outdated:
        return replace(mark.exercise, status="manual", score=None)
    if not mark.is_manual:
        return replace(mark.exercise, score=mark.score)
    status = {"right": "passed", "partial": "partial"}.get(mark.state, "failed")
    return replace(mark.exercise, status=status, score=mark.score, message="Marked by the staff.")
