"""Tell whether anyone has typed in a released notebook, by the digest in its metadata."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from autograder.notebook.files import Notebook, Unreadable, read_notebook


def digest_of(sources: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(filter(None, sources)).encode()).hexdigest()[:16]


def is_as_released(notebook: Notebook) -> bool:
    try:
        released = notebook.metadata["foldlab"]["released"]
    except (KeyError, TypeError):
        return False
    return bool(released == digest_of(cell.source for cell in notebook.cells))


def is_typed_in(path: Path) -> bool:
    try:
        return not is_as_released(read_notebook(path))
    except Unreadable:
        return True
