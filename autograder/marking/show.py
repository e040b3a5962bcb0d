"""The exam of a course that `foldlab init` 0.1 made imports `show` from here."""

from autograder.values.show import show as show
