"""A student's feedback page: their marks, then their notebook without what only staff may see."""

import re
from collections.abc import Iterator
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
    title: str, copy: Copy, cells: list[Cell], staff_only: re.Pattern[str], images: dict[str, Path]
) -> str:
    shown = list(shown_cells(cells, staff_only, images))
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


def shown_cells(
    cells: list[Cell], staff_only: re.Pattern[str], images: dict[str, Path]
) -> Iterator[Shown]:
    """Once a hidden assert has run beside the student's code, any later output could quote it."""
    is_muted = False
    for cell in cells:
        source, is_guarded = staff_only.sub("", cell.source), False
        if source != cell.source and cell.is_code:
            is_guarded = GUARD in cell.source
            is_muted |= not is_guarded
        content = (
            cell_prose(source, cell.attachments, images)
            if cell.cell_type == "markdown"
            else preformatted(source.rstrip())
        )
        outputs = [] if is_muted or is_guarded else list(map(output_html, cell.outputs or []))
        role = cell.nbgrader
        yield Shown(
            role.get("grade_id", ""), bool(role.get("solution")), content, outputs, is_muted
        )
