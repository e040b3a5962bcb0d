"""What `nbgrader autograde` and the exports say about an assignment's grades."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from autograder.exercise.score import marks
from autograder.gradebook.grade import Grade, Reason, State, last_total
from autograder.gradebook.marks import MarkedNotebook
from autograder.gradebook.store import Store
from autograder.gradebook.term import Term
from autograder.reports.phrases import number
from autograder.reports.terminal import inert

COMMONEST = 5
NOT_ACCEPTED = "another copy counts only if you accept it (see foldlab status)"
REMEDIES = {
    Reason.QUEUED: "Run foldlab hook.",
    Reason.VANISHED: "Put it back with foldlab accept, or run foldlab withdraw.",
    Reason.GROUP_DIFFERS: "Enter the right one in the formgrader.",
    Reason.LATE_UNKNOWN: "Give the time with foldlab received.",
    Reason.BAD_TIMESTAMP: "Give the time with foldlab received.",
}
Notebooks = dict[str, list[MarkedNotebook]]  # by student


def log_summary(
    term: Term, store: Store, grades: list[Grade], before: Notebooks, unchanged: int
) -> None:
    """`before` has the students who were just marked, with their notebooks as they had been."""
    marked = [grade for grade in grades if grade.student in before]
    outcomes = Counter(map(outcome_of, marked))
    counts = {name: outcomes[name] for name in ("marked", "held", "unreadable", "settled by hand")}
    counts |= {"unchanged": unchanged, "late": sum(grade.is_late for grade in grades)}
    lines = [f"{store.name}: {listed(counts)}", states_of(grades, store.out_of)]
    results = [each.result for grade in marked for each in grade.notebooks if each.result]
    slips = Counter(slip for result in results for slip in result.slips())
    lines += [f"Common mistake: {slip} ({count})" for slip, count in slips.most_common(COMMONEST)]
    for grade in marked:
        lines += moves(term, grade, before[grade.student])
    if count := sum(written_answers_left(grade) for grade in grades):
        lines.append(f"Answers to mark by hand in the formgrader: {count}")
    for line in lines:
        term.log.info("%s", inert(line))
    for grade in grades:
        for line in warnings_on(grade):
            term.log.warning("%s", inert(line))


def outcome_of(grade: Grade) -> str:
    if Reason.UNREADABLE in grade.reasons:
        return "unreadable"
    if Reason.HELD in grade.reasons:
        return "held"
    was_held = any(each.result and each.result.status != "graded" for each in grade.notebooks)
    return "settled by hand" if was_held else "marked"


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def states_of(grades: Collection[Grade], out_of: float) -> str:
    states = Counter(grade.state for grade in grades)
    plural = {State.NEEDS_A_PERSON: "need a person"} if states[State.NEEDS_A_PERSON] > 1 else {}
    counts = {plural.get(state, state): states[state] for state in reversed(State)}
    line = f"Grades: {listed(counts) or 'none'}."
    if totals := [grade.total for grade in grades if grade.total is not None]:
        line += f" Mean of the final ones: {marks(statistics.fmean(totals), out_of)}"
    return line


def moves(term: Term, grade: Grade, before: list[MarkedNotebook]) -> Iterator[str]:
    now = {notebook.name: notebook for notebook in grade.notebooks if not notebook.is_held}
    for old in before:
        if old.result and old.name in now:
            was = "held" if old.is_held else number(last_total(grade, old, term.late_rule))
            if was != (total := number(grade.total_of(now[old.name]))):
                remark = "" if grade.state == State.FINAL else " (not final)"
                yield f"Mark moved: {grade.student}, {old.name}: {was} -> {total}{remark}"


def written_answers_left(grade: Grade) -> int:
    every = (mark for notebook in grade.notebooks for mark in notebook.marks)
    return sum(mark.score is None and mark.exercise.status == "manual" for mark in every)


def warnings_on(grade: Grade) -> Iterator[str]:
    student = grade.student
    for notebook in grade.notebooks:
        if notebook.is_held:
            label = "UNREADABLE" if notebook.is_unreadable else "HELD"
            notes, file = " ".join(notebook.notes), f"{notebook.name}.ipynb"
            yield f"{label} {student}: {notes}" + ("" if file in notes else f" (in {file})")
        if cells := ", ".join(mark.exercise.cell for mark in notebook.marks if mark.is_outdated):
            yield f"CHECK {student}: the answer has changed since {cells} got its manual mark."
    for reason in grade.reasons:
        if reason in REMEDIES:
            yield f"CHECK {student}: {reason}. {REMEDIES[reason]}"
    if grade.has_copy_to_accept:
        yield f"CHECK {student}: {NOT_ACCEPTED}."


def left_open(grades: Collection[Grade]) -> list[str]:
    """A line for each thing that the staff have still to do, with the students it concerns."""
    students = defaultdict(list)
    for grade in grades:
        if grade.reasons:
            students[grade.status].append(grade.student)
        if grade.has_copy_to_accept:
            students[NOT_ACCEPTED].append(grade.student)
    return [f"{what}: {', '.join(who)}" for what, who in sorted(students.items())]
