"""Write what the student reads, in a shell that has never seen a secret input.

The marks come from runs on the secret inputs. The student's code could have copied those into any
later message, output or file, so nothing of such a run is kept but its scores.
"""

from msgspec.structs import replace

from autograder.exercise.score import Exercise
from autograder.marking.run import Run
from autograder.marking.second_chances import Revised
from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed

NOT_JUDGED = "A person must mark this: it could not be judged on a secret input."


def explained(first: Run, revised: Revised) -> Revised:
    """Replace the messages, outputs and files by those of a run on the shown inputs."""
    if not revised.called:
        return revised
    checks = [
        check
        for check, exercise in revised.exercises.items()
        if exercise.status not in ("passed", "blank")
        or has_output(revised, first.plan.cell_of[check])
    ]
    # A run for a wrong choice alone would give its verdict away, by the time that it takes.
    checks = [check for check in checks if check not in first.brief_choices]
    as_it_stands = [check for check in checks if check not in revised.steps]
    shown = first.on_shown_inputs(
        steps_to_repeat(first, revised, checks), as_it_stands, revised.called
    )
    exercises, replies = dict(revised.exercises), revised.replies | shown.replies
    for check in checks:
        run = shown
        if check in revised.steps:
            run = first.on_shown_inputs(revised.steps[check], [check], revised.called)
        marked, seen = exercises[check], run.exercises[check]
        if check in first.plan.hidden:
            exercises[check] = reworded(first, check, marked, seen, revised.remarks.get(check, ""))
            continue
        # An assert cell is scored on its output, so the two must stay together.
        cell, is_alike = first.plan.cell_of[check], seen.score == marked.score
        exercises[check] = seen if is_alike else marked
        replies[cell] = (run.replies if is_alike else revised.replies)[cell]
    return revised._replace(exercises=exercises, replies=replies, made=shown.made)


def has_output(revised: Revised, placed: Placed) -> bool:
    reply = revised.replies.get(placed)
    return reply is not None and bool(reply.outputs or reply.failure)


def steps_to_repeat(first: Run, revised: Revised, checks: list[MasterCell]) -> list[Placed]:
    """List the steps up to the last one that has something to say, or all if files were made."""
    steps = first.steps
    if revised.made:
        return steps
    calls = (at for at, placed in enumerate(steps) if placed.master_cell in first.called)
    first_call = next(calls, len(steps))
    needed = [
        at
        for at, placed in enumerate(steps)
        if placed.master_cell in checks or (at > first_call and has_output(revised, placed))
    ]
    return steps[: max(needed, default=-1) + 1]


def reworded(
    first: Run, check: MasterCell, marked: Exercise, seen: Exercise, remark: str
) -> Exercise:
    """Give a marked exercise the words of its shown run, if that went the same way."""
    if marked.status == "error":
        return replace(marked, message=seen.message if seen.status == "error" else NOT_JUDGED)
    summary = first.summaries.get(check, f"{check.name} is not right.")
    if not seen.is_wrong:
        message = f"{summary}\n{remark}".strip()
        return replace(marked, message=message, slip=None, hint="", behaviour="")
    lines = [seen.message, remark]
    # A slow shown call is interrupted early, so its message does not tell which limit was passed.
    if check in first.hung and summary.removeprefix(check.name) not in seen.message:
        lines.insert(0, summary)
    message = "\n".join(filter(None, lines))
    return replace(
        marked, message=message, slip=seen.slip, hint=seen.hint, behaviour=seen.behaviour
    )
