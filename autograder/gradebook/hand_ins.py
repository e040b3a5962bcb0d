"""One assignment's hand-ins. Work by every route comes in through `HandIns.hand_in`."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from autograder.course import CannotRun
from autograder.files import MAX_DEPTH, Files
from autograder.gradebook.folders import TIMESTAMP
from autograder.gradebook.record import Copy, Outcome, Record, receive
from autograder.gradebook.submitted import Submitted, copy_in, describing, work_in

Groups = dict[str, tuple[str, ...]]  # for a student in a group: they, and then the other members


class HandIns:
    """Each student's record as it stands now, with whatever the staff did in submitted/.

    `load` only reads. Everything that writes needs the course's lock: see `Term.writing`.
    """

    def __init__(self, submitted: Submitted, groups: Groups) -> None:
        self.submitted, self.groups = submitted, groups
        self.records: dict[str, Record] = {}
        self.stored: dict[str, Record] = {}  # as on disk
        self.in_folder: dict[str, Copy] = {}
        self.shared_by: dict[tuple[str, str], tuple[str, ...]] = {}  # by sender and digest

    def group_of(self, student: str) -> tuple[str, ...]:
        return self.groups.get(student, (student,))

    def has_vanished(self, student: str) -> bool:
        record = self.records[student]
        return bool(record.current and record.is_in_place and student not in self.in_folder)

    def load(self, students: Iterable[str] | None = None) -> list[str]:
        """Read these students and their groups, or everyone. Returns who may have changed."""
        loaded = self.read(self.submitted.students() if students is None else students)
        if students is not None and any(map(self.is_copied_in, loaded)):
            loaded += self.read(self.submitted.students())  # it may be another's, renamed
        copied_in = {student for student in loaded if self.is_copied_in(student)}
        for student in set(loaded) - copied_in:
            self.follow_timestamp(student)
        if not copied_in:
            return loaded
        vanished = [student for student in self.records if self.has_vanished(student)]
        copies = {student: self.copied_in(student, copied_in, vanished) for student in copied_in}
        for student, copy in sorted(copies.items()):
            for member in {student} | (set(copy.students) - copied_in):
                if self.records[member].current != copy:
                    record = self.records[member].with_copy(copy)
                    record = record.choosing(len(record.copies) - 1)
                    self.records[member] = replace(record, is_in_place=member == student)
        return list(self.records)

    def read(self, students: Iterable[str]) -> list[str]:
        waiting, loaded = list(students), []
        while waiting:
            if (student := waiting.pop()) in self.records:
                continue
            record = self.submitted.read_record(student)
            self.records[student] = self.stored[student] = record
            if found := copy_in(self.submitted.folder(student), student):
                self.in_folder[student] = found
            for copy in record.copies:
                if copy.sender and len(copy.students) > 1:
                    self.shared_by[copy.sender, copy.digest] = copy.students
            waiting += self.group_of(student)
            waiting += record.current.students if record.current else ()
            loaded.append(student)
        return loaded

    def is_copied_in(self, student: str) -> bool:
        """Whether the folder holds other work than the record put there."""
        record, found = self.records[student], self.in_folder.get(student)
        expected = [record.current] if record.is_in_place else record.copies
        return found is not None and all(not c or c.digest != found.digest for c in expected)

    def follow_timestamp(self, student: str) -> None:
        """Take over an edit to timestamp.txt, which is nbgrader's own way to correct a time."""
        record, found = self.records[student], self.in_folder.get(student)
        if found and record.current and record.is_in_place:
            dated = replace(
                record.current, received=found.received, has_bad_timestamp=found.has_bad_timestamp
            )
            self.records[student] = record.with_copy(dated, record.counting)

    def copied_in(self, student: str, copied_in: set[str], vanished: list[str]) -> Copy:
        """What the staff put in the folder: new work, a repair, or another's folder, renamed."""
        copy, before = self.in_folder[student], self.records[student].current
        students = tuple(self.sharing(student)) or self.group_of(student)
        for member in before.students if before else students:
            theirs = self.records[member].current
            if theirs and theirs.digest == copy.digest and student in theirs.students:
                return theirs  # a killed run got as far as the rest of the group
        # Members whose folders were given different work in one go each keep their own.
        if any(self.in_folder[s].digest != copy.digest for s in copied_in.intersection(students)):
            students = (student,)
        # Mending a late copy does not put it on time.
        copy = replace(copy, is_late=bool(before and before.is_late and not before.received))
        for other in vanished:
            lost = self.records[other].current
            if lost and (lost.digest, lost.received) == (copy.digest, copy.received):
                copy = replace(lost, kept_as=copy.kept_as)
                self.records[other] = replace(self.records[other], counting=None, is_chosen=False)
        return replace(copy, students=students)

    def take_stock(self, students: Iterable[str] | None = None) -> None:
        """Record what `load` finds, and finish any filing that a kill cut short."""
        loaded = {student: self.records[student] for student in self.load(students)}
        holders = {self.in_folder[s].digest: s for s in loaded if s in self.in_folder}
        changed = [s for s, r in loaded.items() if r != self.stored[s] or not r.is_in_place]
        for student in changed:
            copy = self.records[student].current
            if copy and copy.digest in holders:
                files = work_in(self.submitted.folder(holders[copy.digest]))
                self.submitted.keep(student, copy, files)
        # Whoever brought a copy is saved last: after a kill, their folder is then still news.
        for student in sorted(changed, key=lambda each: self.records[each].is_in_place):
            self.save(student, self.records[student])

    def save(self, student: str, record: Record) -> None:
        """Write the record first, so that the next run finishes the job after a kill."""
        if record != self.stored[student]:
            self.submitted.write_record(student, record)
        if not record.is_in_place:
            self.submitted.put_in_place(student, record.current)
            self.submitted.write_record(student, record := replace(record, is_in_place=True))
            self.in_folder.pop(student, None)
            if record.current:
                self.in_folder[student] = record.current
        self.records[student] = self.stored[student] = record

    def record_of(self, student: str) -> Record:
        if student not in self.records:
            self.take_stock([student])
        return self.records[student]

    def hand_in(self, copy: Copy, files: Files, due: datetime | None = None) -> dict[str, Outcome]:
        """Keep the copy for each of its students, and show it in submitted/ if it counts."""
        files = {name: content for name, content in files.items() if is_work(name)}
        copy = describing(copy, files)
        copy = replace(copy, students=self.students_of(copy))
        outcomes = {}
        # The sender comes last, so that a rerun after a kill sees news.
        for student in reversed(copy.students):
            before = self.record_of(student)
            self.submitted.keep(student, copy, files)
            record, outcomes[student] = receive(before, copy, due)
            is_restored = outcomes[student] == Outcome.UNCHANGED and self.has_vanished(student)
            if shown_as(record) != shown_as(before) or is_restored:
                record = replace(record, is_in_place=False)
            self.save(student, record)
        return outcomes

    def students_of(self, copy: Copy) -> tuple[str, ...]:
        """Work that is already filed stays with its group, though the groups have changed since."""
        for known in reversed(self.record_of(copy.students[0]).copies):
            if known.digest == copy.digest and len(known.students) > 1:
                return known.students
        return self.shared_by.get((copy.sender, copy.digest), copy.students)

    def accept(self, student: str, index: int, regroup: bool = False) -> None:
        """Make one of the student's copies count for its group, or with `regroup` for today's."""
        copy = self.record_of(student).copies[index]
        if regroup or len(copy.students) == 1:
            copy = replace(copy, students=self.group_of(student))
        files = work_in(self.submitted.archive(student) / copy.kept_as)
        for member in sorted(copy.students, key=lambda each: each == student):
            record = self.record_of(member)
            same = [n for n, c in enumerate(record.copies) if is_same_hand_in(c, copy)]
            place = same[-1] if same else len(record.copies)
            if member != student:
                self.submitted.keep(member, copy, files)
            self.save(member, record.with_copy(copy, place).choosing(place))

    def withdraw(self, student: str) -> None:
        """Let none of the student's copies count. They are all kept."""
        self.save(student, self.record_of(student).choosing(None))

    def set_time(self, student: str, received: datetime) -> list[str]:
        """Date the copy that counts, for all who share it. Returns those students."""
        sharing = self.sharing(student)
        for member in sharing:
            record = self.records[member]
            assert record.current
            dated = replace(record.current, received=received, has_bad_timestamp=False)
            self.save(member, replace(record.with_copy(dated, record.counting), is_in_place=False))
        return sharing

    def note_marks_shown(self, student: str) -> None:
        self.record_of(student)
        for member in self.sharing(student):
            self.save(member, replace(self.records[member], marks_shown=True))

    def note_choices_told(self, student: str, verdicts: dict[str, str]) -> None:
        for member in self.sharing(student):
            record = self.records[member]
            assert record.current
            self.save(member, replace(record, choices_told=verdicts, told_of=record.current.digest))

    def sharing(self, student: str) -> list[str]:
        """The students for whom this student's copy counts, the student included."""
        if not (copy := self.records[student].current):
            return []
        currents = {m: self.records.get(m, Record()).current for m in (*copy.students, student)}
        return [member for member, own in currents.items() if own and own.digest == copy.digest]


def is_same_hand_in(one: Copy, other: Copy) -> bool:
    return (one.digest, one.received) == (other.digest, other.received)


def shown_as(record: Record) -> tuple[str, datetime | None] | None:
    """What the student's folder should show: which files, and which time."""
    return (record.current.digest, record.current.received) if record.current else None


def is_work(name: str) -> bool:
    """Whether to file this file. The time of receipt is not the student's to set."""
    parts = name.split("/")
    if {"", ".", ".."} & set(parts):
        raise CannotRun(f"{name!a} is not a safe name for a file.")
    return parts[0].lower() != TIMESTAMP and len(parts) <= MAX_DEPTH + 1
