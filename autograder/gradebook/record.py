"""Every copy that one student handed in for one assignment, and the rule for which one counts."""

from datetime import UTC, datetime
from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import replace

# The routes by which work arrives.
EXCHANGE, PUSH, COLLECT, BY_HAND = "the exchange", "a push", "collect", "a copy into submitted/"
CANVAS, MOODLE, BLACKBOARD, FOLDERS = "Canvas", "Moodle", "Blackboard", "folders"


class Outcome(StrEnum):
    """What became of a copy that arrived. It is kept in every case."""

    NEW = "new"
    UNCHANGED = "unchanged"
    REPLACED = "replaced"
    PASSED_OVER = "passed over for a later attempt"
    WITHDRAWN = "passed over, because the staff withdrew it"
    NOT_CHOSEN = "passed over, because the staff chose another copy"
    NO_NOTEBOOK = "passed over, because it has no notebook and another copy has"
    NOT_ACCEPTED = "kept, but counts only if the staff accept it"


class Copy(Struct, frozen=True, omit_defaults=True):
    route: str
    students: tuple[str, ...]  # more than one for a group; the first handed it in
    received: datetime | None = None
    is_late: bool = False  # as its route said; it matters only while the time is unknown
    attempt: int = 0  # greater for later work, where the route numbers them
    sender: str = ""  # the download's id for the student or group
    must_be_accepted: bool = False
    has_bad_timestamp: bool = False  # its timestamp.txt does not hold a time
    has_notebook: bool = True
    filed: datetime = field(default_factory=lambda: datetime.now(UTC))
    digest: str = ""  # of its files
    kept_as: str = ""  # the name of its folder in .earlier/

    def is_past(self, due: datetime) -> bool:
        return self.received > due if self.received else self.is_late

    def is_later_attempt(self, other: "Copy") -> bool:
        return self.route == other.route and 0 < other.attempt < self.attempt

    def is_after(self, other: "Copy") -> bool:
        """Whether the two copies' times or attempt numbers show that this one came later."""
        if self.received and other.received:
            return self.received > other.received
        return self.is_later_attempt(other)

    def is_before(self, other: "Copy") -> bool:
        """Whether this is the older. Across routes, a copy with no time dates from its filing."""
        if self.received and not other.received and self.route != other.route:
            return self.received < other.filed
        return other.is_after(self)


class Record(Struct, frozen=True, omit_defaults=True):
    copies: tuple[Copy, ...] = ()  # in the order of filing
    counting: int | None = None  # the index of the copy that counts
    is_chosen: bool = False  # by the staff, so no copy that they have seen takes its place
    is_in_place: bool = True  # False until submitted/ shows the copy that counts
    marks_shown: bool = False  # the student has been shown marks that were withheld
    choices_told: dict[str, str] = {}  # a hash of each verdict on a choice that a reply has given
    told_of: str = ""  # the digest of the last copy that got those verdicts

    @property
    def current(self) -> Copy | None:
        return None if self.counting is None else self.copies[self.counting]

    @property
    def is_withdrawn(self) -> bool:
        return self.counting is None and self.is_chosen

    @property
    def to_accept(self) -> int:
        """The copy that the staff most likely mean: one that waits, that counts, or the last."""
        waiting = [index for index, copy in enumerate(self.copies) if copy.must_be_accepted]
        last = max(len(self.copies) - 1, 0)
        return max(waiting, default=last if self.counting is None else self.counting)

    def with_copy(self, copy: Copy, index: int | None = None) -> "Record":
        """Add the copy at the end, or put it in place of the one at `index`."""
        index = len(self.copies) if index is None else index
        return replace(self, copies=(*self.copies[:index], copy, *self.copies[index + 1 :]))

    def choosing(self, index: int | None) -> "Record":
        """Make a copy count, or none, on the staff's word. Nothing then waits for acceptance."""
        copies = tuple(replace(copy, must_be_accepted=False) for copy in self.copies)
        return replace(self, copies=copies, counting=index, is_chosen=True, is_in_place=False)


def receive(record: Record, copy: Copy, due: datetime | None = None) -> tuple[Record, Outcome]:
    """Add a copy to the record. Given `due`, a copy that is on time beats any that is late."""
    index = index_of(record, copy)
    is_known = index is not None
    if index is None:
        index = len(record.copies)
        copy = replace(copy, must_be_accepted=copy.must_be_accepted or record.marks_shown)
    else:
        copy = merged(record.copies[index], copy)
    updated = record.with_copy(copy, index)
    if index == record.counting:
        return updated, Outcome.UNCHANGED
    if copy.must_be_accepted:
        return updated, Outcome.NOT_ACCEPTED
    if record.current and record.current.has_notebook and not copy.has_notebook:
        return updated, Outcome.NO_NOTEBOOK
    if is_known and record.is_chosen:
        return updated, Outcome.WITHDRAWN if record.is_withdrawn else Outcome.NOT_CHOSEN
    if not should_count(copy, record, due):
        return updated, Outcome.PASSED_OVER
    outcome = Outcome.REPLACED if record.current else Outcome.NEW
    return replace(updated, counting=index, is_chosen=False), outcome


def index_of(record: Record, copy: Copy) -> int | None:
    """Where the record has this hand-in already. Going back to older work is a new hand-in."""
    if record.current and record.current.digest == copy.digest:
        return record.counting  # unchanged work keeps its time
    for index, known in enumerate(record.copies):
        if known.digest == copy.digest and not copy.is_after(known):
            return index
    return None


def merged(known: Copy, again: Copy) -> Copy:
    """A copy with what its own route has since told of it: its time, its lateness or its group."""
    if (known.route, known.attempt) == (again.route, again.attempt):
        known = replace(known, received=known.received or again.received, is_late=again.is_late)
    return known if len(known.students) > 1 else replace(known, students=again.students)


def should_count(copy: Copy, record: Record, due: datetime | None) -> bool:
    current = record.current
    if current is None or (copy.has_notebook and not current.has_notebook):
        return True
    if due and copy.is_past(due) != current.is_past(due):
        return current.is_past(due)
    if any(known.digest == copy.digest for known in record.copies):
        return copy.is_after(current)  # or else it is from an old download
    if any(known.is_later_attempt(copy) for known in record.copies):
        return False
    return not copy.is_before(current)
