"""`foldlab build`: everything is made aside first, so that a failure changes nothing."""

import copy
import tempfile
from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from autograder.authoring.drawn import draw_files
from autograder.course import CannotRun, Course
from autograder.files import files_under, replace_file
from autograder.gradebook.cells import record_notebook
from autograder.gradebook.dates import apply_dates
from autograder.gradebook.folders import one_writer, top_folder
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.nbgrader_plugin.options import open_gradebook
from autograder.nbgrader_plugin.release import RecordCells
from autograder.notebook.stamp import is_typed_in

Recordable = dict[str, dict[str, Any]]  # by assignment, then by notebook


def build_course(course: Course, assignments: list[str], check: bool = False) -> int:
    course.require_assignments(assignments, "build")
    names = assignments or course.assignment_names()
    with nbgrader_in(course) as app, tempfile.TemporaryDirectory() as scratch:
        stage, release = Path(scratch), top_folder(app.coursedir, "release")
        is_stale = draw_files(course, names, app.coursedir, check)
        recordable = {name: generate(app, name, stage) for name in names}
        made = {release / name: path.read_bytes() for name, path in files_under(stage)}
        changed = [old for old, new in made.items() if not old.exists() or old.read_bytes() != new]
        strays = {path for name in names for _, path in files_under(release / name)} - made.keys()
        for path in sorted(strays):
            print(f"{path} does not come from source/.")
        if check:
            for old in changed:
                print(f"{old} is not what source/ gives. Run foldlab build.")
            return int(bool(changed or strays or is_stale))
        with one_writer(course.root):
            record(app, course, recordable)
            for old in changed:
                if old.suffix == ".ipynb" and old.exists() and is_typed_in(old):
                    print(f"Kept {old}, which someone has typed in. Move it away for a fresh one.")
                else:
                    replace_file(old, made[old])
    print(f"Built {', '.join(names)}.")
    return 0


def generate(app: Any, name: str, stage: Path) -> dict[str, Any]:
    """Release one assignment into `stage`. Returns its notebooks as the gradebook wants them."""
    notebooks = {}

    class Remember(NbGraderPreprocessor):  # type: ignore[misc]
        def preprocess(self, nb: Any, resources: Any) -> Any:
            notebooks[resources["nbgrader"]["notebook"]] = copy.deepcopy(nb)
            return nb, resources

    directory = CourseDirectory(parent=app, root=app.coursedir.root)
    directory.assignment_id, directory.release_directory = name, str(stage)
    converter = GenerateAssignment(coursedir=directory, parent=app)
    converter.no_database = True
    converter.preprocessors = [Remember if s is RecordCells else s for s in converter.preprocessors]
    try:
        converter.start()
    except NbGraderException:
        raise CannotRun(f"{name} could not be built: see above. Nothing was changed.") from None
    return notebooks


def record(app: Any, course: Course, recordable: Recordable) -> None:
    with open_gradebook(app.coursedir) as gradebook:
        known = {assignment.name: assignment for assignment in gradebook.assignments}
        gone = []
        for name, notebooks in recordable.items():
            assignment = known.get(name) or api.Assignment(name, course_id=gradebook.course_id)
            gradebook.db.add(assignment)
            for old in (each for each in assignment.notebooks if each.name not in notebooks):
                if old.submissions:
                    raise CannotRun(f"{name}/{old.name}.ipynb has marks. Put it back in source/.")
                gone.append((old.name, name))
            for notebook, nb in notebooks.items():
                record_notebook(gradebook.db, assignment, notebook, nb)
            apply_dates(course, gradebook.db, assignment, app.log)
        gradebook.db.commit()
        for notebook, name in gone:
            gradebook.remove_notebook(notebook, name)
