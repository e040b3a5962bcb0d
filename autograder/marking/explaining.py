"""Write what the student reads, in a shell that has never seen a secret input.

The marks come from runs on the secret inputs. The student's code could have copied those into any
later message or output, so nothing of such a run is kept but its scores.
"""

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.marking.run import Run
from autograder.marking.second_chances import Revised
from autograder.notebook.master import MasterCell

NOT_JUDGED = "A person must mark this: it could not be judged on a secret input."


def explained(first: Run, revised: Revised) -> Revised:
    """Replace the messages and outputs by those of a run on the shown inputs."""
    hidden = first.plan.hidden
    if not revised.called or all(revised.exercises[check].status == "passed" for check in hidden):
        return revised
    checks = [
        check
        for check, exercise in revised.exercises.items()
        if check not in hidden or exercise.status not in ("passed", "blank")
    ]
    as_it_stands = [check for check in checks if check not in revised.steps]
    shown = first.on_shown_inputs(first.plan.steps(), as_it_stands, revised.called)
    runs = dict.fromkeys(as_it_stands, shown)
    for check in checks:
        if check in revised.steps:
            runs[check] = first.on_shown_inputs(revised.steps[check], [check], revised.called)
    exercises, replies = dict(revised.exercises), dict(shown.replies)
    for check, run in runs.items():
        marked, seen = exercises[check], run.exercises[check]
        if check in hidden:
            remark = revised.remarks.get(check, "")
            exercises[check] = reworded(first, check, marked, seen, remark)
            continue
        # An assert cell is scored on its output, so the two must stay together.
        cell, is_alike = first.plan.cell_of[check], seen.score == marked.score
        exercises[check] = seen if is_alike else marked
        replies[cell] = (run.replies if is_alike else revised.replies)[cell]
    return revised._replace(exercises=exercises, replies=replies)


def reworded(
    first: Run, check: MasterCell, marked: Exercise, seen: Exercise, remark: str
) -> Exercise:
    """Give a marked exercise the words of its shown run, if that went the same way."""
    if marked.status == "error":
        return replace(marked, message=seen.message if seen.status == "error" else NOT_JUDGED)
    secret = first.summaries.get(check, f"{check.name} is not right.")
    if not seen.is_wrong:
        return replace(marked, message=f"{secret}\n{remark}".strip(), slip=None, behaviour="")
    # A shown call is stopped early, so it does not tell which limit was passed.
    stop = (
        secret
        if check in first.hung and not seen.message.endswith(secret[len(check.name) :])
        else ""
    )
    message = "\n".join(filter(None, (stop, seen.message, remark)))
    return replace(marked, message=message, slip=seen.slip, behaviour=seen.behaviour)
