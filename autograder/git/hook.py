"""The post-receive hook: putting it in a repository, and what it does when a push arrives."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.git.queue import wait_for_reply
from autograder.git.repository import git
from autograder.gradebook.folders import require_safe_id
from autograder.gradebook.pushes import Push

SIGNATURE = "# Written by `foldlab hook`."
# The clock is read first of all: on a busy server, even starting Python takes seconds.
SCRIPT = f"""#!/bin/sh
{SIGNATURE}
received=$(date +%s.%N)
exec {{command}} "$received"
"""


def install_hooks(course: Course, repositories: list[Path], student: str | None) -> None:
    if student is not None and len(repositories) > 1:
        raise CannotRun("--student names the owner of one repository, and several were given.")
    owners = {p: student or p.name.removesuffix(".git") for p in map(Path.resolve, repositories)}
    for path, owner in owners.items():
        require_safe_id(owner)
        check_repository(path)
    for path, owner in owners.items():
        if not (path / "HEAD").exists():
            git("init", "--bare", "--initial-branch=main", path)
        main = "from autograder.cli import main; main()"
        command = [sys.executable, "-P", "-Xutf8", "-c", main, "receive", str(course.root), owner]
        hook = hook_of(path)
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(SCRIPT.format(command=shlex.join(command)), encoding="utf-8")
        hook.chmod(0o755)
        print(f"Pushes to {path} are marked as {owner}.")


def check_repository(path: Path) -> None:
    if not path.exists() or not any(path.iterdir()):
        return
    if not (path / "HEAD").is_file():
        raise CannotRun(f"{path} is neither a bare git repository nor an empty folder.")
    hook = hook_of(path)
    if hook.exists() and SIGNATURE.encode() not in hook.read_bytes():
        raise CannotRun(f"{hook} is not foldlab's. Move it away first.")


def hook_of(repository: Path) -> Path:
    setting = git(f"--git-dir={repository}", "config", "--default=hooks", "core.hooksPath")
    folder = (repository / Path(os.fsdecode(setting.strip())).expanduser()).resolve()
    if not folder.is_relative_to(repository):
        raise CannotRun(f"core.hooksPath sends the hooks of {repository} to {folder}. Unset it.")
    return folder / "post-receive"


def receive_push(root: Path, student: str, received: float, updates: Iterable[str]) -> str:
    """What to tell the student. Each update is git's line: old commit, new commit, ref."""
    repository = Path(os.environ.pop("GIT_DIR", ".")).resolve()
    inside = f"--git-dir={repository}"
    fields = (line.rstrip("\n").split(" ", 2) for line in updates)
    pushed = {ref: new for _, new, ref in fields if ref.startswith("refs/heads/") and int(new, 16)}
    branch = os.fsdecode(git(inside, "symbolic-ref", "HEAD").strip())
    if pushed and not git(inside, "for-each-ref", branch):
        # A first push names the default branch, so that `master` does as well as `main`.
        branch = min(pushed, key=lambda ref: ref not in ("refs/heads/main", "refs/heads/master"))
        git(inside, "symbolic-ref", "HEAD", branch)
    if branch not in pushed:
        name = ascii(branch.removeprefix("refs/heads/"))
        return f"Nothing was handed in: only the branch {name} is marked.\n"
    return wait_for_reply(root, Push(received, student, str(repository), pushed[branch]))
