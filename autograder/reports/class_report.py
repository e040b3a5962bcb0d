"""The class report: what to reteach, how each exercise did, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from autograder.course import CannotRun
from autograder.exercise.score import Exercise
from autograder.gradebook.grade import Grade
from autograder.gradebook.marks import Mark
from autograder.gradebook.term import Term
from autograder.notebook.master import load_masters
from autograder.reports.markup import TEMPLATES

BINS = 10
TO_RETEACH = 3


class Attempt(NamedTuple):
    student: str
    mark: Mark
    answer: str


class Mistake(NamedTuple):
    students: int
    exercise: Exercise  # of the student whose answer is the example
    example: str


@dataclass
class Item:
    """One exercise, across the students who have a mark for it."""

    assignment: str
    name: str
    class_size: int
    marked: list[Attempt] = field(default_factory=list)
    discrimination: float | None = None

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(each.mark.state for each in self.marked)

    @property
    def share_missed(self) -> float:
        return 1 - self.states["right"] / len(self.marked)

    @property
    def mean(self) -> float:
        return statistics.fmean(each.mark.score or 0 for each in self.marked)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The wrong answers, grouped by slip or else by how they fail, commonest first."""
        groups = defaultdict(list)
        for _, mark, answer in self.marked:
            found = mark.exercise
            if mark.state in ("partial", "wrong") and found.is_wrong:
                key = found.slip or found.behaviour or found.message
                groups[key].append((found, answer))
        return [
            Mistake(len(group), *min(group, key=lambda pair: len(pair[1])))
            for group in sorted(groups.values(), key=len, reverse=True)
        ]


@dataclass
class Section:
    """One assignment, across the class."""

    name: str
    out_of: float
    grades: list[Grade]
    answer_to: dict[tuple[str, str], str]  # from notebook and marked cell to answer cell

    def in_state(self, state: str) -> list[Grade]:
        return [grade for grade in self.grades if grade.state == state]

    @property
    def late(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.is_late]

    @property
    def to_accept(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.has_copy_to_accept]

    @cached_property
    def totals(self) -> list[float]:
        return [grade.total for grade in self.grades if grade.total is not None]

    @property
    def histogram(self) -> list[int]:
        shares = (round(total * BINS / (self.out_of or 1), 6) for total in self.totals)
        counts = Counter(min(int(share), BINS - 1) for share in shares)
        return [counts[index] for index in range(BINS)]

    @cached_property
    def items(self) -> list[Item]:
        items: dict[tuple[str, str], Item] = {}
        earned: dict[str, float] = defaultdict(float)  # lateness says nothing about an exercise
        # An exercise's mark tells what to reteach even while another, or the time, is open.
        counted = [
            g for g in self.grades if g.notebooks and not any(n.is_held for n in g.notebooks)
        ]
        for grade in counted:
            for notebook in grade.notebooks:
                for mark in notebook.marks:
                    if mark.score is None or mark.is_outdated:
                        continue
                    key, name = (notebook.name, mark.exercise.cell), mark.exercise.name
                    if key not in items:
                        items[key] = Item(self.name, name, len(counted))
                    answer = notebook.answers.get(self.answer_to.get(key, name), "")
                    items[key].marked.append(Attempt(grade.student, mark, answer))
                    earned[grade.student] += mark.score
        for item in items.values():
            own = [each.mark.score or 0 for each in item.marked]
            rest = [round(earned[each.student] - (each.mark.score or 0), 6) for each in item.marked]
            if len(set(own)) > 1 and len(set(rest)) > 1:
                item.discrimination = statistics.correlation(own, rest)
        return list(items.values())


def urgency(item: Item) -> tuple[float, int]:
    """Rank by the share of the class that lost marks, and then by the commonest mistake.

    The share is of the whole class, because blank written answers get their 0 before the rest.
    """
    share = (len(item.marked) - item.states["right"]) / item.class_size
    return share, item.mistakes[0].students if item.mistakes else 0


def report_page(term: Term, assignment: str | None) -> str:
    """The report on one assignment, or on all that have been handed in."""
    if assignment:
        term.require_assignment(assignment)
    sections = []
    for name, grades in term.handed_in([assignment] if assignment else []).items():
        answer_to = {
            (master.name, cell.grade_id): (cell.answer or cell).grade_id
            for master in load_masters(term.course, [name])
            for cell in master.marked
        }
        sections.append(Section(name, term.store(name).out_of, list(grades.values()), answer_to))
    if not sections:
        raise CannotRun(f"{assignment or 'The course'} has no marks yet: nothing is handed in.")
    missed = [item for each in sections for item in each.items if item.share_missed]
    students = term.gradebook.students
    return TEMPLATES.get_template("report.html.j2").render(
        title=term.course.settings.title or term.course.root.name,
        assignments=sections,
        names={s.id: " ".join(filter(None, (s.first_name, s.last_name))) for s in students},
        reteach=sorted(missed, key=urgency, reverse=True)[:TO_RETEACH],
        statistics=statistics,
    )
