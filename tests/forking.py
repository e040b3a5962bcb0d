"""The real entry points of `nbgrader` and `foldlab`, run in a fork that has already imported them.

That saves seconds a command, and lets a test kill one at an exact moment.
"""

import gc
import itertools
import os
import signal
import sys
import tempfile
import warnings
from subprocess import CompletedProcess

import sqlalchemy
from nbgrader.apps import nbgraderapp

import autograder.lms.commands  # noqa: F401
from autograder import cli

ENTRY_POINTS = {"nbgrader": nbgraderapp.main, "foldlab": cli.main}
KILLED = -signal.SIGKILL


def forked(command, *arguments, cwd, status=0, stdin="", kill_at=None, user=None):
    """As `support.run`. `command` may also be a function, which gets the arguments.

    With `kill_at`, SIGKILL comes just before that many renames, removals and commits.
    """
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        with warnings.catch_warnings(action="ignore"):  # about pytest's own threads
            child = os.fork()
        if not child:
            become(command, arguments, cwd, (out, err), stdin, kill_at, user)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0)
        err.seek(0)
        done = CompletedProcess(command, code, out.read(), err.read())
    assert status in (None, code), done.stdout + done.stderr
    return done


def become(command, arguments, cwd, outputs, stdin, kill_at, user):
    code = 1
    try:
        gc.disable()
        for descriptor, file in enumerate(outputs, 1):
            os.dup2(file.fileno(), descriptor)
        sys.stdout, sys.stderr = (os.fdopen(n, "w", closefd=False) for n in (1, 2))
        sys.stdin = iter(stdin.splitlines(keepends=True))
        sys.argv, sys.excepthook = list(map(str, [command, *arguments])), sys.__excepthook__
        if user:
            become_user(user)
        os.chdir(cwd)
        if kill_at:
            die_at(kill_at)
        ENTRY_POINTS[command]() if isinstance(command, str) else command(*arguments)
        code = 0
    except SystemExit as exit:
        code = exit.code or 0
        if isinstance(code, str):
            print(code, file=sys.stderr)
            code = 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def become_user(account):
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)


def die_at(moment):
    steps, pid = itertools.count(1), os.getpid()

    def step(*_):
        if os.getpid() == pid and next(steps) == moment:
            os.kill(pid, signal.SIGKILL)

    sys.addaudithook(lambda event, _: event in ("os.rename", "os.rmdir") and step())
    sqlalchemy.event.listen(sqlalchemy.Engine, "commit", step)
