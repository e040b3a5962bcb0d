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
from autograder.values.messages import NOT_JUDGED
from autograder.values.seals import digest


def hides_choices(term: Term, name: str, grade: Grade) -> bool:
    """Whether the work has a choice whose verdict its student may not know yet."""
    if not (choices := choices_in(grade)) or has_feedback(term, name, grade):
        return False
    return not term.is_over(name) or is_another_guess(term, name, grade.student, choices)


def choices_in(grade: Grade) -> dict[str, str]:
    """A hash of each answered choice's verdict, whose message quotes a wrong answer."""
    marks = (mark for each in grade.notebooks for mark in each.marks if is_answered_choice(mark))
    return {each.exercise.name: digest(each.exercise.message) for each in marks}


def is_another_guess(term: Term, name: str, student: str, choices: dict[str, str]) -> bool:
    """Whether a choice has changed since a reply gave its verdict. If not, note this reply."""
    with term.writing(name, [student]) as hand_ins:
        record = hand_ins.record_of(student)
        copy, told = record.current, record.choices_told
        is_same_copy = copy is not None and copy.digest == record.told_of
        if not is_same_copy and any(told.get(each, new) != new for each, new in choices.items()):
            return True
        hand_ins.note_choices_told(student, told | choices)
        return False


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
