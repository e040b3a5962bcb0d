"""`nbgrader release_feedback`, for a class of whom some did not use the exchange."""

import shutil
from collections import defaultdict
from pathlib import Path

from nbgrader import utils
from nbgrader.exchange import default

from autograder.gradebook.folders import SECRET, chosen_folders, folder_of
from autograder.gradebook.grade import Grade
from autograder.gradebook.term import Term
from autograder.nbgrader_plugin.opening import open_term
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import find_notebooks
from autograder.reports.feedback import is_page_of
from autograder.reports.terminal import inert


class ExchangeReleaseFeedback(default.ExchangeReleaseFeedback):  # type: ignore[misc]
    def copy_files(self) -> None:
        folders: dict[str, dict[str, Path]] = defaultdict(dict)
        for assignment, student, folder in chosen_folders(self.coursedir, "feedback"):
            folders[assignment][student] = folder
        if not folders:
            self.fail("No feedback was released: there is none yet. Generate it first.")
        with open_term(self) as term:
            sent = [self.release(term, name, by_student) for name, by_student in folders.items()]
        if not any(sent):
            self.fail("No feedback was released.")

    def release(self, term: Term, name: str, folders: dict[str, Path]) -> list[str]:
        """Send one assignment's pages. Returns the students who were sent theirs."""
        last = term.deadlines(name).last
        if term.is_withheld(name) and last:
            self.log.error("The marks of %s are withheld until %s UTC.", name, f"{last:%F %R}")
            return []
        grades, sent, not_sent = term.grades(name, folders), [], defaultdict(list)
        for student, folder in folders.items():
            if problem := self.why_not(grades[student], folder):
                not_sent[problem].append(student)
            else:
                sent.append(student)
        term.note_marks_shown(name, [grades[student] for student in sent])
        for student in sent:
            self.send(term, name, student, folders[student])
        for problem, students in not_sent.items():
            self.log.warning("%s: %s", problem, inert(", ".join(students)))
        return sent

    def why_not(self, grade: Grade, folder: Path) -> str | None:
        if not all(is_page_of(grade, page) for page in folder.glob("*.html")):
            return "The grade has changed, so generate the feedback again"
        # A group's copy has one secret, under which only its sender can fetch a page.
        is_sender = grade.copy is None or grade.copy.students[0] == grade.student
        if not (is_sender and (folder / SECRET).is_file() and (folder / SECRET).stat().st_size):
            pages = f"their pages from {self.coursedir.feedback_directory}/"
            return f"Not handed in through the exchange, so give them {pages}"
        return None

    def send(self, term: Term, assignment: str, student: str, folder: Path) -> None:
        secret = (folder / SECRET).read_text(errors="replace")
        for page in folder.glob("*.html"):
            for name in {page.stem, handed_in_as(term, page.stem, student, assignment)}:
                checksum = utils.notebook_hash(secret=secret, notebook_id=name)
                draft = Path(shutil.copy(page, Path(self.dest_path, f"{checksum}-tmp.html")))
                draft.replace(draft.with_stem(checksum))
        self.log.info("Released feedback for %s", inert(student))


def handed_in_as(term: Term, name: str, student: str, assignment: str) -> str:
    """The student's own name for a notebook, which is what their fetch asks for."""
    folder = folder_of(term.coursedir, "submitted", assignment, student)
    if (folder / f"{name}.ipynb").exists():
        return name
    found = find_notebooks(folder, load_masters(term.course, [assignment]))
    return next((each.path.stem for master, each in found.items() if master.name == name), name)
