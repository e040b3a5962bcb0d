"""`nbgrader export`: its own columns, with a blank wherever there is no mark to give."""

from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.totals import ABSENT, MARKED, Total, totals_of
from autograder.reports.terminal import inert
from autograder.sheets import as_csv

COLUMNS = """assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score"""


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        rows: list[list[Any]] = [[*COLUMNS.split()]]
        names = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            totals = totals_of(self.parent, Ledger(gradebook, assignment))
            heading, out_of = [assignment.name, assignment.duedate], assignment.max_score
            everyone = [*names, *sorted(totals.keys() - names)]
            wanted = [s for s in everyone if not self.student or s in map(str, self.student)]
            for student in wanted:
                total = totals.setdefault(student, Total())
                marks = [total.raw, total.penalty, total.score] if total.has_number else [None] * 3
                who = [student, *names.get(student, [None] * 3)]
                rows.append([*heading, total.timestamp, *who, *marks, out_of])
            for state in sorted({totals[student].state for student in wanted} - {MARKED, ABSENT}):
                students = ", ".join(s for s in wanted if totals[s].state == state)
                self.log.warning("%s, %s: %s", assignment.name, state, inert(students))
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        destination.write_bytes(as_csv(rows).encode())
