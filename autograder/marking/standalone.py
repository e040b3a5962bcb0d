"""Support plain `pytest tests/hidden`, by running a notebook as far as each test's check cell."""

from pathlib import Path

import pytest

from autograder.course import Course
from autograder.exercise.answer import Answer
from autograder.exercise.suite import exercise_key, key_of
from autograder.files import Files
from autograder.marking.jobs import modules_beside
from autograder.marking.plan import Plan, import_of
from autograder.marking.sitting import Conditions, Sitting
from autograder.notebook.files import read_notebook
from autograder.notebook.master import Master, MasterCell, load_masters
from autograder.notebook.recognise import notebooks_under, recognise
from autograder.notebook.repair import repair
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.session import for_own_code


class Standalone:
    def __init__(self, course: Course, submission: Path | None, student: str | None) -> None:
        self.student = student
        self.removed = course.removed
        self.masters = load_masters(course)
        self.plans: dict[Master, Plan] = {}
        self.files: dict[Master, Files] = {}
        for path in notebooks_under(submission or course.source):
            notebook = read_notebook(path)
            if master := recognise(notebook, path, self.masters):
                hidden = [check for check in master.checks if check.is_guarded]
                cells, _ = repair(notebook.cells, master)
                self.plans[master] = Plan(cells, master, hidden)
                stubs = {module.name: module.stub.encode() for module in master.modules}
                self.files[master] = {
                    **stubs,
                    **modules_beside(path, master),
                    **master.given_files(),
                }
        if not self.plans:
            pytest.exit(f"{submission} holds none of this course's notebooks", returncode=2)
        self.fork_server = ForkServer(course if submission else for_own_code(course))
        self.fork_server.warm(["sympy"])
        self.sitting = Sitting(Conditions(self.fork_server, {}, {}))

    def close(self) -> None:
        self.sitting.close()
        self.fork_server.close()

    def answer_for(self, test: pytest.Function) -> Answer:
        assignment = test.path.stem.removeprefix("test_")
        if assignment in self.removed:
            pytest.skip(f"{assignment} has been removed from the course")
        for master in self.masters:
            for check in master.checks:
                if master.assignment == assignment and key_of(check.name) == exercise_key(test):
                    if master not in self.plans:
                        pytest.skip(f"the submission has no {master.name}.ipynb")
                    return Answer(check, self.advance(master, check), self.student, is_shown=True)
        pytest.fail(f"no check cell of {assignment} goes with this test's class")

    def advance(self, master: Master, check: MasterCell) -> Sitting:
        """Run the notebook as far as a check, reusing the last test's shell if possible."""
        plan = self.plans[master]
        history = self.sitting.history
        above = plan.run_before(plan.cell_of[check])
        if check.module:
            above.append(import_of(check))
        if not history or history != above[: len(history)]:
            self.sitting.close()
            self.sitting = Sitting(
                Conditions(
                    self.fork_server,
                    self.files[master],
                    {},
                    given=master.given_scripts,
                    modules=[m.name for m in master.modules],
                )
            )
        for placed in above[len(self.sitting.history) :]:
            self.sitting.run(placed)
        return self.sitting
