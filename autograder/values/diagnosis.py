"""Explain a wrong function from its outputs: by a slip, by a part, or by where it fails.

Each explanation holds on every input that was tried, since a guess misleads more than silence.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from autograder.values.compare import SEQUENCES, difference, plain
from autograder.values.failures import Failure
from autograder.values.places import listed
from autograder.values.regions import region_of
from autograder.values.relations import Trial, is_same, relation_in
from autograder.values.show import show

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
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
    if not has_output(shown.got):
        return [region]
    outputs = [trial for trial in trials if has_output(trial.got)]
    parts = parts_of(outputs)
    found = list(about_parts(outputs, parts, parameters)) if len(outputs) == len(trials) else []
    known = like_a_slip(trials, at, parts, slips)
    return [*(found or [wrong_parts(shown, parts)]), known, region]


def has_output(got: Any) -> bool:
    return not (isinstance(got, Failure) or got is None)


def wrong_parts(shown: Trial, parts: list[Part]) -> str:
    wrong = [part.name for part in parts if not narrowed(shown, part).is_right]
    verb = "is" if len(wrong) == 1 else "are"
    return f"Here only {listed(wrong)} {verb} wrong." if 0 < len(wrong) < len(parts) else ""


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
    trials: Sequence[Trial], at: int, parts: list[Part], slips: Sequence[Slipped]
) -> str:
    """Find the slip that best explains the shown trial, or one part of it, among other mistakes."""
    for part in dict.fromkeys([WHOLE, *parts]):
        counts = [matches_of(slip, trials, at, part) for slip in slips]
        if max(counts, default=0) >= FEWEST_MATCHES:
            hint = slips[counts.index(max(counts))].hint
            return f"Here {part.name} fits a known mistake, though there is another too. {hint}"
    return ""


def matches_of(slip: Slipped, trials: Sequence[Trial], at: int, part: Part) -> int:
    """Count the different wrong outputs that an answer shares with a slip, in one part.

    It is 0 unless they share the shown one, and the answer is wrong wherever the slip is.
    """
    shared = {}
    for place, (trial, slipped) in enumerate(zip(trials, slip.outputs, strict=True)):
        if not has_output(trial.got):
            continue
        try:
            theirs = slipped if isinstance(slipped, Failure) else part.of(slipped)
        except (TypeError, LookupError):
            return 0
        own = narrowed(trial, part)
        if isinstance(theirs, Failure) or not is_same(theirs, own.want):
            if own.is_right:
                return 0
            if same_outcome(own.got, theirs):
                shared[place] = show(theirs)
    return len(set(shared.values())) if at in shared else 0


def about_parts(
    trials: Sequence[Trial], parts: list[Part], parameters: Sequence[str]
) -> Iterator[str]:
    """Say which parts are wrong, and how each is related to the right one."""
    if relation := relation_in(trials, parameters):
        yield f"On every input tried, your result {relation}."
        return
    by_part = {part: [narrowed(trial, part) for trial in trials] for part in parts if part != WHOLE}
    right = [part.name for part, own in by_part.items() if all(each.is_right for each in own)]
    if right:
        verb = "is" if len(right) == 1 else "are"
        yield f"On every input tried, {listed(right)} {verb} right."
    for part, own in by_part.items():
        if part.name not in right and (relation := relation_in(own, parameters)):
            yield f"{part.name.capitalize()} {relation}."


def narrowed(trial: Trial, part: Part) -> Trial:
    got, want = part.of(trial.got), part.of(trial.want)
    return Trial(trial.arguments, got, want, trial.is_right or is_same(got, want))
