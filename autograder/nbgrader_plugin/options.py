"""The options that course.yml gives nbgrader: the course's id, its gradebook and its exchange."""

import importlib.util
from collections.abc import Callable, Mapping
from typing import Any

from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from traitlets.config import Application, Config, Configurable

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import course_at

Options = Callable[[Any], Mapping[str, object]]


def supply_options() -> None:
    """Have nbgrader's objects ask course.yml. While the config runs, its root is not yet known."""
    supply(CourseDirectory, gradebook_options)
    supply(Exchange, exchange_options)


def gradebook_options(coursedir: CourseDirectory) -> dict[str, str | None]:
    course = course_at(coursedir)
    return {"course_id": course.settings.course_id, "db_url": database_url(course)}


def exchange_options(exchange: Exchange) -> dict[str, str | None]:
    folder = course_at(exchange.coursedir).exchange if exchange.coursedir else None
    return {"root": str(folder) if folder else None}


def database_url(course: Course) -> str | None:
    url = course.settings.db_url
    if url and course.database_file:
        return f"sqlite:///{course.database_file}"
    if url and url.startswith("postgresql://"):
        if not importlib.util.find_spec("psycopg"):
            raise CannotRun("`db_url` names PostgreSQL: run pip install 'psycopg[binary]'.")
        return url.replace("postgresql", "postgresql+psycopg", 1)
    return url


def supply(kind: type[Configurable], options: Options) -> None:
    """Give each object of this class the options, when it is made and when its config changes."""
    stock = kind._load_config

    def load_config(part: Configurable, config: Config, **arguments: Any) -> None:
        stock(part, config, **arguments)
        try:
            set_options(part, options, config)
        except CannotRun as error:
            if Application.initialized() and isinstance(Application.instance(), NbGrader):
                raise SystemExit(
                    f"foldlab: {error}"
                ) from None  # it would log an Exception and go on
            if not isinstance(part.parent, FormgradeExtension):
                raise
            # The formgrader must start. It tries again at each request, and shows the error there.

    kind._load_config = load_config  # type: ignore[assignment,method-assign]


def set_options(part: Configurable, options: Options, newest: Config) -> None:
    """Set the options, apart from those that a config file or the command line sets."""
    values = {name: value for name, value in options(part).items() if value}
    configs = newest, part.config, (part.parent or part).config
    configured = {name for config in configs for name in part._find_my_config(config)}
    # What an earlier root, or an earlier course.yml, supplied goes back to its default.
    for name in {*values, *getattr(part, "supplied", ())} - configured:
        setattr(part, name, values.get(name) or part.trait_defaults(name))
    part.supplied = values  # type: ignore[attr-defined]
