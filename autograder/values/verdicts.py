"""The exceptions with which a hidden test rejects an answer, or leaves it to a person."""

from typing import Any


class Wrong(AssertionError):
    """The answer is wrong. The reason continues the sentence "f(1) gave 2; ..."."""


class Mismatch(Wrong):
    """The answer differs from the expected value, `want`.

    Feedback shows `want` for a function's output. It never does for a value exercise, where that
    would be the answer.
    """

    def __init__(
        self, reason: str, want: Any, is_about_form: bool, within: float | None = None
    ) -> None:
        super().__init__(reason)
        self.want = want
        self.within = within
        self.is_about_form = is_about_form
        self.got: Any = None
        self.entry = ""  # the reason again, with the first wrong entry and the right one


class Hold(Exception):
    """The grader cannot judge this answer, so a person must."""


class BrokenRule(Wrong):
    """The answer's code names something that it may not. The reason is a whole message."""

    def __init__(self, message: str, word: str) -> None:
        super().__init__(message)
        self.word = word
