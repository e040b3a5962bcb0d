"""The pushes that wait in .pushes/queue, as one file each."""

import contextlib
from pathlib import Path

import msgspec

from autograder.files import replace_file

PUSHES = ".pushes"
WAITING, STUCK = ".push", ".stuck"


class Push(msgspec.Struct, frozen=True):
    received: float
    student: str
    repository: str
    commit: str
    unfiled: tuple[str, ...] | None = None  # assignments that it has news for; None if unknown

    def may_change(self, assignment: str) -> bool:
        return self.unfiled is None or assignment in self.unfiled


def state_folder(root: Path, *names: str) -> Path:
    """Make a folder under .pushes/, which git is told to ignore."""
    folder = root.joinpath(PUSHES, *names)
    folder.mkdir(parents=True, exist_ok=True)
    if not (ignore := root / PUSHES / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder


def write_push(ticket: Path, push: Push) -> None:
    replace_file(ticket, msgspec.json.encode(push))


def queued_pushes(root: Path) -> dict[Path, Push]:
    """Each push in the queue, by its file, oldest first."""
    found = {}
    for path in (root / PUSHES / "queue").glob("[!.]*"):
        if path.suffix in (WAITING, STUCK):
            with contextlib.suppress(FileNotFoundError):  # a hook has just answered it
                found[path] = msgspec.json.decode(path.read_bytes(), type=Push)
    return dict(sorted(found.items(), key=lambda pair: pair[1].received))
