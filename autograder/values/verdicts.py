"""The two ways in which a hidden test can stop short of a pass."""


class Wrong(AssertionError):
    """The answer is wrong. The reason continues the sentence "f(1) gave 2; ..."."""


class Hold(Exception):
    """The grader cannot judge this answer, so a person must."""
