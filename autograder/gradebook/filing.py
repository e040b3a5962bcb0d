"""Putting work into submitted/, wherever it came from, without losing what was there."""

import re
import secrets
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.course import CannotRun
from autograder.files import files_under, is_litter, write_file
from autograder.gradebook.folders import TIMESTAMP, folder_of, top_folder

EARLIER = ".earlier"  # nbgrader's globs pass over a name that starts with a dot
SAFE_ID = re.compile(r"\w[\w.@-]{0,127}")


def file_submission(
    coursedir: Any,
    student: str,
    assignment: str,
    files: dict[str, bytes],
    received: datetime | None,
) -> bool:
    """Returns False, and changes nothing, if this very work is already filed."""
    require_safe_id(student)
    require_safe_id(assignment)
    files = {name: files[name] for name in files if is_work(name)}
    submitted = top_folder(coursedir, "submitted")
    folder = folder_of(coursedir, "submitted", assignment, student)
    if folder.is_dir() and files == filed_in(folder):
        return False
    if received:
        files[TIMESTAMP] = stamp(received)
    token = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-{secrets.token_hex(4)}"
    stage = submitted / f".incoming-{token}"
    try:
        stage.mkdir(parents=True)
        for name, content in files.items():
            write_file(stage / name, content)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists():
            shelf = submitted / EARLIER / student / assignment
            shelf.mkdir(parents=True, exist_ok=True)
            folder.rename(shelf / token)
        stage.rename(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    return True


def stamp(received: datetime) -> bytes:
    time = received.astimezone(UTC) if received.tzinfo else received
    return f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def require_safe_id(name: str, where: str = "") -> None:
    if not SAFE_ID.fullmatch(name) or is_litter(name):
        rule = "up to 128 letters, digits and . _ @ - with a letter or digit first"
        raise CannotRun(f"{where}{name!a} cannot be an id: use {rule}.")


def is_work(name: str) -> bool:
    """Litter is not, nor a timestamp: the time of receipt is not the student's to set."""
    parts = name.split("/")
    is_unfit = any(p in ("", ".", "..") or len(p.encode(errors="replace")) > 255 for p in parts)
    if is_unfit or re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]", name):
        raise CannotRun(f"{name!a} is not a safe name for a file.")
    return parts[0].lower() != TIMESTAMP and not is_litter(name)


def filed_in(folder: Path) -> dict[str, bytes]:
    work = ((n, path) for n, path in files_under(folder) if n != TIMESTAMP and not is_litter(n))
    return {name: path.read_bytes() for name, path in work}
