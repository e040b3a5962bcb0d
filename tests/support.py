"""Small courses and submissions for the project's own tests, driven by the real commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

from nbgrader.api import Gradebook

from autograder.authoring.simulate import solution_of
from autograder.notebook.master import load_master

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"  # stock nbgrader runs `alembic`


def run(command, *arguments, cwd, status=0, **options):
    done = subprocess.run(
        [BIN / command, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def first_assignment(course):
    return min(path.parent.name for path in course.glob("source/*/*.ipynb"))


def code(source):
    return {
        "cell_type": "code",
        "metadata": {},
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


class Work:
    """A released notebook with the master's answers typed in, ready to be spoiled."""

    def __init__(self, course, assignment=None, solved=True):
        assignment = assignment or first_assignment(course)
        (master,) = (course / "source" / assignment).glob("*.ipynb")
        self.course, self.assignment, self.name = course, assignment, master.name
        released = course / "assignments" / assignment / master.name
        self.notebook = json.loads(released.read_text())
        self.cells = self.notebook["cells"]
        for cell in self.cells:
            cell["source"] = "".join(cell["source"])
        for role in load_master(master, assignment).cells:
            if solved and role.is_answer:
                self[role.grade_id] = solution_of(role)

    def index(self, grade_id):
        ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in self.cells]
        return ids.index(grade_id)

    def __getitem__(self, grade_id):
        return self.cells[self.index(grade_id)]["source"]

    def __setitem__(self, grade_id, source):
        self.cells[self.index(grade_id)]["source"] = source

    def insert_after(self, grade_id, source):
        self.cells.insert(self.index(grade_id) + 1, code(source))
        return self

    def remove(self, grade_id):
        return self.cells.pop(self.index(grade_id))

    def answer(self, **sources):
        for grade_id, source in sources.items():
            self[grade_id] = source
        return self

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.notebook, indent=1))
        return path

    def submit(self, student, name=None):
        return self.save(
            self.course / "submitted" / student / self.assignment / (name or self.name)
        )


def grade(course, *arguments, status=0):
    """The results of `foldlab grade --json`, with exercises by name."""
    lines = run("foldlab", "grade", "--json", *arguments, cwd=course, status=status).stdout
    results = [json.loads(line) for line in lines.splitlines()]
    return [each | {"exercises": {e["name"]: e for e in each["exercises"]}} for each in results]


def lost(result):
    return {name for name, each in result["exercises"].items() if each["status"] != "passed"}


def autograde(course, *arguments, status=0):
    return run("nbgrader", "autograde", *arguments, cwd=course, status=status).stderr


def gradebook(course):
    return Gradebook(f"sqlite:///{course}/gradebook.db")


def auto_scores(course, assignment=None):
    """By student, then by cell."""
    assignment = assignment or first_assignment(course)
    with gradebook(course) as book:
        return {
            submission.student_id: {
                grade.name: grade.auto_score
                for copy in submission.notebooks
                for grade in copy.grades
            }
            for submission in book.find_assignment(assignment).submissions
        }
