"""One assignment's submissions, from their folders to the gradebook."""

import fnmatch
import os
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader import api, utils

from autograder.course import CannotRun, Course
from autograder.gradebook.cells import master_for
from autograder.gradebook.dates import apply_dates
from autograder.gradebook.extras import Extras
from autograder.gradebook.fingerprint import marking_digest, submission_digest
from autograder.gradebook.lateness import assign_penalties
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.rows import enrol
from autograder.gradebook.summary import Summary
from autograder.marking.jobs import FolderJob, working_files
from autograder.marking.marker import Marked, absent, not_marked
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.notebook.files import dump_notebook
from autograder.notebook.master import Master
from autograder.reports.terminal import with_progress
from autograder.sandbox.folder import overlay, write_files

SECONDS_BETWEEN_COMMITS = 1


class Batch:
    def __init__(
        self,
        converter: Any,
        course: Course,
        gradebook: api.Gradebook,
        name: str,
        folders: dict[str, Path],
    ) -> None:
        self.converter, self.course, self.name, self.folders = converter, course, name, folders
        self.directory = converter.coursedir
        try:
            assignment = gradebook.find_assignment(name)
        except api.MissingEntry:
            assignment = None
        if not (assignment and assignment.notebooks):
            raise CannotRun(
                f"The gradebook has no assignment {name}. "
                "Run foldlab build, or nbgrader generate_assignment."
            )
        self.source = self.folder(self.directory.source_directory, ".")
        release = self.folder(self.directory.release_directory, ".")
        self.every_master = [
            master_for(notebook, self.source, release) for notebook in assignment.notebooks
        ]
        self.masters = [
            m for m in self.every_master if fnmatch.fnmatch(m.name, self.directory.notebook_id)
        ]
        self.extras = Extras(converter)
        self.check_can_run()
        self.ledger = Ledger(gradebook, assignment)
        self.summary = Summary(name)
        self.problems: dict[str, str] = {}  # by student: why their work cannot be marked

    def folder(self, step: str, student: str) -> Path:
        return Path(self.directory.format_path(step, student, self.name))

    def check_can_run(self) -> None:
        if not self.masters:
            raise CannotRun(f"{self.name} has no notebook {self.directory.notebook_id}.")
        for master in self.masters:
            if master.is_guarded and not self.extras.runs_code:
                raise CannotRun(
                    f"{master.name} is marked by hidden tests, which need it to be executed."
                )
            if self.extras.is_unconfined(master) and not self.course.settings.trust:
                raise CannotRun(
                    f"{master.name} needs a kernel or executor outside the sandbox. "
                    "To allow that, set `trust: true` in course.yml."
                )

    def run(self) -> Summary:
        ledger, db = self.ledger, self.ledger.db
        stale = self.stale()
        before = ledger.scores()
        marked_before = {key for key in ledger.ids() if key[0] in stale}
        enrol(db, ledger.assignment, {student: self.timestamp(student) for student in stale})
        apply_dates(self.course, db, ledger.assignment, self.converter.log)
        ids = ledger.ids()
        ledger.forget([ids[student, master.name] for student in stale for master in self.masters])
        db.commit()
        waiting, committed = [], time.monotonic()
        for student, notebooks in self.mark(list(stale)):
            self.write_folder(student, notebooks)
            for master, marked in notebooks.items():
                waiting.append((ids[student, master.name], master, marked, stale[student][master]))
                self.summary.add(marked.result)
            # A hook may look for the marks in the gradebook.
            if (
                time.monotonic() > committed + SECONDS_BETWEEN_COMMITS
                or self.converter.post_convert_hook
            ):
                ledger.save(waiting)
                waiting, committed = [], time.monotonic()
            self.converter.after_student(self.name, student)
        if waiting:
            ledger.save(waiting)
        self.summary.unchanged = len(self.folders) - len(stale)
        self.summary.late = assign_penalties(ledger, set(self.folders), self.converter)
        after = ledger.scores()
        self.summary.moved = {
            key: (before[ids[key]], after[ids[key]]) for key in marked_before if ids[key] in before
        }
        self.summary.waiting = [entry for entry in ledger.waiting() if entry[0] in self.folders]
        return self.summary

    def stale(self) -> dict[str, dict[Master, str]]:
        """The students to mark, and the fingerprints to record for them."""
        options = (
            self.extras.runs_code,
            [type(step).__name__ for step in self.extras.before + self.extras.after],
        )
        digests = {master: marking_digest(self.course, master, options) for master in self.masters}
        recorded, stale = self.ledger.fingerprints(), {}
        for student, folder in self.folders.items():
            now = {master: submission_digest(digest, folder) for master, digest in digests.items()}
            is_same = all(recorded.get((student, master.name)) == now[master] for master in now)
            whole = self.directory.notebook_id == "*"
            outputs = [self.destination(student)] if whole else self.paths(student, self.masters)
            if self.converter.force or not is_same or not all(path.exists() for path in outputs):
                stale[student] = now
        return stale

    def timestamp(self, student: str) -> datetime | None:
        path = self.folders[student] / "timestamp.txt"
        try:
            text = (
                path.read_text(encoding="utf-8-sig").strip()
                if path.is_file() and not path.is_symlink()
                else ""
            )
            time: datetime | None = utils.parse_utc(text) if text else None
        except (ValueError, OverflowError):
            self.problems[student] = "timestamp.txt does not hold a time, so lateness is unknown."
            return None
        return time

    def destination(self, student: str) -> Path:
        return self.folder(self.directory.autograded_directory, student)

    def paths(self, student: str, masters: Any) -> list[Path]:
        return [self.destination(student) / f"{master.name}.ipynb" for master in masters]

    def mark(self, students: list[str]) -> Iterator[tuple[str, dict[Master, Marked]]]:
        steps = "submitted", "autograded", "feedback", "release"
        private = tuple(
            Path(self.directory.root, getattr(self.directory, f"{s}_directory")) for s in steps
        )
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [self.job(student, Path(scratch, str(n))) for n, student in enumerate(students)]
            outcomes = run_jobs(self.course, self.every_master, jobs, private)
            for index, outcome in with_progress(outcomes, len(jobs), f"Marking {self.name}"):
                student = students[index]
                problem = self.problems.get(student) or (CRASHED if outcome is None else "")
                yield (
                    student,
                    {
                        m: self.outcome(student, m, (outcome or {}).get(m.name), problem)
                        for m in self.masters
                    },
                )

    def job(self, student: str, scratch: Path) -> FolderJob:
        folder = self.folders[student]
        self.converter.before_student(sorted(map(str, folder.glob("*.ipynb"))))
        try:
            folder = self.extras.prepared(folder, self.masters, student, scratch)
        except Exception as error:
            self.problems[student] = f"A preprocessor failed ({type(error).__name__}: {error})."
        names = [master.name for master in self.masters]
        elsewhere = [
            m.name
            for m in self.masters
            if self.extras.is_unconfined(m) or not self.extras.runs_code
        ]
        return FolderJob(
            folder, self.name, student, names, self.given, self.directory.ignore, elsewhere
        )

    def outcome(self, student: str, master: Master, marked: Marked | None, problem: str) -> Marked:
        result = Result(
            str(self.folders[student] / f"{master.name}.ipynb"), self.name, student, "graded"
        )
        if problem:
            result.status = "unreadable"
            return not_marked(result, master, problem)
        return marked or absent(result, master)

    @cached_property
    def given(self) -> dict[str, Path]:
        found = utils.find_all_files(str(self.source), [*self.directory.ignore, "*.ipynb"])
        spared = self.converter.exclude_overwriting.get(self.name, [])
        named = {os.path.relpath(path, self.source): Path(path) for path in found}
        return {name: path for name, path in named.items() if name not in spared}

    def write_folder(self, student: str, notebooks: dict[Master, Marked]) -> None:
        destination = self.destination(student)
        if self.directory.notebook_id == "*" and destination.exists():
            utils.rmtree(str(destination))
        destination.mkdir(parents=True, exist_ok=True)
        own = working_files(self.folders[student], self.given, self.directory.ignore)
        made = {
            name: content for marked in notebooks.values() for name, content in marked.made.items()
        }
        made = {
            name: content
            for name, content in made.items()
            if name != "timestamp.txt" and not name.endswith(".ipynb")
        }
        write_files(destination, overlay(own, made))
        for (master, marked), path in zip(
            notebooks.items(), self.paths(student, notebooks), strict=True
        ):
            path.unlink(missing_ok=True)
            if marked.cells is not None:
                write_files(destination, {path.name: dump_notebook(marked.cells, master.metadata)})
                try:
                    self.extras.finish(path, master, marked, student)
                except Exception as error:
                    reason = f"nbgrader could not finish it ({type(error).__name__}: {error})."
                    notebooks[master] = self.outcome(student, master, None, reason)
