"""The formgrader shows a student's notebook and files under the instructor's login. Disarm them."""

import functools
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from markupsafe import Markup, escape
from nbconvert import HTMLExporter
from nbgrader.server_extensions.formgrader import handlers

from autograder.gradebook.ledger import Ledger
from autograder.reports.markup import cell_prose, images_in, output_html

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
BANNER = Markup('<div class="alert alert-danger"><b>%s: a person must mark this.</b> %s</div>')


class InertExporter(HTMLExporter):
    def default_filters(self) -> Iterator[tuple[str, Any]]:
        yield from super().default_filters()  # type: ignore[no-untyped-call]
        # Run after cleaning, this one would turn "files/javascript:" into a live link.
        yield "strip_files_prefix", lambda html: html

    @jinja2.pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        attachments, images = context["cell"].get("attachments"), context["resources"]["images"]
        return str(cell_prose(source, attachments, images))

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        for name in ("student", "first_name", "last_name", "notebook_path"):
            resources[name] = resources[name] and str(escape(resources[name]))
        resources["images"] = images_in(Path(resources["metadata"]["path"]))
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


def marking_page(handler: Any, filename: str, resources: dict[str, Any]) -> tuple[str, Any]:
    """nbgrader's page for a submission, under the reason if it is held."""
    exporter = inert_exporter(handler.settings["nbgrader_exporter"])
    html, resources = exporter.from_filename(filename, resources=resources)
    gradebook = handler.gradebook
    ledger = Ledger(gradebook, gradebook.find_assignment(resources["assignment_id"]))
    for marking in ledger.markings([resources["submission_id"]]):
        if marking.result.status != "graded":
            banner = BANNER % (marking.result.status.capitalize(), " ".join(marking.result.notes))
            html = html.replace(NOTEBOOK_START, NOTEBOOK_START + str(banner), 1)
    ledger.db.commit()
    return html, resources


def disarm() -> None:
    """No setting reaches these handlers, and a server may meet this course after it has started."""
    handlers.SubmissionHandler.exporter = property(
        lambda handler: SimpleNamespace(from_filename=functools.partial(marking_page, handler))
    )
    handlers.SubmissionFilesHandler.content_security_policy = (
        "sandbox; default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
    )
