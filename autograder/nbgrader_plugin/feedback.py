"""nbgrader's GenerateFeedback, with our page. Its name keeps its options working."""

import filecmp
import re
from functools import cached_property
from pathlib import Path

from nbgrader import converters, utils
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme

from autograder.files import write_file
from autograder.gradebook.folders import SECRET, TIMESTAMP, folder_of
from autograder.gradebook.ledger import Ledger
from autograder.nbgrader_plugin.options import open_gradebook
from autograder.nbgrader_plugin.standing import current_copies
from autograder.notebook.files import read_notebook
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
                ledger = Ledger(gradebook, gradebook.find_assignment(assignment))
                copies = {(c.student, c.notebook): c for c in current_copies(self, ledger)}
            images = images_in(folder_of(self.coursedir, "release", assignment))
            self.loaded[assignment] = copies, images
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
                write_file(feedback / name, path)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        names = self.init_single_notebook_resources(notebook_filename)["nbgrader"]
        assignment, student = names["assignment"], names["student"]
        folder = folder_of(self.coursedir, "feedback", assignment, student)
        path = folder / f"{names['notebook']}.html"
        write_file(path, self.page(assignment, student, Path(notebook_filename)))
        self.log.info("Wrote %s", inert(str(path)))
