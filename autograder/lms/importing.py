"""`foldlab import`: a download's notebooks into submitted/, and a word on all that was not."""

import contextlib
import io
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course import CannotRun, Course
from autograder.gradebook import filing
from autograder.gradebook.folders import TIMESTAMP, folder_of
from autograder.lms.archive import Member, entries_in, in_zip
from autograder.lms.layouts import BLACKBOARD, MOODLE, Attempt, attempts_in
from autograder.lms.students import Aliases, Owner, as_id, imported, save_imported
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import is_notebook, likeness, recognise

MAX_FILES, MAX_MB = 1_000, 100  # for one student
MAX_TOTAL_GB = 4
NAME_CLASHES = (FileExistsError, NotADirectoryError, IsADirectoryError)


class Import:
    def __init__(self, course: Course, coursedir: Any, assignment: str) -> None:
        self.course, self.coursedir, self.assignment = course, coursedir, assignment
        self.masters = load_masters(course)
        self.outcomes: dict[str, list[str]] = defaultdict(list)  # the students with each
        self.not_placed: list[tuple[str, str]] = []  # a file, and why

    def run(self, download: Path, aliases: Aliases) -> str:
        """Returns the system that the download came from."""
        entries = entries_in(download)
        self.not_placed += [(entry.name, entry.problem) for entry in entries if entry.problem]
        entries = [entry for entry in entries if not entry.problem]
        if sum(entry.size for entry in entries) > MAX_TOTAL_GB * 10**9:
            raise CannotRun(f"{download} unpacks to more than the limit of {MAX_TOTAL_GB} GB.")
        names = {name.lower() for m in self.masters for name in (m.assignment, m.name)}
        system, attempts, strays = attempts_in(entries, names, download.stem)
        self.not_placed += [(entry.name, "its name does not say whose it is") for entry in strays]
        record = imported(self.coursedir, self.assignment)
        placed = record.setdefault(system, {})
        assign_ids(system, attempts, placed, aliases)
        try:
            for attempt in reversed(attempts):  # each student's last attempt first
                student = placed[attempt.key].student
                try:
                    for outcome in self.place(system, attempt, placed[attempt.key]):
                        self.outcomes[outcome].append(student)
                except (CannotRun, Unreadable, *NAME_CLASHES) as error:
                    name = attempt.files[0][1].name if attempt.files else student
                    self.not_placed.append((name, str(error).rstrip(".")))
        finally:
            save_imported(self.coursedir, self.assignment, record)
        unknown = [each for each in self.outcomes.get("new", []) if each.lower() not in aliases]
        if aliases and unknown:
            self.outcomes["not on the roster"] = unknown
        return system

    def place(self, system: str, attempt: Attempt, placed: Owner) -> list[str]:
        """Returns what there is to say of it."""
        if not attempt.files:
            raise Unreadable("an attempt has no files")
        if attempt.order < placed.order:
            return ["passed over for a later attempt"]
        filing.require_safe_id(student := placed.student)
        folder = folder_of(self.coursedir, "submitted", self.assignment, student)
        files, was_there = self.work_in(self.unzipped(attempt.files)), folder.exists()
        received = self.time_of(attempt) if system == BLACKBOARD else None
        is_new = filing.file_submission(self.coursedir, student, self.assignment, files, received)
        if received and not (folder / TIMESTAMP).exists():
            (folder / TIMESTAMP).write_bytes(filing.stamp(received))
        placed.order = attempt.order
        outcomes = ["unchanged" if not is_new else "replaced" if was_there else "new"]
        if attempt.is_late:
            outcomes.append("late by an unknown time, so no penalty here")
        if system == BLACKBOARD and not received:
            outcomes.append("undated until course.yml has a time_zone")
        return outcomes

    def time_of(self, attempt: Attempt) -> datetime | None:
        if not self.course.settings.time_zone:
            return None
        try:
            time = datetime.strptime(str(attempt.order), "%Y%m%d%H%M%S")
        except ValueError:
            raise Unreadable("the date in its name is no date") from None
        return time.replace(tzinfo=self.course.settings.zone())

    def unzipped(self, named: list[tuple[str, Member]]) -> list[tuple[str, Member]]:
        """A zip that was handed in is opened, if it holds a notebook."""
        found = []
        for name, entry in within_limits(named):
            inner = []
            with contextlib.suppress(Unreadable):
                inner = in_zip(io.BytesIO(entry.read())) if name.lower().endswith(".zip") else []
            if not any(is_notebook(each.name) for each in inner):
                found.append((name, entry))
                continue
            found += [(each.name, each) for each in inner if not each.problem]
            self.not_placed += [(f"{entry.name}/{e.name}", e.problem) for e in inner if e.problem]
            within_limits(found)
        return within_limits(found)

    def work_in(self, named: list[tuple[str, Member]]) -> dict[str, bytes]:
        """Without notebooks that are not this assignment's."""
        files: dict[str, bytes] = {}
        others = []
        for name, entry in named:
            content, is_named_so = entry.read(), is_notebook(name)
            could_be_one = is_named_so or b'"cells"' in content
            whose = self.assignment_of(content, name) if could_be_one else None
            if is_named_so and whose not in (self.assignment, None):
                origin = f"{whose}'s" if whose else "not from this course"
                others.append(f"{name} is {origin}")
                continue
            name += ".ipynb" * (whose == self.assignment and not is_named_so)
            while name in files:
                name = f"another/{name}"
            files[name] = content
        if not any(map(is_notebook, files)):
            raise Unreadable("; ".join(others) or "no notebook was handed in")
        self.not_placed += [(named[0][1].name, f"beside it, {other}") for other in others]
        return files

    def assignment_of(self, content: bytes, name: str) -> str | None:
        """Empty if it is nobody's. None if it is unreadable: that is filed, for a person to see."""
        try:
            notebook = parse_notebook(content)
        except Unreadable:
            return None
        for master in (m for m in self.masters if m.assignment == self.assignment):
            if likeness(notebook, master) >= max(1, len(master.marked)):
                return self.assignment
        found = recognise(notebook, Path(self.assignment, name), self.masters)
        return found.assignment if found else ""


def within_limits(named: list[tuple[str, Member]]) -> list[tuple[str, Member]]:
    if len(named) > MAX_FILES or sum(entry.size for _, entry in named) > MAX_MB * 10**6:
        raise Unreadable(f"the work is past the limit of {MAX_FILES:,} files or {MAX_MB} MB")
    return named


def assign_ids(
    system: str, attempts: list[Attempt], placed: dict[str, Owner], aliases: Aliases
) -> None:
    """The roster's id if it has one. Moodle's numbers change with the assignment, so use names."""
    wanted = {}
    for attempt in (each for each in attempts if each.key not in placed):
        own = as_id(attempt.name) or "participant" if system == MOODLE else attempt.key
        known = aliases.get(own.lower(), {own})
        wanted[attempt.key] = next(iter(known)) if len(known) == 1 else own, len(known) > 1
    claims = Counter(each.student for each in placed.values())
    claims.update(student for student, _ in wanted.values())
    for key, (student, has_namesake) in wanted.items():
        if has_namesake or claims[student] > 1:
            student = f"{student}-{key}" if system == MOODLE else key
        placed[key] = Owner(student)
