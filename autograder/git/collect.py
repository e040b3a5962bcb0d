"""`foldlab collect`: the notebooks of a roster's repositories, into submitted/."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.git.filing import hand_in
from autograder.git.repository import git
from autograder.git.work import work_at
from autograder.gradebook.folders import require_safe_id
from autograder.gradebook.record import COLLECT, Outcome
from autograder.lms.roster import IDS, Titles, read_roster
from autograder.lms.sheets import read_sheet
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.nbgrader_plugin.opening import open_term
from autograder.notebook.master import load_masters
from autograder.reports.terminal import inert

AT_ONCE = 8
COLUMNS: Titles = {
    "id": (*IDS, "roster identifier", "student"),
    "url": ("url", "repository url", "repo url", "student repository url", "repository", "repo"),
}


def clone(student: str, url: str, folder: Path, timeout: float) -> Path:
    require_safe_id(student)
    if not url or url.startswith("-") or not url.isprintable():
        raise CannotRun("The roster has no repository address for this student.")
    options = "--quiet", "--bare", "--no-local", "--depth=1", "--template="
    git("clone", *options, "--", url, folder, timeout=timeout)
    if not git(f"--git-dir={folder}", "for-each-ref", "refs/heads"):
        raise CannotRun("Its default branch has no commits.")
    return folder


def collect_roster(course: Course, path: Path, received: datetime, timeout: float) -> int:
    roster, masters = read_roster(read_sheet(path), COLUMNS, {}), load_masters(course)
    with nbgrader_in(course) as app:
        pass  # left at once, because an address may be a path relative to here
    owners: dict[str, str] = {}
    failed = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(AT_ONCE) as pool,
        open_term(app) as term,
    ):
        clones = {
            line: pool.submit(clone, said["id"], said["url"], Path(scratch, str(line)), timeout)
            for line, said in roster.items()
        }
        for line, cloning in clones.items():
            student = roster[line]["id"] or f"Line {line}"
            try:
                work, notes = work_at(cloning.result(), "HEAD", masters)
                outcomes = hand_in(term, COLLECT, student, work, received)
            except (CannotRun, OSError) as error:
                failed.append(student)
                print(inert(f"{student}: NOT COLLECTED. {error}"), flush=True)
                continue
            if (first := owners.setdefault(roster[line]["url"], student)) != student:
                notes.append(f"{first} has the same repository.")
            print(inert(" ".join([f"{student}:", *news_of(outcomes), *notes])), flush=True)
    print(f"Collected {len(roster) - len(failed)} of {len(roster)} repositories.")
    return 2 if failed else 0


def news_of(outcomes: dict[str, Outcome]) -> list[str]:
    filed = [name for name, each in outcomes.items() if each in (Outcome.NEW, Outcome.REPLACED)]
    news = [f"filed {', '.join(filed)}."] if filed else []
    news += [f"{name} is {each}." for name, each in outcomes.items() if name not in filed]
    return news or ["nothing new."]
