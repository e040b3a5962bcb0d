"""`foldlab demo`: a simulated class through the real `nbgrader autograde`."""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rich.table import Table

from autograder.authoring.init import init_course
from autograder.authoring.simulate import Attempt, Simulation
from autograder.course import CONFIG_NAME, CannotRun, Course, load_course
from autograder.exercise.score import marks
from autograder.gradebook.grade import Grade
from autograder.nbgrader_plugin.install import term_of
from autograder.notebook.master import load_masters
from autograder.reports.class_report import report_page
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
    with term_of(course) as term:
        grades = term.handed_in([])
        print_grades(grades, {name: term.store(name).out_of for name in grades})
        (folder / "report.html").write_text(report_page(term, None), encoding="utf-8")
    earned = {(s, name): grade.points for name in grades for s, grade in grades[name].items()}
    wrong = [key for key in built_to_earn if abs(earned[key] - built_to_earn[key]) > 1e-6]
    for student, name in wrong:
        print(f"{student} was built to earn {built_to_earn[student, name]:g} in {name}.")
    if not wrong:
        print("\nEvery mark in the gradebook is what its student was built to earn.")
    print(f"The course, its gradebook and the marked notebooks are in {folder}")
    print(f"Open the class report: {(folder / 'report.html').as_uri()}")
    return int(bool(wrong))


def hand_in_all(course: Course) -> Earned:
    """Hand in all work. The first is always right, the second loops once, the last is blank."""
    rng, built_to_earn = random.Random(0), {}
    habits = {student: (rng.uniform(0.05, 0.5), rng.uniform(0, 0.12)) for student in STUDENTS}
    habits |= {STUDENTS[0]: (0, 0), STUDENTS[1]: (0, 0), STUDENTS[-1]: (0, 1)}
    for number, master in enumerate(load_masters(course)):
        simulation = Simulation(course, master)
        for student, (slipping, skipping) in habits.items():
            attempts = simulation.attempts(rng, slipping, skipping, student)
            if (number, student) == (0, STUDENTS[1]):
                name = next(check.name for check in simulation.checks if check.is_function)
                attempts[name] = Attempt(ENDLESS.format(name), 0)
            simulation.hand_in(course.root, student, attempts)
            built_to_earn[student, master.assignment] = sum(a.score for a in attempts.values())
    return built_to_earn


def print_grades(grades: dict[str, dict[str, Grade]], out_of: dict[str, float]) -> None:
    table = Table("simulated", *grades, box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for student in STUDENTS:
        table.add_row(student, *(marks(grades[n][student].total, out_of[n]) for n in grades))
    print()
    new_console().print(table)
    print("A dash is a grade that is not final: its written answer waits for the formgrader.")
    notebooks = [n for each in grades.values() for grade in each.values() for n in grade.notebooks]
    slips = Counter(slip for each in notebooks if each.result for slip in each.result.slips())
    print("\nThe commonest mistakes:")
    for slip, count in slips.most_common(10):
        print(f"{count:>3} × {slip}")
