"""What an answer did in its tests, in a form that can be compared with what a slip did."""

from collections.abc import Iterator
from typing import Any

from autograder.objects.events import Event
from autograder.values.compare import largest_in
from autograder.values.opaque import holds_objects
from autograder.values.relations import is_same
from autograder.values.show import show

Behaviour = list[tuple[str, Any]]  # each thing that a test saw, and of what kind it was


def seen_in(event: Event) -> Iterator[tuple[str, Any]]:
    """Yield what a step showed. Objects and None are left out, since they are a matter of style."""
    if event.failure:
        yield "raised", event.failure.name
    elif event.is_small and event.seen is not None:
        yield "gave", event.seen
    elif event.output is not None and not holds_objects(event.output):
        yield "gave much", (show(event.output), largest_in(event.output))
    for kind, effect in (
        ("printed", event.printed),
        ("changed", event.changes),
        ("wrote", event.files),
    ):
        if effect:
            yield kind, effect


def is_same_behaviour(one: Behaviour, other: Behaviour) -> bool:
    if [kind for kind, _ in one] != [kind for kind, _ in other]:
        return False
    return all(is_same(own, theirs) for (_, own), (_, theirs) in zip(one, other, strict=True))
