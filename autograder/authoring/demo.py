"""`foldlab demo`: a simulated class through the real `nbgrader autograde`."""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rich.table import Table

from autograder.authoring import stand_ins
from autograder.authoring.init import init_course
from autograder.authoring.simulate import Attempt, Simulation
from autograder.course import CONFIG_NAME, CannotRun, Course, load_course
from autograder.exercise.score import marks
from autograder.gradebook.ledger import Ledger
from autograder.marking.result import Result
from autograder.nbgrader_plugin.install import gradebook_of
from autograder.nbgrader_plugin.report import write_report
from autograder.notebook.master import load_masters
from autograder.reports.terminal import new_console
from autograder.sandbox.session import for_own_code

CLASS_SIZE = 30
STUDENTS = [f"sim{number:02}" for number in range(1, CLASS_SIZE + 1)]
NBGRADER = Path(sys.executable).with_name("nbgrader")
TRUST = "\n# Set by foldlab demo. Remove it before marking real work.\ntrust: true\n"
ENDLESS = "def {}(*arguments):\n    while True:\n        pass"
Earned = dict[tuple[str, str], float]  # by student and assignment


def run_demo(folder: Path | None) -> int:
    folder = (folder or Path(tempfile.mkdtemp(prefix="foldlab-demo-"))).resolve()
    init_course(folder)
    course = load_course(folder)
    if for_own_code(course).settings.trust:
        print("There is no sandbox here. The simulated students' code is ours, so it runs without.")
        with (folder / CONFIG_NAME).open("a") as settings:
            settings.write(TRUST)
    built_to_earn = hand_in_all(course)
    print(f"{CLASS_SIZE} simulated students have handed in. One has written an endless loop.")
    for name in course.assignment_names():
        print(f"\n$ nbgrader autograde {name}", flush=True)
        if subprocess.run([NBGRADER, "autograde", name], cwd=folder).returncode:
            raise CannotRun(f"nbgrader autograde {name} failed.")
    earned, results = read_marks(course)
    print_marks(course, earned, results)
    wrong = [key for key in built_to_earn if abs(earned[key] - built_to_earn[key]) > 1e-6]
    for student, name in wrong:
        print(f"{student} was built to earn {built_to_earn[student, name]:g} in {name}.")
    if not wrong:
        print("\nEvery mark in the gradebook is what its student was built to earn.")
    print(f"The course, its gradebook and the marked notebooks are in {folder}")
    write_report(course, None, folder / "report.html")
    print(f"Open the class report: {(folder / 'report.html').as_uri()}")
    return int(bool(wrong))


def hand_in_all(course: Course) -> Earned:
    """The first student is always right and the last answers nothing. The second loops once."""
    rng, built_to_earn = random.Random(0), {}
    habits = {student: (rng.uniform(0.05, 0.5), rng.uniform(0, 0.12)) for student in STUDENTS}
    habits |= {STUDENTS[0]: (0, 0), STUDENTS[1]: (0, 0), STUDENTS[-1]: (0, 1)}
    for number, master in enumerate(load_masters(course)):
        simulation = Simulation(course, master)
        for student, (slipping, skipping) in habits.items():
            attempts = simulation.attempts(rng, slipping, skipping, student)
            if (number, student) == (0, STUDENTS[1]):
                name = next(filter(stand_ins.is_function, simulation.checks)).name
                attempts[name] = Attempt(ENDLESS.format(name), 0)
            simulation.hand_in(course.root, student, attempts)
            built_to_earn[student, master.assignment] = sum(a.score for a in attempts.values())
    return built_to_earn


def read_marks(course: Course) -> tuple[Earned, list[Result]]:
    earned, results = {}, []
    with gradebook_of(course) as (_, gradebook):
        for assignment in gradebook.assignments:
            results += [marking.result for marking in Ledger(gradebook, assignment).markings()]
            for submission in gradebook.submission_dicts(assignment.name):
                earned[submission["student"], assignment.name] = submission["score"]
    return earned, results


def print_marks(course: Course, earned: Earned, results: list[Result]) -> None:
    out_of = {result.assignment: result.max_score for result in results}
    names = course.assignment_names()
    table = Table("simulated", *names, box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for student in STUDENTS:
        table.add_row(student, *(marks(earned[student, name], out_of[name]) for name in names))
    print()
    new_console().print(table)
    slips = Counter(slip for result in results for slip in result.slips())
    print("\nThe commonest mistakes:")
    for slip, count in slips.most_common(10):
        print(f"{count:>3} × {slip}")
