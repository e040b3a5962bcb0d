"""One assignment's submissions, from their folders to the gradebook."""

import fnmatch
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from nbgrader import api

from autograder.course import CannotRun, Course
from autograder.gradebook.cells import master_for
from autograder.gradebook.dates import apply_dates
from autograder.gradebook.digests import marking_digest, work_digest
from autograder.gradebook.folders import folder_of
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.rows import enrol
from autograder.gradebook.saving import Entry, forget, save
from autograder.marking.jobs import mark_folder
from autograder.marking.marked import Marked, absent, not_marked
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.nbgrader_plugin.autograded import Folders
from autograder.nbgrader_plugin.lateness import assign_penalties
from autograder.nbgrader_plugin.preprocessors import Preprocessors
from autograder.nbgrader_plugin.summary import Summary
from autograder.notebook.master import Master
from autograder.reports.terminal import with_progress

SECONDS_BETWEEN_COMMITS = 1


class Batch:
    def __init__(self, converter: Any, course: Course, gradebook: api.Gradebook, name: str) -> None:
        self.converter, self.course, self.name = converter, course, name
        self.preprocessors = Preprocessors(converter)
        assignment = next((each for each in gradebook.assignments if each.name == name), None)
        if not (assignment and assignment.notebooks):
            advice = "Run foldlab build, or nbgrader generate_assignment."
            raise CannotRun(f"The gradebook has no assignment {name}. {advice}")
        source, release = (folder_of(converter.coursedir, s, name) for s in ("source", "release"))
        self.every_master = [master_for(each, source, release) for each in assignment.notebooks]
        wanted = converter.coursedir.notebook_id
        self.masters = [each for each in self.every_master if fnmatch.fnmatch(each.name, wanted)]
        if not self.masters:
            raise CannotRun(f"{name} has no notebook {wanted}.")
        for master in self.masters:
            self.preprocessors.check_can_run(master, course.settings.trust)
        self.folders = Folders(converter, self.masters[0])
        self.digests = {
            m: marking_digest(course, m, self.preprocessors.description) for m in self.masters
        }
        self.ledger, self.summary = Ledger(gradebook, assignment), Summary(name)
        self.problems: dict[str, str] = {}  # by student: why their work cannot be marked

    def run(self, students: set[str]) -> Summary:
        ledger, summary = self.ledger, self.summary
        if stale := self.stale(students):
            before = ledger.scores()
            self.record(stale)
            after, filed = ledger.scores(), ledger.filed().items()
            summary.moved = {key: (before[f.id], after[f.id]) for key, f in filed if f.id in before}
        apply_dates(self.course, ledger.db, ledger.assignment, self.converter.log)
        ours = [each for each in ledger.filed().values() if each.student in students]
        assign_penalties(ledger, ours, self.converter)
        summary.unchanged = len(students) - len(stale)
        summary.late = {each.student for each in ours if each.late_by}
        summary.waiting = [entry for entry in ledger.waiting() if entry[0] in students]
        return summary

    def stale(self, students: set[str]) -> dict[str, str]:
        """The students to mark, and the digest of each one's work."""
        recorded, stale = {key: f.fingerprint for key, f in self.ledger.filed().items()}, {}
        for student in sorted(students):
            work = work_digest(self.folders.path("submitted", student))
            wanted = {(student, m.name): digest + work for m, digest in self.digests.items()}
            is_same = wanted.items() <= recorded.items() and not self.converter.force
            if not (is_same and self.folders.has_output(student, self.masters)):
                stale[student] = work
        return stale

    def timestamp(self, student: str) -> datetime | None:
        try:
            return self.folders.timestamp(student)
        except (ValueError, OverflowError, PermissionError):
            self.problems[student] = "timestamp.txt does not hold a time, so lateness is unknown."
            return None

    def record(self, stale: dict[str, str]) -> None:
        """First make the rows and clear the fingerprints, so that a kill leaves the work to do."""
        ledger = self.ledger
        enrol(ledger.db, ledger.assignment, {student: self.timestamp(student) for student in stale})
        filed = ledger.filed()
        forget(ledger, [filed[student, m.name].id for student in stale for m in self.masters])
        waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
        for student, notebooks in self.mark(list(stale)):
            self.folders.write(student, notebooks)
            for master, digest in self.digests.items():
                marked = self.finish(student, master, notebooks[master])
                id = filed[student, master.name].id
                waiting.append(Entry(id, master, marked, digest, stale[student]))
                self.summary.add(marked.result)
            # A hook may look for the marks in the gradebook.
            if time.monotonic() > next_commit or self.converter.post_convert_hook:
                save(ledger, waiting)
                waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
            self.converter.after_student(self.name, student)
        save(ledger, waiting)

    def mark(self, students: list[str]) -> Iterator[tuple[str, dict[Master, Marked]]]:
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [self.job(student, Path(scratch, str(n))) for n, student in enumerate(students)]
            outcomes = run_jobs(self.course, self.every_master, jobs)
            for index, outcome in with_progress(outcomes, len(jobs), f"Marking {self.name}"):
                student = students[index]
                if outcome is None:
                    self.problems[student] = CRASHED
                elif not outcome and self.folders.is_whole:
                    self.problems[student] = "There is no notebook among its files."
                yield student, {m: self.outcome(student, m, outcome or {}) for m in self.masters}

    def job(self, student: str, scratch: Path) -> partial[dict[str, Marked]]:
        self.converter.before_student(self.name, student)
        folder = self.folders.path("submitted", student)
        try:
            folder = self.preprocessors.prepared(folder, self.masters, student, scratch)
        except Exception as error:
            self.problems[student] = f"A preprocessor failed ({type(error).__name__}: {error})."
        executed = {master.name: self.preprocessors.is_run_by_us(master) for master in self.masters}
        files = self.folders.working_files(folder)
        return partial(mark_folder, folder=folder, student=student, executed=executed, files=files)

    def outcome(self, student: str, master: Master, found: dict[str, Marked]) -> Marked:
        result = Result(f"{master.name}.ipynb", self.name, student, "graded")
        if problem := self.problems.get(student):
            return not_marked(replace(result, status="unreadable"), master, problem)
        return found.get(master.name) or absent(result, master)

    def finish(self, student: str, master: Master, marked: Marked) -> Marked:
        path = self.folders.marked_notebook(student, master)
        try:
            return self.preprocessors.finish(path, master, marked, student)
        except Exception as error:
            self.problems[student] = f"nbgrader failed on it ({type(error).__name__}: {error})."
            return self.outcome(student, master, {})
