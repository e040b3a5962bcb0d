"""Grades as CSV tables in which no student's text can run as a formula."""

import csv
import io
import re

from autograder.gradebook.grade import Grade


def by_exercise(grades: dict[str, dict[str, Grade]]) -> str:
    """A row for each student and a column for each exercise, from each assignment's grades."""
    students = sorted({student for by_student in grades.values() for student in by_student})
    header: list[object] = ["student_id"]
    rows: dict[str, list[object]] = {student: [student] for student in students}
    for assignment, by_student in grades.items():
        scores = {student: scores_in(grade) for student, grade in by_student.items()}
        columns = list(dict.fromkeys(column for each in scores.values() for column in each))
        header += [f"{assignment}/{name}" for name in (*columns, "late_penalty", "total", "status")]
        for student, row in rows.items():
            grade = by_student.get(student) or Grade(student)
            if grade.total is None:
                row += [None] * (len(columns) + 2)
            else:
                row += [*map(scores[student].get, columns), grade.penalty, grade.total]
            row.append(grade.status)
    return as_csv([header, *rows.values()])


def scores_in(grade: Grade) -> dict[str, float | None]:
    """By exercise. If there are several notebooks, the notebook's name comes first."""
    scores: dict[str, float | None] = {}
    for notebook in grade.notebooks:
        prefix = f"{notebook.name}/" if len(grade.notebooks) > 1 else ""
        scores |= {prefix + mark.exercise.name: mark.score for mark in notebook.marks}
    return scores


def as_csv(rows: list[list[object]]) -> str:
    out = io.StringIO()
    safe = [[defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    csv.writer(out, lineterminator="\n").writerows(safe)
    return out.getvalue()


def defused(text: str) -> str:
    """Put `'` before anything that would start a formula, whether cells split on `,` or `;`."""
    one_line = re.sub(r"[\t\r\n]", " ", text)
    return re.sub(r"""(^|;)(?=[\s"]*[=+@-])""", r"\1'", one_line)
