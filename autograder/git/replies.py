"""One round of the queue: file the waiting pushes, have them marked, and word each reply."""

import contextlib
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.course import Course, load_course
from autograder.git.repository import TooManyFiles
from autograder.git.work import Work, hand_in, work_at
from autograder.gradebook.folders import one_writer
from autograder.gradebook.pushes import Push, state_folder
from autograder.marking.pool import head_start
from autograder.notebook.master import load_masters
from autograder.reports.terminal import inert

Found = dict[Push, tuple[Work, list[str]]]  # with the notes for its student


@contextlib.contextmanager
def trouble_logged() -> Iterator[None]:
    """A push that meets trouble of its own gets no reply, and costs the others nothing."""
    try:
        yield
    except Exception:
        traceback.print_exc()


def replies_to(root: Path, pushes: list[Push]) -> Iterator[tuple[Push, str]]:
    masters, found = load_masters(course := load_course(root)), Found()
    for push in pushes:
        with trouble_logged():
            try:
                work, notes = work_at(push.repository, push.commit, masters)
            except TooManyFiles as error:
                work, notes = {}, [str(error)]
            if work:
                found[push] = work, notes
            else:
                notes = notes or ["No notebook of the course has an answer in it yet."]
                yield push, inert("\n".join([*notes, "Nothing was handed in.\n"]))
    if found:
        # The latest lesson is the likeliest to have changed.
        latest = max(name for work, _ in found.values() for name in work)
        with head_start(course, next(m for m in masters if m.assignment == latest)):
            yield from file_and_mark(course, found)


def file_and_mark(course: Course, found: Found) -> Iterator[tuple[Push, str]]:
    from autograder.git.autograding import mark, standing
    from autograder.nbgrader_plugin.install import nbgrader_in

    with nbgrader_in(course) as app:
        shown, marked = {}, set()
        for push, (work, notes) in found.items():
            with trouble_logged(), one_writer(course.root):
                filed = file_push(course, app.coursedir, push, work)
                notes += [] if filed else ["Nothing new was handed in. This is where you stand:"]
                shown[push] = filed or list(work)
        for name in sorted({name for names in shown.values() for name in names}):
            with trouble_logged():
                mark(app, name, {push.student for push in shown if name in shown[push]})
                marked.add(name)
        for push, names in shown.items():
            if marked.issuperset(names):
                notes = [inert(note) + "\n" for note in found[push][1]]
                yield push, "".join(notes + standing(course, app, push.student, names))


def file_push(course: Course, coursedir: Any, push: Push, work: Work) -> list[str]:
    """A push that reached the queue out of turn, or is being retried, replaces no later one."""
    latest = state_folder(course.root, "latest") / push.student
    if latest.exists() and float(latest.read_text() or 0) > push.received:
        return []
    received = datetime.fromtimestamp(push.received, UTC)
    filed = hand_in(course, coursedir, push.student, work, received)
    latest.write_text(repr(push.received))
    return filed
