"""Results in a terminal. A student's text is never read as markup or as a control code."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from autograder.exercise.score import marks
from autograder.marking.result import Result

T = TypeVar("T")
SIGNS = {
    "passed": ("✓", "green"),
    "partial": ("✗", "yellow"),
    "failed": ("✗", "red"),
    "blank": ("·", "dim"),
    "error": ("!", "magenta"),
    "manual": ("?", "cyan"),
}


def inert(text: str) -> str:
    """Write out control characters, so that they cannot move the cursor or hide a line."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return inert(text.replace("\n", "\\n"))


def new_console() -> Console:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 2000  # a log or a pipe wraps its own lines
    return console


def print_result(result: Result, console: Console, total: str | None = None) -> None:
    """`total` stands in the heading in place of the sum of the exercises' scores."""
    if total is None:
        total = marks(result.score, result.max_score) if result.exercises else ""
    status = "" if result.status == "graded" else result.status.upper()
    heading = filter(None, [inert(result.notebook), total, status])
    console.print(Text("  ".join(heading), "bold"), soft_wrap=True)
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, justify="right")
    table.add_column(overflow="fold")
    for exercise in result.exercises:
        sign, style = SIGNS[exercise.status]
        name = Text(f"{sign} {inert(exercise.name)}", style)
        message = Text("" if exercise.status == "error" else inert(exercise.message))  # in a note
        table.add_row(name, marks(exercise.score, exercise.max_score), message)
    for line in console.render_lines(table, pad=False):
        row = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        row.rstrip()
        console.print(row, soft_wrap=True)
    for note in result.notes:
        console.print(Text(f"Note: {inert(note)}", "dim"), soft_wrap=True)


def with_progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    console = Console(stderr=True)
    quiet = total < 2 or not console.is_terminal
    yield from track(items, label, total=total, console=console, transient=True, disable=quiet)
