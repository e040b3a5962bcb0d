"""`foldlab import`: a download's notebooks into submitted/, and a word on all that was not."""

import contextlib
import io
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course import CannotRun, Course
from autograder.gradebook import filing
from autograder.gradebook.directory import TIMESTAMP, folder_of
from autograder.lms.archive import Entry, entries_in, in_zip
from autograder.lms.layouts import BLACKBOARD, MOODLE, Attempt, attempts_in
from autograder.lms.students import Placed, as_id, imported, save_imported
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import is_notebook, likeness, recognise

MAX_FILES, MAX_MB = 1_000, 100  # for one student
MAX_TOTAL_GB = 4


class Import:
    def __init__(self, course: Course, coursedir: Any, assignment: str) -> None:
        self.course, self.coursedir, self.assignment = course, coursedir, assignment
        self.masters = load_masters(course)
        self.outcomes: dict[str, list[str]] = defaultdict(list)  # the students with each
        self.not_placed: list[tuple[str, str]] = []  # a file, and why

    def run(self, download: Path, aliases: dict[str, set[str]]) -> str:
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
                self.place(system, attempt, placed[attempt.key])
        finally:
            save_imported(self.coursedir, self.assignment, record)
        return system

    def place(self, system: str, attempt: Attempt, placed: Placed) -> None:
        student = placed.student
        if not attempt.files:
            return self.not_placed.append((student, "an attempt has no files"))
        if attempt.order < placed.order:
            return self.outcomes["passed over for a later attempt"].append(student)
        folder = folder_of(self.coursedir, "submitted", self.assignment, student)
        try:
            filing.require_safe_id(student)
            files, was_there = self.work_in(attempt.files), folder.exists()
            received = self.time_of(attempt) if system == BLACKBOARD else None
            is_new = filing.file_submission(
                self.coursedir, student, self.assignment, files, received
            )
        except (
            CannotRun,
            Unreadable,
            FileExistsError,
            NotADirectoryError,
            IsADirectoryError,
        ) as error:
            return self.not_placed.append((attempt.files[0][1].name, str(error).rstrip(".")))
        if received and not (folder / TIMESTAMP).exists():
            (folder / TIMESTAMP).write_bytes(filing.stamp(received))
        placed.order = attempt.order
        self.outcomes["unchanged" if not is_new else "replaced" if was_there else "new"].append(
            student
        )
        if attempt.is_late:
            self.outcomes["late by an unknown time, so no penalty here"].append(student)
        if system == BLACKBOARD and not received:
            self.outcomes["undated until course.yml has a time_zone"].append(student)
        return None

    def time_of(self, attempt: Attempt) -> datetime | None:
        if not self.course.settings.time_zone:
            return None
        try:
            time = datetime.strptime(str(attempt.order), "%Y%m%d%H%M%S")
        except ValueError:
            raise Unreadable("the date in its name is no date") from None
        return time.replace(tzinfo=self.course.settings.zone())

    def work_in(self, named: list[tuple[str, Entry]]) -> dict[str, bytes]:
        """Without notebooks that are not this assignment's. A zip that was handed in is opened."""
        named = list(within_limits(named))
        for name, entry in [each for each in named if each[0].lower().endswith(".zip")]:
            with contextlib.suppress(Unreadable):
                inner = in_zip(io.BytesIO(entry.read()))
                if any(is_notebook(Path(each.name)) for each in inner):
                    self.not_placed += [
                        (f"{entry.name}/{e.name}", e.problem) for e in inner if e.problem
                    ]
                    named.remove((name, entry))
                    named += [(e.name, e) for e in inner if not e.problem]
        files: dict[str, bytes] = {}
        others = []
        for name, entry in within_limits(named):
            content, is_named_so = entry.read(), is_notebook(Path(name))
            whose = (
                self.assignment_of(content, name) if is_named_so or b'"cells"' in content else None
            )
            if is_named_so and whose not in (self.assignment, None):
                others.append(
                    f"{name} is {whose}'s" if whose else f"{name} is not from this course"
                )
                continue
            name += ".ipynb" * (whose == self.assignment and not is_named_so)
            while name in files:
                name = f"another/{name}"
            files[name] = content
        if not any(is_notebook(Path(name)) for name in files):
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


def within_limits(named: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
    if len(named) > MAX_FILES or sum(entry.size for _, entry in named) > MAX_MB * 10**6:
        raise Unreadable(f"the work is past the limit of {MAX_FILES:,} files or {MAX_MB} MB")
    return named


def assign_ids(
    system: str, attempts: list[Attempt], placed: dict[str, Placed], aliases: dict[str, set[str]]
) -> None:
    """The roster's id if it has one. Moodle's numbers change with the assignment, so use names."""
    wanted = {}
    for attempt in (each for each in attempts if each.key not in placed):
        own = as_id(attempt.name) or "participant" if system == MOODLE else attempt.key
        known = aliases.get(own.lower(), {own})
        wanted[attempt.key] = next(iter(known)) if len(known) == 1 else own, len(known) > 1
    claims = Counter(
        [*(each.student for each in placed.values()), *(s for s, _ in wanted.values())]
    )
    for key, (student, has_namesake) in wanted.items():
        if has_namesake or claims[student] > 1:
            student = f"{student}-{key}" if system == MOODLE else key
        placed[key] = Placed(student)
