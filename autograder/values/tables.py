"""Take a pandas Series or DataFrame apart into plain data, and put it together again."""

import math
import re
from importlib import import_module
from types import NoneType
from typing import Any

import numpy as np

MAX_COLUMNS = 1_000  # each takes pandas far longer to build than an item takes
MAX_ROWS = 5_000_000
NAMED_TYPES = re.compile(r"object|str|string|boolean|(U?Int|Float)\d\d?")
TIME_TYPE = re.compile(r"(datetime|timedelta)64\[\w\w?\]")
# Only the usual names of zones: pandas would open a file for some other forms.
ZONE = re.compile(r"UTC([+-]\d\d:\d\d)?|[A-Z]\w+(/[\w+-]+){0,2}")


def pandas() -> Any:
    """Import pandas. It is optional and slow to load, so this waits until a table turns up."""
    return import_module("pandas")


def take_apart(value: Any) -> tuple[str, list[Any]]:
    if isinstance(value, pandas().Interval):
        return "interval", [value.left, value.right, value.closed]
    if isinstance(value, pandas().Period):
        return "period", [value.ordinal, value.freqstr]
    if value.ndim == 1:
        return "series", [value.name, axis_parts(value.index), column_parts(value)]
    columns = [column_parts(column) for _, column in value.items()]
    return "frame", [axis_parts(value.columns), axis_parts(value.index), columns]


def axis_parts(axis: Any) -> list[Any]:
    levels = [column_parts(axis.get_level_values(level)) for level in range(axis.nlevels)]
    frequency = axis.freqstr if isinstance(axis, pandas().DatetimeIndex) else None
    return [list(axis.names), levels, frequency]


def column_parts(column: Any) -> list[Any]:
    """Return a column's type and entries, and whatever else that type needs."""
    dtype, array = str(column.dtype), column.array
    if is_numeric(column):
        return [dtype, column.to_numpy()]
    if dtype == "category":
        return [dtype, array.codes, column_parts(array.categories), bool(array.ordered)]
    if dtype == "str":  # most long columns of text have few different entries
        codes, texts = pandas().factorize(array)
        return [dtype, codes, texts.tolist()]
    if dtype.startswith(("datetime64", "timedelta64")):
        zone = str(getattr(array, "tz", None) or "")
        if not zone or ZONE.fullmatch(zone):
            return [f"{dtype.partition('[')[0]}[{array.unit}]", array.asi8, zone]
    return [dtype, entries(column)]


def is_numeric(column: Any) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc"


def entries(column: Any) -> list[Any]:
    """List a column's entries, with NaN for each of pandas' ways to say that one is missing."""
    missing = (NoneType, type(pandas().NA), type(pandas().NaT))
    return [math.nan if isinstance(entry, missing) else entry for entry in column.tolist()]


def put_together(tag: str, parts: list[Any]) -> Any:
    """Undo `take_apart`. Raise ValueError or TypeError if the parts are not those of a table."""
    if tag == "interval":
        return pandas().Interval(*parts)
    if tag == "period":
        ordinal, frequency = parts
        return pandas().Period(ordinal=ordinal, freq=frequency)
    heading, rows, content = parts
    index = axis_from(*rows)
    if tag == "series":
        table = column_from(*content)
        table.name = heading
    else:
        columns = dict(enumerate(columns_from(content)))
        table = pandas().DataFrame(columns, index=None if columns else index)
        table.columns = axis_from(*heading)
    table.index = index
    return table


def axis_from(names: list[Any], levels: list[Any], frequency: str | None) -> Any:
    columns = columns_from(levels)
    if len(columns) != 1:
        return pandas().MultiIndex.from_arrays(columns, names=names)
    axis = pandas().Index(columns[0], name=names[0], tupleize_cols=False)
    return pandas().DatetimeIndex(axis, freq=frequency) if frequency else axis


def columns_from(columns: list[Any]) -> list[Any]:
    """Build columns of equal length. pandas would pad unequal ones, past the limit on size."""
    if len(columns) > MAX_COLUMNS or len({len(values) for _, values, *_ in columns}) > 1:
        raise ValueError("the columns are too many, or of unequal length")
    return [column_from(*column) for column in columns]


def column_from(dtype: str, values: Any, *more: Any) -> Any:
    series = pandas().Series
    if not isinstance(values, list | np.ndarray) or len(values) > MAX_ROWS:
        raise TypeError("a column's entries must be a list or an array, and not too many")
    match dtype, more:
        case "category", [list(categories), bool(is_ordered)]:
            kind = pandas().CategoricalDtype(column_from(*categories), is_ordered)
            return series(pandas().Categorical.from_codes(values, dtype=kind))
        case "str", [list(texts)] if getattr(values, "dtype", None) == np.intp:
            return series(pandas().array(texts, dtype="str").take(values, allow_fill=True))
        case _, [str(zone)] if TIME_TYPE.fullmatch(dtype) and (not zone or ZONE.fullmatch(zone)):
            times = series(np.asarray(values).view(dtype))
            return times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times
    is_named = isinstance(values, list) and NAMED_TYPES.fullmatch(dtype)
    return series(values, dtype=dtype if is_named else None)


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


def place_of(table: Any, row: int, column: int = 0) -> list[tuple[str, Any]]:
    """Give the labels of an entry, each with the word for it."""
    (label,) = entries(table.index[row : row + 1])
    if table.ndim == 1:
        return [("row", label)]
    return [("row", label), ("column", entries(table.columns)[column])]


def columns_of(table: Any) -> list[Any]:
    """Return each column's entries: an array if they are numbers, and otherwise a list."""
    columns = [table] if table.ndim == 1 else [column for _, column in table.items()]
    return [column.to_numpy() if is_numeric(column) else entries(column) for column in columns]


def is_unlabelled(table: Any) -> bool:
    """Whether a table has only the labels 0, 1, 2 and so on, that pandas gives by default."""
    return all(axis == list(range(len(axis))) for axis in labels(table).values())
