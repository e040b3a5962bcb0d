"""The class report: what to reteach, how each exercise did, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from autograder.exercise.score import Exercise
from autograder.reports.copies import Copy, Mark
from autograder.reports.markup import TEMPLATES

BINS = 10
TO_RETEACH = 3


class Mistake(NamedTuple):
    students: int
    exercise: Exercise  # of the student whose answer is the example
    example: str


@dataclass
class Item:
    """One exercise, across the students who have a mark for it."""

    assignment: str
    name: str
    answer: str  # the grade id of its answer cell
    class_size: int
    marked: list[tuple[Copy, Mark]] = field(default_factory=list)
    discrimination: float | None = None

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(mark.state for _, mark in self.marked)

    @property
    def share_missed(self) -> float:
        return 1 - self.states["right"] / len(self.marked)

    @property
    def mean(self) -> float:
        return statistics.fmean(mark.score or 0 for _, mark in self.marked)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """By slip, or else by behaviour; commonest first, each with its shortest answer."""
        groups = defaultdict(list)
        for copy, mark in self.marked:
            found = mark.exercise
            if mark.state in ("partial", "wrong") and found.is_wrong:
                key = found.slip or found.behaviour or found.message
                groups[key].append((found, copy.answers.get(self.answer, "")))
        return [
            Mistake(len(group), *min(group, key=lambda pair: len(pair[1])))
            for group in sorted(groups.values(), key=len, reverse=True)
        ]


@dataclass
class Results:
    """One assignment, across the class. Held work is in none of its figures."""

    name: str
    copies: list[Copy]
    answer_to: dict[tuple[str, str], str]  # from notebook and marked cell to answer cell
    missing: list[str]
    unmarked: list[str]  # handed in, but not yet autograded

    @cached_property
    def held(self) -> list[Copy]:
        return [copy for copy in self.copies if copy.is_held]

    @cached_property
    def counted(self) -> list[Copy]:
        held = {copy.student for copy in self.held}
        return [copy for copy in self.copies if copy.student not in held]

    @cached_property
    def late(self) -> list[Copy]:
        return list({copy.student: copy for copy in self.copies if copy.late_by}.values())

    @cached_property
    def by_hand(self) -> int:
        return sum(m.score is None or m.is_outdated for copy in self.counted for m in copy.marks)

    @cached_property
    def out_of(self) -> float:
        return sum({copy.notebook: copy.max_score for copy in self.copies}.values())

    @cached_property
    def totals(self) -> list[float]:
        totals: dict[str, float] = defaultdict(float)
        for copy in self.counted:
            totals[copy.student] += copy.score
        return list(totals.values())

    @property
    def histogram(self) -> list[int]:
        shares = (round(total * BINS / (self.out_of or 1), 6) for total in self.totals)
        counts = Counter(min(int(share), BINS - 1) for share in shares)
        return [counts[index] for index in range(BINS)]

    @cached_property
    def items(self) -> list[Item]:
        items: dict[tuple[str, str], Item] = {}
        earned: dict[str, float] = defaultdict(float)  # lateness says nothing about an exercise
        size = len(self.totals)
        for copy in self.counted:
            for mark in copy.marks:
                if mark.score is not None:
                    key, name = (copy.notebook, mark.exercise.cell), mark.exercise.name
                    if key not in items:
                        items[key] = Item(self.name, name, self.answer_to.get(key, name), size)
                    items[key].marked.append((copy, mark))
                    earned[copy.student] += mark.score
        for item in items.values():
            own = [mark.score or 0 for _, mark in item.marked]
            rest = [round(earned[c.student] - (m.score or 0), 6) for c, m in item.marked]
            if len(set(own)) > 1 and len(set(rest)) > 1:
                item.discrimination = statistics.correlation(own, rest)
        return list(items.values())


def urgency(item: Item) -> tuple[float, int]:
    """By the share of the whole class, since of written answers the blank ones are marked first.

    Of two equally hard exercises, the one with a shared mistake has more to teach.
    """
    share = (len(item.marked) - item.states["right"]) / item.class_size
    return share, item.mistakes[0].students if item.mistakes else 0


def report_page(title: str, assignments: list[Results], names: dict[str, str]) -> str:
    missed = [item for each in assignments for item in each.items if item.share_missed]
    return TEMPLATES.get_template("report.html.j2").render(
        title=title,
        assignments=assignments,
        names=names,
        reteach=sorted(missed, key=urgency, reverse=True)[:TO_RETEACH],
        statistics=statistics,
    )
