"""A student's feedback page: their marks, then their notebook without what only staff may see."""

import functools
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from autograder.gradebook.grade import Grade
from autograder.notebook.files import Cell
from autograder.notebook.master import GUARD, Master
from autograder.reports.markup import TEMPLATES, cell_prose, output_html, preformatted

HEADING = re.compile(r"^#+ ", re.MULTILINE)


class Shown(NamedTuple):
    grade_id: str
    is_answer: bool
    content: Markup
    outputs: list[Markup]
    is_muted: bool  # what it printed could tell of a hidden test


def feedback_page(
    title: str,
    name: str,
    grade: Grade,
    cells: list[Cell],
    others: list[Cell],
    master: Master | None,
    staff_only: re.Pattern[str],
    images: dict[str, Path],
) -> str:
    """`others` are the cells of the assignment's other notebooks, which share files with this."""
    notebook = next((each for each in grade.notebooks if each.name == name), None)
    marks = {mark.exercise.cell: mark for mark in notebook.marks} if notebook else {}
    # Work that could not be looked at has the blank notebook in its place.
    if notebook is None or (marks and all(m.exercise.status == "error" for m in marks.values())):
        cells = []
    has_pictures = master is not None and any(cell.is_picture for cell in master.cells)
    if master and has_pictures:
        cells = list(without_pictures(cells, master))
    shown = []
    # Once a hidden assert has run beside the student's code, any output could quote it.
    is_muted = any(has_hidden_asserts(cell, staff_only) for cell in others)
    for cell in cells:
        is_muted |= has_hidden_asserts(cell, staff_only)
        shown.append(shown_as(cell, staff_only.sub("", cell.source), images, is_muted))
    return TEMPLATES.get_template("feedback.html.j2").render(
        title=title,
        name=name,
        grade=grade,
        stamp=stamp_of(grade),
        notebook=notebook,
        cells=shown,
        has_pictures=has_pictures,
        marks=marks,
        answers={cell.grade_id for cell in shown if cell.is_answer},
        muted={cell.grade_id for cell in shown if cell.is_muted},
    )


def stamp_of(grade: Grade) -> str:
    """A hash of the grade that a page was made from."""
    scores = [[mark.score for mark in notebook.marks] for notebook in grade.notebooks]
    facts = grade.status, grade.total, grade.copy and grade.copy.digest, scores
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def is_page_of(grade: Grade, page: Path) -> bool:
    """False if foldlab made the page from another grade. One that the staff made passes."""
    text = page.read_text(errors="replace")
    return stamp_of(grade) in text or '<div id="total">' not in text


def without_pictures(cells: list[Cell], master: Master) -> Iterator[Cell]:
    """Leave out the pictures, which marking does not draw, and the lesson that speaks of them."""
    questions = questions_in(master)
    for cell in cells:
        given = master.match_by_label(cell)
        is_lesson = not (given or cell.is_code) and cell.source.strip() in master.free_cells
        if is_lesson and cell.source in questions:
            yield Cell("markdown", questions[cell.source], attachments=cell.attachments)
        elif given and given.is_guarded:  # its examples speak of them too; its verdict stays
            yield replace(cell, source="", outputs=[])
        elif not (is_lesson or (given and given.is_picture)):
            yield cell


@functools.lru_cache(maxsize=16)
def questions_in(master: Master) -> dict[str, str]:
    """For each Markdown cell that leads up to an answer: its text from its last heading on."""
    questions, text = {}, ""
    for cell in master.source_cells:
        if cell.nbgrader.get("solution"):
            start = max((heading.start() for heading in HEADING.finditer(text)), default=0)
            questions[text] = text[start:]
        elif not cell.is_code:
            text = cell.source
    return questions


def has_hidden_asserts(cell: Cell, staff_only: re.Pattern[str]) -> bool:
    return cell.is_code and GUARD not in cell.source and bool(staff_only.search(cell.source))


def shown_as(cell: Cell, source: str, images: dict[str, Path], is_muted: bool) -> Shown:
    if cell.cell_type == "markdown":
        content = cell_prose(source, cell.attachments, images)
    else:
        content = preformatted(source.rstrip()) if source.strip() else Markup()
    # A guarded cell's output is its verdict, which the page gives from the gradebook instead.
    outputs = [] if is_muted or GUARD in cell.source else list(map(output_html, cell.outputs or []))
    flags = cell.nbgrader
    return Shown(flags.get("grade_id", ""), bool(flags.get("solution")), content, outputs, is_muted)
