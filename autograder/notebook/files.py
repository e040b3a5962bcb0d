"""Read and write notebook files.

This avoids nbformat, which is slow to import and rejects damage that can be repaired.
"""

import json
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

MAX_BYTES = 50_000_000
MAX_CELLS = 2_000
MAX_CODE_CHARACTERS = 1_000_000
MERGE_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
SKIP_TAG = "skip-execution"  # nbclient's


class Unreadable(Exception):
    """The file cannot be read as a notebook. The message says why."""


class Cell(Struct):
    """A notebook cell. Its fields are typed Any because a student's file may hold anything."""

    cell_type: str
    source: Any = ""  # a string, once the cell has been read
    id: Any = None
    metadata: Any = None
    outputs: Any = None
    attachments: Any = None

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"

    @property
    def nbgrader(self) -> dict[str, Any]:
        found = self.metadata.get("nbgrader") if isinstance(self.metadata, dict) else None
        return found if isinstance(found, dict) else {}

    @property
    def is_skipped(self) -> bool:
        tags = self.metadata.get("tags") if isinstance(self.metadata, dict) else None
        return isinstance(tags, list) and SKIP_TAG in tags

    def labels(self) -> list[str]:
        """Return the cell's ids, most reliable first: nbgrader's, Jupyter's, then Colab's."""
        colab_id = self.metadata.get("id") if isinstance(self.metadata, dict) else None
        found = ("grade", self.nbgrader.get("grade_id")), ("cell", self.id), ("cell", colab_id)
        return [f"{kind}:{label}" for kind, label in found if label and isinstance(label, str)]


class Notebook(Struct):
    cells: list[Cell]
    metadata: Any = None


def read_notebook(path: Path) -> Notebook:
    try:
        if not path.is_file():
            raise Unreadable("It is not a file." if path.exists() else "There is no such file.")
        with path.open("rb") as file:
            return parse_notebook(file.read(min(path.stat().st_size, MAX_BYTES) + 1))
    except OSError as error:
        raise Unreadable(f"It cannot be opened: {error.strerror}.") from None


def parse_notebook(content: bytes) -> Notebook:
    if len(content) > MAX_BYTES:
        raise Unreadable(f"It is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        notebook = msgspec.convert(json.loads(content), Notebook)
    except msgspec.ValidationError as error:
        raise Unreadable(f"It is JSON, but not a version 4 notebook: {error}.") from None
    except RecursionError:
        raise Unreadable("It is nested too deeply to be a notebook.") from None
    except ValueError as error:
        raise Unreadable(why_not_json(content, error)) from None
    if len(notebook.cells) > MAX_CELLS:
        raise Unreadable(f"It has more than the limit of {MAX_CELLS:,} cells.")
    for cell in notebook.cells:
        cell.source = as_text(cell.source)
    if sum(len(cell.source) for cell in notebook.cells if cell.is_code) > MAX_CODE_CHARACTERS:
        raise Unreadable(f"Its code is past the limit of {MAX_CODE_CHARACTERS:,} characters.")
    return notebook


def why_not_json(content: bytes, error: ValueError) -> str:
    if not content.strip():
        return "The file is empty."
    if MERGE_MARKER.search(content):
        return "It holds git merge conflict markers (<<<<<<<). Resolve the conflict and save it."
    if not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return "It is not a notebook: the file is not JSON."
    return f"It is truncated or damaged: its JSON is not valid ({error})."


def as_text(source: Any) -> str:
    """Join a cell's source into one string that is valid UTF-8, with Unix line ends."""
    lines = source if isinstance(source, list) else [source or ""]
    if not all(isinstance(line, str) for line in lines):
        raise Unreadable("It is damaged: the source of a cell is not text.")
    # A lone surrogate (half an emoji) is valid JSON, but cannot be compiled or stored.
    return "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode()


def dump_notebook(cells: list[Cell], metadata: dict[str, Any]) -> bytes:
    """Serialise cells as a valid version 4.5 notebook, whatever state they arrived in."""
    written = []
    for number, cell in enumerate(cells):
        entry = {
            "cell_type": cell.cell_type if cell.cell_type in ("code", "markdown") else "raw",
            "id": cell.id or f"added-{number}",
            "metadata": cell.metadata or {},
            "source": cell.source,
        }
        if cell.is_code:
            entry |= {"execution_count": None, "outputs": cell.outputs or []}
        elif attachments := pasted_images(cell):
            entry["attachments"] = attachments
        written.append(entry)
    notebook = {"cells": written, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    compact = json.dumps(notebook).encode()  # with an indent, json is several times slower
    try:
        return msgspec.json.format(compact, indent=1)
    except msgspec.DecodeError:  # a student's file held NaN, or half an emoji
        return compact


def pasted_images(cell: Cell) -> dict[str, dict[str, str]]:
    try:
        return msgspec.convert(cell.attachments, dict[str, dict[str, str]])
    except msgspec.ValidationError:
        return {}
