"""Give the sandbox a /tmp, /dev/shm, /proc and /etc/passwd of its own, in Linux namespaces.

Landlock can only allow or refuse the machine's own, which hold other people's files and processes.
These stand in for them. Landlock still confines a shell, with or without namespaces.
"""

import ctypes
import os
from pathlib import Path

from autograder.sandbox.messages import USER, Setup

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNTS, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
NO_SUID_DEVICES_OR_PROGRAMS, BIND, RECURSIVE, PRIVATE = 0xE, 0x1000, 0x4000, 0x40000
MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, READ_ONLY_NO_DEVICES = 442, -100, 0x8000, 0x5
UNAVAILABLE = 69  # an exit status
# The rest of /proc describes the machine and its kernel, and some of it is meant only for root.
SHOWN_IN_PROC = ("cpuinfo", "loadavg", "meminfo", "stat", "uptime", "version", "vmstat")


class Namespaces:
    """The mounts that shells see. The fork server makes them once, and each shell enters them."""

    def __init__(self, setup: Setup) -> None:
        self.outer_proc = os.open("/proc", os.O_PATH)
        call("unshare", NEW_MOUNTS)
        mount("none", "/", RECURSIVE | PRIVATE)  # or the machine would see what is mounted here
        os.chdir(setup.root)  # which may itself be covered below
        self.readable = [replace_proc(), *replace_accounts(setup.folder)]
        self.writable = [os.path.join(setup.root, Path(place).name) for place in setup.temporary]
        # The server keeps the real /tmp, since it may be installed there and must clear up there.
        servers = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        call("unshare", NEW_MOUNTS)
        for place, kept in setup.temporary.items():
            replace_temporary(place, kept, setup.folder)
        self.shells = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        call("setns", servers, NEW_MOUNTS)
        os.close(servers)

    def enter(self) -> int:
        """Move this process in. Returns the id by which the trusted side knows it."""
        pid = int(os.readlink("self", dir_fd=self.outer_proc))
        call("setns", self.shells, NEW_MOUNTS)
        os.close(self.shells)
        os.close(self.outer_proc)
        return pid


def continue_in_namespaces(setup: Setup) -> Namespaces | None:
    """Return in a descendant that has the namespaces, or here with None if the system has none.

    A process cannot leave a user namespace, so it is a child that tries.
    """
    if child := os.fork():
        if (status := exit_status(child)) == UNAVAILABLE:
            return None
        os._exit(status)
    try:
        unshare(NEW_PIDS if setup.network else NEW_PIDS | NEW_NETWORK)
        if child := os.fork():  # only children are born into the new PID namespace
            os._exit(exit_status(child))
        return Namespaces(setup)
    except OSError:
        os._exit(UNAVAILABLE)


def exit_status(child: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def unshare(kinds: int) -> None:
    """Make new namespaces. An ordinary user gets the right to from a user namespace."""
    user, group = os.geteuid(), os.getegid()
    try:
        call("unshare", kinds)
    except PermissionError:
        call("unshare", kinds | NEW_USERS)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def replace_proc() -> str:
    """Mount a /proc that shows a shell only its own processes, and the machine's size and load."""
    mount("proc", "/proc", NO_SUID_DEVICES_OR_PROGRAMS, "proc", "hidepid=ptraceable")
    Path("shut").touch(mode=0)
    for entry in Path("/proc").iterdir():
        if entry.name in SHOWN_IN_PROC or entry.name.isdigit() or entry.is_symlink():
            continue
        if entry.is_dir():
            mount("none", entry, 0, "tmpfs", "mode=0")
        else:
            mount("shut", entry, BIND)
    return "/proc"


def replace_accounts(folder: str) -> list[str]:
    """Cover the lists of users and groups, which may name a whole class, with lists of one."""
    lines = {
        "/etc/passwd": f"{USER}:x:{os.geteuid()}:{os.getegid()}::{folder}/home:/bin/sh\n",
        "/etc/group": f"{USER}:x:{os.getegid()}:\n",
    }
    covered = list(filter(os.path.exists, lines))
    for path in covered:
        copy = Path(Path(path).name)
        copy.write_text(lines[path])
        mount(copy, path, BIND)
    return covered


def replace_temporary(place: str, kept: list[str], writable: str) -> None:
    """Cover /tmp or /dev/shm with a private folder, in which the `kept` paths still appear.

    Landlock lets a shell write anywhere below that folder. So the kept paths, and the folders that
    lead to them, are mounted read-only.
    """
    private = Path(Path(place).name)
    inner = {path: Path(path).relative_to(place) for path in kept}
    leading = {private / path.parts[0] for path in inner.values() if len(path.parts) > 1}
    for folder in leading:
        folder.mkdir()
        mount("none", folder, 0, "tmpfs", "mode=755")
    for path in kept:
        target = private / inner[path]
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            target.mkdir() if os.path.isdir(path) else target.touch()
        mount(path, target, BIND | RECURSIVE)
        if path != writable:
            make_read_only(target, AT_RECURSIVE)
    for folder in leading:
        make_read_only(folder)
    mount(private, place, BIND | RECURSIVE)


def mount(
    source: str | Path, target: str | Path, flags: int, kind: str = "", options: str = ""
) -> None:
    paths = os.fsencode(source), os.fsencode(target)
    call("mount", *paths, kind.encode(), ctypes.c_ulong(flags), options.encode())


def make_read_only(target: Path, flags: int = 0) -> None:
    changes = (ctypes.c_uint64 * 4)(READ_ONLY_NO_DEVICES)  # a struct mount_attr
    size = ctypes.c_size_t(ctypes.sizeof(changes))
    call("syscall", MOUNT_SETATTR, AT_FDCWD, os.fsencode(target), flags, changes, size)


def call(function: str, *arguments: object) -> None:
    """Call a function of the C library, and raise OSError if it fails."""
    if getattr(LIBC, function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function} failed")
