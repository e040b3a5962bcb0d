"""A master's cells in the gradebook: writing them there, and reading them back."""

import json
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils
from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from autograder.course import CannotRun
from autograder.gradebook.tables import insert_all
from autograder.notebook.master import Master, MasterCell, load_master


def record_notebook(db: Session, assignment: api.Assignment, name: str, nb: NotebookNode) -> None:
    """Bring the gradebook into line with a master, keeping its marks. The caller commits."""
    notebook = next((each for each in assignment.notebooks if each.name == name), None)
    db.add(notebook := notebook or api.Notebook(name=name, assignment=assignment))
    notebook.kernelspec = json.dumps(nb.metadata.get("kernelspec", {}))
    old = {(type(row), row.name): row for row in [*notebook._base_cells, *notebook.source_cells]}
    for cell in nb.cells:
        for kind, columns in rows_for(cell).items():
            grade_id = cell.metadata.nbgrader["grade_id"]
            db.add(row := old.pop((kind, grade_id), None) or kind(name=grade_id, notebook=notebook))
            for column, value in columns.items():
                setattr(row, column, value)
    for row in old.values():
        remove_cell(db, row)
    db.flush()
    add_missing_rows(db, assignment)


def add_missing_rows(db: Session, assignment: api.Assignment) -> None:
    """Give each submission a row for each notebook, and a grade or comment for each cell."""
    submissions = select(api.SubmittedAssignment.id).filter_by(assignment_id=assignment.id)
    for notebook in assignment.notebooks:
        copies = select(api.SubmittedNotebook.id).filter_by(notebook_id=notebook.id)
        having = copies.with_only_columns(api.SubmittedNotebook.assignment_id)
        lacking = db.scalars(submissions.except_(having))
        rows = [{"assignment_id": id, "notebook_id": notebook.id} for id in lacking]
        insert_all(db, api.SubmittedNotebook.__table__, rows)
        cells = db.scalars(select(api.BaseCell).filter_by(notebook_id=notebook.id)).all()
        for table, without in ((api.Grade, api.SolutionCell), (api.Comment, api.GradeCell)):
            for cell in (cell for cell in cells if not isinstance(cell, without)):
                having = select(table.notebook_id).filter_by(cell_id=cell.id)
                lacking = db.scalars(copies.except_(having))
                rows = [{"cell_id": cell.id, "notebook_id": id} for id in lacking]
                insert_all(db, table.__table__, rows)


def rows_for(cell: NotebookNode) -> dict[Any, dict[str, Any]]:
    metadata, rows = cell.metadata.get("nbgrader", {}), {}
    for kind, applies in ((api.GradeCell, utils.is_grade), (api.TaskCell, utils.is_task)):
        if applies(cell):
            rows[kind] = {"max_score": float(metadata["points"]), "cell_type": cell.cell_type}
    if utils.is_solution(cell):
        rows[api.SolutionCell] = {}
    if rows or utils.is_locked(cell):
        rows[api.SourceCell] = {
            "cell_type": cell.cell_type,
            "locked": utils.is_locked(cell),
            "source": cell.source,
            "checksum": metadata.get("checksum"),
        }
    return rows


def remove_cell(db: Session, cell: api.BaseCell) -> None:
    by_hand = {
        api.Grade: or_(api.Grade.manual_score.is_not(None), api.Grade.extra_credit.is_not(None)),
        api.Comment: api.Comment.manual_comment != "",
    }
    for table, condition in by_hand.items():
        if db.scalar(select(table.id).where(table.cell_id == cell.id, condition).limit(1)):
            raise CannotRun(
                f"The cell {cell.name} is gone from its master, but has manual marks or comments. "
                "Put it back (it may be worth 0 points), or clear those in the formgrader."
            )
        db.execute(delete(table).where(table.cell_id == cell.id))
    db.delete(cell)


def master_for(notebook: api.Notebook, source: Path, release: Path) -> Master:
    """The master to mark by: source/ under hidden tests, and else the gradebook, as in stock."""
    assignment, file = notebook.assignment.name, f"{notebook.name}.ipynb"
    on_disk = [load_master(f / file, assignment) for f in (source, release) if (f / file).is_file()]
    unwritten = Master(assignment, notebook.name, source, [], {}, [])
    written = on_disk[0] if (source / file).is_file() else unwritten
    points = {cell.name: cell.max_score for cell in [*notebook.grade_cells, *notebook.task_cells]}
    if written.is_guarded:
        if points != {cell.grade_id: cell.points for cell in written.marked}:
            raise CannotRun(f"{source / file} has other exercises or points. Run foldlab build.")
        return written
    # The release has the cells in order, with any header. The gradebook has them in none.
    known = {cell.grade_id: cell for cell in on_disk[-1].cells} if on_disk else {}
    order = {grade_id: index for index, grade_id in enumerate(known)}
    cells = sorted(notebook.source_cells, key=lambda cell: order.get(cell.name, len(order)))
    recorded = [recorded_cell(cell, notebook, points, known.get(cell.name)) for cell in cells]
    kernelspec = json.loads(notebook.kernelspec or "{}")
    metadata = written.metadata | ({"kernelspec": kernelspec} if kernelspec else {})
    released = on_disk[-1].source_cells if on_disk else []
    return Master(
        assignment, notebook.name, source, recorded, metadata, written.source_cells, released
    )


def recorded_cell(
    cell: api.SourceCell, notebook: api.Notebook, points: dict[str, float], known: MasterCell | None
) -> MasterCell:
    kinds = {type(row) for row in notebook._base_cells if row.name == cell.name}
    flags = {
        "cell_type": cell.cell_type,
        "checksum": cell.checksum,
        "grade": api.GradeCell in kinds,
        "grade_id": cell.name,
        "locked": cell.locked,
        "schema_version": 3,
        "solution": api.SolutionCell in kinds,
        "task": api.TaskCell in kinds,
    } | ({"points": points[cell.name]} if cell.name in points else {})
    metadata = (known.metadata if known else {}) | {"nbgrader": flags}
    made = MasterCell(
        cell.name, cell.cell_type, cell.source, metadata, known.cell_id if known else None
    )
    if known and made.is_check and "AUTOTEST" not in known.source:
        made.released = known.released  # whatever delimiters the course hides its tests with
    return made
