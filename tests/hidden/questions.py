"""What the exam's questions share: how one is marked, and how its variants are drawn and vetted."""

import json
import random
import runpy
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from autograder.marking.kit import Hold, Slip, Wrong, floats, parts, seeded, show

ROOT = Path(__file__).parents[2]
paper = SimpleNamespace(**runpy.run_path(str(ROOT / "source/07_exam/paper.py")))

VARIANTS = 199  # of each question; paper.py needs a prime
TOLERANCE = 0.006  # right answers are whole hundredths, but a carried value may need rounding
LARGEST_ANSWER = 2000
MOST_DRAWS = 50_000


def same(got, want):
    return all(abs(mine - theirs) <= TOLERANCE for mine, theirs in zip(got, want, strict=True))


def key(numbers):
    return tuple(round(number, 2) for number in numbers)


def is_trivial(numbers):
    """Mostly 0 and ±1, which leave no work to do."""
    return 2 * sum(abs(number) in (0, 1) for number in key(numbers)) > len(numbers)


@dataclass
class Sheet:
    """One question with one paper's numbers."""

    question: type
    p: SimpleNamespace

    @cached_property
    def a(self):
        return tuple(self.question.part_a(self.p))

    @cached_property
    def b(self):
        return self.after(self.a)

    def after(self, a):
        return tuple(self.question.part_b(self.p, a))

    def read(self, value, part):
        """The student's numbers for one part. A gap in the other part does not spoil them."""
        size, place = len(self.a) + len(self.b), len(self.a)
        where = slice(place) if part == "a" else slice(place, size)
        try:
            return floats(value, (size,))[where].tolist()
        except Wrong:
            return floats(parts(value, size)[where], (None,), f"part ({part})").tolist()

    def follows(self, a, b):
        """Part (b) was properly worked from the student's own part (a)."""
        is_filler = is_trivial(a) or is_trivial(b) or len({*a, *b}) == 1
        return not is_filler and same(b, self.after(a))

    def own_a(self, value):
        try:
            return self.read(value, "a")
        except Wrong:
            return self.a

    def earns_b(self, value):
        b = self.read(value, "b")
        return same(b, self.b) or self.follows(self.own_a(value), b)


def sheet_of(question, student_id):
    return Sheet(question, SimpleNamespace(**paper.numbers(student_id, question.name)))


@cache
def table_problem():
    released = ROOT / "assignments" / paper.TABLE.parent.name / paper.TABLE.name
    if not paper.TABLE.exists():
        return f"source/ has no {paper.TABLE.name}; run foldlab build"
    if released.exists() and released.read_text("utf-8") != paper.TABLE.read_text("utf-8"):
        return f"{paper.TABLE.name} in source/ is not the one that was released in assignments/"
    return ""


def id_problem(typed, filed):
    if not typed:
        return "it has answers, but student_id holds no id"
    if filed is not None and paper.plain_id(filed) != typed:
        return f"it was sat as {show(typed, 60)}, but is filed under {show(filed, 60)}"
    return ""


class Question:
    """Two parts with equal marks. A question gives its `name`, its slips and three functions.

    draw(rng)     the numbers, as a list of one dict, or of two if the parts stand alone; or None
    part_a(p)     the right values of part (a)
    part_b(p, a)  those of part (b), given part (a)'s, which may be arrays of many papers' values
    """

    @pytest.fixture
    def sheet(self, answer, student, earlier):
        typed = paper.plain_id(earlier("student_id"))
        if problem := table_problem() or id_problem(typed, student):
            assert answer.found is not ..., "it is not answered"
            raise Hold(problem)
        return sheet_of(type(self), typed)

    def test_part_a(self, answer, sheet):
        """Part (a) is right."""
        is_right = same(sheet.read(answer.value, "a"), sheet.a)
        assert is_right, f"part (a) is not right{remark_on_b(sheet, answer.value)}"

    def test_part_b(self, answer, sheet):
        """Part (b) is right, or follows from the student's part (a)."""
        assert sheet.earns_b(answer.value), "part (b) is not right"


def remark_on_b(sheet, value):
    try:
        if not sheet.earns_b(value):
            return ", and nor is part (b)"
    except Wrong:
        return ""
    is_carried = not same(sheet.read(value, "b"), sheet.b)
    return ". Part (b) follows from your values, and keeps its mark" * is_carried


def slip_in_a(mistake):
    """`mistake(p)` gives a wrong part (a), from which the student goes on correctly."""

    def whole(sheet):
        a = mistake(sheet.p)
        return *a, *sheet.after(a)

    def fits(got, sheet):
        return same(sheet.read(got, "a"), mistake(sheet.p))

    return as_slip(mistake, whole, fits, "a")


def slip_in_b(mistake):
    """`mistake(p, a)` gives a wrong part (b)."""

    def whole(sheet):
        return *sheet.a, *mistake(sheet.p, sheet.a)

    def fits(got, sheet):
        slipped = mistake(sheet.p, sheet.own_a(got))
        return not sheet.earns_b(got) and same(sheet.read(got, "b"), slipped)

    return as_slip(mistake, whole, fits, "b")


def as_slip(mistake, whole, fits, part):
    whole.__name__, whole.__doc__, whole.part = mistake.__name__, mistake.__doc__, part
    return Slip(whole, when=fits)


def is_fair(sheet, slips):
    """Short answers; each slip is wrong in its own way, and costs only its own part."""
    a, b = sheet.a, sheet.b
    if not all(1.5 < abs(n) < LARGEST_ANSWER and abs(n - round(n, 2)) < 1e-9 for n in a + b):
        return False
    seen = {("a", key(a)), ("b", key(b))}
    for wrong in slips:
        value = wrong(sheet)
        its_a, its_b = value[: len(a)], value[len(a) :]
        if wrong.part == "a" and not (same(its_b, b) or sheet.follows(its_a, its_b)):
            return False
        seen.add((wrong.part, key(its_a if wrong.part == "a" else its_b)))
    return len(seen) == 2 + len(slips)


def fair_draws(question):
    """Fair variants, no two of which have the same answer to either part."""
    rng = random.Random(int(seeded(question.name).integers(2**63)))
    slips = [member.function for member in vars(question).values() if isinstance(member, Slip)]
    taken_a, taken_b = set(), set()
    for drawn in filter(None, (question.draw(rng) for _ in range(MOST_DRAWS))):
        sheet = Sheet(question, SimpleNamespace(**(drawn[0] | drawn[-1])))
        if key(sheet.a) not in taken_a and key(sheet.b) not in taken_b and is_fair(sheet, slips):
            taken_a.add(key(sheet.a))
            taken_b.add(key(sheet.b))
            yield drawn, sheet


def variants_of(question):
    """Of those, ones whose answers do not even follow through on each other's papers."""
    draws, found = fair_draws(question), []
    while more := list(islice(draws, VARIANTS // 2 + 1)):
        found += more
        kept = strangers([sheet for _, sheet in found])
        if len(kept) >= VARIANTS:
            return [found[index][0] for index in kept[:VARIANTS]]
    raise ValueError(f"{question.name} has fewer than {VARIANTS} fair variants: widen its draw")


def strangers(sheets):
    """The places of sheets such that no one's part (b) follows from its part (a) on another."""
    every_a, every_b = np.array([s.a for s in sheets]).T, np.array([s.b for s in sheets]).T
    clash = np.ones((len(sheets), len(sheets)), bool)
    for row, sheet in zip(clash, sheets, strict=True):
        for followed, copied in zip(sheet.after(every_a), every_b, strict=True):
            row &= abs(followed - copied) <= TOLERANCE
    clash, kept = clash | clash.T, []
    for index, row in enumerate(clash):
        if not row[kept].any():
            kept.append(index)
    return kept


def table_of(questions):
    """The text of papers.json, one pool to a line."""
    pools = [
        {"question": question.name, "names": list(pool[0]), "rows": [[*v.values()] for v in pool]}
        for question in questions
        for pool in zip(*variants_of(question), strict=True)
    ]
    return "[\n" + ",\n".join(json.dumps(pool, separators=(",", ":")) for pool in pools) + "\n]\n"


@cache
def trial_rows(number):
    return paper.row_numbers(f"trial{number}")


def ids_covering(name):
    """Ids that between them are given every released variant of a question."""
    unseen = {
        (place, row)
        for place, pool in enumerate(paper.pools())
        if pool["question"] == name
        for row in range(len(pool["rows"]))
    }
    for number in count():
        if not unseen:
            return
        if given := unseen.intersection(enumerate(trial_rows(number))):
            unseen -= given
            yield f"trial{number}"
