"""One round of the queue: file the waiting pushes, have them marked, and word each reply."""

import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.course import CannotRun, Course, load_course
from autograder.gradebook.directory import one_writer
from autograder.marking.pool import head_start
from autograder.notebook.master import load_masters
from autograder.push.queue import Push, state_folder
from autograder.push.repository import TooLarge
from autograder.push.work import Work, hand_in, work_at
from autograder.reports.terminal import inert


def replies_to(root: Path, pushes: list[Push]) -> Iterator[tuple[Push, str]]:
    """A push that meets trouble of its own gets no reply, and costs the others nothing."""
    course = load_course(root)
    masters = load_masters(course)
    found: dict[Push, tuple[Work, list[str]]] = {}
    for push in pushes:
        try:
            work, notes = work_at(push.repository, push.commit, masters)
        except TooLarge as error:
            work, notes = {}, [str(error)]
        except Exception:
            traceback.print_exc()
            continue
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


def file_and_mark(
    course: Course, found: dict[Push, tuple[Work, list[str]]]
) -> Iterator[tuple[Push, str]]:
    from autograder.gradebook.seam import nbgrader_in
    from autograder.push.standing import mark, standing

    with nbgrader_in(course) as app:
        shown = {}
        for push, (work, notes) in found.items():
            try:
                with one_writer(course.root):
                    filed = file_push(course, app.coursedir, push, work)
            except (CannotRun, OSError):
                traceback.print_exc()
                continue
            notes += [] if filed else ["Nothing new was handed in. This is where you stand:"]
            shown[push] = filed or list(work)
        pairs = {(name, push.student) for push, names in shown.items() for name in names}
        marked = mark(app, pairs)
        for push, names in shown.items():
            if all((name, push.student) in marked for name in names):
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
