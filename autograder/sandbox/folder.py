"""A submission's private folder: measuring it, seeing what changed, and clearing it."""

import os
import shutil
import stat
import subprocess
from collections.abc import Container, Iterator
from pathlib import Path

BLOCK = 4096
MAX_DEPTH = 40
MAX_KEPT_BYTES = 32_000_000


def entries(
    folder: str, depth: int = 0, skip: Container[str] = ()
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of everything under a folder, without following links."""
    if depth > MAX_DEPTH:
        raise PermissionError("folders are nested too deeply to measure")
    try:
        with os.scandir(folder) as listing:
            for entry in listing:
                if entry.name in skip:
                    continue
                yield entry.path, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    yield from entries(entry.path, depth + 1)
    except (FileNotFoundError, NotADirectoryError):
        pass  # removed while it was being read


def size_of(folder: Path, skip: Container[str] = ()) -> float:
    """Return the bytes that a folder takes up, or infinity if it cannot be measured."""
    try:
        return sum(max(status.st_size, BLOCK) for _, status in entries(str(folder), skip=skip))
    except OSError:
        return float("inf")


def versions(folder: Path) -> dict[str, tuple[int, int]]:
    """Return each regular file's size and modification time, by path."""
    return {
        path: (status.st_size, status.st_mtime_ns)
        for path, status in entries(str(folder))
        if stat.S_ISREG(status.st_mode)
    }


def changed_files(folder: Path, before: dict[str, tuple[int, int]]) -> dict[str, bytes]:
    """Read the files that are new or changed since `before`, up to MAX_KEPT_BYTES."""
    made = {}
    room = MAX_KEPT_BYTES
    for path, version in versions(folder).items():
        size, _ = version
        if version != before.get(path) and size <= room and os.access(path, os.R_OK):
            room -= size
            made[os.path.relpath(path, folder)] = Path(path).read_bytes()
    return made


def empty(folder: Path, skip: Container[str] = ()) -> None:
    """Delete everything in a folder, apart from the children with these names."""
    for child in folder.iterdir():
        if child.name in skip:
            continue
        try:
            if child.is_dir() and not child.is_symlink():
                shutil.rmtree(child)
            else:
                child.unlink()
        except (OSError, RecursionError):
            # The notebook made a folder unreadable, or nested folders past the recursion limit.
            subprocess.run(["chmod", "-Rf", "u+rwx", child], check=False)
            subprocess.run(["rm", "-rf", child], check=True)
