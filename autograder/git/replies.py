"""One round of the queue: file the waiting pushes, have them marked, and word each reply."""

import contextlib
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.course import Course, Settings, load_course
from autograder.git.repository import TooManyFiles
from autograder.git.work import Work, news_in, work_at
from autograder.gradebook.pushes import Push, write_push
from autograder.gradebook.record import PUSH
from autograder.marking.pool import head_start
from autograder.notebook.master import load_masters
from autograder.reports.terminal import inert

Found = dict[Path, tuple[Push, Work, list[str]]]  # by ticket, with the notes for its student


@contextlib.contextmanager
def trouble_logged() -> Iterator[None]:
    """Log an error and go on. That push gets no reply, and costs the others nothing."""
    try:
        yield
    except Exception:
        traceback.print_exc()


def replies_to(root: Path, pushes: dict[Path, Push]) -> Iterator[tuple[Path, str]]:
    """Yield the ticket and the reply of each push that could be dealt with."""
    # Without course.yml, so that a typo there leaves only the assignments that were pushed waiting.
    masters = load_masters(Course(root, Settings(), root / "source"))
    found: Found = {}
    for ticket, push in pushes.items():
        with trouble_logged():
            try:
                work, notes = work_at(push.repository, push.commit, masters)
            except TooManyFiles as error:
                work, notes = {}, [str(error)]
            if work:
                write_push(ticket, replace(push, unfiled=tuple(news_in(root, push.student, work))))
                found[ticket] = push, work, notes
            else:
                notes = notes or ["No notebook of the course has an answer in it yet."]
                yield ticket, inert("\n".join([*notes, "Nothing was handed in.\n"]))
    if found:
        # The latest lesson is the likeliest to have changed.
        course, latest = load_course(root), max(n for _, work, _ in found.values() for n in work)
        with head_start(course, next(each for each in masters if each.assignment == latest)):
            yield from file_and_mark(course, found)


def file_and_mark(course: Course, found: Found) -> Iterator[tuple[Path, str]]:
    # These load nbgrader, which the worker that has just started need not wait for.
    from autograder.git.filing import hand_in
    from autograder.git.standing import mark, standing
    from autograder.nbgrader_plugin.install import nbgrader_in
    from autograder.nbgrader_plugin.opening import open_term

    with nbgrader_in(course) as app, open_term(app) as term:
        shown, marked = {}, set()
        for ticket, (push, work, notes) in found.items():
            with trouble_logged():
                received = datetime.fromtimestamp(push.received, UTC)
                filed = hand_in(term, PUSH, push.student, work, received)
                write_push(ticket, replace(push, unfiled=()))
                if not filed:
                    notes.append("Nothing new was handed in. This is where you stand:")
                shown[ticket] = list(filed or work)
        for name in sorted({name for names in shown.values() for name in names}):
            with trouble_logged():
                mark(app, name, {found[each][0].student for each in shown if name in shown[each]})
                marked.add(name)
        for ticket, names in shown.items():
            if marked.issuperset(names):
                push, _, notes = found[ticket]
                lines = [inert(note) + "\n" for note in notes]
                yield ticket, "".join(lines + [standing(term, push.student, n) for n in names])
