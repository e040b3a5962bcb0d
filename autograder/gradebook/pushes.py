"""The pushes that wait in .pushes/queue, as one file each."""

from pathlib import Path

import msgspec


class Push(msgspec.Struct, frozen=True, order=True):
    received: float
    student: str
    repository: str
    commit: str


def state_folder(root: Path, *names: str) -> Path:
    """A folder under .pushes/, which git is told to ignore."""
    folder = root.joinpath(".pushes", *names)
    folder.mkdir(parents=True, exist_ok=True)
    if not (ignore := root / ".pushes" / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder
