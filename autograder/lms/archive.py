"""The files in a download, which is a zip or a folder. Each is unpacked only when it is read."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from autograder.course import CannotRun
from autograder.files import is_litter
from autograder.notebook.files import MAX_BYTES, Unreadable

MAX_ENTRIES = 100_000
MAX_NAME = 1_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass
class Member:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    problem: str = ""

    def read(self) -> bytes:
        try:
            with self.open() as file:
                return file.read(self.size + 1)  # a zip that understates a size gets no further
        except DAMAGE as error:
            raise Unreadable(f"it cannot be unpacked ({error})") from None


def entries_in(download: Path) -> list[Member]:
    try:
        return checked(in_folder(download)) if download.is_dir() else in_zip(download)
    except Unreadable as error:
        raise CannotRun(f"{download}: {error}.") from None


def in_folder(folder: Path) -> list[Member]:
    entries = []
    for parent, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if not is_litter(name))
        for path in (Path(parent, name) for name in [*folders, *names]):
            status, name = path.lstat(), path.relative_to(folder).as_posix()
            if not stat.S_ISDIR(status.st_mode):
                problem = "" if stat.S_ISREG(status.st_mode) else "it is a link or a special file"
                entries.append(Member(name, status.st_size, partial(io.FileIO, path), problem))
    return entries


def in_zip(source: Path | IO[bytes]) -> list[Member]:
    try:
        archive = zipfile.ZipFile(source)
    except DAMAGE as error:
        raise Unreadable(f"it cannot be read as a zip ({error})") from None
    entries = []
    for info in archive.infolist():
        entry = Member(
            info.filename.replace("\\", "/"), info.file_size, partial(archive.open, info)
        )
        if stat.S_ISLNK(info.external_attr >> 16):
            entry.problem = "it is a link"
        # Python unpacks the other methods without a bound on memory.
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            entry.problem = "it is not packed with the usual method, deflate"
        if not entry.name.endswith("/"):
            entries.append(entry)
    return checked(entries)


def checked(entries: list[Member]) -> list[Member]:
    """Drop litter, and note the problem of each file that cannot be filed."""
    if len(entries) > MAX_ENTRIES:
        raise Unreadable(f"it holds more than the limit of {MAX_ENTRIES:,} files")
    kept = []
    for entry in sorted(entries, key=lambda each: each.name):
        entry.name = entry.name.removeprefix("./")
        parts = entry.name.split("/")
        if ".." in parts or "" in parts:
            entry.problem = "its path leads out of its folder"
        elif is_litter(entry.name):
            continue
        elif len(entry.name) > MAX_NAME or re.search(r"[\ud800-\udfff]", entry.name):
            entry.name, entry.problem = entry.name[:MAX_NAME], "its name is too long, or not text"
        elif entry.size > MAX_BYTES:
            entry.problem = f"it is larger than the limit of {MAX_BYTES // 10**6} MB"
        kept.append(entry)
    return kept
