"""One attempt's files, with zips opened and other assignments' notebooks left out."""

import contextlib
import io
import re
from pathlib import Path

from autograder.files import is_litter
from autograder.lms.archive import Member, in_zip
from autograder.notebook.files import Unreadable, parse_notebook
from autograder.notebook.master import Master
from autograder.notebook.recognise import is_notebook, likeness, recognise

MAX_FILES, MAX_MB = 1_000, 100  # for one student
Named = list[tuple[str, Member]]  # each file, under the name that the student gave it


class Unpacker:
    def __init__(self, assignment: str, masters: list[Master]) -> None:
        self.assignment, self.masters = assignment, masters
        self.left_out: list[tuple[str, str]] = []  # a file, and why

    def work_in(self, named: Named) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        others = []
        for name, entry in self.unzipped(named):
            if is_litter(name):
                continue
            require_safe_name(name)
            content, is_named_so = entry.read(), is_notebook(name)
            could_be_one = is_named_so or b'"cells"' in content
            whose = self.assignment_of(content, name) if could_be_one else None
            if is_named_so and whose not in (self.assignment, None):
                others.append(
                    f"{name} is {whose}'s" if whose else f"{name} is not from this course"
                )
                continue
            if whose == self.assignment and not is_named_so:
                name += ".ipynb"
            while name in files:
                name = f"another/{name}"
            files[name] = content
        if not files or (others and not any(map(is_notebook, files))):
            raise Unreadable("; ".join(others) or "it has no files")
        self.left_out += [(named[0][1].name, f"beside it, {other}") for other in others]
        return files

    def unzipped(self, named: Named) -> Named:
        """Open each zip that holds a notebook."""
        found = []
        for name, entry in within_limits(named):
            inner = []
            with contextlib.suppress(Unreadable):
                inner = in_zip(io.BytesIO(entry.read())) if name.lower().endswith(".zip") else []
            if not any(is_notebook(each.name) for each in inner):
                found.append((name, entry))
                continue
            found += [(each.name, each) for each in inner if not each.problem]
            self.left_out += [(f"{entry.name}/{e.name}", e.problem) for e in inner if e.problem]
            within_limits(found)
        return within_limits(found)

    def assignment_of(self, content: bytes, name: str) -> str | None:
        """Whose notebook this is: empty if no assignment's, and None if it cannot be read."""
        try:
            notebook = parse_notebook(content)
        except Unreadable:
            return None
        for master in (each for each in self.masters if each.assignment == self.assignment):
            if likeness(notebook, master) >= max(1, len(master.marked)):
                return self.assignment
        found = recognise(notebook, Path(self.assignment, name), self.masters)
        return found.assignment if found else ""


def within_limits(named: Named) -> Named:
    if len(named) > MAX_FILES or sum(entry.size for _, entry in named) > MAX_MB * 10**6:
        raise Unreadable(f"the work is past the limit of {MAX_FILES:,} files or {MAX_MB} MB")
    return named


def require_safe_name(name: str) -> None:
    is_too_long = any(len(part.encode(errors="replace")) > 240 for part in name.split("/"))
    if is_too_long or re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]", name):
        raise Unreadable(f"{name!a} is not a safe name for a file")
