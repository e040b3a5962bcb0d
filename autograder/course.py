"""A course: where it is, and what is in it."""

import os
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from autograder.listing import Listing, read_listing
from autograder.settings import CannotRun as CannotRun
from autograder.settings import Limits as Limits
from autograder.settings import Settings as Settings
from autograder.settings import read_settings
from autograder.settings import suggestion as suggestion

CONFIG_NAME = "course.yml"


class Course(Struct, frozen=True):
    root: Path
    settings: Settings
    source: Path
    private: tuple[Path, ...] = ()  # where nbgrader's config has put answers or marks
    autograded: str = "autograded/{student}/{assignment}"  # where nbgrader runs a notebook
    listing: Listing = field(default_factory=Listing)

    @property
    def hidden_tests(self) -> Path:
        return self.root / "tests" / "hidden"

    @property
    def exchange(self) -> Path | None:
        folder = self.settings.exchange
        return self.root / Path(folder).expanduser() if folder else None

    @property
    def database_file(self) -> Path | None:
        url = self.settings.db_url or "sqlite:///gradebook.db"
        name = url.removeprefix("sqlite:///")
        return self.root / Path(name).expanduser() if name != url else None

    @property
    def granted(self) -> list[Path]:
        return [(self.root / Path(p).expanduser()).resolve() for p in self.settings.read_paths]

    @property
    def passed_variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self.settings.pass_env if name in os.environ}

    def tests_for(self, assignment: str) -> Path:
        return self.hidden_tests / f"test_{assignment}.py"

    def autograded_folder(self, assignment: str, student: str | None) -> Path:
        """Where nbgrader runs a student's notebooks. An id that is no folder's name is not used."""
        if not student or student == ".." or Path(student).name != student:
            student = "student"
        folder = self.autograded.replace("{assignment}", assignment).replace("{student}", student)
        return Path(os.path.normpath(self.root / folder))

    def in_source(self) -> set[str]:
        return {path.parent.name for path in self.source.glob("[!.]*/*.ipynb")}

    @property
    def removed(self) -> set[str]:
        """The assignments that were built, and have since left course.yml or source/."""
        dropped = set(self.listing.dropped) - self.settings.assignments.keys()
        has_masters = self.listing.built and self.source.is_dir()
        return dropped | (set(self.listing.built) - self.in_source() if has_masters else set())

    def assignment_names(self) -> list[str]:
        return sorted(self.in_source() - self.removed)

    def with_settings(self, **changes: Any) -> "Course":
        settings = msgspec.structs.replace(self.settings, **changes)
        return msgspec.structs.replace(self, settings=settings)

    def require_assignments(self, names: list[str], where: str) -> None:
        known = self.assignment_names()
        for name in names:
            if name in self.removed:
                raise CannotRun(f"{where}: {name} has been removed from course.yml or source/.")
            if name not in known:
                raise CannotRun(f"{where}: no assignment `{name}`. {suggestion(name, known)}")


def find_course(folder: Path | None = None) -> Course:
    """The course in `folder`, or else the nearest at or above the working directory."""
    if folder is not None:
        if not (folder / "source").is_dir():
            raise CannotRun(f"{folder} is not a course: it has no source/ folder.")
        return load_course(folder)
    for root in (Path.cwd(), *Path.cwd().parents):
        if (root / CONFIG_NAME).is_file():
            return load_course(root)
    raise CannotRun(f"No {CONFIG_NAME} here or above. Name the course with --course DIR.")


def load_course(root: Path, source: str = "source") -> Course:
    """Read the course at `root`. Without a course.yml, it has the default settings."""
    root = root.resolve()
    path = root / CONFIG_NAME
    settings = read_settings(path) if path.exists() else Settings()
    course = Course(root, settings, root / source, listing=read_listing(root))
    with_settings = [
        name
        for name, said in settings.assignments.items()
        if said and name not in course.listing.built and not (root / "assignments" / name).is_dir()
    ]
    if course.source.is_dir():  # under a custom directory_structure, it is elsewhere
        course.require_assignments(with_settings, f"{path}: assignments")
    return course


def bundled_course() -> Path:
    """The course that came with this copy of foldlab: the checkout, or the wheel's data."""
    checkout = Path(__file__).resolve().parents[1]
    roots = [checkout, *(folder / "share" / "foldlab" for folder in (checkout, *checkout.parents))]
    usual = Path(sys.prefix, "share", "foldlab")
    return next((root for root in roots if (root / CONFIG_NAME).is_file()), usual)
