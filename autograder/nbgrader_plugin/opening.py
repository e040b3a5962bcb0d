"""Opening the term from one of nbgrader's objects, and saying plainly what stops a command."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Protocol

from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DBAPIError

from autograder.course import CannotRun
from autograder.gradebook.folders import course_at
from autograder.gradebook.term import Term
from autograder.gradebook.upgrade import upgrade
from autograder.nbgrader_plugin.late_rule import late_rule_of


class Part(Protocol):
    """An app, converter, exchange or API of nbgrader's."""

    coursedir: CourseDirectory
    log: logging.Logger


@contextlib.contextmanager
def open_term(part: Part) -> Iterator[Term]:
    coursedir, course = part.coursedir, course_at(part.coursedir)
    late_rule = late_rule_of(part, course.settings.late)  # type: ignore[arg-type]
    try:
        with Gradebook(coursedir.db_url, coursedir.course_id or "default_course") as gradebook:
            term = Term(course, coursedir, gradebook, late_rule, part.log)
            upgrade(term)
            yield term
    except DBAPIError as error:
        raise CannotRun(explain(error)) from None


def explain(error: BaseException | None) -> str | None:
    """The message for an error that the staff can mend, or None if it is a fault in the code."""
    if isinstance(error, DBAPIError):
        is_locked = "locked" in str(error.orig)
        advice = ". Close whatever else has it open, and try again." if is_locked else ""
        return f"The gradebook cannot be used: {error.orig}{advice}"
    return str(error) if isinstance(error, CannotRun | OSError) else None


@contextlib.contextmanager
def errors_logged(log: logging.Logger) -> Iterator[None]:
    """Log such an error and stop in the way that nbgrader's commands expect of a converter."""
    try:
        yield
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        log.error("%s", message)
        raise NbGraderException(message) from None
