"""The names of the files in a Canvas download: NAME_[LATE_]USER_ATTACHMENT_FILE.

NAME may end in a number and FILE may start with one, so some names can be read in two ways.
"""

import re
from collections import Counter
from collections.abc import Callable, Container
from typing import NamedTuple

# After the user's id comes an uploaded file, or the page that stands for a text or a link.
ENDINGS = (r"(?P<attachment>\d+)_(?P<file>.+)", r"(?P<attachment>)(?P<file>(?:text|link)\.html)")
ANONYMOUS = r"(?P<late>LATE_|late_)?(?P<user>anon_(?!LATE_)[A-Za-z0-9]+)_"
FIRST_NUMBER = r".+?_(?P<late>LATE_|late_)?(?P<user>\d+)_"
AFTER_A_NUMBER = r"(?:(?!_\d+_|_LATE_).)+?_\d+_(?P<late>)(?P<user>\d+)_"
SMALLEST_ATTACHMENT = 100  # Canvas numbers the files of all its courses in one series


class Reading(NamedTuple):
    user: str
    attachment: str  # empty for a text or a link
    file: str
    is_late: bool


def readings_of(name: str) -> list[Reading]:
    for starts in ([ANONYMOUS], [FIRST_NUMBER, AFTER_A_NUMBER]):
        matches = (re.fullmatch(start + ending, name) for start in starts for ending in ENDINGS)
        found = [
            Reading(m["user"], m["attachment"], m["file"], bool(m["late"])) for m in matches if m
        ]
        if found:
            return list(dict.fromkeys(found))
    return []


def settled(names: list[list[Reading]], known_users: Container[str]) -> list[list[Reading]]:
    """Narrow each name's readings by the roster, or else by the other names in the download."""
    sure = [readings[0] for readings in names if len(readings) == 1]
    users, lengths = {each.user for each in sure}, {len(each.attachment) for each in sure}
    uses = Counter(each.attachment for readings in names for each in readings)
    tests: list[Callable[[Reading], bool]] = [
        lambda each: each.user in users,
        lambda each: int(each.attachment or SMALLEST_ATTACHMENT) >= SMALLEST_ATTACHMENT,
        lambda each: not each.attachment or uses[each.attachment] == 1,
        lambda each: not lengths - {0} or len(each.attachment) in {0, *lengths},
    ]

    def narrowed(readings: list[Reading]) -> list[Reading]:
        if on_the_roster := [each for each in readings if each.user in known_users]:
            return on_the_roster
        for test in tests:
            readings = list(filter(test, readings)) or readings
        return readings

    return [narrowed(readings) if len(readings) > 1 else readings for readings in names]
