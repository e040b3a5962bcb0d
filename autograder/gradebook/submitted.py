"""One assignment's files under submitted/: the copy that counts, and all copies in .earlier/."""

from __future__ import annotations

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from nbgrader.utils import parse_utc

from autograder.course import CannotRun
from autograder.files import Files, files_under, replace_file, write_file
from autograder.gradebook.digests import work_digest
from autograder.gradebook.folders import TIMESTAMP, folder_of, folders_in, top_folder
from autograder.gradebook.record import BY_HAND, Copy, Record
from autograder.notebook.recognise import is_notebook

if TYPE_CHECKING:
    from nbgrader.coursedir import CourseDirectory

EARLIER = ".earlier"  # nbgrader's globs pass over a name that starts with a dot
RECORD = "record.json"


class Submitted:
    def __init__(self, coursedir: CourseDirectory, assignment: str) -> None:
        self.coursedir, self.assignment = coursedir, assignment
        self.earlier = top_folder(coursedir, "submitted") / EARLIER

    def folder(self, student: str) -> Path:
        return folder_of(self.coursedir, "submitted", self.assignment, student)

    def archive(self, student: str) -> Path:
        """The folder of the student's record, with a folder in it for each copy."""
        return self.earlier.joinpath(student, self.assignment)

    def students(self) -> set[str]:
        """Everyone who has a folder, or may have a record."""
        found = {who for _, who, _ in folders_in(self.coursedir, "submitted", self.assignment)}
        return found.union(os.listdir(self.earlier) if self.earlier.is_dir() else ())

    def read_record(self, student: str) -> Record:
        path = self.archive(student) / RECORD
        try:
            return msgspec.json.decode(path.read_bytes(), type=Record)
        except (FileNotFoundError, NotADirectoryError):
            return Record()
        except msgspec.DecodeError as error:
            raise CannotRun(f"{path} is damaged ({error}). Restore it from a backup.") from None

    def write_record(self, student: str, record: Record) -> None:
        replace_file(self.archive(student) / RECORD, msgspec.json.encode(record))

    def keep(self, student: str, copy: Copy, files: Files) -> None:
        """Write a copy's files to the archive, unless they are there already."""
        if not (kept := self.archive(student) / copy.kept_as).exists():
            self.draft(student, copy, files).rename(kept)

    def put_in_place(self, student: str, copy: Copy | None) -> None:
        """Make the student's folder show this copy, or none. What it held moves to the archive."""
        folder, archive = self.folder(student), self.archive(student)
        draft = None
        if copy:
            if not (kept := archive / copy.kept_as).is_dir():
                raise CannotRun(f"{kept} is gone. Restore it, or have the work handed in again.")
            draft = self.draft(student, copy, work_in(kept))
        folder.parent.mkdir(parents=True, exist_ok=True)
        if displaced := copy_in(folder, student):
            # The folder may hold more than its duplicate does, such as links or checkpoints.
            discard(archive / displaced.kept_as)
            folder.rename(archive / displaced.kept_as)
        if draft:
            draft.rename(folder)

    def draft(self, student: str, copy: Copy, files: Files) -> Path:
        """A new folder with the copy's files and time, to be renamed once it is whole."""
        draft = self.archive(student) / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        if self.coursedir.groupshared:
            draft.chmod(0o2775)
        for name, content in files.items():
            if isinstance(content, bytes) or os.access(content, os.R_OK):
                write_file(draft / name, content)
        if copy.received:
            time = copy.received.astimezone(UTC)
            write_file(draft / TIMESTAMP, f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode())
        return draft


def discard(folder: Path) -> None:
    """Delete a folder under another name, so that a kill cannot leave half a copy under its own."""
    aside = folder.with_name(".discarded")
    shutil.rmtree(aside, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(aside), ignore_errors=True)


def work_in(folder: Path) -> dict[str, Path]:
    return {name: path for name, path in files_under(folder) if name != TIMESTAMP}


def describing(copy: Copy, files: Files) -> Copy:
    """The copy, with the facts that follow from its files."""
    digest = work_digest(files)
    return replace(copy, digest=digest, kept_as=digest, has_notebook=any(map(is_notebook, files)))


def copy_in(folder: Path, student: str) -> Copy | None:
    """What a folder holds, described as if the staff had just copied it there."""
    if not (folder.is_dir() and os.listdir(folder)):
        return None
    filed = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
    try:
        copy = Copy(BY_HAND, (student,), time_in(folder), filed=filed)
    except (ValueError, OverflowError, PermissionError):
        copy = Copy(BY_HAND, (student,), has_bad_timestamp=True, filed=filed)
    return describing(copy, work_in(folder))


def time_in(folder: Path) -> datetime | None:
    path = folder / TIMESTAMP
    if not path.is_file() or path.is_symlink():
        return None
    text = path.read_text(encoding="utf-8-sig").strip()
    return parse_utc(text).replace(tzinfo=UTC) if text else None
