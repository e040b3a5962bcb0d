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

from autograder.gradebook.folders import one_writer
from autograder.gradebook.pushes import (
    STUCK,
    WAITING,
    Push,
    queued_pushes,
    state_folder,
    write_push,
)

TROUBLE = (
    "Your push and its time are saved, but it could not be marked just now.\n"
    "Please tell the staff. The cause is in the course's .pushes/log.\n"
)


def wait_for_reply(root: Path, push: Push) -> str:
    ticket = state_folder(root, "queue") / f"{secrets.token_hex(8)}{WAITING}"
    write_push(ticket, push)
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
        stuck = {
            ticket: push for ticket, push in queued_pushes(root).items() if ticket.suffix == STUCK
        }
    print(f"Pushes still waiting to be marked: {len(stuck)}.")
    for ticket, push in stuck.items():
        print(f"  {push.student}: {ticket}")
    return 2 if stuck else 0


def answer_waiting(root: Path, everyone: bool = False) -> None:
    """Mark the waiting pushes. One that fails is stuck, and is tried with its student's next."""
    from autograder.git.replies import replies_to  # a hook that finds its reply never loads this

    queued = queued_pushes(root)
    students = {push.student for ticket, push in queued.items() if ticket.suffix == WAITING}
    waiting = {t: push for t, push in queued.items() if everyone or push.student in students}
    try:
        for ticket, reply in replies_to(root, waiting):
            if ticket.suffix == WAITING:  # nobody waits for a stuck one's reply any more
                ticket.with_suffix(".reply").write_text(reply, encoding="utf-8")
            ticket.unlink()
    finally:
        for ticket in filter(Path.exists, waiting):
            ticket.rename(ticket.with_suffix(STUCK))


@contextlib.contextmanager
def output_to(log: Path) -> Iterator[None]:
    """Send all output to a file. git would show it to the pusher, others' marks included."""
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
