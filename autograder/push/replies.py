"""One round of the queue: file the waiting pushes, have them marked, and word each reply."""

import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from autograder.course import CannotRun, load_course
from autograder.notebook.master import load_masters
from autograder.push.queue import Push, state_folder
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
        except CannotRun as error:
            work, notes = {}, [str(error)]
        if is_overtaken(root, push):
            yield push, "A later push of yours has been handed in, in place of this one.\n"
        elif work:
            found[push] = work, notes
        else:
            notes = notes or ["No notebook of the course has an answer in it yet."]
            yield push, inert("\n".join([*notes, "Nothing was handed in.\n"]))
    if not found:
        return
    from autograder.gradebook.seam import nbgrader_in
    from autograder.push.standing import mark, standing

    with nbgrader_in(course) as app:
        shown = {}
        for push, (work, notes) in found.items():
            received = datetime.fromtimestamp(push.received, UTC)
            try:
                filed = hand_in(course, app.coursedir, push.student, work, received)
            except (CannotRun, OSError):
                traceback.print_exc()
                continue
            notes += [] if filed else ["No answer has changed. This is where you stand:"]
            shown[push] = filed or list(work)
        pairs = {(name, push.student) for push, names in shown.items() for name in names}
        marked = mark(app, pairs)
        for push, names in shown.items():
            if all((name, push.student) in marked for name in names):
                notes = [inert(note) + "\n" for note in found[push][1]]
                yield push, "".join(notes + standing(course, app, push.student, names))


def is_overtaken(root: Path, push: Push) -> bool:
    """Two hooks that start together may reach the queue in either order."""
    latest = state_folder(root, "latest") / push.student
    if latest.exists() and float(latest.read_text() or 0) > push.received:
        return True
    latest.write_text(repr(push.received))
    return False
