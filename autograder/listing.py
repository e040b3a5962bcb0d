"""What `foldlab build` remembers of a course's assignments, to tell when one has been removed."""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.settings import CannotRun

LISTING = ".assignments.json"


class Listing(Struct, frozen=True):
    built: list[str] = []
    listed: list[str] = []  # by course.yml, since it first listed every assignment
    dropped: list[str] = []  # those of them that it did not list at the last build

    def after_build(self, built: Collection[str], listed: Collection[str]) -> "Listing":
        """A course.yml that names only a few assignments, to give them dates, removes none."""
        is_a_full_list = self.listed or set(built) <= set(listed)
        ever = {*self.listed, *listed} if is_a_full_list else set()
        dropped = ever - set(listed) if listed else set()
        return Listing(sorted({*self.built, *built}), sorted(ever), sorted(dropped))

    def as_file(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def read_listing(root: Path) -> Listing:
    if not (path := root / LISTING).exists():
        return Listing()
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Listing)
    except (msgspec.MsgspecError, UnicodeError):
        raise CannotRun(f"{path} is damaged. Take it back from git, or delete it.") from None
