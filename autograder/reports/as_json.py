"""The line that `foldlab grade --json` prints for a notebook."""

import json

from autograder.marking.result import Result

NOTEBOOK_KEYS = ("notebook", "assignment", "student", "status", "score", "max_score", "notes")
EXERCISE_KEYS = ("name", "status", "score", "max_score", "slip", "message")


def json_line(result: Result) -> str:
    exercises = [{key: getattr(each, key) for key in EXERCISE_KEYS} for each in result.exercises]
    line = json.dumps({k: getattr(result, k) for k in NOTEBOOK_KEYS} | {"exercises": exercises})
    # GitHub finds a `##[command]` anywhere in a line. This is the same JSON without.
    return line.replace("##[", "##\\u005b")
