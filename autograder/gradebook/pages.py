"""The pages that nbgrader serves and writes."""

from typing import Any

from nbgrader.apps import api, generatefeedbackapp

from autograder.gradebook.feedback import ExchangeReleaseFeedback, GenerateFeedback
from autograder.gradebook.formgrader import disarm


def install(config: Any) -> None:
    # Like Autograde, this class is named directly by the modules that use it.
    generatefeedbackapp.GenerateFeedback = api.GenerateFeedback = GenerateFeedback
    config.ExchangeFactory.setdefault("release_feedback", ExchangeReleaseFeedback)
    disarm()
