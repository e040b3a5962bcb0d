"""A call's arguments, as one tuple. Its last item holds those that are passed by keyword."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

Arguments = Sequence[Any]


class Keywords(dict[str, Any]):
    """The arguments that are passed by keyword."""


def joined(positional: Arguments, keywords: Mapping[str, Any]) -> tuple[Any, ...]:
    return (*positional, Keywords(keywords)) if keywords else tuple(positional)


def split(arguments: Arguments) -> tuple[Arguments, Mapping[str, Any]]:
    """Undo `joined`."""
    if arguments and isinstance(arguments[-1], Keywords):
        return arguments[:-1], arguments[-1]
    return arguments, {}


def call_with(function: Callable[..., Any], arguments: Arguments) -> Any:
    positional, keywords = split(arguments)
    return function(*positional, **keywords)


def by_name(arguments: Arguments, parameters: Sequence[str]) -> dict[str, Any]:
    """Name each argument, as far as the parameters go."""
    positional, keywords = split(arguments)
    return {**dict(zip(parameters, positional, strict=False)), **keywords}
