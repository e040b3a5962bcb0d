"""`foldlab collect`: the notebooks of a roster's repositories, into submitted/."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from autograder.course import CannotRun, Course
from autograder.gradebook.directory import one_writer
from autograder.gradebook.filing import require_safe_id
from autograder.gradebook.seam import nbgrader_in
from autograder.notebook.master import load_masters
from autograder.push.repository import git
from autograder.push.work import hand_in, work_at
from autograder.reports.terminal import inert
from autograder.sheets import read_table

AT_ONCE = 8
ID_HEADERS = ("id", "student id", "student", "username", "roster identifier")
URL_HEADERS = ("url", "repository", "repository url", "repo", "repo url", "student repository url")


def read_roster(path: Path) -> dict[str, str]:
    """Each student's repository."""
    if not (rows := read_table(path)):
        raise CannotRun(f"{path} has no students under its header, such as `id,url`.")
    id_column, url_column = (column(path, rows[0], names) for names in (ID_HEADERS, URL_HEADERS))
    roster: dict[str, str] = {}
    for row in rows:
        if roster.setdefault(row[id_column], row[url_column]) != row[url_column]:
            raise CannotRun(f"{path} gives {row[id_column]!a} two repositories.")
    return roster


def column(path: Path, row: dict[str, str], names: tuple[str, ...]) -> str:
    found = [header for header in row if header.replace("_", " ") in names]
    if names[0] in found:
        return names[0]
    if len(found) != 1:
        raise CannotRun(
            f"{path} needs one column named {' or '.join(f'`{name}`' for name in names)}. "
            f"It has: {inert(', '.join(row))}."
        )
    return found[0]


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
    roster, masters, failed = read_roster(path), load_masters(course), []
    owners: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        with nbgrader_in(course) as app:  # left at once: an address may be a relative path
            coursedir = app.coursedir
        clones = {
            student: pool.submit(clone, student, url, Path(scratch, str(number)), timeout)
            for number, (student, url) in enumerate(roster.items())
        }
        for student, cloning in clones.items():
            try:
                work, notes = work_at(cloning.result(), "HEAD", masters)
                with one_writer(course.root):
                    filed = hand_in(course, coursedir, student, work, received)
            except (CannotRun, OSError) as error:
                failed.append(student)
                print(inert(f"{student}: NOT COLLECTED. {error}"), flush=True)
                continue
            if (first := owners.setdefault(roster[student], student)) != student:
                notes.append(f"{first} has the same repository.")
            news = f"filed {', '.join(filed)}." if filed else "nothing new."
            print(inert(" ".join([f"{student}: {news}", *notes])), flush=True)
    print(f"Collected {len(roster) - len(failed)} of {len(roster)} repositories.")
    return 2 if failed else 0
