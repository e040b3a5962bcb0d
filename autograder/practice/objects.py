"""Check a class, a function or another object by its released properties."""

from functools import partial
from types import FrameType
from typing import Any

from autograder.practice.data import Lesson, Practice
from autograder.practice.functions import is_students, where_stopped
from autograder.practice.limits import TimeUp, run_within
from autograder.practice.verdicts import CheckFailed, NotAnswered
from autograder.values.messages import Expression, about_failure
from autograder.values.places import failure_from


def require_properties(practice: Practice, lesson: Lesson, names: dict[str, Any]) -> None:
    """Give the answer itself to each property that takes no inputs."""
    name = practice.name
    subject = Expression(name, name, name)

    def is_own(frame: FrameType) -> bool:
        return is_students(frame, names, lesson)

    for released in (each for each in practice.properties if each.inputs is None):
        try:
            run_within(practice.seconds, partial(lesson.test_of(released), names[name]))
        except TimeUp as time_up:
            failure = where_stopped(time_up, practice.seconds, is_own)
            raise CheckFailed(about_failure(subject, failure).text()) from None
        except NotImplementedError:
            raise NotAnswered(name) from None
        except (Exception, SystemExit) as error:
            failure = failure_from(error, str(error), is_own)
            if isinstance(error, AssertionError) and not failure.line:
                raise CheckFailed(f"{name} is not right: {str(error).rstrip('.')}.") from None
            raise CheckFailed(about_failure(subject, failure).text()) from None
