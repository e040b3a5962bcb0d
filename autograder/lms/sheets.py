"""CSV files as spreadsheets save them, and Excel's own: reading one, and changing single cells."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course import CannotRun
from autograder.lms import workbooks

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
    changes: dict[tuple[int, int], str] = field(default_factory=dict)  # by line and column

    @property
    def columns(self) -> list[str]:
        return [" ".join(cell.lower().split()) for cell in self.header.cells]

    @property
    def on_offer(self) -> str:
        return f"It has: {', '.join(map(repr, self.header.cells))}."

    def records(self) -> list[tuple[Row, dict[str, str]]]:
        """Each row under the header that is not empty, with its cells by column."""
        columns, found = self.columns, []
        for row in self.rows:
            if row.line > self.header.line and any(row.cells):
                if any(row.cells[len(columns) :]):
                    raise CannotRun(f"{self.path}, line {row.line}: more cells than the header.")
                padded = row.cells + [""] * len(columns)
                found.append((row, dict(zip(columns, padded, strict=False))))
        return found

    def put(self, row: Row, column: int, value: str) -> None:
        """Set one cell. Every other byte of the row stays as it is."""
        self.changes[row.line, column] = value
        body = row.text.rstrip("\r\n")
        cell = f'{self.delimiter}((?:"(?:[^"]|"")*")?[^{self.delimiter}]*)'
        cells = re.findall(cell, self.delimiter + body)
        cells += [""] * (column + 1 - len(cells))
        cells[column] = f'"{value}"' if self.delimiter in value else value
        row.text = self.delimiter.join(cells) + row.text[len(body) :]

    def content(self, as_workbook: bool = False) -> bytes:
        if as_workbook:
            return workbooks.with_changes(self.path, self.changes)
        return (self.bom + "".join(row.text for row in self.rows)).encode()


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise CannotRun(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    if workbooks.is_workbook(path):
        bom, delimiter = "", ","
        rows = [Row(line, as_line(cells), cells) for line, cells in workbooks.rows_in(path)]
    else:
        bom, delimiter, rows = read_csv(path)
    # A title above the header fills one cell.
    filled = [row for row in rows if any(row.cells)]
    if not filled:
        raise CannotRun(f"{path} is empty.")
    header = next((row for row in filled if sum(map(bool, row.cells)) > 1), filled[0])
    sheet = Sheet(path, bom, delimiter, rows, header)
    columns = sheet.columns
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise CannotRun(f"{path}, line {header.line}: two columns are named `{twice[0]}`.")
    return sheet


def read_csv(path: Path) -> tuple[str, str, list[Row]]:
    """The file's byte order mark, if it has one, its delimiter and its rows."""
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise CannotRun(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None
    lines = list(io.StringIO(text.removeprefix(BOM), newline=""))
    delimiter = max(",;\t", key=lambda each: evidence_for(each, lines[:20]))
    return BOM if text.startswith(BOM) else "", delimiter, split_rows(path, lines, delimiter)


def as_line(cells: list[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue()


def evidence_for(delimiter: str, lines: list[str]) -> tuple[int, int]:
    """Rank a delimiter by how many lines have it, and then by how often it occurs."""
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
