"""What course.yml may say, and what to tell someone who mistyped it."""

import difflib
import re
import zoneinfo
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct, field
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

MAX_CONFIG_BYTES = 1_000_000
TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d?:\d\d(?::\d\d)?) ?(Z|[+-]\d\d:?\d\d)?)?")
DATABASE = re.compile(r"sqlite:///.+|postgresql(\+\w+)?://([^@]*@)?[^@:/]*(:\d+)?/[^@]+")
SET_BY_THE_SANDBOX = ("HOME", "TMPDIR", "PYTHONHOME", "PYTHONPATH", "PYTHONHASHSEED")


class CannotRun(Exception):
    """A problem that the person running the command can fix. The message names the cause."""


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of course.yml. A key that is not a field is an error."""


class Limits(Section, frozen=True):
    cpu_seconds: Annotated[float, Meta(gt=0)] = 30  # as nbgrader's own timeout
    wall_seconds: Annotated[float, Meta(gt=0)] = 30
    memory_mb: Annotated[int, Meta(ge=256, le=2**24)] = 2048
    disk_mb: Annotated[int, Meta(ge=1, le=2**24)] = 256


class Late(Section, frozen=True):
    percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0  # of the mark, for each day begun
    grace_minutes: Annotated[float, Meta(ge=0)] = 0


class Assignment(Section, frozen=True):
    due: str | None = None
    extensions: dict[str, str] | None = None  # by student: their own due date
    withhold: bool = False  # a push is marked, but its marks are not shown until it is due
    exam: bool = False  # it is withheld, and no solution of the master's ever stands in
    groups: bool | None = None
    practice: Literal["full", "form"] = "full"  # what its checks judge; an exam's judge only form
    reveal: tuple[str, ...] = ()  # files that are released although they hold a solution or a test

    @property
    def is_withheld(self) -> bool:
        return self.withhold or self.exam

    @property
    def is_for_groups(self) -> bool:
        """Whether the roster's groups share hand-ins. By default, they do not share an exam."""
        return not self.is_withheld if self.groups is None else self.groups


class Settings(Section, frozen=True):
    title: str = ""
    seed: Annotated[int, Meta(ge=0)] = 0
    course_id: str | None = None
    exchange: str | None = None
    db_url: str | None = None
    time_zone: str | None = None
    late: Late | None = None
    assignments: dict[str, Assignment | None] = {}
    limits: Limits = field(default_factory=Limits)
    trust: bool = False
    network: bool = False
    read_paths: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()

    def assignment(self, name: str) -> Assignment:
        return self.assignments.get(name) or Assignment()

    def due(self, name: str, student: str | None = None) -> datetime | None:
        """The due date in UTC, with any extension that course.yml gives this student."""
        assignment, key = self.assignment(name), f"assignments.{name}"
        extended = (assignment.extensions or {}).get(student or "")
        if assignment.due is None:
            if extended is not None:
                raise CannotRun(f"`{key}.extensions`: expected a `due` date to extend.")
            return None
        due = self.instant(assignment.due, f"{key}.due")
        if extended is None:
            return due
        return max(due, self.instant(extended, f"{key}.extensions.{student}"))

    def instant(self, text: str, key: str) -> datetime:
        """Read a typed date and time in the course's zone. An error names it by `key`."""
        found = TIME.fullmatch(text.strip())
        day, clock, offset = found.groups("") if found else ("", "", "")
        try:
            hour, _, rest = (clock or "23:59:59").partition(":")
            time = datetime.fromisoformat(f"{day} {hour:0>2}:{rest}{offset}")
            if not offset:
                time = time.replace(tzinfo=self.zone(key))
            if time.utcoffset() != time.replace(fold=1).utcoffset():
                raise CannotRun(f"`{key}`: the clocks change at {text}. Add an offset like +01:00.")
            return time.astimezone(UTC)
        except (ValueError, OverflowError):
            form = "year-month-day and a 24-hour time, like 2027-03-31 17:00"
            raise CannotRun(f"`{key}`: expected {form}, not {text!r}.") from None

    def zone(self, needed_by: str = "time_zone") -> zoneinfo.ZoneInfo:
        if not self.time_zone:
            raise CannotRun(f"`{needed_by}` needs a `time_zone`, like Europe/Berlin.")
        try:
            return zoneinfo.ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            close = difflib.get_close_matches(self.time_zone, zoneinfo.available_timezones(), n=1)
            example = close[0] if close else "Europe/Berlin"
            problem = f"expected a name like {example}, not {self.time_zone!r}"
            raise CannotRun(f"`time_zone`: {problem}.") from None

    def check(self) -> None:
        """Refuse values that have the right type but make no sense."""
        if self.course_id and not re.fullmatch(r"\w[\w.-]{0,127}", self.course_id):
            raise CannotRun("`course_id`: expected letters, digits and . _ - only.")
        if self.db_url and not DATABASE.fullmatch(self.db_url):
            raise CannotRun(
                "`db_url`: expected sqlite:///FILE or postgresql://USER@HOST:PORT/DATABASE. "
                "In a password, write @ as %40."
            )
        for name in self.pass_env:
            if not name.isidentifier():  # it is not repeated, since it may be NAME=secret
                raise CannotRun("`pass_env`: expected names of variables, without their values.")
            if name in SET_BY_THE_SANDBOX:
                raise CannotRun(f"`pass_env`: the sandbox sets {name} itself.")
        if self.time_zone:
            self.zone()
        for name in self.assignments:
            for student in (None, *(self.assignment(name).extensions or {})):
                self.due(name, student)


class AsTyped(SafeConstructor):
    """Leaves numbers and dates as text, so that the student 00123 does not become 123."""


for tag in ("int", "float", "timestamp"):
    AsTyped.add_constructor(f"tag:yaml.org,2002:{tag}", AsTyped.construct_yaml_str)


def read_settings(path: Path) -> Settings:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise CannotRun(f"{path} is larger than {MAX_CONFIG_BYTES:,} bytes.")
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = AsTyped
    try:
        data = reader.load(path) or {}
    except (YAMLError, ValueError, RecursionError) as error:
        without_passwords = re.sub(r"://.*", "://...", str(error).partition("\n\nTo suppress")[0])
        raise CannotRun(f"{path} is not valid YAML: {without_passwords}") from None
    try:
        settings: Settings = converted(data, Settings)
        settings.check()
    except CannotRun as error:
        raise CannotRun(f"{path}: {error}") from None
    return settings


def converted(data: Any, kind: Any, where: str = "") -> Any:
    """Convert YAML data to `kind`, inner keys first, so that an error names the one at fault."""
    section = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    for key, value in data.items() if isinstance(data, dict) else ():
        name = f"{where}.{str(key).split(':')[0]}".lstrip(".")  # a password may follow a colon
        if get_origin(section) is dict:
            converted(value, get_args(section)[1], name)
        elif section in Section.__subclasses__():
            fields = {each.name: each.type for each in msgspec.structs.fields(section)}
            if key not in fields:
                hint = suggestion(name.rpartition(".")[2], list(fields))
                raise CannotRun(f"unknown key `{name}`. {hint}")
            converted(value, fields[key], name)
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = re.sub(r" - at `.*", "", str(error)).replace("`object", "`a mapping")
        raise CannotRun(f"`{where}`: {problem}." if where else f"{problem}.") from None


def suggestion(typed: str, known: list[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    guess = f"Did you mean `{close[0]}`? " if close else ""
    return f"{guess}Expected one of: {', '.join(known) or 'nothing'}."
