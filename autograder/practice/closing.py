"""`marks()`, in a lesson's last cell: a self-learner's marks, or else how to hand in."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from autograder.practice import history
from autograder.practice.checking import released_lesson
from autograder.practice.data import Lesson
from autograder.values.places import listed

BY_GIT = "To hand in, save this notebook, commit it and push."
BY_UPLOAD = (
    "To hand in, save this notebook. Then press Submit in nbgrader's Assignment List, or upload "
    "{} where your instructor asks."
)
GRADE = "from autograder.cli import main; main()"


def marks() -> None:
    """Mark the notebook if its course is on this machine. Otherwise say how to hand it in."""
    lesson = released_lesson()
    name = this_notebook(lesson)
    if course := course_above(lesson.folder):
        print(graded(course, lesson, name), end="")
    elif (lesson.folder.parent / ".git").exists():
        print(BY_GIT)
    else:
        print(BY_UPLOAD.format(listed([name, *lesson.modules])))


def course_above(folder: Path) -> Path | None:
    """Find the course that a release is in, if its hidden tests and the grader are here too."""
    if importlib.util.find_spec("autograder"):
        for parent in folder.resolve().parents:
            if os.access(parent / "tests" / "hidden", os.R_OK) and (parent / "source").is_dir():
                return parent
    return None


def this_notebook(lesson: Lesson) -> str:
    """The file name that Jupyter gave the kernel, or else the name that was released."""
    kernel = history.kernel()
    name = Path(kernel.user_ns.get("__session__", "") if kernel else "").name
    return name if name and (lesson.folder / name).is_file() else lesson.notebooks[0]


def as_last_run(lesson: Lesson, name: str) -> str:
    """Return the saved notebook's text, with each answer that was run but is not saved yet."""
    notebook = json.loads((lesson.folder / name).read_text(encoding="utf-8-sig"))
    saved = {"".join(cell["source"]).strip() for cell in notebook["cells"]}
    for cell in notebook["cells"]:
        exercise = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if exercise in lesson.exercises and (number := history.last_run_of(exercise)):
            source = history.kernel().history_manager.input_hist_raw[number]
            if source.strip() not in saved:
                cell["source"] = source
    return json.dumps(notebook)


def graded(course: Path, lesson: Lesson, name: str) -> str:
    # Trusted, because this is the learner's own code, which the kernel is running already.
    command = [sys.executable, "-c", GRADE, "grade", name, "--trust", "--course", str(course)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(as_last_run(lesson, name), encoding="utf-8")
        for module in filter(Path.is_file, (lesson.folder / each for each in lesson.modules)):
            shutil.copy(module, folder)
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    return done.stdout or done.stderr
