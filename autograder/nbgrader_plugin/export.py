"""`nbgrader export`: its own columns, with a blank wherever the grade is not final."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from autograder.gradebook.grade import Grade
from autograder.gradebook.store import without_zone
from autograder.nbgrader_plugin.opening import open_term
from autograder.reports.summary import left_open
from autograder.reports.tables import as_csv
from autograder.reports.terminal import inert

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        rows: list[list[object]] = [list(COLUMNS)]
        names = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        with open_term(self.parent) as term:
            for assignment in (
                term.stored_assignments() if self.assignment else term.assignment_names()
            ):
                if not is_wanted(assignment, self.assignment):
                    continue
                due = without_zone(term.deadlines(assignment).due())
                out_of = term.store(assignment).out_of
                everyone = term.grades(assignment).values()
                grades = [grade for grade in everyone if is_wanted(grade.student, self.student)]
                for grade in grades:
                    time = without_zone(grade.copy.received) if grade.copy else None
                    who = [grade.student, *names.get(grade.student, [None] * 3)]
                    rows.append([assignment, due, time, *who, *scores_of(grade), out_of])
                for line in left_open(grades):
                    self.log.warning("%s, %s", assignment, inert(line))
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        destination.write_bytes(as_csv(rows).encode())


def is_wanted(name: str, wanted: list[object]) -> bool:
    return not wanted or name in map(str, wanted)


def scores_of(grade: Grade) -> list[float | None]:
    return [None] * 3 if grade.total is None else [grade.points, grade.penalty, grade.total]
