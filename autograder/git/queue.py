"""Pushes wait as files. Whichever hook holds the lock marks them all, and leaves each its reply.

A rush before a deadline so costs one start-up, and a push whose hook died is marked by the next.
"""

import contextlib
import os
import secrets
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autograder.files import replace_file
from autograder.gradebook.folders import one_writer
from autograder.gradebook.pushes import Push, state_folder

TROUBLE = (
    "Your push and its time are saved, but it could not be marked just now.\n"
    "Please tell the staff. The cause is in the course's .pushes/log.\n"
)


def wait_for_reply(root: Path, push: Push) -> str:
    ticket = state_folder(root, "queue") / f"{secrets.token_hex(8)}.push"
    replace_file(ticket, msgspec.json.encode(push))
    with one_writer(state_folder(root)):
        if ticket.exists():
            with output_to(state_folder(root) / "log"):
                answer_waiting(root)
    if not (reply := ticket.with_suffix(".reply")).exists():
        return TROUBLE
    text = reply.read_text(encoding="utf-8")
    reply.unlink()
    return text


def retry_waiting(root: Path) -> int:
    with one_writer(state_folder(root)):
        answer_waiting(root, everyone=True)
        left = len(tickets(root, "stuck"))
    print(f"Pushes still waiting to be marked: {left}.")
    return 2 if left else 0


def tickets(root: Path, suffix: str) -> dict[Push, Path]:
    paths = state_folder(root, "queue").glob(f"*.{suffix}")
    return {msgspec.json.decode(path.read_bytes(), type=Push): path for path in paths}


def answer_waiting(root: Path, everyone: bool = False) -> None:
    """A push that fails alone is stuck until its student's next, so that it slows nobody else."""
    from autograder.git.replies import replies_to

    waiting, stuck = tickets(root, "push"), tickets(root, "stuck")
    students = {push.student for push in waiting}
    waiting |= {push: path for push, path in stuck.items() if everyone or push.student in students}
    for push, reply in replies_to(root, sorted(waiting)):
        if waiting[push].suffix == ".push":  # nobody waits for a stuck one's reply any more
            waiting[push].with_suffix(".reply").write_text(reply, encoding="utf-8")
        waiting.pop(push).unlink()
    for path in waiting.values():
        path.rename(path.with_suffix(".stuck"))


@contextlib.contextmanager
def output_to(log: Path) -> Iterator[None]:
    """git shows the pusher all that a hook and its children print, and this is about others too."""
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with log.open("a") as file:
        for descriptor in saved:
            os.dup2(file.fileno(), descriptor)
    try:
        yield
    except (Exception, SystemExit):
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
