"""What the staff of a course do in a term, and each view that they have of its grades."""

import csv
import itertools
import json
import re
import shutil
import zipfile

from bs4 import BeautifulSoup
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader

from tests import tiny
from tests.forking import forked
from tests.pushing import Repository, git
from tests.support import Work, gradebook

DUE = "2020-03-01 12:00"
ON_TIME, LATE = "2020-03-01 11:00:00", "2020-03-01 13:00:00"
HALF_OFF = "late: {percent_per_day: 50}\n"


def zipped(files, target):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target


def words(page, selector):
    return " ".join(" ".join(part.get_text(" ") for part in page.select(selector)).split())


def print_from_formgrader(method, *arguments):
    app = NbGrader(log_level="ERROR")
    app.initialize([])
    print(json.dumps(getattr(NbGraderAPI(app.coursedir, parent=app), method)(*arguments)))


class Staff:
    """Of one assignment in a copy of the tiny course."""

    def __init__(self, course, assignment="lab1"):
        self.course, self.assignment, self.outside = course, assignment, course.parent
        self.notebook, self.serial = Work(course, assignment).name, itertools.count(1)
        self.inbound = self.outside / "exchange" / "tiny" / "inbound"
        self.inbound.mkdir(parents=True)
        self.configure()

    def configure(self, more="", **settings):
        said = ", ".join(f"{key}: {value}" for key, value in settings.items())
        assignments = f"assignments: {{'{self.assignment}': {{{said}}}}}\n"
        tiny.configure(self.course, f"exchange: ../exchange\n{assignments}{more}")

    def foldlab(self, *arguments, **options):
        done = forked("foldlab", *arguments, cwd=self.course, **options)
        return done.stdout + done.stderr

    def nbgrader(self, command, *arguments, **options):
        done = forked("nbgrader", command, self.assignment, *arguments, cwd=self.course, **options)
        return done.stderr

    def autograde(self, *arguments, **options):
        return self.nbgrader("autograde", *arguments, **options)

    def save(self, name, text):
        (self.outside / name).write_text(text)
        return self.outside / name

    def roster(self, *rows):
        return self.foldlab("roster", self.save("roster.csv", "\n".join(rows)))

    # The routes.

    def work(self, **answers):
        """The text of a notebook that is like no other."""
        work = Work(self.course, self.assignment).answer(**answers)
        work.cells[0]["source"] += f"\n\nCopy {next(self.serial)}."
        work.insert_after(
            "half" if self.assignment == "lab2" else "setup", f"# {next(self.serial)}"
        )
        return json.dumps(work.notebook)

    def folder(self, student):
        return self.course / "submitted" / student / self.assignment

    def copy_in(self, student, work, time=None, name=None):
        shutil.rmtree(folder := self.folder(student), ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / (name or self.notebook)).write_text(work)
        if time:
            (folder / "timestamp.txt").write_text(f"{time} UTC")

    def submit(self, student, work, time):
        """Leave in the exchange what `nbgrader submit` would have left at that time."""
        folder = self.inbound / f"{student}+{self.assignment}+{time} UTC+{next(self.serial)}"
        folder.mkdir()
        (folder / self.notebook).write_text(work)
        (folder / "timestamp.txt").write_text(f"{time} UTC")
        (folder / "submission_secret.txt").write_text(f"secret of {folder.name}")
        return folder

    def download(self, files):
        return zipped(files, self.outside / f"download{next(self.serial)}.zip")

    def import_(self, files, *arguments, **options):
        download = self.download(files) if isinstance(files, dict) else files
        return self.foldlab("import", self.assignment, download, *arguments, **options)

    def commit(self, student, work):
        """Returns the student's repository, with this work as its last commit."""
        repository = Repository(self.outside / "git" / student)
        (repository.folder / self.notebook).write_text(work)
        return repository.commit()

    def receive(self, repository, time, **options):
        """Run what the hook runs, as if the repository's last commit had been pushed."""
        arguments = "receive", self.course, repository.folder.name, time
        update = f"{'0' * 40} {git(repository.folder, 'rev-parse', 'HEAD').strip()} refs/heads/main"
        inside = repository.folder / ".git"
        return forked("foldlab", *arguments, cwd=inside, stdin=update, **options).stdout

    def mark_by_hand(self, student, **scores):
        with gradebook(self.course) as book:
            for cell, score in scores.items():
                grade = book.find_grade(cell, self.notebook[:-6], self.assignment, student)
                grade.manual_score, grade.needs_manual_grade = score, False
            book.db.commit()

    def counting(self, student):
        (path,) = self.folder(student).glob("*.ipynb")
        return path.read_text()

    def kept(self):
        """The text of every notebook under submitted/."""
        return {path.read_text() for path in (self.course / "submitted").rglob("*.ipynb")}

    # The views. Each gives a total, or else a state, for each student that it shows.

    def table(self):
        text = forked("foldlab", "export", self.assignment, cwd=self.course).stdout
        return {row["student_id"]: row for row in csv.DictReader(text.splitlines())}

    def exported(self):
        total, status = f"{self.assignment}/total", f"{self.assignment}/status"
        return {s: float(r[total]) if r[total] else r[status] for s, r in self.table().items()}

    def exported_by_nbgrader(self):
        forked("nbgrader", "export", "--assignment", self.assignment, cwd=self.course)
        rows = csv.DictReader((self.course / "grades.csv").read_text().splitlines())
        return {row["student_id"]: float(row["score"]) if row["score"] else None for row in rows}

    def filled(self, sheet, *arguments):
        """The sheet's text after `export --into`, and what was said."""
        into = "--into", self.save("sheet.csv", sheet)
        done = forked("foldlab", "export", self.assignment, *into, *arguments, cwd=self.course)
        return done.stdout, done.stderr

    def formgrader(self, method, *arguments):
        return json.loads(forked(print_from_formgrader, method, *arguments, cwd=self.course).stdout)

    def report(self):
        self.foldlab("report", self.assignment, "-o", self.outside / "report.html")
        return BeautifulSoup((self.outside / "report.html").read_text(), "html.parser")

    def feedback(self):
        """Each student's page, generated afresh."""
        if any((self.course / "autograded").glob("*/*/*.ipynb")):
            self.nbgrader("generate_feedback")
        pages = (self.course / "feedback").glob("*/*/*.html")
        return {path.parts[-3]: BeautifulSoup(path.read_text(), "html.parser") for path in pages}

    def grades(self):
        """What `foldlab export` says, once every other view is seen to agree with it."""
        grades = self.exported()
        totals = {s: grade if isinstance(grade, float) else None for s, grade in grades.items()}
        states = {s: "final" if totals[s] is not None else grades[s].split(":")[0] for s in grades}
        final = [total for total in totals.values() if total is not None]
        assert self.exported_by_nbgrader() == totals

        blank = "".join(f"{student},\n" for student in grades)
        rows = csv.reader(self.filled(f"username,{self.assignment}\n{blank}")[0].splitlines()[1:])
        assert {student: float(cell) if cell else None for student, cell in rows} == totals

        rows = self.formgrader("get_submissions", self.assignment)
        listed = {row["student"]: (row["state"], row["score"]) for row in rows}
        assert listed == {s: (states[s], totals[s]) for s in grades if states[s] != "missing"}
        mean = self.formgrader("get_assignment", self.assignment)["average_score"]
        assert mean is None if not final else abs(mean - sum(final) / len(final)) < 1e-9

        report, named = self.report(), {}
        for part in report.select(".people details"):
            students = [re.match(r"[^\s:]+", item.text)[0] for item in part.select("li")]
            named[words(part, "summary b").lower()] = students
        for state in ("needs a person", "waiting", "missing"):
            assert named.get(state, []) == [s for s in grades if states[s] == state]
        figures = f"mean {round(mean, 2):g}, from {min(final):g} to" if final else "No grade"
        assert figures in words(report, ".totals")

        for student, page in self.feedback().items():
            shown = re.match(r"([\d.]+) / ", words(page, "#total"))
            assert (float(shown[1]) if shown else None) == totals.get(student)
        return grades
