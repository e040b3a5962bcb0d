"""Mark one notebook: repair it, run it, and return its result with the notebook as it ran."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.course import CannotRun, Course
from autograder.exercise.score import Exercise, blank, unscored
from autograder.files import Files, overlay
from autograder.marking.explaining import explained
from autograder.marking.marked import Marked, hold_if_needed, not_marked
from autograder.marking.outputs import feedback_output, outputs_of, score_outputs
from autograder.marking.plan import Plan
from autograder.marking.refused import hold_refused
from autograder.marking.result import Result
from autograder.marking.run import Run
from autograder.marking.second_chances import SecondChances
from autograder.marking.sitting import Conditions
from autograder.notebook.assignment import is_exam
from autograder.notebook.code import imports_in
from autograder.notebook.files import Cell, dump_notebook
from autograder.notebook.master import CODE_FILE, Master, MasterCell, load_masters
from autograder.notebook.misplaced import misplaced_answers
from autograder.notebook.modules import Module, text_of, versions_of
from autograder.notebook.recognise import Candidate, likeness, recognise
from autograder.notebook.repair import Placed, repair
from autograder.sandbox.fork_server import ForkServer
from autograder.sandbox.layout import Layout, layout_for
from autograder.sandbox.messages import Reply
from autograder.values.failures import STOPPED, MasterNeeded, OutOfPatience

if TYPE_CHECKING:
    from autograder.exercise.suite import Suite

Exercises = dict[MasterCell, Exercise]

# Libraries that are slow to import and safe to fork.
PRELOADABLE = {"matplotlib", "networkx", "numpy", "pandas", "scipy", "sklearn", "sympy"}
BY_HAND = "The staff mark this by hand."

# What stands in for practice.py, in case a student's own cell calls a check.
AT_MARKING = b"def check(name): pass\ndef marks(): pass\nclass NotAnswered(AssertionError): pass\n"


class Marker:
    """Marks notebooks, keeping the fork server and the collected tests from one to the next."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.fork_server = ForkServer(course)
        self.masters: list[Master] = []  # those that a job's notebooks may answer
        self.suites: dict[str, Suite] = {}
        self.faults: dict[MasterCell, str] = {}  # why the master fails a check; empty if it passes
        self.usual: dict[MasterCell, set[str]] = {}  # how tests use the master's objects
        self.prepared: set[Master] = set()

    def close(self) -> None:
        self.fork_server.close()

    @cached_property
    def every_master(self) -> list[Master]:
        """The masters of all the course's assignments, loaded only if a wrong notebook turns up."""
        masters = []
        for assignment in self.course.assignment_names():
            with contextlib.suppress(CannotRun):  # a broken master elsewhere must not stop marking
                masters += load_masters(self.course, [assignment])
        return masters

    def prepare(self, master: Master) -> Suite | None:
        """Load a master's hidden tests, if any, while the fork server imports its modules."""
        if master not in self.prepared:
            self.prepared.add(master)
            self.fork_server.warm(modules_to_preload(master, self.has_tests(master)))
        return self.suite_for(master)

    def has_tests(self, master: Master) -> bool:
        return master.is_guarded or self.course.tests_for(master.assignment).exists()

    def suite_for(self, master: Master) -> Suite | None:
        name = master.assignment
        if name not in self.suites and self.has_tests(master):
            gc.disable()  # imports make little garbage, so collecting during them only wastes time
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
        """Mark a notebook, with `files` in its working folder. A grader's fault holds it.

        Without `execute`, its check cells are scored on the outputs that they already have.
        """
        result = Result(str(candidate.path), master.assignment, student, "graded")
        name = candidate.path.name
        if candidate.notebook is None:
            reason = f"{name} is unreadable. {candidate.problem}"
            return not_marked(replace(result, status="unreadable"), master, reason)
        if rivals := ", ".join(path.name for path in candidate.rivals):
            reason = f"More than one file could be the submission: {name}, {rivals}."
            return not_marked(result, master, reason)
        if master.marked and not likeness(candidate.notebook, master):
            other = recognise(candidate.notebook, candidate.path, self.every_master)
            return not_marked(result, master, wrong_notebook_note(name, master, other))
        versions = {module: versions_of(module, files) for module in master.modules}
        for module, names in versions.items():
            if len(names) > 1:
                reason = f"More than one file could be {module.name}: {', '.join(names)}."
                return not_marked(result, master, reason)
        files = overlay(files, {m.name: files[names[0]] for m, names in versions.items() if names})
        cells, repairs = repair(candidate.notebook.cells, master)
        result = replace(result, notes=[*repairs, *notes_on(versions)])
        try:
            if execute:
                return self.run_knowing_the_master(cells, master, result, files)
            result = with_exercises(result, master, cells, {})
            return Marked(result, [placed.cell for placed in cells], answers_in(cells))
        except CannotRun:
            raise
        except OutOfPatience as error:
            reason = str(error)
        except Exception as error:
            reason = f"The grader failed ({type(error).__name__}: {error})."
        return not_marked(result, master, reason)

    def run_knowing_the_master(
        self, cells: list[Placed], master: Master, result: Result, files: Files
    ) -> Marked:
        """Mark a notebook, and start again if a test must first be seen on the master's objects."""
        try:
            return self.run_and_mark(cells, master, result, files)
        except MasterNeeded:
            self.usual |= {check: set() for check in master.checks}
            self.baseline(master, master.checks)
            return self.run_and_mark(cells, master, result, files)

    def run_and_mark(
        self, cells: list[Placed], master: Master, result: Result, files: Files
    ) -> Marked:
        layout = layout_for(self.course, master, result.student)
        first = self.new_run(cells, master, result.student, files, layout)
        first.run(first.plan.steps(), master.checks)
        revised = SecondChances(first, is_exam(self.course, master.assignment)).give()
        exercises, replies, retries, made, *_ = explained(first, revised)
        exercises = self.blame_the_master(hold_refused(exercises, first), first, layout)
        for check in first.choices:
            exercises[check] = replace(exercises[check], is_choice=True)
        result = replace(result, notes=[*result.notes, *retries, *stop_notes(cells, replies)])
        return Marked(
            with_exercises(result, master, cells, exercises),
            [with_outputs(placed, first.plan, exercises, replies) for placed in cells],
            answers_in(cells)
            | {
                c.grade_id: text_of(first.conditions.files[c.module.name])
                for c in master.checks
                if c.module
            },
            made,
        )

    def model_answers(self, master: Master, student: str) -> dict[str, str]:
        suite = self.suite_for(master)
        return suite.model_answers([cell.name for cell in master.marked], student) if suite else {}

    def new_run(
        self, cells: list[Placed], master: Master, student: str | None, files: Files, layout: Layout
    ) -> Run:
        suite = self.prepare(master)
        hidden = [
            check
            for check in master.checks
            if suite and (check.is_guarded or suite.tests(check.name))
        ]
        own_code = (each.cell.source for each in cells if each.is_students and each.cell.is_code)
        if any("matplotlib" in source for source in own_code):
            self.fork_server.warm(["matplotlib.pyplot"])
        if master.has_practice:
            files = {**files, CODE_FILE: AT_MARKING}
        labels = {placed: str(number) for number, placed in enumerate(cells, 1)}
        plan = Plan(cells, master, hidden)
        if not master.is_guarded:  # an assert cell may open the notebook that it is in
            files = overlay(files, {f"{master.name}.ipynb": as_released(cells, master)})
        files = overlay({module.name: module.stub.encode() for module in master.modules}, files)
        conditions = Conditions(
            self.fork_server,
            files,
            labels,
            layout,
            master.changes_folder,
            [module.name for module in master.modules],
            master.given_scripts,
            usual=self.usual,
        )
        return Run(plan, conditions, suite, student)

    def blame_the_master(self, exercises: Exercises, first: Run, layout: Layout) -> Exercises:
        """Turn each wrong answer whose check the master also fails into an `error`.

        The fault is then probably the test's, so a person must mark it.
        """
        plan = first.plan
        wrong = [check for check, exercise in exercises.items() if exercise.is_wrong]
        # A right choice is tried too, or the wait for a push's reply would give it away.
        if untried := [check for check in (*wrong, *first.choices) if check not in self.faults]:
            # Hidden tests cost time, so each waits until someone fails it. Assert cells run anyway.
            untried += [check for check in plan.master.checks if check not in plan.hidden]
            baseline = self.baseline(plan.master, untried, layout)
            self.faults |= {check: why_it_fails(baseline, check) for check in untried}
        held = {}
        for check in filter(self.faults.get, wrong):
            message = f"A person must mark this: the master also fails {self.faults[check]}."
            if check not in plan.hidden:
                message += f" In this work: {exercises[check].message}"
            held[check] = unscored(check, "error", message)
        return exercises | held

    def baseline(
        self, master: Master, checks: list[MasterCell], layout: Layout | None = None
    ) -> Run:
        """Run the master itself, with its solutions, and score these checks."""
        layout = layout or layout_for(self.course, master, None)
        cells, _ = repair(master.source_cells, master)
        notebooks = master.folder.glob("*.ipynb")
        siblings = {path.name: path for path in notebooks if path.stem != master.name}
        run = self.new_run(cells, master, None, master.solved_files() | siblings, layout)
        run.is_masters = True
        run.run(run.plan.steps(), checks)
        return run


def notes_on(versions: dict[Module, list[str]]) -> Iterator[str]:
    for module, names in versions.items():
        if names != [module.name]:
            yield (
                f"Took {names[0]} as {module.name}."
                if names
                else f"{module.name} was not handed in."
            )


def as_released(cells: list[Placed], master: Master) -> bytes:
    """Serialise a repaired notebook as Jupyter would save it, with no outputs or hidden tests."""
    shown = []
    for placed in cells:
        source = placed.cell.source
        if placed.master_cell and not placed.is_students:
            source = placed.master_cell.released
        shown.append(replace(placed.cell, source=source.splitlines(keepends=True), outputs=None))
    return dump_notebook(shown, master.metadata)


def modules_to_preload(master: Master, has_tests: bool) -> list[str]:
    """List the slow imports of the master's cells, apart from the cells that are never run."""
    skipped = {cell.source for cell in master.cells if cell.is_picture or cell.is_guarded}
    run = [cell for cell in master.source_cells if cell.is_code and cell.source not in skipped]
    sources = [*(cell.source for cell in run), *(module.solution for module in master.modules)]
    imported = {module for source in sources for module in imports_in(source)}
    if has_tests:
        imported.add("sympy")  # any answer may hold sympy numbers
    return sorted(module for module in imported if module.split(".")[0] in PRELOADABLE)


def wrong_notebook_note(file_name: str, wanted: Master, found: Master | None) -> str:
    """Explain that a file does not answer the `wanted` master, and say which one it does."""
    if found and found.assignment != wanted.assignment:
        return f"{file_name} is {found.assignment}'s notebook, not {wanted.assignment}'s."
    if found and found.name != wanted.name:
        exercises = f"the exercises of {found.name}.ipynb, not those of {wanted.name}.ipynb"
        return f"{file_name} has {exercises}."
    return f"{file_name} has none of {wanted.assignment}'s exercises."


def why_it_fails(baseline: Run, check: MasterCell) -> str:
    """Say how the master fails a check, or return "" if it passes or has no solutions."""
    exercise = baseline.exercises[check]
    if check in baseline.plan.hidden:
        return "" if exercise.status == "passed" else "its hidden tests; `foldlab verify` shows how"
    failures = [reply.failure for reply in baseline.replies.values() if reply.failure]
    # Only an exception counts. A course's own preprocessor may yet remove output on stderr.
    raised = baseline.failure_in(baseline.plan.cell_of[check])
    if not raised or any(failure.name == "NotImplementedError" for failure in failures):
        return ""
    # Only names are given: students read this, and the master's error could quote an answer.
    above = failures[: failures.index(raised)]
    causes = [failure.name for failure in above if failure.name != "NameError"]
    cause = f", after {causes[-1]} above" if raised.name == "NameError" and causes else ""
    settings = "limits, read_paths, pass_env and network"
    return f"this cell ({raised.name}{cause}); see {settings} in course.yml"


def with_exercises(result: Result, master: Master, cells: list[Placed], run: Exercises) -> Result:
    """Add every exercise to the result: those that were `run`, and those that need no running."""
    placed_at = {placed.master_cell: placed for placed in cells}
    exercises = {
        cell: run.get(cell) or without_running(cell, placed_at[cell]) for cell in master.marked
    }
    notes = list(result.notes)
    for answer in misplaced_answers(cells):
        exercises[answer] = unscored(answer, "manual", BY_HAND)
        notes.append(f"{answer.name} is blank, but its answer may be in another cell.")
    return hold_if_needed(replace(result, notes=notes, exercises=list(exercises.values())))


def without_running(master_cell: MasterCell, placed: Placed) -> Exercise:
    """Score a check on its saved outputs. Any other cell is blank, or is marked by hand."""
    if master_cell.is_check:
        return score_outputs(master_cell, placed.cell.outputs or [])
    if master_cell.is_answer and placed.is_blank and not placed.is_restored:
        return blank(master_cell)
    return unscored(master_cell, "manual", BY_HAND)


def answers_in(cells: list[Placed]) -> dict[str, str]:
    """Return the source of each answer that is not blank, or what may stand for it, by grade id."""
    misplaced = {answer.grade_id: text for answer, text in misplaced_answers(cells).items()}
    return misplaced | {
        placed.master_cell.grade_id: placed.cell.source
        for placed in cells
        if placed.master_cell and placed.master_cell.is_answer and not placed.is_blank
    }


def with_outputs(
    placed: Placed, plan: Plan, exercises: Exercises, replies: dict[Placed, Reply]
) -> Cell:
    """Return the cell with its outputs from the run, or with its hidden tests' feedback."""
    if not placed.cell.is_code:
        return placed.cell
    if placed.master_cell in plan.hidden:
        return replace(placed.cell, outputs=[feedback_output(exercises[placed.master_cell])])
    return replace(placed.cell, outputs=outputs_of(replies.get(placed, Reply())))


def stop_notes(cells: list[Placed], replies: dict[Placed, Reply]) -> list[str]:
    """Write a note on each cell that had to be stopped."""
    notes = []
    for number, placed in enumerate(cells, 1):
        failure = replies[placed].failure if placed in replies else None
        if failure and failure.name == STOPPED:
            notes.append(f"Cell {number} {failure.text}. The rest was marked.")
    return notes
