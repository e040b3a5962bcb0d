"""Excel's .xlsx files, through openpyxl. Only the sheet that opens first is used."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from autograder.course import CannotRun

MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 5_000_000


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def load(path: Path, **options: bool) -> Any:
    import openpyxl  # slow to import, and most sheets are CSV

    with zipfile.ZipFile(path) as archive:
        if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB")
    with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), **options)


def rows_in(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the cells of each row that is not empty."""
    rows, count = [], 0
    try:
        sheet = load(path, read_only=True, data_only=True).active
        sheet.reset_dimensions()  # the size that a file claims is often wrong
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if (count := count + len(cells) + 1) > MAX_CELLS:
                raise ValueError(f"it has more than {MAX_CELLS:,} cells")
            if any(texts := [text_of(cell) for cell in cells]):
                rows.append((line, texts))
    except Exception as error:  # openpyxl raises a dozen kinds for a damaged file
        raise CannotRun(f"{path} cannot be read as an Excel workbook: {error}.") from None
    width = max((len(texts) for _, texts in rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise CannotRun(f"{path} has more than {MAX_CELLS:,} cells.")
    return [(line, texts + [""] * (width - len(texts))) for line, texts in rows]


def text_of(cell: Any) -> str:
    """A cell as Excel shows it, so far as ids go: 42 in the format 0000 is 0042."""
    value = cell.value
    if isinstance(value, int | float) and value == int(value):
        width = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(width)
    return "" if value is None else str(value).strip()


def with_changes(path: Path, changes: dict[tuple[int, int], str]) -> bytes:
    workbook = load(path)
    for (line, column), number in changes.items():
        workbook.active.cell(line, column + 1, float(number.replace(",", ".")))
    workbook.save(content := io.BytesIO())
    return content.getvalue()
