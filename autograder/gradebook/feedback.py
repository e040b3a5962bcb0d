"""nbgrader's making and releasing of feedback, with our page. Their names keep their options."""

import filecmp
import re
import shutil
from functools import cached_property
from pathlib import Path

from nbgrader import converters, utils
from nbgrader.exchange import default
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme

from autograder.gradebook.directory import SECRET, TIMESTAMP, course_at, folder_of, folders_in
from autograder.gradebook.term import open_gradebook
from autograder.gradebook.totals import current_copies
from autograder.notebook.files import read_notebook
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import find_notebooks
from autograder.reports.copies import Copy
from autograder.reports.feedback import feedback_page
from autograder.reports.markup import images_in
from autograder.reports.terminal import inert


class GenerateFeedback(converters.GenerateFeedback):  # type: ignore[misc]
    force: bool

    def start(self) -> None:
        if {"preprocessors", "exporter_class"} & self.config.GenerateFeedback.keys():
            self.log.warning("foldlab's feedback uses no preprocessors and no exporter_class.")
        self.loaded: dict[str, tuple[dict[tuple[str, str], Copy], dict[str, Path]]] = {}
        super().start()

    @cached_property
    def staff_only(self) -> re.Pattern[str]:
        """Between the delimiters that this course uses, or from one that is never closed."""
        tests, scheme = ClearHiddenTests(parent=self), ClearMarkScheme(parent=self)
        pairs = [
            map(re.escape, (tests.begin_test_delimeter, tests.end_test_delimeter)),
            map(re.escape, (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter)),
        ]
        regions = (rf"^.*{begin}(?s:.*?)(?:{end}.*\n?|\Z)" for begin, end in pairs)
        return re.compile("|".join(regions), re.MULTILINE)

    def page(self, assignment: str, student: str, notebook: Path) -> bytes:
        if assignment not in self.loaded:
            with open_gradebook(self.coursedir) as gradebook:
                found = current_copies(self, gradebook, gradebook.find_assignment(assignment))
            by_name = {(copy.student, copy.notebook): copy for copy in found}
            self.loaded[assignment] = (
                by_name,
                images_in(folder_of(self.coursedir, "release", assignment)),
            )
        copies, images = self.loaded[assignment]
        copy, cells = copies[student, notebook.stem], read_notebook(notebook).cells
        beside = set(notebook.parent.glob("*.ipynb")) - {notebook}
        others = [cell for path in beside for cell in read_notebook(path).cells]
        page = feedback_page(assignment, copy, cells, others, self.staff_only, images)
        return page.encode(errors="replace")

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        """nbgrader skips a folder that exists. One whose marks have moved must not be skipped."""
        is_forced = self.force
        self.force = is_forced or self.is_stale(assignment_id, student_id)
        try:
            return bool(super().init_destination(assignment_id, student_id))
        finally:
            self.force = is_forced

    def is_stale(self, assignment: str, student: str) -> bool:
        folder = folder_of(self.coursedir, "feedback", assignment, student)
        return folder.exists() and any(
            notebook.stat().st_mtime > folder.stat().st_mtime
            or (
                (old := folder / f"{notebook.stem}.html").exists()
                and old.read_bytes() != self.page(assignment, student, notebook)
            )
            for notebook in map(Path, self.notebooks)
        )

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        """Only files that the student already had: one written while marking could hold a test."""
        marked, feedback, submitted = (
            folder_of(self.coursedir, step, assignment_id, student_id)
            for step in ("autograded", "feedback", "submitted")
        )
        origins = submitted, folder_of(self.coursedir, "source", assignment_id)
        feedback.mkdir(parents=True, exist_ok=True)
        ignored = [*self.coursedir.ignore, "*.ipynb", "*.html"]
        for path in map(Path, utils.find_all_files(str(marked), ignored)):
            name = str(path.relative_to(marked))
            is_theirs = any(filecmp.cmpfiles(marked, each, [name])[0] for each in origins)
            if is_theirs or name in (TIMESTAMP, SECRET):
                (feedback / name).parent.mkdir(parents=True, exist_ok=True)
                (feedback / name).unlink(missing_ok=True)
                shutil.copy(path, feedback / name)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        names = self.init_single_notebook_resources(notebook_filename)["nbgrader"]
        assignment, student = names["assignment"], names["student"]
        folder = folder_of(self.coursedir, "feedback", assignment, student)
        path = folder / f"{names['notebook']}.html"
        path.unlink(missing_ok=True)
        path.write_bytes(self.page(assignment, student, Path(notebook_filename)))
        self.log.info("Wrote %s", inert(str(path)))


class ExchangeReleaseFeedback(default.ExchangeReleaseFeedback):  # type: ignore[misc]
    def copy_files(self) -> None:
        directory, elsewhere = self.coursedir, []
        for assignment, student, folder in folders_in(
            directory, "feedback", directory.assignment_id
        ):
            path = folder / SECRET
            if not (secret := path.is_file() and path.read_text(errors="replace")):
                elsewhere.append(student)
                continue
            for page in folder.glob("*.html"):
                for name in {page.stem, self.handed_in_as(page.stem, student, assignment)}:
                    checksum = utils.notebook_hash(secret=secret, notebook_id=name)
                    draft = Path(shutil.copy(page, Path(self.dest_path, f"{checksum}-tmp.html")))
                    draft.replace(draft.with_stem(checksum))
            self.log.info("Released feedback for %s", inert(student))
        if elsewhere:
            self.log.warning(
                "Not handed in through the exchange, so give them their pages from %s/: %s",
                directory.feedback_directory,
                inert(", ".join(elsewhere)),
            )

    def handed_in_as(self, name: str, student: str, assignment: str) -> str:
        """A student's fetch asks for feedback under their own name for the file."""
        folder = folder_of(self.coursedir, "submitted", assignment, student)
        if (folder / f"{name}.ipynb").exists():
            return name
        found = find_notebooks(folder, load_masters(course_at(self.coursedir), [assignment]))
        return next((each.path.stem for master, each in found.items() if master.name == name), name)
