"""Run each notebook that has been typed in, and say which of its visible checks pass.

This is practice, never a mark. It exits with 1 if the check of an answered exercise fails.
"""

import hashlib
import html
import os
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

SECONDS_A_CELL = 60
PASSED, FAILED, BLANK, RECORDED = "✓", "✗", "·", "?"
NOT_JUDGED = "recorded, not judged"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_started(notebook: Any, folder: Path) -> bool:
    """Whether the notebook, or a .py file that goes with it, has been typed in."""
    stamp = notebook.metadata.get("foldlab", {})
    for name, released in stamp.get("modules", {}).items():
        if digest_of((folder / name).read_text(encoding="utf-8-sig")) != released:
            return True
    text = "\0".join(cell.source for cell in notebook.cells if cell.source)
    return bool(stamp.get("released") != digest_of(text))


def checks_in(path: Path) -> Iterator[tuple[str, str, str]]:
    """The sign, name and message of each check."""
    notebook = nbformat.read(path, as_version=4)
    if not is_started(notebook, path.parent):
        yield BLANK, "(whole notebook)", "Not started."
        return
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=SECONDS_A_CELL,
        interrupt_on_timeout=True,
        allow_errors=True,
        skip_cells_with_tag="picture",
    )
    with client.setup_kernel(cwd=path.parent):
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
            role = cell.metadata.get("nbgrader", {})
            if cell.cell_type != "code" or not role.get("grade") or role.get("solution"):
                continue
            name = role["grade_id"].removesuffix("_check")
            error = next((out for out in cell.outputs if out.output_type == "error"), None)
            if error is None and any(NOT_JUDGED in out.get("text", "") for out in cell.outputs):
                yield RECORDED, name, NOT_JUDGED
            elif error is None:
                yield PASSED, name, ""
            elif error.ename in ("NotAnswered", "NotImplementedError"):
                yield BLANK, name, "Not answered."
            elif error.ename == "KeyboardInterrupt":
                yield FAILED, name, f"Stopped after {SECONDS_A_CELL} seconds."
            else:
                yield FAILED, name, f"{error.ename}: {error.evalue}".removeprefix("CheckFailed: ")


def report_on(path: Path) -> list[str]:
    lines = [str(path)]
    try:
        for sign, name, message in checks_in(path):
            lines.append(f"  {sign} {name}  {message[:500]}".rstrip())
    except Exception as error:
        lines.append(f"  {FAILED} It could not be run to the end: {str(error)[:500]}")
    return ["".join(c if c.isprintable() else " " for c in line) for line in lines]


def main() -> int:
    paths = [path for path in sorted(Path().glob("[!.]*/*.ipynb")) if path.name[0] != "."]
    summary, token = os.environ.get("GITHUB_STEP_SUMMARY"), secrets.token_hex(16)
    if summary:  # GitHub must not take a notebook's text for a command
        print(f"::stop-commands::{token}", flush=True)
    lines = [line for path in paths for line in report_on(path)]
    print(report := "\n".join(lines))
    if summary:
        print(f"::{token}::")
        with open(summary, "a", encoding="utf-8") as file:
            file.write(f"Visible checks, not marks:\n\n<pre>{html.escape(report)}</pre>\n")
    return int(any(line.startswith(f"  {FAILED}") for line in lines))


if __name__ == "__main__":
    sys.exit(main())
