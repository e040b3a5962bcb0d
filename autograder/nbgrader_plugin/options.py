"""What course.yml tells nbgrader about a term."""

import contextlib
import importlib.util
from collections.abc import Callable, Iterator
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.exportapp import ExportApp
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy.exc import DBAPIError
from traitlets.config import Application, Configurable

from autograder.course import CannotRun, Course
from autograder.gradebook.folders import course_at
from autograder.nbgrader_plugin.export import CsvExport
from autograder.nbgrader_plugin.lateness import LateRule

Values = dict[str, Any]


def install() -> None:
    """Nothing goes into the config: as that runs, the course's root may not be known yet."""
    supply(CourseDirectory, gradebook_options)
    supply(Exchange, exchange_options)
    supply(AssignLatePenalties, lambda _: {"plugin_class": LateRule})
    supply(ExportApp, lambda _: {"plugin_class": CsvExport})


def gradebook_options(coursedir: Any) -> Values:
    course = course_at(coursedir)
    return {"course_id": course.settings.course_id, "db_url": database_url(course)}


def exchange_options(exchange: Any) -> Values:
    folder = course_at(exchange.coursedir).exchange if exchange.coursedir else None
    return {"root": folder and str(folder)}


def database_url(course: Course) -> str | None:
    url = course.settings.db_url
    if url and course.database_file:
        return f"sqlite:///{course.database_file}"
    if url and url.startswith("postgresql://"):
        if not importlib.util.find_spec("psycopg"):
            raise CannotRun("`db_url` names PostgreSQL: run pip install 'psycopg[binary]'.")
        return url.replace("postgresql", "postgresql+psycopg", 1)
    return url


@contextlib.contextmanager
def open_gradebook(coursedir: Any) -> Iterator[Gradebook]:
    try:
        with Gradebook(coursedir.db_url, coursedir.course_id or "default_course") as gradebook:
            yield gradebook
    except DBAPIError as error:
        raise CannotRun(f"The gradebook cannot be used: {error.orig}") from None


def supply(kind: Any, options: Callable[[Any], Values]) -> None:
    """Give each `kind` these options, except those that a config or the command line sets.

    traitlets calls `_load_config` when an object is made, and whenever its config changes.
    """
    stock = kind._load_config
    if getattr(stock, "is_ours", False):
        return  # the formgrader runs the config again for every request

    def load_config(self: Any, config: Any, **arguments: Any) -> None:
        stock(self, config, **arguments)
        try:
            values = {name: value for name, value in options(self).items() if value}
        except CannotRun as error:
            # A command would log an Exception and go on. The formgrader's server must live.
            if Application.initialized() and isinstance(Application.instance(), NbGrader):
                raise SystemExit(f"foldlab: {error}") from None
            raise
        # What an earlier root, or an earlier course.yml, supplied goes back to its default.
        for name in {*values, *getattr(self, "supplied", ())} - configured(self, config):
            setattr(self, name, values.get(name) or self.trait_defaults(name))
        self.supplied = values

    load_config.is_ours = True  # type: ignore[attr-defined]
    kind._load_config = load_config


def configured(part: Configurable, newest: Any) -> set[str]:
    configs = newest, part.config, (part.parent or part).config
    return {name for config in configs for name in part._find_my_config(config)}
