"""What stops a release: a file that gives something away, or a master that fails its tests."""

import dataclasses
from pathlib import Path

from nbgrader import preprocessors as stock
from nbgrader.converters import GenerateAssignment

from autograder.course import CannotRun, Course
from autograder.files import replace_file
from autograder.gradebook.digests import marking_digest
from autograder.gradebook.folders import course_at, folder_of
from autograder.leaks.search import leaks
from autograder.leaks.secrets import Delimiters, code_lines
from autograder.marking.trial import try_masters
from autograder.nbgrader_plugin.converters import notebooks_in
from autograder.notebook.files import read_notebook
from autograder.notebook.master import Master, load_master
from autograder.notebook.stubs import SOLUTION
from autograder.reports.terminal import inert

CACHE = ".foldlab_cache"
MUST_PASS = (
    "A master must pass its own tests. Mend its solution, or the test. If it needs an environment "
    "variable, name that under `pass_env` in course.yml."
)
REMEDY = (
    "Remove that from source/. If students are meant to have it, make its cell read-only, or list "
    "its file under `reveal` in course.yml. If they are to fill in a .py file, import it in the "
    "master."
)


def refusal(problems: list[str], advice: str) -> CannotRun:
    lines = ["Nothing was released or changed:", *problems, advice]
    return CannotRun(inert("\n".join(lines)))


def masters_of(converter: GenerateAssignment, assignment: str, pattern: str = "*") -> list[Master]:
    folder = folder_of(converter.coursedir, "source", assignment)
    return [load_master(path, assignment) for path in notebooks_in(folder, pattern)]


def require_no_leaks(converter: GenerateAssignment, releases: dict[str, dict[Path, bytes]]) -> None:
    """Search each assignment's files, and name any leak by its place in source/.

    Another assignment's solutions are allowed, because a lesson may build on an earlier one.
    """
    coursedir, delimiters = converter.coursedir, delimiters_of(converter)
    course = course_at(coursedir)
    problems: list[str] = []
    for name, files in releases.items():
        source, release = (
            folder_of(coursedir, "source", name),
            folder_of(coursedir, "release", name),
        )
        named = {str(source / path.relative_to(release)): data for path, data in files.items()}
        problems += leaks(course, masters_of(converter, name), named, delimiters=delimiters)
    if problems:
        raise refusal(problems, REMEDY)


def require_harmless(course: Course, strays: list[Path]) -> None:
    """Search the files that would stay in a release, although source/ no longer gives them."""
    files = {str(path): path.read_bytes() for path in strays}
    if files and (problems := list(leaks(course, [], files, with_answers=True))):
        raise refusal(problems, "Move that out of the release.")


def delimiters_of(converter: GenerateAssignment) -> Delimiters:
    """Map each delimiter that the course's config has changed to nbgrader's usual one."""
    steps = (stock.ClearSolutions, stock.ClearHiddenTests, stock.ClearMarkScheme)
    return {
        getattr(step, name): step.trait_defaults(name)
        for step in (kind(parent=converter) for kind in steps)
        for name in step.trait_names()
        if name.endswith("_delimeter") and getattr(step, name) != step.trait_defaults(name)
    }


def require_masters_pass(converter: GenerateAssignment, assignments: list[str]) -> list[str]:
    """Run each master that has changed since it last passed, and refuse if any fails its tests.

    Returns a warning for each that cannot be tried on this machine.
    """
    course = course_at(converter.coursedir)
    masters = [
        with_header(converter, master)
        for name in assignments
        for master in masters_of(converter, name, converter.coursedir.notebook_id)
        if is_runnable(converter, master)
    ]
    digests = {master: digest_of(course, master) for master in masters}
    untried = [master for master in masters if not has_passed(course, master, digests[master])]
    trials = try_masters(course, untried)
    if faults := [f"{path_of(m)}: {fault}" for m, each in trials.items() for fault in each.faults]:
        raise refusal(faults, MUST_PASS)
    note_passes(course, {m: digests[m] for m, trial in trials.items() if not trial.obstacle})
    return [
        inert(f"{path_of(master)} is released untested, because {trial.obstacle}.")
        for master, trial in trials.items()
        if trial.obstacle
    ]


def is_runnable(converter: GenerateAssignment, master: Master) -> bool:
    """Whether the master has tests and solutions, and foldlab's own Python would run them."""
    execute = stock.Execute(parent=converter)
    is_ours = master.is_python and execute.enabled and execute.kernel_name in ("", "python3")
    return master.is_guarded or (is_ours and bool(master.checks) and has_solutions(master))


def has_solutions(master: Master) -> bool:
    """False for a master that has no answer cells, or only empty solution regions."""
    for cell in master.cells:
        regions = [region[2] for region in SOLUTION.finditer(cell.solution)] or [cell.solution]
        if cell.cell_type == "code" and any(map(code_lines, regions)):
            return True
    return bool(master.modules)


def with_header(converter: GenerateAssignment, master: Master) -> Master:
    """Put the course's header above the master's cells, since they may need its imports."""
    if not (header := stock.IncludeHeaderFooter(parent=converter).header):
        return master
    cells = read_notebook(Path(converter.coursedir.root, header)).cells
    return dataclasses.replace(master, source_cells=[*cells, *master.source_cells])


def path_of(master: Master) -> Path:
    return master.folder / f"{master.name}.ipynb"


def digest_of(course: Course, master: Master) -> str:
    """A hash of all that the master's own marks depend on, which includes every cell's code."""
    siblings = [path.read_bytes() for path in notebooks_in(master.folder)]
    return marking_digest(course, master, ([cell.source for cell in master.source_cells], siblings))


def has_passed(course: Course, master: Master, digest: str) -> bool:
    path = course.root / CACHE / master.assignment / master.name
    return path.is_file() and path.read_bytes() == digest.encode()


def note_passes(course: Course, digests: dict[Master, str]) -> None:
    for master, digest in digests.items():
        replace_file(course.root / CACHE / ".gitignore", b"*\n")
        replace_file(course.root / CACHE / master.assignment / master.name, digest.encode())
