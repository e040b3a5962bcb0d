"""The name under which hidden tests import the kit."""

from autograder.exercise.kit import *  # noqa: F403
