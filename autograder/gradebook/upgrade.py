"""Making foldlab's tables in a gradebook, and bringing a course in format 1 to format 2.

Format 1 had no record of hand-ins, and kept results in `foldlab_marking`. Each step can be
repeated, and the old table goes last, so a killed upgrade is finished by the next command.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace
from nbgrader.api import Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Column, MetaData, String, Table, Text, delete, inspect, select

from autograder.files import files_under
from autograder.gradebook.digests import quick_digest
from autograder.gradebook.folders import SECRET, top_folder
from autograder.gradebook.record import BLACKBOARD, EXCHANGE, Copy, Record
from autograder.gradebook.store import Store, with_zone
from autograder.gradebook.submitted import Submitted, copy_in, work_in
from autograder.gradebook.tables import OURS, RESULTS, Row, insert_all
from autograder.gradebook.term import Term

UNKNOWN = "format 1"  # a digest that equals no other
OLD_RESULTS = Table(
    "foldlab_marking",
    MetaData(),
    Column("id", String(32), primary_key=True),
    Column("fingerprint", String(64)),  # it ends with a digest of the folder that was marked
    Column("result", Text),
    Column("answers", Text),
)


def upgrade(term: Term) -> None:
    db = term.gradebook.db

    def tables() -> set[str]:
        return set(inspect(db.connection()).get_table_names())

    found = tables()
    if found >= OURS.tables.keys() and OLD_RESULTS.name not in found:
        return
    with term.locked():
        for name in term.stored_assignments():
            write_records(Submitted(term.coursedir, name))
        OURS.create_all(db.connection())
        if OLD_RESULTS.name in tables():
            for name in term.stored_assignments():
                convert_results(term, term.store(name))
            OLD_RESULTS.drop(db.connection())
        db.commit()


def write_records(submitted: Submitted) -> None:
    """Make each student's record from their folder, .earlier/ and what .imported/ knows."""
    path = top_folder(submitted.coursedir, "submitted") / f".imported/{submitted.assignment}.json"
    imported = {
        owner["student"]: (system, owner.get("order", 0))
        for system, owners in (json.loads(path.read_bytes()) if path.exists() else {}).items()
        for owner in owners.values()
    }
    for student in submitted.students():
        current = copy_in(folder := submitted.folder(student), student)
        if not current or submitted.read_record(student).copies:
            continue
        copies = []
        for path in [*sorted(submitted.archive(student).glob("????-??-??-*")), folder]:
            if copy := copy_in(path, student):
                copy = copy if path == folder else replace(copy, kept_as=path.name)
                copies.append(replace(copy, route=EXCHANGE) if (path / SECRET).exists() else copy)
        if student in imported:
            copies = with_last_import(copies, *imported[student])
        submitted.keep(student, current, work_in(folder))
        submitted.write_record(student, Record(tuple(copies), len(copies) - 1))


def with_last_import(copies: list[Copy], system: str, attempt: int) -> list[Copy]:
    """Name the route of the last copy that can be the import. Only Blackboard's had times."""
    for index, copy in reversed(list(enumerate(copies))):
        if copy.route != EXCHANGE and (system == BLACKBOARD or not copy.received):
            imported = replace(copy, route=system, attempt=attempt)
            return [*copies[:index], imported, *copies[index + 1 :]]
    return copies


def convert_results(term: Term, store: Store) -> None:
    hand_ins, outdated = term.hand_ins(store.name), outdated_marks(store)
    columns = SubmittedAssignment.student_id, SubmittedAssignment.timestamp, OLD_RESULTS
    query = store.query(None, *columns).join(OLD_RESULTS, OLD_RESULTS.c.id == SubmittedNotebook.id)
    rows: list[Row] = []
    was_withheld = term.course.settings.assignment(store.name).is_withheld
    deadlines = term.deadlines(store.name)
    for old in store.db.execute(query).all():
        record, work_digest = hand_ins.record_of(old.student_id), UNKNOWN
        if record.current and was_marked(
            hand_ins.submitted.folder(old.student_id), old.fingerprint
        ):
            work_digest = record.current.digest
            if time := time_only_in_gradebook(record, with_zone(old.timestamp)):
                hand_ins.set_time(old.student_id, time)
        # Format 1 did not record who saw withheld marks. Anyone past their due date may have.
        if was_withheld and (due := deadlines.due([old.student_id])) and due < datetime.now(UTC):
            hand_ins.note_marks_shown(old.student_id)
        rows.append(
            {
                "id": old.id,
                "work_digest": work_digest,
                "marking_digest": UNKNOWN if old.fingerprint else "",
                "result": old.result,
                "answers": old.answers,
                "outdated": json.dumps(outdated.get(old.id, {})),
                "is_flagged": json.loads(old.result)["status"] != "graded",
            }
        )
    store.db.execute(
        delete(RESULTS).where(RESULTS.c.id.in_(query.with_only_columns(OLD_RESULTS.c.id)))
    )
    insert_all(store.db, RESULTS, rows)


def was_marked(folder: Path, fingerprint: str | None) -> bool:
    """Whether the folder is as it was marked, apart from a time that this upgrade gave it."""
    readings = files_under(folder), work_in(folder).items()
    return (fingerprint or "").endswith(tuple(map(quick_digest, readings)))


def time_only_in_gradebook(record: Record, time: datetime | None) -> datetime | None:
    """The gradebook's time for an undated copy, unless it was left over from an earlier one."""
    is_undated = record.current is not None and record.current.received is None
    return time if is_undated and all(copy.received != time for copy in record.copies) else None


def outdated_marks(store: Store) -> dict[str, dict[str, float]]:
    """By submitted notebook and cell. Format 1 told them by nbgrader's flag alone."""
    query = select(Grade.notebook_id, Grade.cell_id, Grade.manual_score)
    query = query.where(Grade.needs_manual_grade, Grade.manual_score.is_not(None))
    found: dict[str, dict[str, float]] = {}
    for id, cell, score in store.db.execute(query.where(Grade.cell_id.in_(store.cells))):
        found.setdefault(id, {})[store.cells[cell].name] = score
    return found
