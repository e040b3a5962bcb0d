"""Releasing an assignment. It is all made aside first, so that a failure changes nothing."""

import copy
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, converters, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from autograder.course import CannotRun
from autograder.files import files_under, replace_file, write_file
from autograder.gradebook.cells import record_notebook
from autograder.gradebook.folders import course_at, folder_of, folders_in, one_writer
from autograder.gradebook.term import Term
from autograder.nbgrader_plugin.converters import choose_notebooks
from autograder.nbgrader_plugin.drawn import drawn_files, drawn_in_place
from autograder.nbgrader_plugin.opening import errors_logged, open_term
from autograder.nbgrader_plugin.practice_files import practice_files, put_beside_master
from autograder.nbgrader_plugin.release_checks import (
    masters_of,
    require_masters_pass,
    require_no_leaks,
)
from autograder.nbgrader_plugin.release_steps import RecordCells
from autograder.notebook.master import load_master
from autograder.notebook.stamp import is_someones_work

UNRELEASED = ".unreleased"


@dataclass
class Release:
    assignment: str
    folder: Path
    files: dict[Path, bytes]
    notebooks: dict[str, NotebookNode]  # by name, with their hidden tests, for the gradebook

    def changed(self) -> list[Path]:
        files = self.files.items()
        return [path for path, new in files if not path.exists() or path.read_bytes() != new]

    def strays(self) -> list[Path]:
        """Files in the release folder that do not come from source/."""
        return [path for _, path in files_under(self.folder) if path not in self.files]


class Staging(converters.GenerateAssignment):  # type: ignore[misc]
    """nbgrader's own converter, writing to a scratch folder and leaving the gradebook alone."""

    def release(self, assignment: str) -> Release:
        recorded: dict[str, NotebookNode] = {}

        class Remember(NbGraderPreprocessor):  # type: ignore[misc]
            def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
                recorded[resources["nbgrader"]["notebook"]] = copy.deepcopy(nb)
                return nb, resources

        steps: list[Any] = self.preprocessors
        self.preprocessors: list[Any] = [Remember if s is RecordCells else s for s in steps]
        folder = folder_of(self.coursedir, "release", assignment)
        with tempfile.TemporaryDirectory() as scratch:
            self.stage = Path(scratch, assignment)
            try:
                with utils.temp_attrs(self.coursedir, assignment_id=assignment):
                    self.start()
            except converters.NbGraderException:
                problem = f"{assignment} could not be built: see above. Nothing was changed."
                raise CannotRun(problem) from None
            made = filter(Path.is_file, self.stage.rglob("*"))
            files = {folder / path.relative_to(self.stage): path.read_bytes() for path in made}
        return Release(assignment, folder, files, recorded)

    def init_notebooks(self) -> None:
        choose_notebooks(self, "source")

    def _format_dest(self, assignment_id: str, student_id: str, escape: bool = False) -> str:
        return str(self.stage)

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        master = load_master(Path(self.notebooks[0]), assignment_id)
        for name, path in master.given_files(self.coursedir.ignore).items():
            write_file(self.stage / name, path)
        for module in master.modules:
            write_file(self.stage / module.name, module.stub.encode())

    def set_permissions(self, assignment_id: str, student_id: str) -> None:
        """Left until the release is in place, as is the hook that follows."""

    def run_post_convert_hook(self) -> None:
        pass


class GenerateAssignment(converters.GenerateAssignment):  # type: ignore[misc]
    """`nbgrader generate_assignment` and the formgrader's Generate. `foldlab build` shares it."""

    def start(self) -> None:
        found = folders_in(self.coursedir, "source", self.coursedir.assignment_id, ".")
        names = [name for name, _, folder in found if any(folder.glob("*.ipynb"))]
        if not names:
            with utils.temp_attrs(self.coursedir, student_id="."):
                choose_notebooks(self, "source")
        with errors_logged(self.log):
            names = [name for name in names if self.force or self.is_new(name)]
            with drawn_in_place(self.coursedir, drawn_files(course_at(self.coursedir), names)):
                releases = self.make(names)
                for warning in require_masters_pass(self, names):
                    self.log.warning("%s", warning)
            for path in self.put_in_place(releases):
                self.log.warning("%s", why_kept(path))
            for release in releases if self.coursedir.notebook_id == "*" else []:
                self.set_strays_aside(release)
            self.finish(releases)

    def is_new(self, name: str) -> bool:
        folder, notebook = folder_of(self.coursedir, "release", name), self.coursedir.notebook_id
        if exists := (folder if notebook == "*" else folder / f"{notebook}.ipynb").exists():
            self.log.info("Skipping existing assignment: %s", folder)
        return not exists

    def make(self, names: list[str]) -> list[Release]:
        """Make the releases in memory, and refuse if any would give something away."""
        releases = [Staging(coursedir=self.coursedir, parent=self).release(name) for name in names]
        masters = {release.folder: masters_of(self, release.assignment) for release in releases}
        derived = practice_files(course_at(self.coursedir), masters)
        for release in releases:
            release.files |= {
                path: derived[path] for path in derived if path.parent == release.folder
            }
        require_no_leaks(self, {release.assignment: release.files for release in releases})
        return releases

    def put_in_place(self, releases: list[Release]) -> list[Path]:
        """Write the gradebook and the files. Returns the typed-in files that were kept."""
        with one_writer(course_at(self.coursedir).root):
            if not self.no_database:
                with open_term(self) as term:
                    self.record(term, releases)
            changed = {path: each.files[path] for each in releases for path in each.changed()}
            kept = list(filter(is_someones_work, changed))  # while the old notebooks can tell
            for path in (path for path in changed if path not in kept):
                replace_file(path, changed[path])
        return kept

    def record(self, term: Term, releases: list[Release]) -> None:
        gradebook, removed = term.gradebook, []
        known = {assignment.name: assignment for assignment in gradebook.assignments}
        for release in releases:
            name = release.assignment
            if name not in known and not self.create_assignment:
                raise CannotRun(f"No assignment called '{name}' exists in the database")
            assignment = known.get(name) or api.Assignment(name, course_id=gradebook.course_id)
            gradebook.db.add(assignment)
            for old in assignment.notebooks if self.coursedir.notebook_id == "*" else []:
                if old.name not in release.notebooks:
                    if old.submissions:
                        raise CannotRun(
                            f"{name}/{old.name}.ipynb has marks. Put it back in source/."
                        )
                    removed.append((old.name, name))
            for notebook, nb in release.notebooks.items():
                record_notebook(gradebook.db, assignment, notebook, nb)
            term.align_deadlines(term.store(name))
        gradebook.db.commit()
        for notebook, name in removed:
            gradebook.remove_notebook(notebook, name)

    def set_strays_aside(self, release: Release) -> None:
        """Clear the release of files that source/ no longer gives. nbgrader would delete them."""
        aside = place_aside(self.coursedir)
        for path in release.strays():
            if is_someones_work(path):
                self.log.warning("%s", why_kept(path))
                continue
            place = aside / release.assignment / path.relative_to(release.folder)
            write_file(place, path)
            path.unlink()
            self.log.warning("Moved %s, which does not come from source/, to %s", path, place)

    def finish(self, releases: list[Release]) -> None:
        for release in releases:
            self.set_permissions(release.assignment, ".")
            source = folder_of(self.coursedir, "source", release.assignment)
            put_beside_master(source, release.files)
            self.notebooks = [str(source / f"{name}.ipynb") for name in release.notebooks]
            with utils.temp_attrs(self.coursedir, assignment_id=release.assignment, student_id="."):
                self.run_post_convert_hook()


def place_aside(coursedir: CourseDirectory) -> Path:
    return Path(coursedir.root, UNRELEASED, f"{datetime.now(UTC):%Y-%m-%d-%H%M%S.%f}")


def why_kept(path: Path) -> str:
    return f"Kept {path}, which someone has typed in. Move it away for a fresh one."
