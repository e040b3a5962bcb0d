"""course.yml: where it is, what it may say, and what to tell someone who mistyped it."""

import difflib
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field
from ruamel.yaml import YAML, YAMLError

CONFIG_NAME = "course.yml"
MAX_CONFIG_BYTES = 1_000_000


class CannotRun(Exception):
    """A problem that the person running the command can fix. The message names the cause."""


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of course.yml. A key that is not a field is an error."""


class Limits(Section, frozen=True):
    cpu_seconds: Annotated[float, Meta(gt=0)] = 5
    wall_seconds: Annotated[float, Meta(gt=0)] = 30
    memory_mb: Annotated[int, Meta(ge=256, le=2**24)] = 2048
    disk_mb: Annotated[int, Meta(ge=1, le=2**24)] = 256


class Assignment(Section, frozen=True):
    withhold: bool = False  # a push is marked, but its marks are not shown until it is due


class Settings(Section, frozen=True):
    title: str = ""
    seed: Annotated[int, Meta(ge=0)] = 0
    assignments: dict[str, Assignment | None] = {}
    limits: Limits = field(default_factory=Limits)
    trust: bool = False
    network: bool = False
    read_paths: tuple[str, ...] = ()


class Course(Struct, frozen=True):
    root: Path
    settings: Settings
    source: Path

    @property
    def hidden_tests(self) -> Path:
        return self.root / "tests" / "hidden"

    def assignment_names(self) -> list[str]:
        return sorted({path.parent.name for path in self.source.glob("[!.]*/*.ipynb")})

    def with_settings(self, **changes: Any) -> "Course":
        settings = msgspec.structs.replace(self.settings, **changes)
        return msgspec.structs.replace(self, settings=settings)

    def require_assignments(self, names: list[str], where: str) -> None:
        known = self.assignment_names()
        for name in names:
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
    raise CannotRun(f"No {CONFIG_NAME} here or above. Pass --course DIR, or run foldlab init DIR.")


def load_course(root: Path, source: str = "source") -> Course:
    """A plain nbgrader course has no course.yml, and gets the defaults."""
    root = root.resolve()
    path = root / CONFIG_NAME
    course = Course(root, read_settings(path) if path.exists() else Settings(), root / source)
    course.require_assignments(list(course.settings.assignments), f"{path}: assignments")
    return course


def bundled_course() -> Path:
    """The course that came with this copy of foldlab: the checkout, or the wheel's data."""
    package = Path(__file__).resolve().parent
    for folder in package.parents:
        for root in (folder, folder / "share" / "foldlab"):
            if (root / CONFIG_NAME).is_file() and (root != folder or folder == package.parent):
                return root
    return Path(sys.prefix, "share", "foldlab")


def read_settings(path: Path) -> Settings:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise CannotRun(f"{path} is larger than {MAX_CONFIG_BYTES:,} bytes.")
    try:
        data = YAML(typ="safe", pure=True).load(path) or {}
    except (YAMLError, ValueError, RecursionError) as error:
        raise CannotRun(f"{path} is not valid YAML: {error}") from None
    try:
        return msgspec.convert(data, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise CannotRun(f"{path}: {explain(data, error)}") from None


def explain(data: Any, error: msgspec.ValidationError) -> str:
    """Find the innermost key at fault, and say what was expected there."""
    kind: Any = msgspec.inspect.type_info(Settings)
    keys: list[str] = []
    while isinstance(data, dict):
        if isinstance(kind, msgspec.inspect.UnionType):
            kind = kind.types[0]
        if isinstance(kind, msgspec.inspect.StructType):
            fields = {each.encode_name: each.type for each in kind.fields}
            if unknown := [str(key) for key in data if key not in fields]:
                name = ".".join([*keys, unknown[0]])
                return f"unknown key `{name}`. {suggestion(unknown[0], list(fields))}"
        elif isinstance(kind, msgspec.inspect.DictType):
            fields = dict.fromkeys(data, kind.value_type)
        else:
            break
        faulty = next((key for key in data if not accepts([*keys, key], data[key])), None)
        if faulty is None:
            break
        keys, kind, data = [*keys, faulty], fields[faulty], data[faulty]
    problem = re.sub(r" - at `.*", "", str(error)).replace("`object", "`a mapping")
    return f"`{'.'.join(map(str, keys))}`: {problem}." if keys else f"{problem}."


def accepts(keys: list[str], value: Any) -> bool:
    for key in reversed(keys):
        value = {key: value}
    try:
        msgspec.convert(value, Settings, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def suggestion(typed: str, known: list[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    guess = f"Did you mean `{close[0]}`? " if close else ""
    return f"{guess}Expected one of: {', '.join(known) or 'nothing'}."
