"""Handing in the work that a push or `foldlab collect` brought."""

from datetime import datetime

from autograder.files import replace_file
from autograder.git.work import Work, digest, news_in
from autograder.gradebook.pushes import state_folder
from autograder.gradebook.record import PUSH, Copy, Outcome
from autograder.gradebook.submitted import work_in
from autograder.gradebook.term import Term
from autograder.notebook.recognise import is_notebook

MAY_BE_OLD = (Outcome.PASSED_OVER, Outcome.WITHDRAWN, Outcome.NOT_CHOSEN)


def hand_in(
    term: Term, route: str, student: str, work: Work, received: datetime
) -> dict[str, Outcome]:
    """File each assignment that has changed. The others keep their time of receipt."""
    root, outcomes = term.course.root, {}
    news = news_in(root, student, work)
    for assignment, files in work.items():
        with term.locked():
            hand_ins = term.hand_ins(assignment)
            record = hand_ins.record_of(student)
            # Unchanged work must not undo what the staff, or the group, have filed since.
            if record.copies and assignment not in news:
                continue
            there = work_in(hand_ins.submitted.folder(student))
            typed = digest(files.values())
            if typed != digest(
                path.read_bytes()
                for name, path in there.items()
                if is_notebook(name) or name in files
            ):
                copy = Copy(route, hand_ins.group_of(student), received)
                outcomes[assignment] = hand_ins.hand_in(copy, files)[student]
            # A push that is retried after a later one is not what git last brought.
            if outcomes.get(assignment) not in MAY_BE_OLD or route != PUSH:
                replace_file(state_folder(root, "seen", student) / assignment, typed.encode())
    return outcomes
