"""CSV files as spreadsheets save them: reading one, and changing single cells of it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.course import CannotRun

MAX_BYTES = 20_000_000
BOM = "\ufeff"


@dataclass
class Row:
    line: int
    text: str  # as in the file, with its line ending
    cells: list[str]


@dataclass
class Sheet:
    path: Path
    bom: str
    delimiter: str
    rows: list[Row]
    header: Row

    @property
    def columns(self) -> list[str]:
        return [" ".join(cell.lower().split()) for cell in self.header.cells]

    @property
    def on_offer(self) -> str:
        return f"It has: {', '.join(map(repr, self.header.cells))}."

    def records(self) -> list[tuple[Row, dict[str, str]]]:
        """Each row under the header that says anything, and its cells by column."""
        columns, found = self.columns, []
        for row in self.rows:
            if row.line > self.header.line and any(row.cells):
                if any(row.cells[len(columns) :]):
                    raise CannotRun(f"{self.path}, line {row.line}: more cells than the header.")
                padded = row.cells + [""] * len(columns)
                found.append((row, dict(zip(columns, padded, strict=False))))
        return found

    def put(self, row: Row, column: int, value: str) -> None:
        """Every other byte of the row stays as it is."""
        body = row.text.rstrip("\r\n")
        cell = f'{self.delimiter}((?:"(?:[^"]|"")*")?[^{self.delimiter}]*)'
        cells = re.findall(cell, self.delimiter + body)
        cells += [""] * (column + 1 - len(cells))
        cells[column] = f'"{value}"' if self.delimiter in value else value
        row.text = self.delimiter.join(cells) + row.text[len(body) :]

    def content(self) -> bytes:
        return (self.bom + "".join(row.text for row in self.rows)).encode()


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise CannotRun(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise CannotRun(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    lines = list(io.StringIO(text.removeprefix(BOM), newline=""))
    delimiter = max(",;\t", key=lambda each: evidence_for(each, lines[:20]))
    rows = split_rows(path, lines, delimiter)
    # A title above the header fills one cell.
    filled = [row for row in rows if any(row.cells)]
    if not filled:
        raise CannotRun(f"{path} is empty.")
    header = next((row for row in filled if sum(map(bool, row.cells)) > 1), filled[0])
    sheet = Sheet(path, BOM * text.startswith(BOM), delimiter, rows, header)
    columns = sheet.columns
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise CannotRun(f"{path}, line {header.line}: two columns are named `{twice[0]}`.")
    return sheet


def evidence_for(delimiter: str, lines: list[str]) -> tuple[int, int]:
    """A comma in every name is not in the header; one in the header too is outnumbered."""
    return sum(delimiter in line for line in lines), "".join(lines).count(delimiter)


def split_rows(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    reader, rows, start = csv.reader(lines, delimiter=delimiter, strict=True), [], 0
    try:
        for cells in reader:
            text = "".join(lines[start : reader.line_num])
            rows.append(Row(start + 1, text, [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error as error:
        raise CannotRun(f"{path}, line {start + 1}: not valid CSV ({error}).") from None
    return rows


def as_csv(rows: list[list[Any]]) -> str:
    """No text in it is a formula, whichever of , and ; the spreadsheet splits on."""
    out = io.StringIO()
    safe = [[defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    csv.writer(out, lineterminator="\n").writerows(safe)
    return out.getvalue()


def defused(text: str) -> str:
    one_line = re.sub(r"[\t\r\n]", " ", text)
    return re.sub(r"""(^|;)(?=[\s"]*[=+@-])""", r"\1'", one_line)
