"""nbgrader's Autograde with our engine inside. Its name keeps its options working."""

import logging
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace
from nbgrader import converters
from nbgrader.api import Student
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import Execute
from sqlalchemy import select

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import course_at, folder_of, folders_in, one_writer, top_folder
from autograder.nbgrader_plugin.batch import Batch
from autograder.nbgrader_plugin.options import open_gradebook
from autograder.notebook.recognise import notebooks_under
from autograder.reports.terminal import inert

A_DAY = 86_400


class Autograde(converters.Autograde):  # type: ignore[misc]
    def init_notebooks(self) -> None:
        """Find folders. Which file in each is the notebook is for the engine to work out."""
        self.students: dict[str, set[str]] = defaultdict(set)  # by assignment
        for assignment, student, folder in folders_in(self.coursedir, "submitted"):
            marked = folder_of(self.coursedir, "autograded", assignment, student)
            if marked.exists() or any(folder.glob("*.ipynb")) or notebooks_under(folder):
                self.students[assignment].add(student)
            else:
                self.log.warning("No notebook was handed in at %s", inert(str(folder)))
        if not self.students:
            super().init_notebooks()  # nbgrader's own message, and its "did you mean"

    def convert_notebooks(self) -> None:
        try:
            failures = self.mark_all()
        except (CannotRun, OSError) as error:
            self.log.error("%s", error)
            raise NbGraderException(str(error)) from error
        if failures:
            message = f"Could not mark the work of: {inert(', '.join(sorted(failures)))}"
            self.log.error("%s", message)
            raise NbGraderException(message)

    def course(self) -> Course:
        """With what nbgrader's config says of time limits, and of where secrets are kept."""
        steps, config = ("submitted", "autograded", "feedback", "release"), self.config
        database = self.coursedir.db_url.removeprefix("sqlite:///")
        elsewhere = filter(None, (config.Exchange.get("root"), database))
        private = [*(top_folder(self.coursedir, step) for step in steps), *map(Path, elsewhere)]
        course = replace(course_at(self.coursedir), private=tuple(map(Path.absolute, private)))
        if "timeout" not in config.Execute:
            return course
        seconds = max(Execute(parent=self).timeout or 0, 0) or A_DAY
        limits = replace(course.settings.limits, cpu_seconds=seconds, wall_seconds=seconds)
        return course.with_settings(limits=limits)

    def mark_all(self) -> set[str]:
        """Returns the students whose work could not be read."""
        course, failures = self.course(), set()
        with one_writer(course.root), open_gradebook(self.coursedir) as gradebook:
            known = set(gradebook.db.scalars(select(Student.id)))
            for name, students in self.students.items():
                refused = set() if self.create_student else students - known
                for student in sorted(refused):
                    self.log.error("The gradebook has no student %s.", inert(student))
                summary = Batch(self, course, gradebook, name).run(students - refused)
                summary.write(self.log)
                unreadable = (each for each in summary.unsettled if each.status == "unreadable")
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
