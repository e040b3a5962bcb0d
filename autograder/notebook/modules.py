"""The .py files that students fill in, and finding a student's version of each."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from autograder.files import Files
from autograder.notebook.code import names_in, same_code
from autograder.notebook.stubs import SOLUTION, stub_of_module

MAX_MODULE_BYTES = 1_000_000


@dataclass(frozen=True)
class Module:
    path: Path  # in source/
    solution: str

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def stub(self) -> str:
        return stub_of_module(self.solution)

    def defines(self, name: str) -> bool:
        return name in names_in(self.solution).binds

    def is_untouched(self, text: str) -> bool:
        return text == self.stub or same_code(text, self.stub)

    def could_be(self, name: str) -> bool:
        """Whether a file has this one's name, or what a browser or an LMS makes of that."""
        renamed = rf"{re.escape(self.path.stem)}(-\d+| ?\(\d+\))*\.py(\.txt)?"
        return bool(re.fullmatch(renamed, PurePosixPath(name).name, re.IGNORECASE))


def text_of(content: Path | bytes) -> str:
    """Read Python source, as far as is needed to tell what it says."""
    if isinstance(content, Path):
        with content.open("rb") as file:
            content = file.read(MAX_MODULE_BYTES)
    text = content[:MAX_MODULE_BYTES].decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n")


def modules_in(folder: Path) -> list[Module]:
    """List the files beside a master that have a solution in them, and that its code imports.

    Any other file with a solution is somebody's stray copy, and stops the release.
    """
    scripts = {path: text_of(path) for path in sorted(folder.glob("*.py"))}
    solved = [path for path, text in scripts.items() if "BEGIN SOLUTION" in text]
    notebooks = [path.read_text(encoding="utf-8") for path in folder.glob("*.ipynb") if solved]
    code = "\n".join([*notebooks, *scripts.values()]).replace("\\n", "\n")
    return [
        Module(path, scripts[path])
        for path in solved
        if SOLUTION.search(scripts[path]) and is_imported(path.stem, code)
    ]


def is_imported(name: str, code: str) -> bool:
    ways = rf"from {re.escape(name)} import|(import ([\w. ]+, *)*|%run ){re.escape(name)}\b"
    return bool(re.search(rf'(^|")[ \t]*({ways})', code, re.MULTILINE))


def versions_of(module: Module, files: Files) -> list[str]:
    """Name the files that could be the student's version: the best, and any that rival it."""
    alike = sorted(filter(module.could_be, files), key=len)
    worked = {text_of(files[name]): name for name in reversed(alike)}
    names = sorted(
        (name for text, name in worked.items() if not module.is_untouched(text)), key=len
    )
    return [module.name] if module.name in names else names or alike[:1]
