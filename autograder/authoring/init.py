"""`foldlab init`: a copy of the course that came with foldlab, under a seed of its own."""

import re
import secrets
import shutil
import stat
from pathlib import Path

from autograder.authoring.build import build_course
from autograder.authoring.workflows import add_workflows
from autograder.course import CONFIG_NAME, CannotRun, bundled_course, load_course

EXAMPLE = "example"
FOLDERS = ("source", "reference", "tests/hidden")
IGNORED_BY_GIT = """
    __pycache__/ .ipynb_checkpoints/ .pytest_cache/ .venv/
    /.foldlab.lock /.unreleased/ /autograded/ /feedback/ /gradebook.db* /report.html
    /source/*/practice.py /source/*/practice.json
"""


def init_course(folder: Path, is_empty: bool = False) -> None:
    """With `is_empty`, the course has one small example lab in place of the lessons."""
    if folder.exists() and any(path.name not in (".git", ".venv") for path in folder.iterdir()):
        raise CannotRun(f"{folder} is not empty. Give a new or empty folder.")
    template = bundled_course()
    content = template / EXAMPLE if is_empty else template
    for name in FOLDERS:
        litter = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(content / name, folder / name, symlinks=True, ignore=litter)
    # On a machine that students share, the course holds the answers and everyone's work.
    folder.chmod(folder.stat().st_mode & ~stat.S_IRWXO)
    shutil.copy(template / "nbgrader_config.py", folder)
    settings = (content / CONFIG_NAME).read_text(encoding="utf-8")
    settings = re.sub(r"(?m)^seed: .*", f"seed: {secrets.randbits(63)}", settings)
    (folder / CONFIG_NAME).write_text(settings, encoding="utf-8")
    (folder / ".gitignore").write_text("\n".join(IGNORED_BY_GIT.split()) + "\n")
    add_workflows(template, folder)
    # The bundled masters are known to pass, and running them would double the wait.
    build_course(load_course(folder), [], try_masters=False)
