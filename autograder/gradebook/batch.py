"""One assignment's submissions, from their folders to the gradebook."""

import fnmatch
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from autograder.course import CannotRun, Course
from autograder.gradebook.cells import master_for
from autograder.gradebook.dates import apply_dates
from autograder.gradebook.extras import Extras
from autograder.gradebook.fingerprint import marking_digest, submission_digest
from autograder.gradebook.folders import Folders
from autograder.gradebook.lateness import assign_penalties
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.rows import enrol
from autograder.gradebook.saving import Entry, forget, save
from autograder.gradebook.summary import Summary
from autograder.marking.jobs import FolderJob
from autograder.marking.marked import Marked, absent, not_marked
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.notebook.master import Master
from autograder.reports.terminal import with_progress

SECONDS_BETWEEN_COMMITS = 1
Fingerprints = dict[str, dict[Master, str]]  # by student


class Batch:
    def __init__(self, converter: Any, course: Course, gradebook: api.Gradebook, name: str) -> None:
        self.converter, self.course, self.name = converter, course, name
        self.folders, self.extras = Folders(converter, name), Extras(converter)
        assignment = next((each for each in gradebook.assignments if each.name == name), None)
        if not (assignment and assignment.notebooks):
            advice = "Run foldlab build, or nbgrader generate_assignment."
            raise CannotRun(f"The gradebook has no assignment {name}. {advice}")
        source, release = self.folders.path("source"), self.folders.path("release")
        self.every_master = [master_for(each, source, release) for each in assignment.notebooks]
        wanted = converter.coursedir.notebook_id
        self.masters = [each for each in self.every_master if fnmatch.fnmatch(each.name, wanted)]
        if not self.masters:
            raise CannotRun(f"{name} has no notebook {wanted}.")
        for master in self.masters:
            self.extras.check_can_run(master, course.settings.trust)
        self.ledger, self.summary = Ledger(gradebook, assignment), Summary(name)
        self.problems: dict[str, str] = {}  # by student: why their work cannot be marked

    def run(self, students: list[str]) -> Summary:
        ledger, summary = self.ledger, self.summary
        stale, before = self.stale(students), ledger.scores()
        ids = self.begin(stale)
        self.record(stale, ids)
        summary.unchanged = len(students) - len(stale)
        summary.late = assign_penalties(ledger, set(students), self.converter)
        after, asked = ledger.scores(), set(students)
        summary.moved = {key: (before[id], after[id]) for key, id in ids.items() if id in before}
        summary.waiting = [entry for entry in ledger.waiting() if entry[0] in asked]
        return summary

    def stale(self, students: list[str]) -> Fingerprints:
        """The students to mark, and the fingerprints to record for them."""
        digests = {m: marking_digest(self.course, m, self.extras.description) for m in self.masters}
        recorded, stale = self.ledger.fingerprints(), {}
        for student in students:
            folder = self.folders.path("submitted", student)
            now = {master: submission_digest(digest, folder) for master, digest in digests.items()}
            is_same = all(recorded.get((student, master.name)) == now[master] for master in now)
            is_done = is_same and self.folders.has_output(student, self.masters)
            if self.converter.force or not is_done:
                stale[student] = now
        return stale

    def begin(self, stale: Fingerprints) -> dict[tuple[str, str], str]:
        """Make the rows and clear the fingerprints, so that a kill leaves this work to be done."""
        ledger = self.ledger
        enrol(ledger.db, ledger.assignment, {student: self.timestamp(student) for student in stale})
        apply_dates(self.course, ledger.db, ledger.assignment, self.converter.log)
        ids = ledger.ids()
        forget(ledger, [ids[student, master.name] for student in stale for master in self.masters])
        return ids

    def timestamp(self, student: str) -> datetime | None:
        try:
            return self.folders.timestamp(student)
        except (ValueError, OverflowError, PermissionError):
            self.problems[student] = "timestamp.txt does not hold a time, so lateness is unknown."
            return None

    def record(self, stale: Fingerprints, ids: dict[tuple[str, str], str]) -> None:
        waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
        for student, notebooks in self.mark(list(stale)):
            self.folders.write(student, notebooks)
            for master in notebooks:
                marked = self.finish(student, master, notebooks[master])
                id, fingerprint = ids[student, master.name], stale[student][master]
                waiting.append(Entry(id, master, marked, fingerprint))
                self.summary.add(marked.result)
            # A hook may look for the marks in the gradebook.
            if time.monotonic() > next_commit or self.converter.post_convert_hook:
                save(self.ledger, waiting)
                waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
            self.converter.after_student(self.name, student)
        save(self.ledger, waiting)

    def mark(self, students: list[str]) -> Iterator[tuple[str, dict[Master, Marked]]]:
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [self.job(student, Path(scratch, str(n))) for n, student in enumerate(students)]
            outcomes = run_jobs(self.course, self.every_master, jobs, self.folders.private)
            for index, outcome in with_progress(outcomes, len(jobs), f"Marking {self.name}"):
                student = students[index]
                if outcome is None:
                    self.problems[student] = CRASHED
                elif not outcome and self.folders.is_whole:
                    self.problems[student] = "There is no notebook among its files."
                yield student, {m: self.outcome(student, m, outcome or {}) for m in self.masters}

    def job(self, student: str, scratch: Path) -> FolderJob:
        self.converter.before_student(self.name, student)
        folder = self.folders.path("submitted", student)
        try:
            folder = self.extras.prepared(folder, self.masters, student, scratch)
        except Exception as error:
            self.problems[student] = f"A preprocessor failed ({type(error).__name__}: {error})."
        executed = {master.name: self.extras.is_run_by_us(master) for master in self.masters}
        ignore = self.converter.coursedir.ignore
        return FolderJob(folder, self.name, student, executed, self.folders.given, ignore)

    def outcome(self, student: str, master: Master, found: dict[str, Marked]) -> Marked:
        result = Result(f"{master.name}.ipynb", self.name, student, "graded")
        if problem := self.problems.get(student):
            result.status = "unreadable"
            return not_marked(result, master, problem)
        return found.get(master.name) or absent(result, master)

    def finish(self, student: str, master: Master, marked: Marked) -> Marked:
        try:
            self.extras.finish(
                self.folders.marked_notebook(student, master), master, marked, student
            )
        except Exception as error:
            self.problems[student] = f"nbgrader failed on it ({type(error).__name__}: {error})."
            return self.outcome(student, master, {})
        return marked
