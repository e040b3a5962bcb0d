"""nbgrader's GenerateFeedback, with foldlab's page. Its name keeps its options working."""

import filecmp
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from nbgrader import converters
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme

from autograder.files import files_under, is_ignored, write_file
from autograder.gradebook.folders import SECRET, TIMESTAMP, chosen_folders, folder_of
from autograder.gradebook.grade import Grade
from autograder.gradebook.record import EXCHANGE
from autograder.gradebook.term import Term
from autograder.nbgrader_plugin.converters import choose_notebooks
from autograder.nbgrader_plugin.opening import errors_logged, open_term
from autograder.notebook.files import read_notebook
from autograder.notebook.master import Master, load_masters
from autograder.reports.feedback import feedback_page
from autograder.reports.markup import images_in
from autograder.reports.terminal import inert


class GenerateFeedback(converters.GenerateFeedback):  # type: ignore[misc]
    force: bool

    def init_notebooks(self) -> None:
        choose_notebooks(self, "autograded")

    def convert_notebooks(self) -> None:
        if {"preprocessors", "exporter_class"} & self.config.GenerateFeedback.keys():
            self.log.warning("foldlab's feedback uses no preprocessors and no exporter_class.")
        students = defaultdict(list)
        for assignment, student, _ in chosen_folders(self.coursedir, "autograded"):
            students[assignment].append(student)
        with errors_logged(self.log), open_term(self) as term:
            self.grades = {name: term.grades(name, students[name]) for name in students}
            self.images = {n: images_in(folder_of(self.coursedir, "release", n)) for n in students}
            self.masters: dict[tuple[str, str], Master] = {
                (each.assignment, each.name): each
                for each in load_masters(term.course, [*students])
            }
            for name, grades in self.grades.items():
                self.note_marks_shown(term, name, list(grades.values()))
        super().convert_notebooks()

    def note_marks_shown(self, term: Term, name: str, grades: list[Grade]) -> None:
        """Pages that the staff hand out count as shown now. The exchange's do once released."""
        if term.is_withheld(name) and (last := term.deadlines(name).last):
            warning = "The marks of %s are withheld until %s UTC. Give out no page before then."
            self.log.warning(warning, name, f"{last:%F %R}")
        else:
            term.note_marks_shown(name, [g for g in grades if g.copy and g.copy.route != EXCHANGE])

    @cached_property
    def staff_only(self) -> re.Pattern[str]:
        """Matches from an opening delimiter of this course's to its closing one, or to the end."""
        tests, scheme = ClearHiddenTests(parent=self), ClearMarkScheme(parent=self)
        pairs = [
            map(re.escape, (tests.begin_test_delimeter, tests.end_test_delimeter)),
            map(re.escape, (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter)),
        ]
        regions = (rf"^.*{begin}(?s:.*?)(?:{end}.*\n?|\Z)" for begin, end in pairs)
        return re.compile("|".join(regions), re.MULTILINE)

    def page(self, assignment: str, student: str, notebook: Path) -> bytes:
        beside = set(notebook.parent.glob("*.ipynb")) - {notebook}
        page = feedback_page(
            assignment,
            notebook.stem,
            self.grades[assignment][student],
            read_notebook(notebook).cells,
            others=[cell for path in beside for cell in read_notebook(path).cells],
            master=self.masters.get((assignment, notebook.stem)),
            staff_only=self.staff_only,
            images=self.images[assignment],
        )
        return page.encode(errors="replace")

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        """Write a folder again if its pages would differ. nbgrader skips any that exists."""
        is_forced = self.force
        self.force = is_forced or self.is_stale(assignment_id, student_id)
        try:
            return bool(super().init_destination(assignment_id, student_id))
        finally:
            self.force = is_forced

    def is_stale(self, assignment: str, student: str) -> bool:
        folder = folder_of(self.coursedir, "feedback", assignment, student)
        for notebook in map(Path, self.notebooks if folder.exists() else []):
            page = folder / f"{notebook.stem}.html"
            if notebook.stat().st_mtime > folder.stat().st_mtime:
                return True
            if page.exists() and page.read_bytes() != self.page(assignment, student, notebook):
                return True
        return False

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        """Copy only files that the student had: one written while marking could hold a test."""
        marked = folder_of(self.coursedir, "autograded", assignment_id, student_id)
        feedback = folder_of(self.coursedir, "feedback", assignment_id, student_id)
        submitted = folder_of(self.coursedir, "submitted", assignment_id, student_id)
        origins = submitted, folder_of(self.coursedir, "source", assignment_id)
        feedback.mkdir(parents=True, exist_ok=True)
        for name, path in files_under(marked):
            if not is_ignored(name, [*self.coursedir.ignore, "*.ipynb", "*.html"]):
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
