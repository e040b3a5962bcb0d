"""Record each step of a test as the student could have typed it."""

import copy
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from autograder.objects.handle import Handle
from autograder.objects.instances import Instance
from autograder.objects.receiving import Received
from autograder.objects.sending import Name
from autograder.objects.sharing import Variable
from autograder.objects.steps import ACTIONS, CALL, FETCH
from autograder.values.codec import encode_if_small
from autograder.values.failures import Failure
from autograder.values.messages import Expression, written
from autograder.values.opaque import holds_objects
from autograder.values.show import show

LONGEST_OPERAND = 80  # characters
LONGEST_TEXT = 300
DEEPEST_NAMED = 3


@dataclass
class Event:
    action: str
    expression: Expression
    is_direct: bool  # a call of the answer itself
    has_arguments: bool
    output: Any = None  # as the test got it, which may change it
    seen: Any = None  # as it came, if it is small
    failure: Failure | None = None
    error: Exception | None = None  # what the test got for that failure
    printed: str = ""
    changes: list[tuple[str, str]] = field(default_factory=list)  # a name, and what it now holds
    files: dict[str, int] = field(default_factory=dict)  # each that it wrote, with a checksum
    is_small: bool = False  # whether the output is data within the usual limits
    variable: str = ""  # the name that a new object is given, for later steps

    def result(self) -> Any:
        """Return the step's output, or raise its exception."""
        if self.error:
            raise self.error
        return self.output

    def note(self, received: Received, printed: str, changes: list[tuple[str, Any]]) -> None:
        self.output = self.seen = received.output
        self.is_small = not holds_objects(self.output) and bool(encode_if_small(self.output))
        if self.is_small:
            self.seen = copy.deepcopy(self.output)
        self.printed = printed[:LONGEST_TEXT]
        changed = [(name, each) for name, each in changes if not isinstance(each, Variable)]
        self.changes = [
            (name, "" if isinstance(each, Instance) else show(each, LONGEST_TEXT))
            for name, each in changed
        ]
        files = sorted(received.files.items())[:3]
        self.files = {name: zlib.crc32(content) for name, content in files if content is not None}


def briefly(value: Any) -> str:
    """Show a value, or else its kind and shape, or its first few items."""
    if len(text := show(value, LONGEST_OPERAND)) <= LONGEST_OPERAND and " of shape " not in text:
        return text
    if shape := getattr(value, "shape", None):
        return f"<{type(value).__name__.replace('ndarray', 'array')} of shape {tuple(shape)}>"
    if isinstance(value, list) and ", " in text and text.count("[") == 1:
        return f"{text.rpartition(', ')[0]}, …]"
    return text


class Namer:
    """Writes each step's expression, and gives names to the objects that the answer makes."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.used: Counter[str] = Counter()

    def event(self, name: str, action: str, operands: list[Any], is_shown: bool) -> Event:
        target, *rest = operands
        form, subject = ACTIONS[action].form, self.text_of(target)
        attribute = rest[0] if rest and isinstance(rest[0], str) else ""
        dots = "…" if rest else ""
        text = short = form.format(subject, dots, dots, rest=dots, name=attribute)
        if is_shown and rest and (action == CALL or "{1}" in form or "{2}" in form):
            texts = [] if action == CALL else map(self.text_of, rest)
            listed = written(rest, as_text=self.text_of) if action == CALL else ""
            text = form.format(subject, *texts, rest=listed, name=attribute)
        if len(text) <= LONGEST_OPERAND:
            short = text
        is_direct = type(target) is Name and action == CALL
        return Event(action, Expression(name, text, short), is_direct, bool(rest))

    def text_of(self, value: Any) -> str:
        if type(value) is Name:
            return value.name
        if isinstance(value, Handle):
            return value._text or show(value)
        if self.folder and isinstance(value, str | PurePath) and str(self.folder) in str(value):
            return repr(str(value).removeprefix(str(self.folder)).lstrip("/") or ".")
        return briefly(value)

    def name_handles(self, event: Event, output: Any) -> None:
        text = event.expression.short
        if isinstance(output, Handle) and not output._text and event.action != FETCH:
            is_new = event.is_direct or event.action == "__iter__" or len(text) > LONGEST_OPERAND
            if is_new:
                text = event.variable = self.new_variable(type(output).__name__)
        name_parts(output, text, DEEPEST_NAMED)

    def new_variable(self, class_name: str) -> str:
        word = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name).lower()
        self.used[word] += 1
        return word if self.used[word] == 1 else f"{word}{self.used[word]}"


def name_parts(value: Any, text: str, depth: int) -> None:
    """Give each new handle in a value the expression that leads to it."""
    if isinstance(value, Handle):
        vars(value)["_text"] = value._text or text
    elif depth and isinstance(value, list | tuple | dict) and holds_objects(value):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            name_parts(part, f"{text}[{show(key, 20)}]", depth - 1)
