"""Who is who: which student each id in a download turned out to be."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
from nbgrader.api import Gradebook

from autograder.files import replace_file
from autograder.gradebook.folders import top_folder


class Owner(msgspec.Struct):
    student: str
    order: int = 0


Imported = dict[str, dict[str, Owner]]  # by system, then by its key for the student
Aliases = dict[str, set[str]]  # the students that an id, LMS id, email or name could mean


def record_path(coursedir: Any, assignment: str) -> Path:
    return top_folder(coursedir, "submitted") / ".imported" / f"{assignment}.json"


def imported(coursedir: Any, assignment: str) -> Imported:
    path = record_path(coursedir, assignment)
    return msgspec.json.decode(path.read_bytes(), type=Imported) if path.exists() else {}


def save_imported(coursedir: Any, assignment: str, record: Imported) -> None:
    replace_file(record_path(coursedir, assignment), msgspec.json.encode(record))


def as_id(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))[:100]


def aliases_of(gradebook: Gradebook) -> Aliases:
    """Keys are in lower case."""
    aliases = defaultdict(set)
    for each in gradebook.students:
        name = each.first_name and each.last_name and as_id(f"{each.first_name} {each.last_name}")
        for alias in filter(None, (each.id, each.lms_user_id, each.email, name)):
            aliases[alias.lower()].add(each.id)
    return dict(aliases)
