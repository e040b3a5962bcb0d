"""The line that `foldlab grade --json` prints for a notebook."""

import json

from autograder.marking.result import Result

NOTEBOOK_KEYS = ("notebook", "assignment", "student", "status", "score", "max_score", "notes")
EXERCISE_KEYS = ("name", "status", "score", "max_score", "slip", "message")


def json_line(result: Result) -> str:
    exercises = [{key: getattr(each, key) for key in EXERCISE_KEYS} for each in result.exercises]
    notebook = {key: getattr(result, key) for key in NOTEBOOK_KEYS}
    line = json.dumps(notebook | {"exercises": exercises})
    # GitHub Actions obeys a `##[command]` anywhere in a line. Escaping the [ keeps the JSON equal.
    return line.replace("##[", "##\\u005b")
