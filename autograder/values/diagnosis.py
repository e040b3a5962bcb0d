"""Explain a wrong function from its outputs: by a slip, by a part, or by where it fails.

Each explanation holds on every input that was tried, since a guess misleads more than silence.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from autograder.values.compare import SEQUENCES, difference, plain
from autograder.values.failures import Failure
from autograder.values.places import listed
from autograder.values.regions import region_of
from autograder.values.relations import CONSTANT, Trial, as_numbers, is_same, relation_in
from autograder.values.show import show

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
NOT_FINITE = re.compile(r"\b(nan|inf)\b")
MOST_STEPS = 10  # a rounder number is only a guess
MOST_ENTRIES = 200
FEWEST_MATCHES = 3  # any two wrong answers may share a 0, or a False


class Part(NamedTuple):
    """One part of a function's outputs, such as the second of a pair."""

    name: str
    of: Callable[[Any], Any]


class Slipped(NamedTuple):
    """A slip's hint, and its output or Failure for each trial."""

    hint: str
    outputs: Sequence[Any]


WHOLE = Part("your result", lambda output: output)


def same_outcome(got: Any, slipped: Any) -> bool:
    if isinstance(got, Failure) and isinstance(slipped, Failure):
        return (got.name, got.text[:30]) == (slipped.name, slipped.text[:30])
    if isinstance(got, Failure) or isinstance(slipped, Failure):
        return False
    return not difference(got, slipped)


def diagnose(
    trials: Sequence[Trial], at: int, parameters: Sequence[str], slips: Sequence[Slipped]
) -> list[str]:
    """Write what can be said about a function that behaves like no one slip.

    `at` is the place of the failed trial that the student is being shown.
    """
    shown = trials[at]
    if shown.is_right or (isinstance(shown.got, Failure) and shown.got.name == "NameError"):
        return []
    region = region_of([(trial.arguments, trial.is_right) for trial in trials], parameters)
    region = region or region_of_entries(trials, parameters)
    if not has_output(shown.got):
        return [region]
    if NOT_FINITE.search(show(shown.got)) and not NOT_FINITE.search(show(shown.want)):
        return ["A nan or inf comes from an overflow, or from dividing by 0.", region]
    if not all(has_output(trial.got) for trial in trials):
        return [wrong_parts(shown, parts_of([shown])), region]
    if relation := relation_in(trials, parameters):
        is_everywhere = relation.startswith(CONSTANT) or not any(each.is_right for each in trials)
        where = "On every input tried" if is_everywhere else "Wherever it is wrong"
        return [f"{where}, your result {relation}.", region]
    parts = parts_of(trials)
    found = list(about_parts(trials, parts, parameters)) or [wrong_parts(shown, parts)]
    return [*found, about_ends(trials), like_a_slip(trials, at, parameters, slips), region]


def region_of_entries(trials: Sequence[Trial], parameters: Sequence[str]) -> str:
    """For a function that works on each entry of its first argument, say which entries fail."""
    verdicts = []
    for arguments, got, want, _ in trials:
        try:
            given, gots, wants = map(as_numbers, map(plain, (arguments[0], got, want)))
        except (TypeError, ValueError, OverflowError, IndexError):
            return ""
        if not given.shape == gots.shape == wants.shape:
            return ""
        for x, one, right in zip(
            *(each.ravel().tolist() for each in (given, gots, wants)), strict=True
        ):
            verdicts.append(([x], is_same(one, right)))
    return region_of(verdicts[:MOST_ENTRIES], parameters[:1], "entries")


def about_ends(trials: Sequence[Trial]) -> str:
    """Say so if, in lists of varying length, one end is always right or is all that is wrong."""
    pairs = [(plain(trial.got), plain(trial.want)) for trial in trials if not trial.is_right]
    if not all(is_sequence(got) and isinstance(want, list) for got, want in pairs):
        return ""
    pairs = [(got, want) for got, want in pairs if len(want) > 1]
    if len(pairs) < FEWEST_MATCHES or any(len(got) != len(want) for got, want in pairs):
        return ""
    for end, rest in (("first", slice(1, None)), ("last", slice(-1))):
        if all(is_same(got[rest], want[rest]) for got, want in pairs):
            return f"Where your result has several entries, only the {end} is wrong."
    for end, at in (("first", 0), ("last", -1)):
        if all(is_same(got[at], want[at]) for got, want in pairs):
            return f"Where your result has several entries, the {end} is always right."
    return ""


def rounding_hint(got: Any, within: float | None, is_right: Callable[[float], bool]) -> str:
    """Say so if a typed decimal is a right number, rounded to too few places."""
    if not (isinstance(got, float) and within and 0 < abs(got) < 1e9 and got % 1):
        return ""
    places = len(f"{got:.12f}".rstrip("0").partition(".")[2])
    steps = int(0.5 * 10**-places / within)
    near = (got + step * within for step in range(-steps, steps + 1))
    is_rounded = steps <= MOST_STEPS and any(map(is_right, near))
    return "It is close. Give more decimal places." if is_rounded else ""


def has_output(got: Any) -> bool:
    return not (isinstance(got, Failure) or got is None)


def wrong_parts(shown: Trial, parts: list[Part]) -> str:
    wrong = [part.name for part in parts if not narrowed(shown, part).is_right]
    return f"Here only {parts_are(wrong)} wrong." if 0 < len(wrong) < len(parts) else ""


def parts_are(names: list[str]) -> str:
    """Begin a sentence about some parts: "the first and third parts of your result are"."""
    if len(names) == 1:
        return f"{names[0]} is"
    ordinals = [name.split()[1] for name in names]
    return f"the {listed(ordinals)} parts of {names[0].partition(' of ')[2]} are"


def parts_of(trials: Sequence[Trial]) -> list[Part]:
    """Divide outputs that are always tuples of one length, or always lists of such tuples."""
    gots, wants = [plain(trial.got) for trial in trials], [trial.want for trial in trials]
    if count := shared_length(gots, wants):
        names = (f"the {ordinal} part of your result" for ordinal in ORDINALS[:count])
        return [Part(name, entry(index)) for index, name in enumerate(names)]
    pairs = list(zip(gots, wants, strict=True))
    if all(is_sequence(got) and is_sequence(want) and len(got) == len(want) for got, want in pairs):
        inner_gots = [plain(item) for got in gots for item in got]
        if count := shared_length(inner_gots, [item for want in wants for item in want]):
            names = (f"the {ordinal} part of each entry" for ordinal in ORDINALS[:count])
            return [Part(name, of_each(entry(index))) for index, name in enumerate(names)]
    return [WHOLE]


def is_sequence(value: Any) -> bool:
    return isinstance(value, SEQUENCES)


def shared_length(gots: list[Any], wants: list[Any]) -> int:
    if not all(isinstance(want, tuple) for want in wants) or not all(map(is_sequence, gots)):
        return 0
    lengths = {len(each) for each in [*gots, *wants]}
    return max(lengths) if len(lengths) == 1 and 1 < max(lengths) <= len(ORDINALS) else 0


def entry(index: int) -> Callable[[Any], Any]:
    return lambda output: plain(output)[index]


def of_each(take: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda output: [take(item) for item in plain(output)]


def like_a_slip(
    trials: Sequence[Trial], at: int, parameters: Sequence[str], slips: Sequence[Slipped]
) -> str:
    """Find a slip that is one of two mistakes: alone in its part or inputs, or under the other."""
    parts = parts_of(trials)
    usable = [slip for slip in slips if all(map(has_output, slip.outputs))]
    for part in dict.fromkeys([WHOLE, *parts]):
        for slip in usable:
            if shares_mistakes(slip, trials, at, part):
                return (
                    f"Here {part.name} fits a known mistake, and there is another too. {slip.hint}"
                )
    for slip in usable:
        slipped = [
            Trial(trial.arguments, trial.got, output, is_same(trial.got, output))
            for trial, output in zip(trials, slip.outputs, strict=True)
        ]
        if (relation := relation_in(slipped, parameters)) and not relation.startswith(CONSTANT):
            return f"{slip.hint} Apart from that, your result {relation}."
    return ""


def shares_mistakes(slip: Slipped, trials: Sequence[Trial], at: int, part: Part) -> bool:
    """Whether one part goes wrong just as a slip's does, wherever that does, and at `at` too."""
    shared = {}
    for place, (trial, slipped) in enumerate(zip(trials, slip.outputs, strict=True)):
        try:
            theirs, own = part.of(slipped), narrowed(trial, part)
        except (TypeError, LookupError):
            return False
        if not is_same(theirs, own.want):
            if not is_same(own.got, theirs):
                return False
            shared[place] = show(theirs)
    return at in shared and len(set(shared.values())) >= FEWEST_MATCHES


def about_parts(
    trials: Sequence[Trial], parts: list[Part], parameters: Sequence[str]
) -> Iterator[str]:
    """Say which parts are wrong, and how each is related to the right one."""
    by_part = {part: [narrowed(trial, part) for trial in trials] for part in parts if part != WHOLE}
    right = [part.name for part, own in by_part.items() if all(each.is_right for each in own)]
    if right:
        yield f"On every input tried, {parts_are(right)} right."
    for part, own in by_part.items():
        if part.name not in right and (relation := relation_in(own, parameters)):
            yield f"{part.name.capitalize()} {relation}."


def narrowed(trial: Trial, part: Part) -> Trial:
    got, want = part.of(trial.got), part.of(trial.want)
    return Trial(trial.arguments, got, want, trial.is_right or is_same(got, want))
