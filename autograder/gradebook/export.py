"""`nbgrader export`: its own columns, with a blank wherever there is no mark to give."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from autograder.gradebook.totals import ABSENT, MARKED, Total, totals_of
from autograder.reports.terminal import inert
from autograder.sheets import as_csv

COLUMNS = """assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score"""


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        rows: list[list[Any]] = [[*COLUMNS.split()]]
        wanted = set(map(str, self.student))
        names = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            totals, by_state = totals_of(self.parent, gradebook, assignment), defaultdict(list)
            heading, out_of = [assignment.name, assignment.duedate], assignment.max_score
            for student in [*names, *sorted(totals.keys() - names)]:
                if not wanted or student in wanted:
                    total = totals.get(student) or Total()
                    marks = [total.raw, total.penalty, total.score]
                    who = [student, *names.get(student, [None] * 3)]
                    marks_or_blanks = marks if total.has_number else [None] * 3
                    rows.append([*heading, total.timestamp, *who, *marks_or_blanks, out_of])
                    by_state[total.state].append(student)
            for state, students in by_state.items():
                if state not in (MARKED, ABSENT):
                    self.log.warning(
                        "%s, %s: %s", assignment.name, state, inert(", ".join(students))
                    )
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        destination.write_bytes(as_csv(rows).encode())
