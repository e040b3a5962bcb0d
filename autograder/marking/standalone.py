"""Plain `pytest tests/hidden`: bring the masters, or a submission, to each test's check cell."""

from pathlib import Path
from typing import Self

import pytest

from autograder.course import Course
from autograder.marking.judge import trial_of
from autograder.marking.plan import Plan
from autograder.marking.sitting import Conditions, Sitting
from autograder.marking.suite import Trial, exercise_key, key_of
from autograder.notebook.files import read_notebook
from autograder.notebook.master import Master, Role, load_masters
from autograder.notebook.recognise import files_under, is_notebook, recognise
from autograder.notebook.repair import repair
from autograder.sandbox.client import Sandbox
from autograder.sandbox.session import for_own_code


class Standalone:
    def __init__(self, course: Course, submission: Path | None, student: str | None) -> None:
        self.student = student
        self.masters = load_masters(course)
        self.paths = {master: master.folder / f"{master.name}.ipynb" for master in self.masters}
        if submission:
            found = (
                filter(is_notebook, files_under(submission))
                if submission.is_dir()
                else [submission]
            )
            answered = {recognise(read_notebook(path), path, self.masters): path for path in found}
            self.paths = {master: path for master, path in answered.items() if master}
            if not self.paths:
                pytest.exit(f"{submission} holds none of this course's notebooks", returncode=2)
        self.sandbox = Sandbox(course if submission else for_own_code(course))
        self.sandbox.warm(["sympy"])
        self.sittings: dict[Master, tuple[Plan, Sitting]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close_sittings()
        self.sandbox.close()

    def close_sittings(self) -> None:
        while self.sittings:
            self.sittings.popitem()[1][1].__exit__()

    def trial_for(self, test: pytest.Function) -> Trial:
        assignment = test.path.stem.removeprefix("test_")
        for master in (each for each in self.masters if each.assignment == assignment):
            for check in master.marked:
                if check.is_check and key_of(check.name) == exercise_key(test):
                    if master not in self.paths:
                        pytest.skip(f"the submission has no {master.name}.ipynb")
                    return trial_of(check, self.advance(master, check), self.student)
        pytest.fail(f"no check cell in source/{assignment} goes with this test's class")

    def advance(self, master: Master, check: Role) -> Sitting:
        """Carry on from the last test if this one is further down, or else start again."""
        if master not in self.sittings:
            self.close_sittings()
            cells, _ = repair(read_notebook(self.paths[master]).cells, master)
            plan = Plan(cells, master, [role for role in master.marked if role.is_guarded])
            self.sittings[master] = (
                plan,
                Sitting(Conditions(self.sandbox, master.given_files(), {})),
            )
        plan, sitting = self.sittings[master]
        above = plan.run_before(plan.cell_of[check])
        if len(above) < len(sitting.history):
            self.close_sittings()
            return self.advance(master, check)
        for placed in above[len(sitting.history) :]:
            sitting.run(placed)
        return sitting
