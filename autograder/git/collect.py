"""`foldlab collect`: the notebooks of a roster's repositories, into submitted/."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.git.repository import git
from autograder.git.work import hand_in, work_at
from autograder.gradebook.filing import require_safe_id
from autograder.gradebook.folders import one_writer
from autograder.lms.roster import IDS, Titles, read_roster
from autograder.nbgrader_plugin.install import nbgrader_in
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
    roster, masters, failed = read_roster(path, COLUMNS, {}), load_masters(course), []
    owners: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        with nbgrader_in(course) as app:  # left at once: an address may be a relative path
            coursedir = app.coursedir
        clones = {
            line: pool.submit(clone, said["id"], said["url"], Path(scratch, str(line)), timeout)
            for line, said in roster.items()
        }
        for line, cloning in clones.items():
            student = roster[line]["id"] or f"Line {line}"
            try:
                work, notes = work_at(cloning.result(), "HEAD", masters)
                with one_writer(course.root):
                    filed = hand_in(course, coursedir, student, work, received)
            except (CannotRun, OSError) as error:
                failed.append(student)
                print(inert(f"{student}: NOT COLLECTED. {error}"), flush=True)
                continue
            if (first := owners.setdefault(roster[line]["url"], student)) != student:
                notes.append(f"{first} has the same repository.")
            news = f"filed {', '.join(filed)}." if filed else "nothing new."
            print(inert(" ".join([f"{student}: {news}", *notes])), flush=True)
    print(f"Collected {len(roster) - len(failed)} of {len(roster)} repositories.")
    return 2 if failed else 0
