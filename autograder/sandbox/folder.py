"""A submission's private folder: filling it, measuring it, and clearing it for the next."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

Files = Mapping[str, Path | bytes]  # by relative path: a file to copy, or its content

BLOCK = 4096
MAX_DEPTH = 40
MAX_KEPT_BYTES = 32_000_000


def overlay(below: Files, above: Files) -> dict[str, Path | bytes]:
    """Both sets of files. Where a file and a folder would share a name, `above` wins."""

    def folders(name: str) -> list[str]:
        return [name[:index] for index, character in enumerate(name) if character == "/"]

    taken = {folder for name in above for folder in folders(name)}
    fitting = {
        name: content
        for name, content in below.items()
        if name not in taken and not any(folder in above for folder in folders(name))
    }
    return {**fitting, **above}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # nbgrader leaves its files read-only
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)
            if os.access(content, os.X_OK):
                path.chmod(0o755)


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
