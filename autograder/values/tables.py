"""Take a pandas Series or DataFrame apart into plain data, and put it together again."""

import math
from importlib import import_module
from types import NoneType
from typing import Any

import numpy as np

MAX_COLUMNS = 1_000  # each takes pandas far longer to build than an item takes
NAMED_TYPES = {"object", "category", "str", "string", "boolean", "Int64", "Float64"}


def pandas() -> Any:
    """Import pandas. It is optional and slow to load, so this waits until a table turns up."""
    return import_module("pandas")


def take_apart(table: Any) -> tuple[str, list[Any]]:
    if table.ndim == 1:
        return "series", [table.name, axis_parts(table.index), column_parts(table)]
    columns = [column_parts(column) for _, column in table.items()]
    return "frame", [axis_parts(table.columns), axis_parts(table.index), columns]


def axis_parts(axis: Any) -> list[Any]:
    levels = [column_parts(axis.get_level_values(level)) for level in range(axis.nlevels)]
    return [list(axis.names), levels]


def column_parts(column: Any) -> list[Any]:
    """Return a column's type and entries."""
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc"
    return [str(column.dtype), column.to_numpy() if is_numeric else entries(column)]


def entries(column: Any) -> list[Any]:
    """List a column's entries, with NaN for each of pandas' ways to say that one is missing."""
    missing = (NoneType, type(pandas().NA), type(pandas().NaT))
    return [math.nan if isinstance(entry, missing) else entry for entry in column.tolist()]


def put_together(tag: str, parts: list[Any]) -> Any:
    """Undo `take_apart`. Raise ValueError or TypeError if the parts are not those of a table."""
    heading, rows, content = parts
    if tag == "series":
        table = column_from(*content)
        table.name = heading
    else:
        table = pandas().DataFrame(dict(enumerate(columns_from(content))))
        table.columns = axis_from(*heading)
    table.index = axis_from(*rows)
    return table


def axis_from(names: list[Any], levels: list[Any]) -> Any:
    columns = columns_from(levels)
    if len(columns) == 1:
        return pandas().Index(columns[0], name=names[0], tupleize_cols=False)
    return pandas().MultiIndex.from_arrays(columns, names=names)


def columns_from(columns: list[Any]) -> list[Any]:
    """Build columns of equal length. pandas would pad unequal ones, past the limit on size."""
    if len(columns) > MAX_COLUMNS or len({len(values) for _, values in columns}) > 1:
        raise ValueError("the columns are too many, or of unequal length")
    return [column_from(*column) for column in columns]


def column_from(dtype: str, values: Any) -> Any:
    return pandas().Series(values, dtype=dtype if dtype in NAMED_TYPES else None)


def labels(table: Any) -> dict[str, list[Any]]:
    """Return a table's labels, by the word for what they label."""
    if table.ndim == 1:
        return {"labels": entries(table.index)}
    return {"columns": entries(table.columns), "row labels": entries(table.index)}


def cells(table: Any) -> list[Any]:
    """Return a Series' entries, or a DataFrame's rows."""
    if table.ndim == 1:
        return entries(table)
    columns = [entries(column) for _, column in table.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def is_unlabelled(table: Any) -> bool:
    """Whether a table has only the labels 0, 1, 2 and so on, that pandas gives by default."""
    return all(axis == list(range(len(axis))) for axis in labels(table).values())
