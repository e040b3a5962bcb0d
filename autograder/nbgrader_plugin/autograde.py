"""nbgrader's Autograde with foldlab's engine inside. Its name keeps its options working."""

from pathlib import Path

from msgspec.structs import replace
from nbgrader import converters
from nbgrader.preprocessors import Execute

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import Step, chosen_folders, folder_of, top_folder
from autograder.gradebook.grade import Grade, Reason
from autograder.gradebook.term import Term
from autograder.nbgrader_plugin.batch import Batch
from autograder.nbgrader_plugin.opening import errors_logged, open_term
from autograder.reports.summary import log_summary
from autograder.reports.terminal import inert

A_DAY = 86_400
FAILURES = {Reason.UNREADABLE, Reason.BAD_TIMESTAMP}  # stock nbgrader exits with 1 for these


class Autograde(converters.Autograde):  # type: ignore[misc]
    def init_notebooks(self) -> None:
        """Find folders. Which file in each is the notebook is for the engine to work out."""
        self.students: dict[str, set[str]] = {}  # by assignment
        for assignment, student, _ in chosen_folders(self.coursedir, "submitted"):
            self.students.setdefault(assignment, set()).add(student)
        self.is_for_everyone = self.coursedir.student_id == "*"
        if not self.students:
            super().init_notebooks()  # nbgrader's own error, and its "did you mean"

    def convert_notebooks(self) -> None:
        with errors_logged(self.log):
            if failures := self.mark_all():
                names = inert(", ".join(sorted(failures)))
                raise CannotRun(f"Could not mark the work of: {names}")

    def mark_all(self) -> set[str]:
        """Returns the students whose work could not be read, or who may not be enrolled."""
        failures = set()
        with open_term(self) as term, term.locked():
            for name, students in self.students.items():
                if name in term.course.removed:
                    self.log.warning("%s has been removed from the course. Its marks stay.", name)
                    continue
                refused = self.refuse_strangers(students, term.roster())
                grades = self.mark_assignment(term, name, students - refused)
                failures |= refused | {
                    g.student for g in grades if FAILURES.intersection(g.reasons)
                }
        return failures

    def refuse_strangers(self, students: set[str], roster: set[str]) -> set[str]:
        """Name and return the students who are not on the roster, and may not be added to it."""
        by_lower_case, refused = {each.casefold(): each for each in sorted(roster)}, set()
        for student in sorted(students - roster):
            twin = by_lower_case.get(student.casefold())
            if twin or not self.create_student:
                advice = f" Rename the folder to {twin}, or add {student} to the roster."
                problem = f"The gradebook has no student {student}.{advice if twin else ''}"
                self.log.error("%s", inert(problem))
                refused.add(student)
        return refused

    def mark_assignment(self, term: Term, name: str, students: set[str]) -> list[Grade]:
        store, hand_ins = term.store(name), term.hand_ins(name)
        batch = Batch(self, self.course_to_mark(term.course), store)
        excluded = set(self.coursedir.student_id_exclude.split(","))
        hand_ins.take_stock(None if self.is_for_everyone else students)
        for student in sorted(students - hand_ins.in_folder.keys()):
            self.log.warning("The folder of %s is empty.", inert(student))
        students = {
            member
            for each in students & hand_ins.in_folder.keys()
            for member in hand_ins.sharing(each)
            if not hand_ins.has_vanished(member)
        } - excluded
        scope = None if self.is_for_everyone else students
        grades, before = term.align(hand_ins, scope), {}
        if stale := [grades[each] for each in sorted(students) if batch.is_stale(grades[each])]:
            before = batch.run(stale)
            grades = term.align(hand_ins, scope)
        shown = [grade for student, grade in grades.items() if student not in excluded]
        log_summary(term, store, shown, before, unchanged=len(students) - len(stale))
        return shown

    def course_to_mark(self, course: Course) -> Course:
        """Add what nbgrader's config says of time limits and of folders."""
        steps: list[Step] = ["submitted", "autograded", "feedback", "release"]
        private = [top_folder(self.coursedir, step) for step in steps]
        private.append(Path(self.coursedir.db_url.removeprefix("sqlite:///")))
        if exchange := self.config.Exchange.get("root"):
            private.append(Path(exchange))
        course = replace(
            course,
            private=tuple(path.absolute() for path in private),
            autograded=str(folder_of(self.coursedir, "autograded", "{assignment}", "{student}")),
        )
        if "timeout" not in self.config.Execute:
            return course
        seconds = max(Execute(parent=self).timeout or 0, 0) or A_DAY
        limits = replace(course.settings.limits, cpu_seconds=seconds, wall_seconds=seconds)
        return course.with_settings(limits=limits)
