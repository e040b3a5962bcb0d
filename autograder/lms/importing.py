"""`foldlab import`: each attempt in a download becomes a hand-in, or is listed with the reason."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.course import CannotRun
from autograder.gradebook.digests import work_digest
from autograder.gradebook.folders import require_safe_id
from autograder.gradebook.hand_ins import HandIns
from autograder.gradebook.record import BLACKBOARD, CANVAS, MOODLE, Copy, Outcome
from autograder.gradebook.term import Term
from autograder.lms.archive import entries_in
from autograder.lms.layouts import Attempt, Download, read_download
from autograder.lms.owners import Owners
from autograder.lms.sheets import Sheet
from autograder.lms.students import MISFILED, Roster, read_imported, write_imported
from autograder.lms.unpacking import Unpacker, within_limits
from autograder.lms.worksheet import participants_in, time_of
from autograder.notebook.files import Unreadable
from autograder.notebook.master import load_masters

MAX_TOTAL_GB = 4
NAME_CLASHES = (FileExistsError, NotADirectoryError, IsADirectoryError)


class Import:
    def __init__(self, term: Term, assignment: str, worksheet: Sheet | None = None) -> None:
        self.term, self.assignment, self.worksheet = term, assignment, worksheet
        self.settings, self.roster = term.course.settings, Roster(term.gradebook.students)
        self.unpacker = Unpacker(assignment, load_masters(term.course))
        self.outcomes: dict[str, list[str]] = defaultdict(list)  # the students with each
        self.not_placed = self.unpacker.left_out  # a file, and why

    def run(self, path: Path) -> str:
        """Returns the system that the download came from."""
        with self.term.writing(self.assignment) as hand_ins:
            imported = read_imported(self.term, self.assignment)
            download = self.read(path, set(imported.get(CANVAS, ())))
            names = [attempt.name for attempt in download.attempts.values()]
            participants = participants_in(self.worksheet, names) if self.worksheet else None
            groups = self.term.group_members() if hand_ins.groups else {}
            placed = imported.setdefault(download.system, {})
            owners = Owners(download, self.roster, placed, groups, participants)
            copies = list(self.copies_in(download, owners, hand_ins))
            # Saved first, so that after a kill no work is in place under an id that is forgotten.
            write_imported(self.term, self.assignment, imported)
            for attempt, copy in self.kept_apart(copies):
                with self.or_not_placed(attempt):
                    self.place(hand_ins, attempt, copy)
            for student in owners.stand_ins:
                hand_ins.withdraw(student)
                self.outcomes["withdrawn with any manual marks, now that its group is known"] += [
                    student
                ]
        if owners.misfiled:
            self.outcomes[MISFILED] = list(owners.misfiled.values())
        unknown = [s for s in self.outcomes.get(Outcome.NEW, []) if s not in self.roster.students]
        if self.roster.students and unknown:
            self.outcomes["not on the roster"] = unknown
        return download.system

    def read(self, path: Path, canvas_ids: set[str]) -> Download:
        entries = entries_in(path)
        self.not_placed += [(entry.name, entry.problem) for entry in entries if entry.problem]
        entries = [entry for entry in entries if not entry.problem]
        if sum(entry.size for entry in entries) > MAX_TOTAL_GB * 10**9:
            raise CannotRun(f"{path} unpacks to more than the limit of {MAX_TOTAL_GB} GB.")
        titles = {name.lower() for m in self.unpacker.masters for name in (m.assignment, m.name)}
        canvas_ids |= {each.lms_user_id or each.id for each in self.roster.students.values()}
        download = read_download(entries, path.stem, titles, canvas_ids)
        if self.worksheet and download.system != MOODLE:
            raise CannotRun(f"--worksheet is for Moodle, and {path} is from {download.system}.")
        self.not_placed += download.strays
        return download

    @contextlib.contextmanager
    def or_not_placed(self, attempt: Attempt) -> Iterator[None]:
        try:
            yield
        except (CannotRun, Unreadable, *NAME_CLASHES) as error:
            name = attempt.files[0][1].name if attempt.files else attempt.key
            self.not_placed.append((name, str(error).rstrip(".")))

    def copies_in(
        self, download: Download, owners: Owners, hand_ins: HandIns
    ) -> Iterator[tuple[Attempt, Copy]]:
        """Say whose each attempt is and when it came. A student's last attempt comes first."""
        times = {}
        if self.worksheet and owners.participants:  # a time that cannot be read stops it all
            for number, participant in owners.participants.items():
                times[number] = time_of(participant, self.worksheet, self.settings)
        for attempt in sorted(download.attempts.values(), key=lambda each: -each.order):
            with self.or_not_placed(attempt):
                received = self.time_in_name(attempt) if download.system == BLACKBOARD else None
                if self.worksheet:
                    own = (times[each.number] for each in owners.participants_of(attempt))
                    received = max(filter(None, own), default=None)
                students = owners.of(attempt)
                for student in students:
                    require_safe_id(student)
                students = hand_ins.group_of(students[0]) if len(students) == 1 else students
                copy = Copy(download.system, students, received, attempt.is_late, attempt.order)
                yield attempt, replace(copy, sender=attempt.key)

    def time_in_name(self, attempt: Attempt) -> datetime | None:
        if not self.settings.time_zone:
            return None
        try:
            time = datetime.strptime(str(attempt.order), "%Y%m%d%H%M%S")
        except ValueError:
            raise Unreadable("the date in its name is no date") from None
        return time.replace(tzinfo=self.settings.zone())

    def kept_apart(self, copies: list[tuple[Attempt, Copy]]) -> Iterator[tuple[Attempt, Copy]]:
        """Where members of a group sent different work, let each keep their own."""
        by_group = defaultdict(list)
        for attempt, copy in copies:
            by_group[frozenset(copy.students)].append((attempt, copy))
        for pairs in by_group.values():
            senders = sorted({copy.students[0] for _, copy in pairs})
            is_apart = len(senders) > 1 and len({contents_of(each) for each, _ in pairs}) > 1
            if is_apart:
                self.outcomes[
                    "in a group, but handed in different work, so each has their own"
                ] += senders
            for attempt, copy in pairs:
                yield attempt, replace(copy, students=copy.students[:1]) if is_apart else copy

    def place(self, hand_ins: HandIns, attempt: Attempt, copy: Copy) -> None:
        files = self.unpacker.work_in(attempt.files)
        for student, outcome in hand_ins.hand_in(copy, files).items():
            notes = [str(outcome)]
            current = hand_ins.records[student].current
            if current and outcome in (Outcome.NEW, Outcome.REPLACED, Outcome.UNCHANGED):
                if current.is_late and not current.received:
                    notes.append("late by an unknown time, which foldlab received can supply")
                elif copy.route == BLACKBOARD and not current.received:
                    notes.append("undated until course.yml has a time_zone")
                elif copy.route == MOODLE and not current.received and self.term.late_rule:
                    notes.append("undated, so not late, until you import with --worksheet")
                if not current.has_notebook:
                    notes.append("with no notebook, so to be marked by hand")
                if student != copy.students[0]:
                    notes.append("sharing their group's copy")
            for note in notes:
                self.outcomes[note].append(student)


def contents_of(attempt: Attempt) -> str:
    try:
        return work_digest({name: entry.read() for name, entry in within_limits(attempt.files)})
    except Unreadable:
        return ""
