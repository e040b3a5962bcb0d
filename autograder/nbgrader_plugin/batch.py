"""Marking one assignment's submissions: from their folders to autograded/ and the gradebook."""

import logging
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nbgrader.converters import Autograde

from autograder.course import CannotRun, Course
from autograder.files import files_under
from autograder.gradebook.cells import master_for
from autograder.gradebook.digests import marking_digest
from autograder.gradebook.folders import SECRET, TIMESTAMP, folder_of, is_chosen
from autograder.gradebook.grade import Grade
from autograder.gradebook.marks import MarkedNotebook
from autograder.gradebook.results import Marking, enrol, save_results, start_marking
from autograder.gradebook.store import Store
from autograder.marking.jobs import mark_folder
from autograder.marking.marked import Marked, absent, not_marked
from autograder.marking.pool import CRASHED, run_jobs
from autograder.marking.result import Result
from autograder.nbgrader_plugin.autograded import Folders
from autograder.nbgrader_plugin.converters import notebooks_in
from autograder.nbgrader_plugin.preprocessors import Preprocessors
from autograder.notebook.master import Master
from autograder.reports.terminal import inert, with_progress

SECONDS_BETWEEN_COMMITS = 1
MOST_FILES_NAMED = 5


class Batch:
    def __init__(self, converter: Autograde, course: Course, store: Store) -> None:
        self.converter, self.course, self.store = converter, course, store
        self.name, coursedir = store.name, converter.coursedir
        if not (store.assignment and store.assignment.notebooks):
            advice = "Run foldlab build, or nbgrader generate_assignment."
            raise CannotRun(f"The gradebook has no assignment {self.name}. {advice}")
        source = folder_of(coursedir, "source", self.name)
        release = folder_of(coursedir, "release", self.name)
        self.every_master = [master_for(n, source, release) for n in store.assignment.notebooks]
        self.masters = [m for m in self.every_master if is_chosen(m.name, coursedir.notebook_id)]
        if not self.masters:
            raise CannotRun(f"{self.name} has no notebook {coursedir.notebook_id}.")
        self.preprocessors = Preprocessors(converter, course.settings.trust)
        for master in self.masters:
            self.preprocessors.check_can_run(master)
        self.folders = Folders(converter, self.masters[0])
        options = self.preprocessors.description
        self.digests = {each.name: marking_digest(course, each, options) for each in self.masters}
        self.problems: dict[str, str] = {}  # by student: why their work cannot be marked

    def is_stale(self, grade: Grade) -> bool:
        """Whether to mark this work. Held work is always tried again: the cause may be gone."""
        graded = (n for n in grade.notebooks if n.result and n.result.status == "graded")
        is_same = self.digests.items() <= {n.name: n.marking_digest for n in graded}.items()
        has_output = self.folders.has_output(grade.student, self.masters)
        return self.converter.force or not (is_same and has_output)

    def run(self, grades: list[Grade]) -> dict[str, list[MarkedNotebook]]:
        """Mark these students' work. Returns each one's notebooks as they stood before."""
        work = {grade.student: grade.copy.digest for grade in grades if grade.copy}
        enrol(self.store, work)
        stored = self.store.notebooks(work)
        before = {s: [each for each in stored[s] if each.name in self.digests] for s in work}
        start_marking(self.store, [each for notebooks in before.values() for each in notebooks])
        waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
        for student, results in self.mark(list(work)):
            self.folders.write(student, results)
            old = {notebook.name: notebook for notebook in before[student]}
            for master in self.masters:
                marked, name = self.finish(student, master, results[master]), master.name
                waiting.append(
                    Marking(old[name], marked, master, self.digests[name], work[student])
                )
            # A hook may look for the marks in the gradebook.
            if time.monotonic() > next_commit or self.converter.post_convert_hook:
                save_results(self.store, waiting)
                waiting, next_commit = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
            self.after_student(student)
        save_results(self.store, waiting)
        return before

    def mark(self, students: list[str]) -> Iterator[tuple[str, dict[Master, Marked]]]:
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [self.job(student, Path(scratch, str(n))) for n, student in enumerate(students)]
            outcomes = run_jobs(self.course, self.every_master, jobs)
            for index, outcome in with_progress(outcomes, len(jobs), f"Marking {self.name}"):
                student = students[index]
                if outcome is None:
                    self.problems[student] = CRASHED
                elif not outcome and self.folders.is_whole:
                    self.problems[student] = no_notebook_in(self.folders.path("submitted", student))
                yield student, {m: self.outcome(student, m, outcome or {}) for m in self.masters}

    def job(self, student: str, scratch: Path) -> partial[dict[str, Marked]]:
        folder = self.folders.path("submitted", student)
        if self.converter.pre_convert_hook:
            self.converter.notebooks = [str(path) for path in notebooks_in(folder)]
            self.converter.run_pre_convert_hook()
        try:
            folder = self.preprocessors.prepared(folder, self.masters, student, scratch)
        except Exception as error:
            self.problems[student] = f"A preprocessor failed ({type(error).__name__}: {error})."
        executed = {each.name: self.preprocessors.is_run_by_us(each) for each in self.masters}
        files = self.folders.working_files(folder)
        return partial(mark_folder, folder=folder, student=student, executed=executed, files=files)

    def outcome(self, student: str, master: Master, found: dict[str, Marked]) -> Marked:
        name = f"{master.name}.ipynb"
        if problem := self.problems.get(student):
            return not_marked(Result(name, self.name, student, "unreadable"), master, problem)
        return found.get(master.name) or absent(Result(name, self.name, student, "graded"), master)

    def finish(self, student: str, master: Master, marked: Marked) -> Marked:
        path = self.folders.marked_notebook(student, master)
        try:
            return self.preprocessors.finished(path, master, marked, student)
        except Exception as error:
            self.problems[student] = f"nbgrader failed on it ({type(error).__name__}: {error})."
            return self.outcome(student, master, {})

    def after_student(self, student: str) -> None:
        converter = self.converter
        converter.log.addFilter(is_above_info)  # or nbgrader logs a line for every student
        converter.set_permissions(self.name, student)
        converter.log.removeFilter(is_above_info)
        if converter.post_convert_hook:
            folder = self.folders.path("submitted", student)
            converter.notebooks = [str(path) for path in notebooks_in(folder)]
            converter.run_post_convert_hook()


def no_notebook_in(folder: Path) -> str:
    names = [inert(name) for name, _ in files_under(folder) if name not in (TIMESTAMP, SECRET)]
    return (
        f"There is no notebook among its files ({', '.join(names[:MOST_FILES_NAMED]) or 'none'})."
    )


def is_above_info(record: logging.LogRecord) -> bool:
    return record.levelno > logging.INFO
