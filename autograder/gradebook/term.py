"""A course's hand-ins, results and settings together: the one reader and the one writer."""

from __future__ import annotations

import contextlib
import difflib
import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from nbgrader import api
from sqlalchemy import select

from autograder.course import CannotRun, Course, suggestion
from autograder.gradebook.columns import write_deadlines, write_grades
from autograder.gradebook.deadlines import DUE, Deadlines
from autograder.gradebook.folders import one_writer
from autograder.gradebook.grade import Facts, Grade, LateRule, State, grade_of
from autograder.gradebook.hand_ins import Groups, HandIns
from autograder.gradebook.pushes import queued_pushes
from autograder.gradebook.store import Store
from autograder.gradebook.submitted import Submitted
from autograder.gradebook.tables import GROUPS

if TYPE_CHECKING:
    from nbgrader.coursedir import CourseDirectory

Students = Collection[str] | None  # None is everyone


@dataclass
class Term:
    course: Course
    coursedir: CourseDirectory
    gradebook: api.Gradebook
    late_rule: LateRule | None
    log: logging.Logger

    def stored_assignments(self) -> list[str]:
        return sorted(self.gradebook.db.scalars(select(api.Assignment.name)))

    def assignment_names(self) -> list[str]:
        """The assignments that count. A removed one does not, though its marks are kept."""
        return sorted(set(self.stored_assignments()) - self.course.removed)

    def require_assignment(self, name: str) -> None:
        if name not in (known := self.stored_assignments()):
            raise CannotRun(f"The gradebook has no assignment `{name}`. {suggestion(name, known)}")

    def require_student(self, name: str, student: str) -> None:
        self.require_assignment(name)
        if student not in (known := self.roster() | self.hand_ins(name).submitted.students()):
            close = difflib.get_close_matches(student, known, n=1)
            guess = f" Did you mean {close[0]!a}?" if close else ""
            raise CannotRun(f"There is no student {student!a}.{guess}")

    def roster(self) -> set[str]:
        return set(self.gradebook.db.scalars(select(api.Student.id)))

    def group_members(self) -> dict[str, list[str]]:
        """The students in each of the roster's groups, by its name in lower case."""
        members = defaultdict(list)
        query = select(GROUPS).join(api.Student, api.Student.id == GROUPS.c.student)
        for student, name in self.gradebook.db.execute(query.order_by(GROUPS.c.student)):
            members[unicodedata.normalize("NFKC", name).casefold()].append(student)
        return members

    def store(self, name: str) -> Store:
        return Store(self.gradebook, name)

    def deadlines(self, name: str) -> Deadlines:
        return self.store(name).deadlines(self.course.settings)

    def is_over(self, name: str) -> bool:
        """Whether there is a due date, and it has passed along with every extension."""
        last = self.deadlines(name).last
        return last is not None and last < datetime.now(UTC)

    def is_withheld(self, name: str) -> bool:
        """Whether marks must still be kept from students. With no due date, they always are."""
        return self.course.settings.assignment(name).is_withheld and not self.is_over(name)

    @cached_property
    def groups(self) -> Groups:
        teams = self.group_members().values()
        return {one: (one, *(m for m in team if m != one)) for team in teams for one in team}

    def hand_ins(self, name: str) -> HandIns:
        is_for_groups = self.course.settings.assignment(name).is_for_groups
        return HandIns(Submitted(self.coursedir, name), self.groups if is_for_groups else {})

    def sharing(self, name: str, student: str) -> list[str]:
        """The students who share the copy that counts for this one, who is among them."""
        hand_ins = self.hand_ins(name)
        hand_ins.load([student])
        return hand_ins.sharing(student)

    def grades(self, name: str, students: Students = None) -> dict[str, Grade]:
        """The grades of these students, or of all who are known. Nothing is written."""
        hand_ins = self.hand_ins(name)
        hand_ins.load(students)
        return self.grades_from(self.store(name), hand_ins, students)

    def handed_in(self, names: list[str]) -> dict[str, dict[str, Grade]]:
        """The grades of these assignments, or of all, apart from any that nobody has handed in."""
        found = {}
        for name in sorted(names or self.assignment_names()):
            grades = self.grades(name)
            if any(grade.state != State.MISSING for grade in grades.values()):
                found[name] = grades
        return found

    def grades_from(self, store: Store, hand_ins: HandIns, students: Students) -> dict[str, Grade]:
        pushes = [p for p in queued_pushes(self.course.root).values() if p.may_change(store.name)]
        queued = {member for push in pushes for member in hand_ins.group_of(push.student)}
        roster = self.roster() if students is None else set()
        wanted = {*roster, *hand_ins.records, *queued} if students is None else students
        hand_ins.load(wanted)
        notebooks, grades = store.notebooks(hand_ins.records), {}
        deadlines = store.deadlines(self.course.settings)
        for student in sorted(wanted):
            sharing = hand_ins.sharing(student)
            facts = Facts(
                student,
                hand_ins.records[student],
                notebooks.get(student, []),
                due=deadlines.due([student, *sharing]),
                mates_notebooks=[n for m in sharing if m != student for n in notebooks.get(m, [])],
                has_vanished=hand_ins.has_vanished(student),
                is_queued=student in queued,
            )
            grade = grade_of(facts, self.late_rule)
            is_known = students is not None or student in roster or grade.has_copy_to_accept
            if is_known or grade.state != State.MISSING:
                grades[student] = grade
        return grades

    @contextlib.contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """Hold the course's lock. Under `groupshared`, what is written is the group's to edit."""
        with one_writer(self.course.root, wait):
            self.gradebook.db.rollback()  # forget what was read before another writer's turn
            usual = os.umask(0o077)
            os.umask(usual & ~0o070 if self.coursedir.groupshared else usual)
            try:
                yield
            finally:
                os.umask(usual)

    @contextlib.contextmanager
    def writing(self, name: str, students: Students = None, wait: bool = True) -> Iterator[HandIns]:
        """Change an assignment's hand-ins under the lock, and then bring nbgrader into line."""
        with self.locked(wait):
            hand_ins = self.hand_ins(name)
            hand_ins.take_stock(students)
            yield hand_ins
            self.align(hand_ins, None if students is None else list(hand_ins.records))

    def note_marks_shown(self, name: str, grades: list[Grade]) -> None:
        """Record that these students get their withheld marks. Later work must be accepted."""
        students = [grade.student for grade in grades if grade.notebooks]
        if students and self.course.settings.assignment(name).is_withheld:
            with self.writing(name, students) as hand_ins:
                for student in students:
                    hand_ins.note_marks_shown(student)

    def align(self, hand_ins: HandIns, students: Students) -> dict[str, Grade]:
        """Write dates, penalties and flags to nbgrader's columns. Returns the grades."""
        store = self.store(hand_ins.submitted.assignment)
        grades = self.grades_from(store, hand_ins, students)
        if store.assignment:
            self.align_deadlines(store)
            write_grades(store, grades.values())
            store.db.commit()
        return grades

    def align_deadlines(self, store: Store) -> None:
        deadlines = store.deadlines(self.course.settings)
        if DUE in deadlines.overrides:
            ours, covered = deadlines.overrides[DUE]
            if covered not in (None, ours) and covered == store.recorded_dates().get(DUE):
                warning = "The due date of %s in course.yml replaces the gradebook's."
                self.log.warning(warning, store.name)
        if extended := deadlines.overrides.keys() - {DUE}:
            for student in sorted(extended - self.roster()):
                warning = "course.yml extends %s for %r, who is not in the gradebook."
                self.log.warning(warning, store.name, student)
        write_deadlines(store, deadlines)
