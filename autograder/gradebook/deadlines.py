"""An assignment's due date and extensions: those of course.yml, laid over the gradebook's."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from autograder.course import Settings

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DUE = ""  # the key of the due date, beside each extension under its student's id

# All in seconds: a due date since the epoch, and an extension since the due date.
Dates = dict[str, float]
# For each date that course.yml put in the gradebook: that value, and the one that it covered.
Overrides = dict[str, tuple[float, float | None]]


class Deadlines(Struct, frozen=True):
    dates: Dates
    overrides: Overrides

    def due(self, students: Iterable[str] = ()) -> datetime | None:
        """The due date, with the longest extension that any of these students has."""
        if DUE not in self.dates:
            return None
        extension = max((self.dates.get(student, 0) for student in students), default=0)
        return EPOCH + timedelta(seconds=self.dates[DUE] + extension)

    @property
    def last(self) -> datetime | None:
        """When the last extension ends."""
        due, extended = self.due(), self.due(self.dates.keys() - {DUE})
        return max(due, extended) if due and extended else None


def deadlines_of(settings: Settings, name: str, recorded: Dates, before: Overrides) -> Deadlines:
    """Merge the two. Taking a line out of course.yml brings back what nbgrader's tools had set."""
    dates = dict(recorded)
    for key, (written, covered) in before.items():
        if dates.get(key) == written:
            del dates[key]
            if covered is not None:
                dates[key] = covered
    overrides = {}
    if due := settings.due(name):
        overrides[DUE] = (due - EPOCH).total_seconds(), dates.get(DUE)
        for student in settings.assignment(name).extensions or {}:
            seconds = ((settings.due(name, student) or due) - due).total_seconds()
            overrides[student] = max(seconds, dates.get(student, 0)), dates.get(student)
    return Deadlines(dates | {key: value for key, (value, _) in overrides.items()}, overrides)
