"""A simulated student with a git repository, for the tests and the benchmark."""

import os
import subprocess

from tests.support import run

ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
NO_OFFSET = "def affine(W, b, x):\n    return W @ x"
NO_OFFSET_HINT = "Your output does not depend on b."


def git(folder, *arguments, **environment):
    """All that it printed."""
    identity = ["-c", "user.name=simulated", "-c", "user.email=simulated@example.invalid"]
    done = subprocess.run(
        ["git", *identity, *map(str, arguments)],
        cwd=folder,
        env=os.environ | ALONE | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


class Repository:
    def __init__(self, folder, remote=None, branch="main"):
        self.folder, self.remote = folder, remote
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", f"--initial-branch={branch}")

    def commit(self, *works, **environment):
        for work in works:
            work.save(self.folder / work.assignment / work.name)
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--allow-empty", "-m", "Work", **environment)
        return self

    def head(self):
        return git(self.folder, "rev-parse", "HEAD").strip()

    def push(self, refspec="HEAD"):
        """What the student sees in their terminal."""
        return git(self.folder, "push", self.remote, refspec)


def hooked(course, folder, *students):
    """A repository for each, whose pushes go to a bare one with the hook."""
    remotes = [folder / "server" / f"{student}.git" for student in students]
    run("foldlab", "hook", *remotes, cwd=course)
    return [Repository(folder / remote.stem, remote) for remote in remotes]
