"""Try a master on its own tests, and tell its mistakes from what this machine lacks."""

import builtins
from functools import partial
from typing import NamedTuple

from autograder.course import Course
from autograder.marking.marker import Marker
from autograder.marking.outputs import outputs_of
from autograder.marking.pool import run_jobs
from autograder.notebook.master import Master
from autograder.sandbox.messages import Reply
from autograder.sandbox.session import for_own_code
from autograder.values.failures import OutOfPatience

# Any other exception may come from a missing library, file or network, or from a limit.
MISTAKES = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError, NameError),
    *(RecursionError, SyntaxError, TypeError, ValueError),
)


class Trial(NamedTuple):
    faults: list[str]  # a sentence for each test that the master fails
    obstacle: str = ""  # why the remaining tests could not be tried, if so


def try_masters(course: Course, masters: list[Master]) -> dict[Master, Trial]:
    """Try the masters side by side. They are the staff's own code, so they need no sandbox."""
    jobs = [partial(try_master, master=master) for master in masters]
    trials = dict(run_jobs(for_own_code(course), [], jobs)) if jobs else {}
    died = Trial([], "the process that ran it died")
    return {master: trials[index] or died for index, master in enumerate(masters)}


def try_master(marker: Marker, master: Master) -> Trial:
    try:
        run = marker.baseline(master, master.checks)
    except OutOfPatience:
        return Trial([], "it ran for too long")
    faults: list[str] = []
    obstacle = ""
    for placed in run.plan.steps():
        check, failure = placed.master_cell, run.failure_in(placed)
        obstacle = obstacle or obstacle_in(run.replies.get(placed, Reply()))
        if check not in run.exercises or run.exercises[check].status == "passed":
            continue
        if obstacle:
            return Trial(faults, obstacle)
        if check in run.plan.hidden:
            reason = run.exercises[check].message.removeprefix("A person must mark this: ")
            faults.append(f"{check.name} fails its hidden tests: {reason}")
        elif failure and check.points:
            # Only an exception counts, since a course's preprocessor may yet remove stderr. A test
            # with no points may be one that only a student can pass, such as of their name.
            faults.append(f"{check.name} fails. {failure.name}: {failure.text}".removesuffix(": "))
    return Trial(faults)


def obstacle_in(reply: Reply) -> str:
    """Describe a cell's first error that is not a mistake, if it has one."""
    # From its outputs, because a cell goes on past an import that fails.
    for output in outputs_of(reply):
        if output["output_type"] == "error" and not is_mistake(output["ename"]):
            return f"a cell failed here ({output['ename']}: {output['evalue']})"
    return ""


def is_mistake(exception: str) -> bool:
    kind = getattr(builtins, exception, None)
    return isinstance(kind, type) and issubclass(kind, MISTAKES)
