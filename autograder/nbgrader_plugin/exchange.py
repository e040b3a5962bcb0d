"""nbgrader's releasing of feedback, for a class of whom some did not use the exchange."""

import shutil
from pathlib import Path

from nbgrader import utils
from nbgrader.exchange import default

from autograder.gradebook.folders import SECRET, course_at, folder_of, folders_in
from autograder.notebook.master import load_masters
from autograder.notebook.recognise import find_notebooks
from autograder.reports.terminal import inert


class ExchangeReleaseFeedback(default.ExchangeReleaseFeedback):  # type: ignore[misc]
    def copy_files(self) -> None:
        elsewhere = []
        for assignment, student, folder in folders_in(self.coursedir, "feedback"):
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
            advice = f"give them their pages from {self.coursedir.feedback_directory}/"
            names = inert(", ".join(elsewhere))
            self.log.warning("Not handed in through the exchange, so %s: %s", advice, names)

    def handed_in_as(self, name: str, student: str, assignment: str) -> str:
        """A student's fetch asks for feedback under their own name for the file."""
        folder = folder_of(self.coursedir, "submitted", assignment, student)
        if (folder / f"{name}.ipynb").exists():
            return name
        found = find_notebooks(folder, load_masters(course_at(self.coursedir), [assignment]))
        return next((each.path.stem for master, each in found.items() if master.name == name), name)
