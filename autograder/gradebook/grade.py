"""A student's grade for an assignment. Every command and page reads it from `grade_of`."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from autograder.gradebook.marks import Mark, MarkedNotebook
from autograder.gradebook.record import Copy, Record

# From a student's id, a notebook's points and how late it is, to the points that are taken off.
LateRule = Callable[[str, float, timedelta], float]


class State(StrEnum):
    MISSING = "missing"
    WAITING = "waiting"
    NEEDS_A_PERSON = "needs a person"
    FINAL = "final"


class Reason(StrEnum):
    """Why a grade is not final."""

    NOT_MARKED = "handed in, not yet marked"
    QUEUED = "a push is still in the queue"
    VANISHED = "its work has vanished from submitted/"
    UNREADABLE = "unreadable"
    HELD = "held"
    WRITTEN = "a written answer still needs its mark"
    OUTDATED = "a manual mark is older than its answer"
    GROUP_DIFFERS = "its group has different manual marks"
    LATE_UNKNOWN = "late by an unknown time"
    BAD_TIMESTAMP = "timestamp.txt does not hold a time"


class Facts(Struct, frozen=True):
    """All that one student's grade depends on, apart from the late rule."""

    student: str
    record: Record
    notebooks: list[MarkedNotebook]
    due: datetime | None = None  # with any extension
    mates_notebooks: list[MarkedNotebook] = []  # of the others who share the copy that counts
    has_vanished: bool = False
    is_queued: bool = False


class Grade(Struct, frozen=True):
    student: str
    state: State = State.MISSING
    reasons: tuple[Reason, ...] = ()
    copy: Copy | None = None  # the one that counts
    due: datetime | None = None  # with any extension
    late_by: timedelta = timedelta()
    notebooks: list[MarkedNotebook] = []  # empty unless they are the marks of that copy
    penalties: dict[str, float] = {}  # by notebook
    has_copy_to_accept: bool = False

    @property
    def points(self) -> float:
        return round(sum((notebook.points for notebook in self.notebooks), 0.0), 6)

    @property
    def penalty(self) -> float:
        return round(sum(self.penalties.values(), 0.0), 6)

    @property
    def total(self) -> float | None:
        """The points less the late penalty. Only a final grade has one."""
        return round(self.points - self.penalty, 6) if self.state == State.FINAL else None

    def total_of(self, notebook: MarkedNotebook) -> float:
        return round(notebook.points - self.penalties.get(notebook.name, 0), 6)

    @property
    def is_late(self) -> bool:
        return bool(self.late_by or (self.copy and self.copy.is_late and not self.copy.received))

    @property
    def status(self) -> str:
        """The state and its reasons, as one phrase."""
        return f"{self.state}: {'; '.join(self.reasons)}" if self.reasons else str(self.state)


def grade_of(facts: Facts, late_rule: LateRule | None) -> Grade:
    record, copy = facts.record, facts.record.current
    grade = Grade(
        facts.student,
        copy=copy,
        due=facts.due,
        late_by=lateness(copy.received if copy else None, facts.due),
        has_copy_to_accept=any(each.must_be_accepted for each in record.copies),
    )
    if facts.is_queued:
        return replace(grade, state=State.WAITING, reasons=(Reason.QUEUED,))
    if record.is_withdrawn or not (copy or facts.notebooks):
        return grade
    if facts.has_vanished or (not copy and any(map(was_autograded, facts.notebooks))):
        return replace(grade, state=State.NEEDS_A_PERSON, reasons=(Reason.VANISHED,))
    if not facts.notebooks or not all(is_current(each, record) for each in facts.notebooks):
        return replace(grade, state=State.WAITING, reasons=(Reason.NOT_MARKED,))
    mates = [each for each in facts.mates_notebooks if is_current(each, record)]
    notebooks = [with_marks_of_group(notebook, mates) for notebook in facts.notebooks]
    found = {reason for notebook in notebooks for reason in open_questions(notebook, mates)}
    if copy and copy.has_bad_timestamp:
        found.add(Reason.BAD_TIMESTAMP)
    elif late_rule and grade.is_late and not grade.late_by:
        found.add(Reason.LATE_UNKNOWN)
    penalties = {}
    if late_rule and grade.late_by:
        penalties = {n.name: late_rule(facts.student, n.points, grade.late_by) for n in notebooks}
    return replace(
        grade,
        state=State.NEEDS_A_PERSON if found else State.FINAL,
        reasons=tuple(reason for reason in Reason if reason in found) if found else (),
        notebooks=notebooks,
        penalties=penalties,
    )


def last_total(grade: Grade, before: MarkedNotebook, late_rule: LateRule | None) -> float:
    """What a notebook was worth before this grade's marking, with exercises since removed."""
    cells = {mark.exercise.cell for mark in before.marks}
    exercises = before.result.exercises if before.result else []
    points = before.points + sum(each.score or 0 for each in exercises if each.cell not in cells)
    late_by = lateness(before.timestamp, grade.due)
    return points - late_rule(grade.student, points, late_by) if late_rule and late_by else points


def lateness(received: datetime | None, due: datetime | None) -> timedelta:
    return max(received - due, timedelta()) if received and due else timedelta()


def was_autograded(notebook: MarkedNotebook) -> bool:
    """False for marks that were only typed in, as for work on paper."""
    has_score = any(mark.score is not None and not mark.is_manual for mark in notebook.marks)
    return has_score or notebook.marking_digest is not None


def is_current(notebook: MarkedNotebook, record: Record) -> bool:
    """Whether these marks are for the copy that counts, and for today's exercises."""
    copy = record.current
    if copy is None or not notebook.fits_master:
        return copy is None
    if notebook.marking_digest is None:
        # Stock nbgrader marked it, and remembers only the time of the work.
        return len(record.copies) == 1 and notebook.timestamp == copy.received
    return bool(notebook.marking_digest) and notebook.work_digest == copy.digest


def with_marks_of_group(notebook: MarkedNotebook, mates: list[MarkedNotebook]) -> MarkedNotebook:
    """Share out the manual marks and comments that any member of the group was given."""
    if not mates:
        return notebook
    marks = []
    for mark in notebook.marks:
        by_hand = [each for each in [mark, *marks_like(mark, notebook, mates)] if each.is_manual]
        marks.append(min(by_hand, key=lambda each: each.is_outdated, default=mark))
    theirs = (mate.comments for mate in mates if mate.name == notebook.name)
    comments = {cell: text for each in theirs for cell, text in each.items()}
    return replace(notebook, marks=marks, comments=comments | notebook.comments)


def marks_like(mark: Mark, notebook: MarkedNotebook, mates: list[MarkedNotebook]) -> Iterator[Mark]:
    """The mates' marks for the same exercise."""
    for mate in mates:
        if mate.name == notebook.name:
            yield from (each for each in mate.marks if each.exercise.cell == mark.exercise.cell)


def open_questions(notebook: MarkedNotebook, mates: list[MarkedNotebook]) -> Iterator[Reason]:
    for mark in notebook.marks:
        if mark.score is None and mark.exercise.status == "error":
            yield Reason.UNREADABLE if notebook.is_unreadable else Reason.HELD
        elif mark.score is None:
            yield Reason.WRITTEN
        elif mark.is_outdated:
            yield Reason.OUTDATED
        elif mark.is_manual:
            theirs = marks_like(mark, notebook, mates)
            if any(m.is_manual and not m.is_outdated and m.score != mark.score for m in theirs):
                yield Reason.GROUP_DIFFERS
