"""The line that `foldlab grade --json` prints for a notebook."""

import json

from autograder.marking.result import Result

NOTEBOOK_KEYS = ("notebook", "assignment", "student", "status", "score", "max_score", "notes")
EXERCISE_KEYS = ("name", "status", "score", "max_score", "slip", "message")


def json_line(result: Result) -> str:
    exercises = [{key: getattr(each, key) for key in EXERCISE_KEYS} for each in result.exercises]
    return json.dumps(
        {key: getattr(result, key) for key in NOTEBOOK_KEYS} | {"exercises": exercises}
    )
