"""`foldlab verify`: check that each master passes its tests, and that wrong answers fail them."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from autograder.authoring import stand_ins, variants
from autograder.authoring.verify_checks import NOTE, check_problems, is_plain
from autograder.course import Course
from autograder.exercise.judge import judging
from autograder.exercise.suite import Suite, key_of
from autograder.files import files_under
from autograder.gradebook.folders import top_folder
from autograder.leaks.search import leaks
from autograder.marking.marker import Marker
from autograder.marking.run import Run
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.notebook.files import Notebook
from autograder.notebook.master import Master, MasterCell, load_masters
from autograder.notebook.recognise import Candidate
from autograder.sandbox.session import for_own_code
from autograder.values.failures import Failure
from autograder.values.show import show

FEWEST_SLIPS = 2


def verify_course(course: Course, assignments: list[str]) -> int:
    course.require_assignments(assignments, "verify")
    with nbgrader_in(course) as app:
        release = top_folder(app.coursedir, "release")
    failed = False
    with closing(Marker(for_own_code(course))) as marker:
        for master in load_masters(course, assignments):
            suite = marker.prepare(master)
            files = files_under(release / master.assignment)
            released = {str(path): path.read_bytes() for _, path in files}
            found = [*problems_in(marker, master, suite), *leaks(course, [master], released)]
            problems = [each for each in found if not each.startswith(NOTE)]
            slips = sum(len(suite.slips(check.name)) for check in master.marked) if suite else 0
            counts = f"{len(master.marked)} exercises, {slips} slips"
            if papers := sum(len(variants.ids_for(suite, check)) for check in master.marked):
                counts += f", every variant in {papers:,} trials"
            print(f"{'✗' if problems else '✓'} {master.assignment}/{master.name}.ipynb: {counts}")
            print("".join(f"    {problem}\n" for problem in found), end="", flush=True)
            failed |= bool(problems)
    return int(failed)


def problems_in(marker: Marker, master: Master, suite: Suite | None) -> Iterator[str]:
    baseline = marker.baseline(master, master.checks)
    for check, exercise in baseline.exercises.items():
        if exercise.status != "passed":
            yield f"{check.name}: the master does not pass. {exercise.message}"
    stubs = Candidate(Path("blank"), Notebook([cell.as_cell() for cell in master.cells]))
    for exercise in marker.mark(stubs, master, None, master.given_files()).result.exercises:
        if exercise.score:
            yield f"{exercise.name}: a blank notebook scores {exercise.score:g}."
    if suite is None or suite.fault:
        return
    siblings = load_masters(marker.course, [master.assignment])
    checks = [check for sibling in siblings for check in sibling.checks]
    for key in suite.by_exercise.keys() - {key_of(check.name) for check in checks}:
        yield f"{suite.by_exercise[key][0].nodeid} goes with no check cell."
    for check in baseline.plan.hidden:
        if not check.is_guarded:
            yield f"{check.name}: its check cell lacks the hidden block that stops stock grading."
        if not variants.ids_for(suite, check):
            yield from slip_problems(suite, check)
            yield from junk_problems(suite, check, is_plain(baseline, suite, check))
        elif baseline.exercises[check].status == "passed":
            yield from variant_problems(baseline, suite, check)
    yield from check_problems(baseline, suite)


def variant_problems(baseline: Run, suite: Suite, check: MasterCell) -> Iterator[str]:
    """Try the master's solution and every slip on each variant of an exercise.

    It stops at the first variant that has a problem.
    """
    ids = variants.ids_for(suite, check)
    yield from junk_problems(suite, check, True, student_id=ids[0])
    for student_id, value in zip(ids, variants.master_values(baseline, check, ids), strict=True):
        problems = list(slip_problems(suite, check, student_id=student_id))
        exercise = stand_ins.judge(suite, check, stand_ins.constant(value), student_id=student_id)
        if exercise.status != "passed":
            reason = value if isinstance(value, Failure) else exercise.message
            problems.append(f"{check.name}: the master does not pass. {reason}")
        if problems:
            yield from (f"On the paper of {student_id}, {problem}" for problem in problems)
            return


def slip_problems(suite: Suite, check: MasterCell, **others: Any) -> Iterator[str]:
    """Check that each slip loses marks, has a hint, and is recognised as itself."""
    slips = suite.slips(check.name)
    if len(slips) < FEWEST_SLIPS:
        yield f"{check.name}: it has fewer than {FEWEST_SLIPS} slips."
    for slip in slips:
        exercise = judging(suite, check, slip, **others).exercise()
        if not slip.hint:
            yield f"{check.name}: the slip {slip.name} has no docstring to be its hint."
        if not exercise.is_wrong:
            yield f"{check.name}: the slip {slip.name} is `{exercise.status}`. {exercise.message}"
        elif exercise.slip != slip.name:
            taken_for = exercise.slip or "nothing"
            yield f"{check.name}: the slip {slip.name} is recognised as {taken_for}."


def junk_problems(suite: Suite, check: MasterCell, is_plain: bool, **others: Any) -> Iterator[str]:
    """Check that nonsense answers score 0 and do not break the tests.

    Beyond plain data, a test may ask only for a rule to be kept, which nonsense can do.
    """
    for junk in stand_ins.JUNK:
        exercise = stand_ins.judge(suite, check, stand_ins.constant(junk), **others)
        verdict = f"{check.name}: the nonsense answer {show(junk, 40)} is `{exercise.status}`."
        if exercise.status == "passed" or (is_plain and exercise.status != "failed"):
            remedy = "Compare with `expect`, or pass the answer through `floats` or `parts` first."
            yield f"{verdict} {exercise.message} {remedy}"
            return
        if exercise.status == "error":
            yield f"{NOTE}{check.name} is held if it gives {show(junk, 40)}. {exercise.message}"
            return
