"""The exceptions with which a hidden test rejects an answer, or leaves it to a person."""


class Wrong(AssertionError):
    """The answer is wrong. The reason continues the sentence "f(1) gave 2; ..."."""


class Hold(Exception):
    """The grader cannot judge this answer, so a person must."""
