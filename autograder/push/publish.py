"""`foldlab publish`: a student repository, searched for secrets before any of it is written."""

import tempfile
from pathlib import Path

from autograder.authoring.leaks import leaks
from autograder.course import CannotRun, Course
from autograder.gradebook.seam import nbgrader_in
from autograder.notebook.files import read_notebook
from autograder.notebook.master import Master, load_masters
from autograder.notebook.recognise import is_notebook
from autograder.notebook.stamp import is_typed_in
from autograder.push.repository import git, listed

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
        release = course.root / app.coursedir.release_directory
    if course.root.is_relative_to(folder) or any(
        map(folder.is_relative_to, (course.source, release))
    ):
        raise CannotRun(f"{folder} holds the course's own files. Give a folder apart from them.")
    names = assignments or [name for name in course.assignment_names() if (release / name).is_dir()]
    if not names:
        raise CannotRun(f"Nothing is released in {release}. Run foldlab build.")
    files = templates(course)
    for master in load_masters(course, names):
        files |= released_files(master, release / master.assignment)
    problems = [
        *secrets_in(course, files),
        # A student's own right answer is no secret of ours.
        *(each for each in secrets_in(course, existing(folder)) if "the solution of" not in each),
        *(
            f"{name} is behind a link."
            for name in files
            if (folder / name).resolve() != folder / name
        ),
    ]
    if problems:
        raise CannotRun("\n".join(["Nothing was published:", *sorted(set(problems))]))
    for name, content in files.items():
        put(folder / name, content)
    if not (folder / ".git").exists():
        git("init", "--initial-branch=main", folder)
    print(f"Published {', '.join(names)} in {folder}. Look it over, then commit it.")


def templates(course: Course) -> dict[str, bytes]:
    folder = Path(__file__).with_name("templates")
    title = (course.settings.title or "Assignments").encode()
    return {
        name: (folder / template).read_bytes().replace(b"COURSE TITLE", title)
        for name, template in TEMPLATES.items()
    }


def released_files(master: Master, folder: Path) -> dict[str, bytes]:
    """Only what source/ accounts for: anything else in the release is somebody's scratch work."""
    notebook = folder / f"{master.name}.ipynb"
    if not notebook.exists():
        raise CannotRun(f"{notebook} is not released. Run foldlab build.")
    if is_typed_in(notebook) or any(cell.outputs for cell in read_notebook(notebook).cells):
        raise CannotRun(
            f"Nothing was published: {notebook} has been typed in or run, and may show answers. "
            "Move it away, and run foldlab build."
        )
    names = [notebook.name, *(name for name in master.given_files() if (folder / name).is_file())]
    return {f"{master.assignment}/{name}": (folder / name).read_bytes() for name in names}


def existing(folder: Path) -> dict[str, bytes]:
    """What a commit there would hold. Notebooks count as text, since one may be damaged."""
    if (folder / ".git").exists():
        paths = [
            folder / name for name in listed("-C", folder, "ls-files", "-zco", "--exclude-standard")
        ]
    else:
        paths = list(folder.rglob("*"))
    return {
        str(path.relative_to(folder)) + " (already there)" * is_notebook(path): path.read_bytes()
        for path in paths
        if path.is_file() and not path.is_symlink()
    }


def secrets_in(course: Course, files: dict[str, bytes]) -> list[str]:
    """Of any assignment, published or not."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            put(Path(scratch, name), content)
        found = [each for m in load_masters(course) for each in leaks(course, m, Path(scratch))]
    return [each.removeprefix(f"{scratch}/") for each in found]


def put(path: Path, content: bytes) -> None:
    """Only a notebook that nobody has typed in is ever replaced."""
    if not path.exists() or (is_notebook(path) and not is_typed_in(path)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    elif path.read_bytes() != content:
        print(f"Kept {path}, which differs from the release. Move it away to get a fresh one.")
