"""Name each file that holds a solution, a hidden test or the course's seed."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch

from autograder.course import Course
from autograder.leaks.secrets import (
    COMMENT,
    DOCSTRING,
    Delimiters,
    Secret,
    Squeezed,
    secrets_of,
    with_usual,
)
from autograder.leaks.texts import texts_in, unpacked
from autograder.notebook.master import Master
from autograder.practice.bundle import bundle

# A marker, or after ### what was surely meant for one: nbgrader releases all that follows a typo.
MARKER = re.compile(
    r"BEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)"
    r"|(?<=###)(?i: *BEGIN[ _-]*(?:SOLUTIONS?|HIDDEN[ _-]*TESTS?))"
)
WORD_OR_QUOTE = re.compile(r"[\w`]")
COMMENTED_OUT = re.compile(r"^[ \t]*#+", re.MULTILINE)
HISTORY = re.compile(r".*?/\.(git|hg|svn)(?=/)")
RANDOMNESS = re.compile(r"seed|rng|random", re.IGNORECASE)
# In digits. A seed between the two could be a date in a table, so it needs a word beside it.
SHORTEST_SEED, UNMISTAKABLE_SEED = 6, 12
NO_DELIMITERS: Delimiters = {}


def leaks(
    course: Course,
    masters: list[Master],
    files: Mapping[str, bytes],
    with_answers: bool = False,
    delimiters: Delimiters = NO_DELIMITERS,
) -> Iterator[str]:
    """Yield a sentence for each place in `files` that holds a secret. Each name is a path.

    Pass `with_answers` for a student's own files. Solutions are then not looked for, since a right
    answer may match one.
    """
    secrets = list(secrets_of(course, masters, delimiters, with_solutions=not with_answers))
    found: dict[str, list[str]] = {}
    for path, whole in files.items():
        if is_revealed(course, path) or whole == bundle():
            continue
        for name, content in unpacked(path, whole):
            if history := HISTORY.match(name):
                found[history[0]] = ["the history of a repository"]
                continue
            for place, text in texts_in(name, content):
                text = with_usual(delimiters, text)
                if held := list(secrets_in(text, secrets, str(course.settings.seed))):
                    found.setdefault(place, held)
    # One line for each file: a copy of a master would otherwise get one for each of its cells.
    first_places: dict[str, str] = {}
    for place in found:
        first_places.setdefault(place.partition(", cell ")[0], place)
    for place in first_places.values():
        yield from (f"{place} holds {what}." for what in dict.fromkeys(found[place]))


def is_revealed(course: Course, path: str) -> bool:
    """Whether course.yml says that students are meant to have this file, whatever it holds."""
    return any(
        fnmatch(f"/{path}", f"*/{name.replace('[', '[[]')}/{pattern}")
        for name in course.settings.assignments
        for pattern in course.settings.assignment(name).reveal
    )


def secrets_in(text: str, secrets: list[Secret], seed: str) -> Iterator[str]:
    """Describe each secret that a text holds."""
    yield from (f"a {marker} block" for marker in markers_in(text))
    if has_seed(text, seed):
        yield "the course's seed"
    # As it is; without comments and docstrings; and with commented-out code put back.
    readings = (DOCSTRING.sub("", text), COMMENTED_OUT.sub("", text))
    for reading in {text, *(COMMENT.sub("", each) for each in readings)}:
        squeezed = Squeezed(reading)
        yield from (secret.description for secret in secrets if secret.is_in(squeezed))


def markers_in(text: str) -> Iterator[str]:
    """Yield each marker, unless it is in the middle of a sentence that only speaks of it."""
    for line in text.splitlines() if MARKER.search(text) else ():
        if marker := MARKER.search(line):
            sides = line[: marker.start()], line[marker.end() :]
            if not all(map(WORD_OR_QUOTE.search, sides)):
                yield marker[0].strip()


def has_seed(text: str, seed: str) -> bool:
    if len(seed) < SHORTEST_SEED or seed not in text:
        return False
    lines = (line for line in text.splitlines() if re.search(rf"(?<![\d.]){seed}(?!\d)", line))
    return any(len(seed) >= UNMISTAKABLE_SEED or RANDOMNESS.search(line) for line in lines)
