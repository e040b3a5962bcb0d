"""A submission's private folder: measuring it, seeing what changed, and clearing it."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

BLOCK = 4096
MAX_DEPTH = 40
MAX_KEPT_BYTES = 32_000_000


def entries(folder: str, depth: int = 0) -> Iterator[tuple[str, os.stat_result]]:
    if depth > MAX_DEPTH:
        raise PermissionError("folders are nested too deeply to measure")
    try:
        with os.scandir(folder) as listing:
            for entry in listing:
                yield entry.path, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    yield from entries(entry.path, depth + 1)
    except (FileNotFoundError, NotADirectoryError):
        pass  # removed while it was being read


def size_of(folder: Path) -> float:
    """A folder that cannot be measured counts as full."""
    try:
        return sum(max(status.st_size, BLOCK) for _, status in entries(str(folder)))
    except OSError:
        return float("inf")


def versions(folder: Path) -> dict[str, tuple[int, int]]:
    return {
        path: (status.st_size, status.st_mtime_ns)
        for path, status in entries(str(folder))
        if stat.S_ISREG(status.st_mode)
    }


def changed_files(folder: Path, before: dict[str, tuple[int, int]]) -> dict[str, bytes]:
    """What the notebook wrote, up to a limit."""
    made, room = {}, MAX_KEPT_BYTES
    for path, version in versions(folder).items():
        if version != before.get(path) and version[0] <= room and os.access(path, os.R_OK):
            room -= version[0]
            made[os.path.relpath(path, folder)] = Path(path).read_bytes()
    return made


def empty(folder: Path) -> None:
    for child in folder.iterdir():
        try:
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        except (OSError, RecursionError):
            # Folders made unreadable or deeper than Python will go.
            subprocess.run(["chmod", "-Rf", "u+rwx", child], check=False)
            subprocess.run(["rm", "-rf", child], check=True)
