"""Running git, and reading notebooks out of a commit. Nothing of a student's is checked out."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Container
from pathlib import Path

from autograder.course import CannotRun
from autograder.files import is_litter
from autograder.notebook.files import MAX_BYTES
from autograder.notebook.recognise import is_notebook

MAX_NOTEBOOKS = 200
MAX_OUTPUT_BYTES = 200_000_000
ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",  # not ext::, which runs a command
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_NO_REPLACE_OBJECTS": "1",  # refs/replace/ could change a commit after it was received
}


class TooManyFiles(CannotRun):
    """The repository is past a limit, so trying again would not help."""


def git(*arguments: str | Path, timeout: float = 10) -> bytes:
    """Run git and return its output. In its own session, ssh cannot prompt or outlive it."""
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            start_new_session=True,
        ) as process,
    ):
        try:
            complaint = process.communicate(timeout=timeout)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise CannotRun(f"git did not finish within {timeout:g} seconds.") from None
        if process.returncode:
            raise CannotRun(" ".join(complaint.split())[:500])
        if output.tell() > MAX_OUTPUT_BYTES:
            raise TooManyFiles("The repository holds too many files.")
        output.seek(0)
        return output.read()


def listed(*arguments: str | Path) -> list[str]:
    """The entries that a git command prints when given -z."""
    return git(*arguments).decode(errors="replace").split("\0")[:-1]


def files_at(
    repository: Path | str, commit: str, modules: Container[str]
) -> tuple[dict[str, bytes], list[str]]:
    """Each notebook, and each file with the name of a module, by its path; and notes."""
    inside = f"--git-dir={repository}"
    blobs, notes, total = {}, [], 0
    for entry in listed(inside, "ls-tree", "-rlz", commit):
        facts, path = entry.split("\t", 1)
        mode, _, blob, size = facts.split()
        if not (is_notebook(path) or path.rpartition("/")[2] in modules) or is_litter(path):
            continue
        if not mode.startswith("100"):
            notes.append(f"Left out {path}: it is a link, not a file.")
        elif int(size) > MAX_BYTES:
            notes.append(f"Left out {path}: it is larger than {MAX_BYTES // 10**6} MB.")
        else:
            blobs[path], total = blob, total + int(size)
        if len(blobs) + len(notes) > MAX_NOTEBOOKS or total > MAX_OUTPUT_BYTES:
            limits = f"{MAX_NOTEBOOKS} notebooks, or {MAX_OUTPUT_BYTES // 10**6} MB of them"
            raise TooManyFiles(f"The repository holds more than {limits}.")
    return {path: git(inside, "cat-file", "blob", blob) for path, blob in blobs.items()}, notes


def unchanged_since(commit: str) -> set[Path]:
    """The files that are as in this commit. None are, if it is unknown, as after a force push."""
    root = Path(os.fsdecode(git("rev-parse", "--show-toplevel").removesuffix(b"\n")))
    try:
        found = git("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    except CannotRun:
        return set()
    commit = found.decode().strip()
    before = listed("-C", root, "ls-tree", "-rz", "--name-only", commit)
    changed = listed("-C", root, "diff", "-z", "--name-only", "--no-renames", commit, "--")
    return {root / name for name in set(before) - set(changed)}
