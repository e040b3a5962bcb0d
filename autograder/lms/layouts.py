"""Whose each file of a download is, going by how Canvas, Moodle and Blackboard name them."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.lms.archive import Member
from autograder.notebook.files import Unreadable

MOODLE, BLACKBOARD, CANVAS, FOLDERS = "Moodle", "Blackboard", "Canvas", "folders"
WHEN = r"(?P<order>\d{4}(?:-\d\d){5})"
PATTERNS = {
    MOODLE: r"(?:.*?/)??(?P<name>[^/]+?)_(?P<key>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)",
    BLACKBOARD: rf"(?:.*/)?(?P<key>[^/]+?)_attempt_{WHEN}(?:_(?P<file>.+)|\.txt)",
    CANVAS: r"(?:[^/]*/)?[^/]+?_(?P<late>LATE_|late_)?(?P<key>\d+)_(?P<order>\d+)_(?P<file>[^/]+)",
}
IN_FOLDERS = re.compile(r"(?P<key>[^/]+)/(?P<file>.+)")
Named = list[tuple[Member, dict[str, str]]]  # each file, and what its name says


@dataclass
class Attempt:
    key: str  # what the LMS calls the student
    name: str = ""
    order: int = 0  # greater for later work, where the download tells
    is_late: bool = False
    files: list[tuple[str, Member]] = field(default_factory=list)


def attempts_in(
    entries: list[Member], not_students: set[str], download: str
) -> tuple[str, list[Attempt], list[Member]]:
    """The system, each attempt, and the files that are nobody's."""
    for system, pattern in PATTERNS.items():
        matches = [re.fullmatch(pattern, entry.name) for entry in entries]
        # One student's hw_1_2_final.ipynb does not make a Canvas download of a folder.
        if sum(map(bool, matches)) >= (max(1, len(entries) / 2) if system == CANVAS else 1):
            break
    else:
        system, wrapper = FOLDERS, wrapper_of(entries, not_students, download)
        names = (entry.name.removeprefix(wrapper) for entry in entries)
        matches = [IN_FOLDERS.fullmatch(in_own_folder(name, not_students)) for name in names]
    pairs = list(zip(entries, matches, strict=True))
    found = [(entry, match.groupdict("")) for entry, match in pairs if match]
    return system, grouped(system, found), [entry for entry, match in pairs if not match]


def grouped(system: str, found: Named) -> list[Attempt]:
    usernames = blackboard_usernames(found) if system == BLACKBOARD else {}
    attempts: dict[tuple[str, int], Attempt] = {}
    for entry, said in found:
        key = usernames.get(said["key"], said["key"])
        order = int(said.get("order", "0").replace("-", ""))
        # Blackboard sends every attempt. Canvas sends the last, and numbers each of its files.
        attempt = attempts.setdefault((key, order * (system == BLACKBOARD)), Attempt(key))
        attempt.name, attempt.order = said.get("name", ""), max(order, attempt.order)
        attempt.is_late |= bool(said.get("late"))
        if said["file"]:
            attempt.files.append((said["file"], entry))
    return sorted(attempts.values(), key=lambda each: (each.key, each.order))


def in_own_folder(name: str, not_students: set[str]) -> str:
    """A loose ada.ipynb is ada's. A loose xor.ipynb is nobody's."""
    stem, _, suffix = name.rpartition(".")
    is_loose = "/" not in name and suffix.lower() in ("ipynb", "zip")
    return f"{stem}/{name}" if is_loose and stem.lower() not in not_students else name


def wrapper_of(entries: list[Member], not_students: set[str], download: str) -> str:
    """The one folder around the whole class, if there is one."""
    paths = [PurePosixPath(entry.name).parts for entry in entries]
    tops = {parts[0] for parts in paths}
    inner = {parts[1].lower() for parts in paths if len(parts) > 2}
    if len(tops) != 1 or inner & not_students:
        return ""
    (top,) = tops
    is_wrapper = len(inner) > 1 or top.lower() in {*not_students, download.lower()}
    return f"{top}/" if is_wrapper else ""


def blackboard_usernames(found: Named) -> dict[str, str]:
    """TITLE_USERNAME, and either may hold a _. The receipt tells; or else all share the title."""
    keys = [said["key"] for _, said in found]
    title = os.path.commonprefix(keys).rpartition("_")[0]
    for entry, said in found:
        with contextlib.suppress(Unreadable):
            receipt = "" if said["file"] else entry.read().decode(errors="replace")
            named = re.search(r"\(([^()\s]+)\)\r?\n", receipt)
            if named and said["key"].endswith(f"_{named[1]}"):
                title = said["key"].removesuffix(f"_{named[1]}")
                break
    return {key: key.removeprefix(f"{title}_") for key in keys}
