"""`foldlab publish`: a student repository, searched for secrets before any of it is written."""

from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.files import is_litter, replace_file
from autograder.git.repository import git, listed
from autograder.gradebook.folders import top_folder
from autograder.leaks.search import leaks
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.notebook.assignment import is_confidential
from autograder.notebook.files import read_notebook
from autograder.notebook.master import CODE_FILE, DATA_FILE, Master, load_masters
from autograder.notebook.recognise import is_notebook
from autograder.notebook.stamp import (
    edited_modules,
    is_released_module,
    is_someones_work,
    is_typed_in,
)
from autograder.practice.bundle import FIRST_LINE

TEMPLATES = {
    "README.md": "README.md",
    "requirements.txt": "requirements.txt",
    "run_checks.py": "run_checks.py",
    ".gitignore": "gitignore",
    ".github/workflows/checks.yml": "checks.yml",
}


def publish_course(course: Course, folder: Path, assignments: list[str]) -> None:
    course.require_assignments(assignments, "publish")
    folder = folder.resolve()
    with nbgrader_in(course) as app:
        release = top_folder(app.coursedir, "release")
    if course.root.is_relative_to(folder) or {course.source, release} & {folder, *folder.parents}:
        raise CannotRun(f"{folder} holds the course's own files. Give a folder apart from them.")
    released = [name for name in course.assignment_names() if (release / name).is_dir()]
    exams = [] if assignments else [name for name in released if is_confidential(course, name)]
    names = assignments or [name for name in released if name not in exams]
    if exams and not names:
        raise CannotRun(f"An exam is published only if you name it: {', '.join(exams)}.")
    if not names:
        raise CannotRun(f"Nothing is released in {release}. Run foldlab build.")
    files = templates(course)
    for master in load_masters(course, names):
        files |= released_files(master, release / master.assignment)
    if problems := problems_with(course, files, folder):
        raise CannotRun("\n".join(["Nothing was published:", *problems]))
    # Decided first, since the notebooks that are there tell whether a module has been typed in.
    replaceable = {name for name in files if is_replaceable(folder / name)}
    for name, content in files.items():
        put(folder / name, content, name in replaceable)
    if not (folder / ".git").exists():
        git("init", "--initial-branch=main", folder)
    print(f"Published {', '.join(names)} in {folder}. Look it over, then commit it.")
    for name in exams:
        print(f"Left out {name}: an exam is published only if you name it.")
        if (folder / name).exists():
            print(f"{folder / name} is already there. If it is too early for that, remove it.")


def templates(course: Course) -> dict[str, bytes]:
    folder = Path(__file__).with_name("templates")
    title = (course.settings.title or "Assignments").encode()
    return {
        name: (folder / template).read_bytes().replace(b"COURSE TITLE", title)
        for name, template in TEMPLATES.items()
    }


def released_files(master: Master, folder: Path) -> dict[str, bytes]:
    """The released files that come from source/. Any others are somebody's scratch work."""
    notebook = folder / f"{master.name}.ipynb"
    if not notebook.exists():
        raise CannotRun(f"{notebook} is not released. Run foldlab build.")
    if is_typed_in(notebook) or any(cell.outputs for cell in read_notebook(notebook).cells):
        raise CannotRun(
            f"Nothing was published: {notebook} has been typed in or run, and may show answers. "
            "Move it away, and run foldlab build."
        )
    if edited := edited_modules(notebook):
        raise CannotRun(
            f"Nothing was published: {edited[0]} has been typed in, and may show answers. "
            "Move it away, and run foldlab build."
        )
    given = (name for name in master.solved_files() if not is_litter(name))
    derived = (CODE_FILE, DATA_FILE) if master.has_practice else ()
    names = [notebook.name, *(name for name in (*given, *derived) if (folder / name).is_file())]
    return {f"{master.assignment}/{name}": (folder / name).read_bytes() for name in names}


def problems_with(course: Course, files: dict[str, bytes], folder: Path) -> list[str]:
    """Look for the secrets of every assignment, in these files and in the folder as it is."""
    masters = load_masters(course)
    there = leaks(course, masters, existing(folder), with_answers=True)
    linked = (name for name in files if (folder / name).resolve() != folder / name)
    return [*leaks(course, masters, files), *there, *(f"{n} is behind a link." for n in linked)]


def existing(folder: Path) -> dict[str, bytes]:
    """The files that a commit in this folder would hold."""
    paths = folder.rglob("*")
    if (folder / ".git").exists():
        names = listed("-C", folder, "ls-files", "-zco", "--exclude-standard")
        paths = (folder / name for name in names)
    return {str(p): p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}


def is_replaceable(path: Path) -> bool:
    """Whether a file is missing, or is a notebook, module or check that nobody has typed in."""
    is_ours = is_notebook(path.name) or is_a_check(path) or is_released_module(path)
    return not path.exists() or (is_ours and not is_someones_work(path))


def is_a_check(path: Path) -> bool:
    """Whether a file is one of the two that `foldlab build` derives."""
    code = path.with_name(CODE_FILE)
    is_derived = code.is_file() and code.read_bytes().startswith(FIRST_LINE.encode())
    return path.name in (CODE_FILE, DATA_FILE) and is_derived


def put(path: Path, content: bytes, may_replace: bool) -> None:
    if may_replace:
        replace_file(path, content)
    elif path.read_bytes() != content:
        print(f"Kept {path}, which differs from the release. Move it away to get a fresh one.")
