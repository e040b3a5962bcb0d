"""Notebook content as HTML that can neither run script nor reach the network."""

import base64
import contextlib
import functools
import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
import math_core
import mistune
import nh3
from markupsafe import Markup, escape
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import MarkdownWithMath

from autograder.files import files_under
from autograder.reports.phrases import lateness_of, number

Images = tuple[tuple[str, str], ...]  # each image's name in the text, and its data: address
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg")
LONGEST_PROSE = 20_000  # Markdown takes quadratic time on some text, so more is shown as typed
# Thousands of nested braces, typed or made by a macro, overflow the converter's stack.
LONGEST_FORMULA = 1_000
MACRO = re.compile(r"\\\w*(def|command|environment|Declare)")
TEX = math_core.LatexToMathML(allow_unreliable_rendering=True)
MATHML_TAGS = {
    "math", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded", "mphantom",
    "mprescripts", "mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup",
    "mtable", "mtd", "mtext", "mtr", "munder", "munderover",
}  # fmt: skip
MATHML_ATTRIBUTES = {
    "accent", "accentunder", "display", "displaystyle", "form", "linethickness", "lspace",
    "mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy",
    "style", "symmetric", "width",
}  # fmt: skip
STYLES = {"color", "justify-items", "padding-left", "padding-right", "text-align", "width"}
PICTURE = Markup('<img alt="A picture" src="%s">')


class WithMathML(mistune.HTMLRenderer):
    def inline_math(self, tex: str, is_block: bool = False) -> str:
        if len(tex) <= LONGEST_FORMULA and not MACRO.search(tex):
            with contextlib.suppress(math_core.LatexError):
                return TEX.convert_with_local_state(tex, displaystyle=is_block)
        return f"<code>{escape(tex)}</code>"

    def block_math(self, tex: str) -> str:
        return self.inline_math(tex, is_block=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


# This passes raw HTML and any link through. `cleaned` sanitizes the result.
MARKDOWN = MarkdownWithMath(renderer=WithMathML(escape=False, allow_harmful_protocols=True))


@functools.lru_cache(maxsize=1024)  # most of a notebook is the same for the whole class
def prose(source: str, images: Images = ()) -> Markup:
    """Render Markdown, with its formulas, as sanitized HTML."""
    if len(source) > LONGEST_PROSE:
        return preformatted(source)
    return cleaned(MARKDOWN.render(source), images)


def cleaned(html: str, images: Images = ()) -> Markup:
    """Sanitize HTML: remove scripts, unsafe links, and images that are not embedded."""

    def only_embedded(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            value = dict(images).get(unquote(value).removeprefix("./"), value)
            return value if value.startswith("data:image/") else None
        return value if attribute != "href" or re.match("https?:|mailto:", value) else None

    return Markup(
        nh3.clean(
            html,
            tags=nh3.ALLOWED_TAGS | MATHML_TAGS,
            attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATHML_TAGS, MATHML_ATTRIBUTES),
            filter_style_properties=STYLES,
            attribute_filter=only_embedded,
            url_schemes={"attachment", "data", "http", "https", "mailto"},
        )
    )


def preformatted(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(strip_ansi(text))


def cell_prose(source: str, attachments: Any, files: dict[str, Path]) -> Markup:
    """Render a Markdown cell, embedding the images that are pasted in it or lie beside it."""
    pasted = [
        (f"attachment:{name}", f"data:{kind};base64,{joined(data[kind])}")
        for name, data in (attachments or {}).items()
        for kind in IMAGE_TYPES
        if kind in data
    ]
    named = [(name, embedded(name, files[name].read_bytes())) for name in files if name in source]
    return prose(source, (*pasted, *named))


def output_html(output: dict[str, Any]) -> Markup:
    """Render a cell's output in the richest of its formats that is safe to show."""
    data = {kind: joined(content) for kind, content in output.get("data", {}).items()}
    if kind := next((kind for kind in IMAGE_TYPES if kind in data), None):
        return PICTURE % f"data:{kind};base64,{data[kind]}"
    if "image/svg+xml" in data:
        return PICTURE % embedded("picture.svg", data["image/svg+xml"].encode())
    if "text/html" in data:
        return cleaned(data["text/html"])
    if text := data.get("text/markdown") or data.get("text/latex"):
        return prose(text)
    trace = "\n".join(map(str, output.get("traceback", ())))
    return preformatted(trace or data.get("text/plain") or joined(output.get("text", "")))


def joined(text: Any) -> str:
    """Join text that a notebook stores as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else str(text)


def embedded(name: str, content: bytes) -> str:
    """Return a file's content as a data: URL."""
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(content).decode()}"


def images_in(folder: Path) -> dict[str, Path]:
    return {name: path for name, path in files_under(folder) if name.lower().endswith(SUFFIXES)}


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("autograder.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"prose": prose, "number": number, "lateness": lateness_of}
