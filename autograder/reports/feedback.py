"""A student's feedback page: their marks, then their notebook without what only staff may see."""

import re
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from autograder.notebook.files import Cell
from autograder.notebook.master import GUARD
from autograder.reports.copies import Copy
from autograder.reports.markup import TEMPLATES, cell_prose, output_html, preformatted


class Shown(NamedTuple):
    grade_id: str
    is_answer: bool
    content: Markup
    outputs: list[Markup]
    is_muted: bool  # what it printed could tell of a hidden test


def feedback_page(
    title: str,
    copy: Copy,
    cells: list[Cell],
    others: list[Cell],
    staff_only: re.Pattern[str],
    images: dict[str, Path],
) -> str:
    """`others` are the cells of the assignment's other notebooks, which share files with this."""
    shown = []
    # Once a hidden assert has run beside the student's code, any output could quote it.
    is_muted = any(has_hidden_asserts(cell, staff_only) for cell in others)
    for cell in cells:
        is_muted |= has_hidden_asserts(cell, staff_only)
        shown.append(shown_as(cell, staff_only.sub("", cell.source), images, is_muted))
    # Work that could not be looked at has the blank notebook in its place.
    is_seen = copy.status == "graded" or any(m.exercise.status != "error" for m in copy.marks)
    return TEMPLATES.get_template("feedback.html.j2").render(
        title=title,
        copy=copy,
        cells=shown if is_seen else [],
        marks={mark.exercise.cell: mark for mark in copy.marks},
        answers={cell.grade_id for cell in shown if cell.is_answer},
        muted={cell.grade_id for cell in shown if cell.is_muted},
    )


def has_hidden_asserts(cell: Cell, staff_only: re.Pattern[str]) -> bool:
    return cell.is_code and GUARD not in cell.source and bool(staff_only.search(cell.source))


def shown_as(cell: Cell, source: str, images: dict[str, Path], is_muted: bool) -> Shown:
    if cell.cell_type == "markdown":
        content = cell_prose(source, cell.attachments, images)
    else:
        content = preformatted(source.rstrip())
    # A guarded cell's output is its verdict, which the page gives from the gradebook instead.
    outputs = [] if is_muted or GUARD in cell.source else list(map(output_html, cell.outputs or []))
    role = cell.nbgrader
    return Shown(role.get("grade_id", ""), bool(role.get("solution")), content, outputs, is_muted)
