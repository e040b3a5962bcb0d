"""`foldlab status`: an assignment's grades, or one student's copies, as lines of text."""

import os
from datetime import UTC, datetime

from autograder.exercise.score import marks
from autograder.gradebook.grade import Grade, Reason
from autograder.gradebook.record import Copy
from autograder.gradebook.term import Term
from autograder.reports.phrases import lateness_of
from autograder.reports.summary import NOT_ACCEPTED, REMEDIES, states_of
from autograder.reports.terminal import one_line


def class_status(term: Term, name: str) -> str:
    grades, out_of = term.grades(name), term.store(name).out_of
    width = max(map(len, grades), default=0)
    lines = [f"{student:{width}}  {described(grade, out_of)}" for student, grade in grades.items()]
    return "\n".join(map(one_line, [*lines, states_of(grades.values(), out_of)]))


def student_status(term: Term, name: str, student: str) -> str:
    hand_ins = term.hand_ins(name)
    hand_ins.load([student])
    grade, record = term.grades(name, [student])[student], hand_ins.records[student]
    lines = [f"{student}, {name}: {described(grade, term.store(name).out_of)}"]
    lines += [REMEDIES[reason] for reason in grade.reasons if reason in REMEDIES]
    for index, copy in enumerate(record.copies):
        folder = hand_ins.submitted.archive(student) / copy.kept_as
        standing = "waits to be accepted" if copy.must_be_accepted else "does not count"
        if index == record.counting:
            standing = "counts"
            folder = (
                folder if hand_ins.has_vanished(student) else hand_ins.submitted.folder(student)
            )
        lines.append(f"  copy {index + 1} {standing}: {origin(term, copy)}")
        lines.append(f"    {os.path.relpath(folder, term.course.root)}")
    return "\n".join(map(one_line, lines))


def described(grade: Grade, out_of: float) -> str:
    parts = [grade.status if grade.total is None else f"{grade.state} {marks(grade.total, out_of)}"]
    if grade.is_late and Reason.LATE_UNKNOWN not in grade.reasons:
        parts.append(lateness_of(grade))
    if grade.has_copy_to_accept:
        parts.append(NOT_ACCEPTED)
    return "; ".join(parts)


def origin(term: Term, copy: Copy) -> str:
    if copy.received:
        when = f"received {local(term, copy.received)}"
    else:
        when = f"{'late, ' if copy.is_late else ''}time unknown, filed {local(term, copy.filed)}"
    group = f", for {', '.join(copy.students)}" if len(copy.students) > 1 else ""
    return f"by {copy.route}, {when}{group}"


def local(term: Term, time: datetime) -> str:
    settings = term.course.settings
    return f"{time.astimezone(settings.zone() if settings.time_zone else UTC):%Y-%m-%d %H:%M:%S %Z}"
