"""foldlab's own tables in nbgrader's gradebook, and writing many rows of any table at once."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    MetaData,
    String,
    Table,
    Text,
    bindparam,
    insert,
    update,
)
from sqlalchemy.orm import Session

Row = dict[str, Any]

OURS = MetaData()
RESULTS = Table(
    "foldlab_results",
    OURS,
    Column("id", String(32), primary_key=True),  # the submitted notebook's
    Column("work_digest", String(32), nullable=False, default=""),
    Column("marking_digest", String(32), nullable=False, default=""),  # empty during marking
    Column("result", Text),  # JSON, as are the next three
    Column("answers", Text, nullable=False, default="{}"),
    Column("model_answers", Text, nullable=False, default="{}"),
    Column("outdated", Text, nullable=False, default="{}"),  # manual marks for an older answer
    Column("is_flagged", Boolean, nullable=False, default=False),  # by foldlab, not by a person
)
DATES = Table(
    "foldlab_dates",
    OURS,
    Column("id", String(32), primary_key=True),  # the assignment's
    Column("seconds", JSON, nullable=False),  # deadlines.Overrides
)
GROUPS = Table(
    "foldlab_groups",
    OURS,
    Column("student", String(128), primary_key=True),
    Column("name", Text, nullable=False),
)


def insert_all(db: Session, table: Table, rows: list[Row]) -> None:
    for start in range(0, len(rows), 1000):
        db.execute(insert(table), rows[start : start + 1000])


def update_all(db: Session, table: Table, keys: list[str], rows: list[Row]) -> None:
    """Set each row's other columns, where its keys match."""
    if rows:
        matches = (table.c[key] == bindparam(f"key_{key}") for key in keys)
        renamed = [{f"key_{k}" if k in keys else k: v for k, v in row.items()} for row in rows]
        db.execute(update(table).where(*matches), renamed)
