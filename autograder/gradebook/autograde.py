"""nbgrader's Autograde with our engine inside. Its name keeps its options working."""

import contextlib
import fcntl
import glob
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from nbgrader import converters
from nbgrader.api import Gradebook, Student
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import Execute
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from autograder.course import CannotRun, Course, load_course
from autograder.gradebook.batch import Batch
from autograder.notebook.recognise import files_under, is_notebook
from autograder.reports.terminal import inert

A_DAY = 86_400


@contextlib.contextmanager
def one_writer(root: Path) -> Iterator[None]:
    """A second run waits its turn. The lock goes with its process, so a kill leaves none behind."""
    descriptor = os.open(root / ".foldlab.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Autograde(converters.Autograde):  # type: ignore[misc]
    def init_notebooks(self) -> None:
        """Find folders. Which file in each is the notebook is for the engine to work out."""
        directory = self.coursedir
        pattern = self._format_source("(?P<assignment>.*)", "(?P<student>.*)", escape=True)
        self.students: dict[str, list[str]] = defaultdict(list)  # by assignment
        wanted = self._format_source(directory.assignment_id, directory.student_id)
        wanted = wanted.replace(directory.root, glob.escape(directory.root), 1)
        for folder in map(Path, sorted(glob.glob(wanted))):
            names = re.fullmatch(pattern, str(folder))
            if not names or names["student"] in directory.student_id_exclude.split(","):
                continue
            if any(map(is_notebook, files_under(folder))) or any(folder.glob("*.ipynb")):
                self.students[names["assignment"]].append(names["student"])
            else:
                self.log.warning("No notebook was handed in at %s", inert(str(folder)))
        if not self.students:
            super().init_notebooks()  # nbgrader's own message, and its "did you mean"

    def convert_notebooks(self) -> None:
        try:
            failures = self.mark_all(self.course())
        except (CannotRun, OSError, DBAPIError) as error:
            self.log.error("%s", getattr(error, "orig", error))
            raise NbGraderException(str(error)) from error
        if failures:
            message = f"Could not mark the work of: {inert(', '.join(sorted(failures)))}"
            self.log.error("%s", message)
            raise NbGraderException(message)

    def course(self) -> Course:
        """From the root each time: one formgrader may serve several courses."""
        course = load_course(Path(self.coursedir.root), self.coursedir.source_directory)
        if "timeout" not in self.config.Execute:
            return course
        timeout = Execute(parent=self).timeout
        seconds = timeout if timeout and timeout > 0 else A_DAY
        limits = msgspec.structs.replace(
            course.settings.limits, cpu_seconds=seconds, wall_seconds=seconds
        )
        return course.with_settings(limits=limits)

    def mark_all(self, course: Course) -> set[str]:
        """Returns the students whose work could not be read."""
        directory, failures = self.coursedir, set()
        with one_writer(course.root), Gradebook(directory.db_url, directory.course_id) as gradebook:
            known = set(gradebook.db.scalars(select(Student.id)))
            for name, students in self.students.items():
                refused = set() if self.create_student else set(students) - known
                for student in sorted(refused):
                    self.log.error("The gradebook has no student %s.", inert(student))
                batch = Batch(self, course, gradebook, name)
                summary = batch.run([student for student in students if student not in refused])
                summary.write(self.log)
                unreadable = (each for each in summary.unmarked if each.status == "unreadable")
                failures |= refused | {str(result.student) for result in unreadable}
        return failures

    def before_student(self, assignment: str, student: str) -> None:
        if self.pre_convert_hook:
            self.notebooks = self.handed_in(assignment, student)
            self.run_pre_convert_hook()

    def after_student(self, assignment: str, student: str) -> None:
        self.log.addFilter(is_news)
        self.set_permissions(assignment, student)
        self.log.removeFilter(is_news)
        if self.post_convert_hook:
            self.notebooks = self.handed_in(assignment, student)
            self.run_post_convert_hook()

    def handed_in(self, assignment: str, student: str) -> list[str]:
        return sorted(map(str, Path(self._format_source(assignment, student)).glob("*.ipynb")))


def is_news(record: logging.LogRecord) -> bool:
    return record.levelno > logging.INFO
