"""The exam of a course that `foldlab init` 0.1 made imports `Slip` from here."""

from autograder.exercise.slips import Slip as Slip
