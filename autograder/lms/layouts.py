"""Whose each file of a download is, going by how Canvas, Moodle and Blackboard name them."""

import contextlib
import os
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.gradebook.record import BLACKBOARD, CANVAS, FOLDERS, MOODLE
from autograder.lms import canvas
from autograder.lms.archive import Member
from autograder.notebook.files import Unreadable

MOODLE_NAME = re.compile(
    r"(?:.*?/)??(?P<name>[^/]+?)_(?P<key>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)
BLACKBOARD_NAME = re.compile(
    r"(?:.*/)?(?P<key>[^/]+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
IN_A_FOLDER = re.compile(r"(?P<key>[^/]+)/(?P<file>.+)")


@dataclass
class Attempt:
    key: str  # the LMS's id for the student, or for the group
    name: str = ""
    order: int = 0  # greater for later work, where the download tells
    is_late: bool = False
    files: list[tuple[str, Member]] = field(default_factory=list)


@dataclass
class Download:
    system: str
    attempts: dict[tuple[str, str], Attempt] = field(default_factory=dict)
    strays: list[tuple[str, str]] = field(default_factory=list)  # a file that is nobody's, and why

    def attempt(self, key: str, when: str = "") -> Attempt:
        return self.attempts.setdefault((key, when), Attempt(key))

    def add_stray(self, entry: Member, why: str = "its name does not say whose it is") -> None:
        self.strays.append((entry.name, why))


def read_download(
    entries: list[Member], title: str, not_students: set[str], canvas_ids: Container[str]
) -> Download:
    """`not_students` are names, such as an assignment's, that a folder or loose file may have."""
    return (
        from_moodle(entries)
        or from_blackboard(entries)
        or from_canvas(entries, canvas_ids)
        or from_folders(entries, title, not_students)
    )


def from_moodle(entries: list[Member]) -> Download | None:
    download = Download(MOODLE)
    for entry in entries:
        if match := MOODLE_NAME.fullmatch(entry.name):
            # A group's number may be a participant's too, so the name is part of who it is.
            attempt = download.attempt(match["key"], match["name"])
            attempt.name = match["name"]
            attempt.files.append((match["file"], entry))
        else:
            download.add_stray(entry)
    return download if download.attempts else None


def from_blackboard(entries: list[Member]) -> Download | None:
    """Blackboard sends every attempt, each with a receipt."""
    download, matches = Download(BLACKBOARD), []
    for entry in entries:
        if match := BLACKBOARD_NAME.fullmatch(entry.name):
            matches.append((entry, match))
        else:
            download.add_stray(entry)
    title = blackboard_title(matches)
    for entry, match in matches:
        attempt = download.attempt(match["key"].removeprefix(f"{title}_"), match["when"])
        attempt.order = int(match["when"].replace("-", ""))
        if match["file"]:
            attempt.files.append((match["file"], entry))
    return download if matches else None


def blackboard_title(matches: list[tuple[Member, re.Match[str]]]) -> str:
    """The TITLE of TITLE_USERNAME, where either may hold a `_`. A receipt names the user."""
    for entry, match in matches:
        with contextlib.suppress(Unreadable):
            receipt = "" if match["file"] else entry.read().decode(errors="replace")
            user = re.search(r"\(([^()\s]+)\)\r?\n", receipt)
            if user and match["key"].endswith(f"_{user[1]}"):
                return match["key"].removesuffix(f"_{user[1]}")
    return os.path.commonprefix([match["key"] for _, match in matches]).rpartition("_")[0]


def from_canvas(entries: list[Member], known_users: Container[str]) -> Download | None:
    """Canvas sends each student's last attempt, with all the files in one folder."""
    paths = [PurePosixPath(entry.name) for entry in entries]
    names = [canvas.readings_of(path.name) if len(path.parts) <= 2 else [] for path in paths]
    folders = [path.parent for path, readings in zip(paths, names, strict=True) if readings]
    # A student's own hw_1_2_final.ipynb does not make a Canvas download of a folder.
    if len(set(folders)) != 1 or len(folders) < len(entries) / 2:
        return None
    download = Download(CANVAS)
    for entry, readings in zip(entries, canvas.settled(names, known_users), strict=True):
        if len(readings) > 1:
            users = " or ".join(each.user for each in readings)
            advice = "Load a roster with Canvas's ids, or rename the file"
            download.add_stray(entry, f"it could be from the Canvas user {users}. {advice}")
        elif readings:
            attempt = download.attempt(readings[0].user)
            attempt.order = max(attempt.order, int(readings[0].attachment or 0))
            attempt.is_late |= readings[0].is_late
            attempt.files.append((readings[0].file, entry))
        else:
            download.add_stray(entry)
    return download


def from_folders(entries: list[Member], title: str, not_students: set[str]) -> Download:
    download, wrapper = Download(FOLDERS), wrapper_of(entries, not_students, title)
    for entry in entries:
        name = in_own_folder(entry.name.removeprefix(wrapper), not_students)
        if match := IN_A_FOLDER.fullmatch(name):
            download.attempt(match["key"]).files.append((match["file"], entry))
        else:
            download.add_stray(entry)
    return download


def in_own_folder(name: str, not_students: set[str]) -> str:
    """Put a loose ada.ipynb in the folder ada/. A loose xor.ipynb is nobody's."""
    stem, _, suffix = name.rpartition(".")
    is_loose = "/" not in name and suffix.lower() in ("ipynb", "zip")
    return f"{stem}/{name}" if is_loose and stem.lower() not in not_students else name


def wrapper_of(entries: list[Member], not_students: set[str], title: str) -> str:
    """The one folder around the whole class, if there is one."""
    paths = [PurePosixPath(entry.name).parts for entry in entries]
    tops = {parts[0] for parts in paths}
    inner = {parts[1].lower() for parts in paths if len(parts) > 2}
    if len(tops) != 1 or inner & not_students:
        return ""
    (top,) = tops
    is_wrapper = len(inner) > 1 or top.lower() in {*not_students, title.lower()}
    return f"{top}/" if is_wrapper else ""
