"""Report results to GitHub Actions, as annotations and a step summary.

Actions reads workflow commands out of whatever a step prints, so a student's text must be escaped.
"""

import contextlib
import html
import re
import secrets
from collections.abc import Iterator
from pathlib import Path

from autograder.exercise.score import marks
from autograder.marking.result import Result
from autograder.reports.terminal import SIGNS, inert

MAX_SUMMARY_BYTES = 1_000_000  # past 1 MiB, GitHub shows none of it
MAX_ANNOTATIONS = 10  # of a kind, in one step
CUT_SHORT = "<p>The rest does not fit here. It is in the step's log.</p>\n"


@contextlib.contextmanager
def commands_stopped() -> Iterator[None]:
    """Make Actions ignore workflow commands in whatever is printed inside this block."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def annotations(results: list[Result]) -> list[str]:
    errors = [
        command("error", result, result.status, "\n".join(result.notes))
        for result in results
        if result.status != "graded"
    ]
    warnings = [
        command("warning", result, f"{each.name} {marks(each.score, each.max_score)}", each.message)
        for result in results
        for each in result.exercises
        if each.is_wrong
    ]
    return errors[:MAX_ANNOTATIONS] + warnings[:MAX_ANNOTATIONS]


def command(kind: str, result: Result, title: str, message: str) -> str:
    """Format one workflow command, which Actions shows as an annotation on the notebook."""
    file, title = (escaped(text, "%\n:,") for text in (result.notebook, title))
    return f"::{kind} file={file},title={title}::" + escaped(message, "%\n")


def escaped(text: str, special: str) -> str:
    """Percent-encode the `special` characters, and write out any control characters."""
    return re.sub(f"[{special}]", lambda found: f"%{ord(found[0]):02X}", inert(text))


def write_summary(results: list[Result], path: Path) -> None:
    with path.open("ab") as file:
        for part in map(section, results):
            if file.tell() + len(content := part.encode()) > MAX_SUMMARY_BYTES:
                file.write(CUT_SHORT.encode())
                break
            file.write(content)


def section(result: Result) -> str:
    """Format one result for the step summary.

    It is HTML on a single line, because GitHub would read anything after an empty line as Markdown.
    """
    rows = "".join(
        f"<tr><td>{SIGNS[each.status][0]} {literal(each.name)}</td>"
        f"<td>{marks(each.score, each.max_score)}</td><td>{literal(each.message)}</td></tr>"
        for each in result.exercises
    )
    table = f"<table><tr><th>Exercise</th><th>Mark</th><th>Hint</th></tr>{rows}</table>"
    total = marks(result.score, result.max_score) if result.status == "graded" else result.status
    notes = "".join(f"<p>{literal(note)}</p>" for note in result.notes)
    return f"<h3>{literal(result.notebook)} {total}</h3>{table if rows else ''}{notes}\n\n"


def literal(text: str) -> str:
    """Format text as HTML code, so that a web address or an @name does not become a link."""
    return "<br>".join(f"<code>{html.escape(line)}</code>" for line in inert(text).splitlines())
