"""Keep the verdict on a choice out of a push's reply, since a few pushes would find the answer."""

import re

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.gradebook.folders import folder_of
from autograder.gradebook.grade import Grade
from autograder.gradebook.marks import Mark, MarkedNotebook
from autograder.gradebook.record import EXCHANGE
from autograder.gradebook.term import Term
from autograder.marking.marked import hold_if_needed
from autograder.reports.feedback import stamp_of

NOT_JUDGED = "recorded, not judged"


def hides_choices(term: Term, name: str, grade: Grade) -> bool:
    """Whether the work has a choice whose verdict its student may not know yet."""
    has_choice = any(is_answered_choice(mark) for each in grade.notebooks for mark in each.marks)
    return has_choice and not term.is_over(name) and not has_feedback(term, name, grade)


def is_answered_choice(mark: Mark) -> bool:
    return mark.exercise.is_choice and mark.exercise.status != "blank"


def has_feedback(term: Term, name: str, grade: Grade) -> bool:
    """Whether there is feedback on this very copy. That on an earlier one unlocks no new guess."""
    if grade.copy is None or grade.copy.route == EXCHANGE:
        return False  # the exchange's pages may be generated long before they are released
    pages = folder_of(term.coursedir, "feedback", name, grade.student).glob("*.html")
    return any(stamp_of(grade) in page.read_text(errors="replace") for page in pages)


def without_verdicts(notebook: MarkedNotebook) -> MarkedNotebook:
    """Return the notebook with nothing in it that depends on whether a choice is right."""
    choices = [mark.exercise.name for mark in notebook.marks if is_answered_choice(mark)]
    if not (choices and notebook.result):
        return notebook
    marks = [unjudged(mark) if is_answered_choice(mark) else mark for mark in notebook.marks]
    # A wrong choice alone may be held, and a right one alone may have been marked again.
    reasons = tuple(each.message for each in notebook.result.exercises if each.status == "error")
    notes = [
        note
        for note in notebook.notes
        if not note.endswith(reasons) and not set(choices) & set(re.findall(r"[\w-]+", note))
    ]
    exercises = [mark.exercise for mark in marks]
    result = replace(notebook.result, status="graded", notes=notes, exercises=exercises)
    return replace(notebook, marks=marks, result=hold_if_needed(result))


def unjudged(mark: Mark) -> Mark:
    name, points = mark.exercise.name, mark.exercise.max_score
    return Mark(Exercise(name, "manual", None, points, message=NOT_JUDGED, is_choice=True), None)
