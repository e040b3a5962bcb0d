"""Which students each attempt in a download belongs to."""

from collections import Counter

from autograder.course import CannotRun
from autograder.gradebook.record import BLACKBOARD, CANVAS, MOODLE
from autograder.lms.layouts import Attempt, Download
from autograder.lms.students import Owner, Roster, as_id, should_be
from autograder.lms.worksheet import Participant


class Owners:
    """It adds what it finds to `placed`, so that the next import and the export agree with it."""

    def __init__(
        self,
        download: Download,
        roster: Roster,
        placed: dict[str, Owner],
        groups: dict[str, list[str]],
        participants: dict[str, Participant] | None,
    ) -> None:
        self.system, self.roster, self.placed = download.system, roster, placed
        self.groups = {as_id(name): members for name, members in groups.items()}
        self.participants = participants
        everyone = download.attempts.values() if participants is None else participants.values()
        self.namesakes = Counter(as_id(each.name) for each in everyone)
        # An earlier import that could not tell a group from a student filed it under its name.
        names = {*self.groups, *(as_id(each.group) for each in (participants or {}).values())}
        self.stand_ins = [
            placed.pop(each.key).student
            for each in download.attempts.values()
            if each.key in placed and placed[each.key].called in names & {as_id(each.name)}
        ]
        self.taken = {owner.student for owner in placed.values()}
        self.misfiled: dict[str, str] = {}  # by the download's id

    def of(self, attempt: Attempt) -> tuple[str, ...]:
        """One student, or the members of a Moodle group. Two readings are a CannotRun."""
        if self.system != MOODLE:
            if attempt.key not in self.placed:
                self.place(attempt.key, Owner(self.by_id(attempt.key)))
            if self.system == CANVAS:
                self.compare(attempt.key, self.roster.having("lms", attempt.key))
            return (self.placed[attempt.key].student,)
        if self.participants is not None:
            return tuple(map(self.participant, self.participants_of(attempt)))
        if members := self.groups.get(as_id(attempt.name)):
            for student in self.roster.with_name(attempt.name):
                raise CannotRun(
                    f"it could be from the group {attempt.name} or the student {student}"
                )
            return tuple(members)
        return (self.by_name(attempt.key, attempt.name, self.roster.with_name(attempt.name)),)

    def by_id(self, key: str) -> str:
        if key.startswith("anon_") and self.system == CANVAS:
            return key
        finders = {CANVAS: self.roster.with_canvas_id, BLACKBOARD: self.roster.with_username}
        found = finders.get(self.system, self.roster.with_email)(key)
        if len(found) > 1:
            raise CannotRun(f"{key} could be {' or '.join(sorted(found))}")
        if found - self.taken:
            return found.pop()
        is_anothers = key in self.taken or key in self.roster.students
        return f"{self.system.lower()}-{key}" if is_anothers else key

    def participants_of(self, attempt: Attempt) -> list[Participant]:
        """The worksheet's rows for this attempt: one participant's, or their whole group's."""
        assert self.participants is not None
        one, group = self.participants.get(attempt.key), as_id(attempt.name)
        if one and one.is_called(attempt.name) and as_id(one.group) != group:
            if not one.group:
                return [one]
            group = as_id(one.group)
        members = [each for each in self.participants.values() if as_id(each.group) == group]
        if not (group and members):
            problem = f"the worksheet has no participant or group {attempt.name} ({attempt.key})"
            raise CannotRun(f"{problem}. Is it this assignment's?")
        return sorted(members, key=lambda each: each is not one)

    def participant(self, one: Participant) -> str:
        found = self.roster.in_row(one.usernames, one.emails, one.name)
        if len(found) > 1 and found != self.roster.with_name(one.name):
            raise CannotRun(f"{one.name} could be {' or '.join(sorted(found))}")
        is_by_id = bool(self.roster.in_row(one.usernames, one.emails, ""))
        return self.by_name(one.number, one.name, found, is_sure=is_by_id)

    def by_name(self, number: str, name: str, found: set[str], is_sure: bool = False) -> str:
        """The roster's student, or else an id made from the name. Namesakes get their numbers."""
        earlier = self.placed.get(number)
        if earlier and earlier.name and as_id(name) not in as_id(earlier.name):
            raise CannotRun(f"its number was {earlier.name}'s. Is it this assignment's download?")
        if not earlier:
            own = as_id(name) or "participant"
            student = min(found) if len(found) == 1 else own
            is_unique = len(found) <= 1 and (is_sure or self.namesakes[own] <= 1)
            # With the worksheet's ids, a student who only has this name is somebody else.
            is_another = not found and self.roster.with_name(name) & {own}
            if not is_unique or is_another or student in self.taken:
                student = f"{own}-{number}"
            self.place(number, Owner(student, name))
        elif is_sure:
            self.compare(number, found)
        return self.placed[number].student

    def compare(self, key: str, by_roster: set[str]) -> None:
        """Note it if an earlier import chose someone else. A real student gets no more of it."""
        student = self.placed[key].student
        if by_roster and student not in by_roster:
            self.misfiled[key] = should_be(student, by_roster)
            known = self.roster.students.get(student)
            if known and (known.lms_user_id or known.email):
                raise CannotRun(f"by the roster, its earlier student {self.misfiled[key]}")

    def place(self, key: str, owner: Owner) -> None:
        self.placed[key] = owner
        self.taken.add(owner.student)
