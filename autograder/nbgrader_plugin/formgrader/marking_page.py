"""The formgrader's page for marking one notebook: inert, with its grade and its mark scheme."""

import functools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import escape
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.server_extensions.formgrader.base import BaseHandler
from sqlalchemy import select

from autograder.files import files_under
from autograder.gradebook.folders import SECRET, TIMESTAMP, folder_of
from autograder.gradebook.grade import Reason
from autograder.gradebook.tables import RESULTS
from autograder.nbgrader_plugin.opening import open_term
from autograder.notebook.master import CODE_FILE, DATA_FILE, Master, MasterCell, load_master
from autograder.reports.markup import TEMPLATES, cell_prose, images_in, output_html

# The maths is MathML already. The page's keyboard shortcuts wait to hear that MathJax has finished.
NO_MATHJAX = """{% macro mathjax() %}
<script>
var MathJax = {Hub: {Startup: {signal: {Interest: (listener) => setTimeout(listener, 0, "End")}}}};
</script>
<style>
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math",
  "DejaVu Math TeX Gyre", math }
.output_stream pre { white-space: pre-wrap }
.output_stderr pre { background: #fdeceb }
</style>
{% endmacro %}"""
NOTEBOOK_START = 'id="notebook-container">'


class InertExporter(HTMLExporter):
    """Cleans all that a student wrote, since the page opens under the instructor's login."""

    def default_filters(self) -> Iterator[tuple[str, Any]]:
        yield from super().default_filters()  # type: ignore[no-untyped-call]
        # Run after cleaning, this one would turn "files/javascript:" into a live link.
        yield "strip_files_prefix", lambda html: html

    @jinja2.pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        attachments, images = context["cell"].get("attachments"), context["resources"]["images"]
        return str(cell_prose(source, attachments, images))

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **options: Any) -> Any:
        for name in ("student", "first_name", "last_name", "notebook_path"):
            resources[name] = resources[name] and str(escape(resources[name]))
        resources["images"] = images_in(Path(resources["metadata"]["path"]))
        nb.cells = list(with_notes(nb.cells, resources["notes"]))
        for cell in nb.cells:
            if cell.cell_type == "raw":
                cell.update(cell_type="markdown", source=textwrap.indent(cell.source, "    "))
            for output in cell.get("outputs", ()):
                if "data" in output:
                    output.update(data={"text/html": str(output_html(output))}, metadata={})
        return super().from_notebook_node(nb, resources, **options)


@functools.cache
def inert_exporter(stock: HTMLExporter) -> InertExporter:
    loader = jinja2.DictLoader({"mathjax.html.j2": NO_MATHJAX})
    return InertExporter(config=stock.config, extra_loaders=[loader])  # type: ignore[no-untyped-call]


def marking_page(handler: BaseHandler, filename: str, resources: dict[str, Any]) -> str:
    assignment, student, name = (resources[k] for k in ("assignment_id", "student", "notebook_id"))
    with open_term(handler.api) as term:
        grade = term.grades(assignment, [student])[student]
        model_answers = term.store(assignment).model_answers(resources["submission_id"])
    work = marked_work(handler, resources["submission_id"])
    source = folder_of(handler.coursedir, "source", assignment) / f"{name}.ipynb"
    master = load_master(source, assignment) if source.exists() else None
    resources["notes"] = notes_for_marker(master, model_answers) if master else {}
    exporter = inert_exporter(handler.settings["nbgrader_exporter"])
    html, _ = exporter.from_filename(filename, resources=resources)
    not_work = {TIMESTAMP, SECRET, f"{name}.ipynb", *(master.given_files() if master else ())}
    if master and master.has_practice:
        not_work |= {CODE_FILE, DATA_FILE}
    banner = TEMPLATES.get_template("banner.html.j2").render(
        grade=grade,
        work=work,
        is_routine=grade.reasons in ((), (Reason.WRITTEN,)),
        held=[each for each in grade.notebooks if each.name == name and each.is_held],
        files=[file for file, _ in files_under(Path(filename).parent) if file not in not_work],
    )
    return str(html).replace(NOTEBOOK_START, NOTEBOOK_START + banner, 1)


def marked_work(handler: BaseHandler, notebook_id: str) -> str | None:
    """The digest of the copy whose marks this submitted notebook holds."""
    query = select(RESULTS.c.work_digest).where(RESULTS.c.id == notebook_id)
    digest: str | None = handler.gradebook.db.scalar(query)
    return digest


def notes_for_marker(master: Master, model_answers: dict[str, str]) -> dict[str, str]:
    """The Markdown to show under each marked cell, by grade id. Only the staff see it."""
    notes = {}
    for cell in master.marked:
        parts = []
        if cell.is_answer:
            parts.append(f"**Mark scheme**\n\n{scheme_of(cell)}")
        if cell.name in model_answers:
            parts.append(f"**Right values on this student's paper:** `{model_answers[cell.name]}`")
        if parts:
            notes[cell.grade_id] = textwrap.indent("\n\n".join(parts), "> ", lambda line: True)
    return notes


def scheme_of(answer: MasterCell) -> str:
    text = re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", answer.solution)
    return textwrap.indent(text, "    ") if answer.cell_type == "code" else text


def with_notes(cells: list[NotebookNode], notes: dict[str, str]) -> Iterator[NotebookNode]:
    for cell in cells:
        yield cell
        if note := notes.get(cell.metadata.get("nbgrader", {}).get("grade_id")):
            yield new_markdown_cell(note)
