"""Folders of files: listing one safely, laying one over another, and writing them."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

Files = Mapping[str, Path | bytes]  # by relative name: a file to copy, or its content

MAX_DEPTH = 12
IGNORED = (".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback")  # as nbgrader, by default


def is_litter(name: str) -> bool:
    """Whether the path is, or is inside, something that an editor, git or macOS left behind."""
    return any(part[:1] == "." or part in ("__MACOSX", "__pycache__") for part in name.split("/"))


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(part, pattern) for part in name.split("/") for pattern in patterns)


def files_under(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Each regular file's relative name and path. Links are skipped: they could lead anywhere."""
    entries, is_shallow = [], prefix.count("/") < MAX_DEPTH
    with contextlib.suppress(OSError):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    for entry in entries:
        name = prefix + entry.name
        if entry.is_file(follow_symlinks=False) and not entry.name.startswith("._"):
            yield name, folder / entry.name
        elif entry.is_dir(follow_symlinks=False) and is_shallow and not is_litter(entry.name):
            yield from files_under(folder / entry.name, f"{name}/")


def around(path: Path, secrets: list[Path]) -> Iterator[Path]:
    """The fewest files and folders that cover all of `path` but the secrets."""
    path = path.resolve()
    if not path.exists() or path in secrets:
        return
    if any(path in secret.parents for secret in secrets):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from around(child, secrets)
    else:
        yield path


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


def write_file(path: Path, content: Path | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # nbgrader leaves its files read-only
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        shutil.copyfile(content, path)
        if os.access(content, os.X_OK):
            path.chmod(0o755)


def replace_file(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that neither a reader nor a kill meets half of it."""
    write_file(draft := path.with_name(f".{path.name}.new"), content)
    draft.replace(path)
