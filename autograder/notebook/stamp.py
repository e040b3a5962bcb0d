"""Tell whether anyone has typed in a released notebook or its modules, by its metadata."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autograder.notebook.files import Notebook, Unreadable, read_notebook
from autograder.notebook.modules import text_of


def digest_of(sources: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(filter(None, sources)).encode()).hexdigest()[:16]


def is_as_released(notebook: Notebook) -> bool:
    try:
        released = notebook.metadata["foldlab"]["released"]
    except (KeyError, TypeError):
        return False
    return bool(released == digest_of(cell.source for cell in notebook.cells))


def stamp_on(path: Path) -> Any:
    try:
        return read_notebook(path).metadata["foldlab"]
    except (Unreadable, KeyError, TypeError):
        return None


def was_released(path: Path) -> bool:
    return stamp_on(path) is not None


def modules_with(notebook: Path) -> dict[Path, object]:
    """The .py files that were released with a notebook to be filled in, each with its digest."""
    try:
        return {notebook.with_name(name): it for name, it in stamp_on(notebook)["modules"].items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {}


def edited_modules(notebook: Path) -> list[Path]:
    stamps = modules_with(notebook)
    return [p for p in stamps if p.is_file() and digest_of([text_of(p)]) != stamps[p]]


def is_released_module(path: Path) -> bool:
    notebooks = path.parent.glob("*.ipynb") if path.suffix == ".py" else ()
    return any(path in modules_with(each) for each in notebooks)


def is_someones_work(path: Path) -> bool:
    """Whether a released notebook or module has been typed in."""
    if path.suffix == ".py":
        return any(path in edited_modules(each) for each in path.parent.glob("*.ipynb"))
    return path.suffix == ".ipynb" and path.exists() and is_typed_in(path)


def is_typed_in(path: Path) -> bool:
    try:
        return not is_as_released(read_notebook(path))
    except Unreadable:
        return True
