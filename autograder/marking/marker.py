"""Marking one notebook: (notebook, master, student) to a result and the notebook as it ran."""

from __future__ import annotations

import copy
import gc
from typing import TYPE_CHECKING

from autograder.course import CannotRun, Course
from autograder.exercise.score import Exercise, blank, unscored
from autograder.files import Files
from autograder.marking.marked import Marked, hold_if_needed, not_marked
from autograder.marking.outputs import score_outputs
from autograder.marking.plan import Plan
from autograder.marking.result import Result
from autograder.marking.run import Run
from autograder.marking.second_chances import SecondChances
from autograder.marking.sitting import Conditions
from autograder.notebook.code import imports_in
from autograder.notebook.master import Master, MasterCell
from autograder.notebook.recognise import Candidate, likeness
from autograder.notebook.repair import Placed, repair
from autograder.sandbox.fork_server import ForkServer
from autograder.values.failures import OutOfPatience

if TYPE_CHECKING:
    from autograder.exercise.suite import Suite

# Libraries that are slow to import and safe to fork.
PRELOADABLE = {"matplotlib", "networkx", "numpy", "pandas", "scipy", "sklearn", "sympy"}


class Marker:
    """Marks notebooks, keeping the fork server and the collected tests from one to the next."""

    def __init__(self, course: Course) -> None:
        self.course, self.fork_server = course, ForkServer(course)
        self.masters: list[Master] = []  # those that a job's notebooks may answer
        self.suites: dict[str, Suite] = {}
        self.faults: dict[MasterCell, str] = {}  # why the master fails a check; empty if it passes
        self.prepared: set[Master] = set()

    def close(self) -> None:
        self.fork_server.close()

    def prepare(self, master: Master) -> Suite | None:
        """The sandbox warms up while the tests load."""
        name = master.assignment
        has_tests = master.is_guarded or self.course.tests_for(name).exists()
        if master not in self.prepared:
            self.prepared.add(master)
            skipped = {r.source for r in master.cells if r.is_picture or r.is_guarded}
            run = [
                cell for cell in master.source_cells if cell.is_code and cell.source not in skipped
            ]
            imported = {module for cell in run for module in imports_in(cell.source)}
            imported |= {"sympy"} if has_tests else set()  # any answer may hold sympy numbers
            self.fork_server.warm(sorted(m for m in imported if m.split(".")[0] in PRELOADABLE))
        if has_tests and name not in self.suites:
            gc.disable()  # what loads now is no garbage, and looking through it takes time
            from autograder.exercise.suite import Suite

            self.suites[name] = Suite(self.course, name)
            gc.freeze()
            gc.enable()
        return self.suites.get(name)

    def mark(
        self,
        candidate: Candidate,
        master: Master,
        student: str | None,
        files: Files,
        execute: bool = True,
    ) -> Marked:
        result = Result(str(candidate.path), master.assignment, student, "graded")
        if (reason := why_not_markable(candidate, master)) or candidate.notebook is None:
            result.status = "held" if candidate.notebook else "unreadable"
            return not_marked(result, master, reason)
        cells, result.notes = repair(candidate.notebook.cells, master)
        try:
            return self.mark_cells(cells, master, result, files, execute)
        except CannotRun:
            raise
        except OutOfPatience as error:
            reason = str(error)
        except Exception as error:
            reason = f"The grader failed ({type(error).__name__}: {error})."
        return not_marked(result, master, reason)

    def mark_cells(
        self, cells: list[Placed], master: Master, result: Result, files: Files, execute: bool
    ) -> Marked:
        marked = Marked(result, [placed.cell for placed in cells])
        exercises: dict[MasterCell, Exercise] = {}
        if execute:
            first = self.new_run(cells, master, result.student, files)
            first.run(first.plan.steps(), master.checks)
            marked.made = first.sitting.files_made()
            result.notes += SecondChances(first).give()
            self.blame_the_master(first, master)
            exercises = first.exercises
            result.notes += first.record_outputs()
        for placed in cells:
            master_cell = placed.master_cell
            if master_cell and master_cell.is_answer and not placed.is_blank:
                marked.answers[master_cell.grade_id] = placed.cell.source
            if master_cell and master_cell.is_marked and master_cell not in exercises:
                exercises[master_cell] = without_running(master_cell, placed)
        result.exercises = [exercises[cell] for cell in master.marked]
        hold_if_needed(result)
        return marked

    def new_run(
        self, cells: list[Placed], master: Master, student: str | None, files: Files
    ) -> Run:
        suite = self.prepare(master)
        hidden = [c for c in master.checks if suite and (c.is_guarded or suite.tests(c.name))]
        if any(p.is_students and p.cell.is_code and "matplotlib" in p.cell.source for p in cells):
            self.fork_server.warm(["matplotlib.pyplot"])
        labels = {placed: str(number) for number, placed in enumerate(cells, 1)}
        plan = Plan(cells, master, hidden)
        return Run(plan, Conditions(self.fork_server, files, labels), suite, student)

    def blame_the_master(self, first: Run, master: Master) -> None:
        """A mark lost to a test that the master fails too is not the student's to lose."""
        wrong = [check for check, exercise in first.exercises.items() if exercise.is_wrong]
        if new := [check for check in wrong if check not in self.faults]:
            # Hidden tests cost time, so each waits until someone fails it. Assert cells run anyway.
            new += [check for check in master.checks if check not in first.plan.hidden]
            baseline = self.baseline(master, new)
            self.faults |= {check: why_it_fails(baseline, check) for check in new}
        for check in filter(self.faults.get, wrong):
            message = f"A person must mark this: the master also fails {self.faults[check]}."
            first.exercises[check] = unscored(check, "error", message)

    def baseline(self, master: Master, checks: list[MasterCell]) -> Run:
        """The master's own marks."""
        cells, _ = repair(copy.deepcopy(master.source_cells), master)
        others = {p.name: p for p in master.folder.glob("*.ipynb") if p.stem != master.name}
        run = self.new_run(cells, master, None, master.given_files() | others)
        run.run(run.plan.steps(), checks)
        return run


def why_it_fails(baseline: Run, check: MasterCell) -> str:
    """Empty if the master passes, or has no solutions with which to pass."""
    exercise = baseline.exercises[check]
    if check in baseline.plan.hidden:
        return "" if exercise.status == "passed" else "its hidden tests; `foldlab verify` shows how"
    failures = [reply.failure for reply in baseline.replies.values() if reply.failure]
    # Output on stderr is left alone: a course's own preprocessor may yet remove it.
    raised = baseline.failure_in(baseline.plan.cell_of[check])
    if not raised or any(failure.name == "NotImplementedError" for failure in failures):
        return ""
    return f"this cell ({failures[0].name}); see limits, read_paths and network in course.yml"


def without_running(master_cell: MasterCell, placed: Placed) -> Exercise:
    if master_cell.is_check:
        return score_outputs(master_cell, placed.cell.outputs or [])
    if master_cell.is_answer and placed.is_blank and not placed.is_restored:
        return blank(master_cell)
    return unscored(master_cell, "manual", "The staff mark this by hand.")


def why_not_markable(candidate: Candidate, master: Master) -> str:
    name = candidate.path.name
    if candidate.notebook is None:
        return f"{name} is unreadable. {candidate.problem}"
    if rivals := ", ".join(path.name for path in candidate.rivals):
        return f"More than one file could be the submission: {name}, {rivals}."
    if master.marked and not likeness(candidate.notebook, master):
        return f"{name} does not look like {master.name}.ipynb."
    return ""
