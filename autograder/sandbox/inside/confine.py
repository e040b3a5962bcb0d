"""Confine a process: Landlock for files and signals, seccomp for the rest, and no capabilities."""

import ctypes
import errno
import os
import socket
from collections.abc import Sequence

from landlockpy import AccessFS, AccessNet, Ruleset, Scope, abi_version
from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag

from autograder.sandbox.inside.namespaces import LIBC, Namespaces
from autograder.sandbox.supervisor import SYSTEM_CALLS

OLDEST_ABI = 3  # Linux 6.2: before it, Landlock lets any file be truncated
SIGNAL_ABI = 6  # Linux 6.12

READ = AccessFS.READ_FILE | AccessFS.EXECUTE
# No links, pipes or devices: the trusted side reads this folder afterwards.
WRITE = READ | AccessFS.READ_DIR | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.REFER
WRITE |= AccessFS.MAKE_DIR | AccessFS.MAKE_REG | AccessFS.REMOVE_DIR | AccessFS.REMOVE_FILE
WRITE |= AccessFS.MAKE_SOCK

REFUSED = (
    # Looking into other processes, or into the kernel.
    "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "perf_event_open", "bpf",
    "userfaultfd", "io_uring_setup", "unshare", "syslog",
    # Copying or changing mounts, in the ways that Landlock does not cover.
    "open_tree", "open_tree_attr", "mount_setattr", "fsopen", "fspick",
    # Keys, shared memory and queues, which outlive a process.
    "keyctl", "add_key", "request_key", "shmget", "shmat", "shmctl",
    "semget", "semop", "semtimedop", "semctl",
    "msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink",
    # Taking memory or disk unmeasured, and watching files.
    "memfd_create", "memfd_secret", "fallocate",
    "inotify_init", "inotify_init1", "fanotify_init",
    # Changing how processes are scheduled.
    "setpriority", "ioprio_set", "sched_setscheduler", "sched_setparam", "sched_setattr",
    "migrate_pages", "move_pages",
    # Changing a file's owner or attributes.
    "chown", "fchown", "lchown", "fchownat", "file_setattr",
    "setxattr", "lsetxattr", "fsetxattr", "setxattrat",
    "removexattr", "lremovexattr", "fremovexattr", "removexattrat",
)  # fmt: skip
# Landlock does not cover these. They report success and do nothing, so shutil.copy still works.
IGNORED = ("chmod", "fchmod", "fchmodat", "fchmodat2", "utime", "utimes", "utimensat", "futimesat")
SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal")
ONLY_ON_ITSELF = ("prlimit64", "sched_setaffinity")
LEAVING_THE_GROUP = ("setsid", "setpgid")
FORKS = ("clone", "clone3", "fork", "vfork")

PR_SET_CHILD_SUBREAPER = 36
CAPABILITY_VERSION_3 = 0x20080522
F_SETOWN, F_SETOWN_EX = 8, 15
LOW_WORD = 0xFFFFFFFF


class Walls:
    """The sandbox's rules. The fork server builds them once, and each shell applies them."""

    def __init__(
        self, readable: list[str], folder: str, network: bool, namespaces: Namespaces | None
    ) -> None:
        if abi_version() < OLDEST_ABI:
            raise OSError("this kernel's Landlock is older than Linux 6.2's")
        writable = [folder]
        if namespaces:
            readable, writable = readable + namespaces.readable, writable + namespaces.writable
        self.files = file_rules(readable, writable, network)
        self.processes = process_rules(network)
        # Outside a network namespace, anyone on the machine could connect to a shell's socket.
        local_sockets = namespaces is not None and not network
        # On the server itself, so that every shell inherits it.
        system_call_rules(network, local_sockets).load()
        # Orphans become this process's children, so it can be sure that they are gone.
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def enter(self) -> int:
        """Confine this process permanently.

        Returns the seccomp descriptor through which the trusted side answers its paused calls.
        """
        header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
        no_capabilities = (ctypes.c_uint32 * 6)()
        if LIBC.capset(header, no_capabilities):
            raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")
        self.files.restrict()
        self.files.close()
        listener = self.processes.load()
        assert listener is not None
        with listener:
            return os.dup(listener.fileno())


def file_rules(readable: list[str], writable: list[str], network: bool) -> Ruleset:
    rules = Ruleset(
        handled_net=AccessNet.NONE if network else None,
        scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET,
    )
    for path in readable:
        rules.allow_path(path, READ | AccessFS.READ_DIR if os.path.isdir(path) else READ)
    rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
    for path in writable:
        rules.allow_path(path, WRITE)
    return rules


def system_call_rules(network: bool, local_sockets: bool) -> Filter:
    """Build the seccomp filter that the fork server and all its shells share.

    A call that is not in SYSTEM_CALLS, such as one of another ABI or a newer kernel, fails with
    ENOSYS.
    """
    rules = Filter(default=int(Action.ERRNO) | errno.ENOSYS)

    def intercept(names: Sequence[str], error: int, *conditions: ArgCmp) -> None:
        """Skip these calls when all the conditions hold, and give this errno instead."""
        for name in existing(names):
            rules.errno(name, error, args=list(conditions))

    def equals(index: int, value: int, mask: int = LOW_WORD) -> ArgCmp:
        return ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)

    intercept(REFUSED, errno.EPERM)
    intercept(IGNORED, 0)
    intercept(ONLY_ON_ITSELF, errno.EPERM, ArgCmp(0, CmpOp.NE, 0))
    # Only streams: a datagram socket could write to any local socket, without connecting.
    is_stream = equals(1, socket.SOCK_STREAM, mask=0xF)
    if local_sockets:
        rules.allow("socket", args=[equals(0, socket.AF_UNIX), is_stream])
    allowed_families = (socket.AF_INET, socket.AF_INET6) if network else ()
    is_other_family = [ArgCmp(0, CmpOp.NE, family) for family in allowed_families]
    intercept(["socket"], errno.EACCES, *is_other_family)
    rules.allow("socketpair", args=[is_stream])  # asyncio needs one
    intercept(["socketpair"], errno.EACCES)
    for family in b"fX":  # the ioctls that set a file's flags need no write access
        intercept(["ioctl"], errno.EPERM, equals(1, 0x40000000 | family << 8, mask=0x4000FF00))
    if abi_version() < SIGNAL_ABI:
        for command in (F_SETOWN, F_SETOWN_EX):
            intercept(["fcntl"], errno.EPERM, equals(1, command))
    for name in SYSTEM_CALLS:  # the first rule that fits a call decides it
        rules.allow(name)
    return rules


def process_rules(network: bool) -> Filter:
    """Build the filter that keeps a shell's processes in one group, and pauses some calls."""
    rules = Filter(default=Action.ALLOW, flags=FilterFlag.NEW_LISTENER)
    refused = [*LEAVING_THE_GROUP, "setns"]
    if abi_version() < SIGNAL_ABI:  # this Landlock cannot keep signals inside the sandbox
        refused += SIGNALS
    for name in existing(refused):
        rules.errno(name, errno.EPERM)
    for name in existing(FORKS):
        rules.notify(name)
    if not network:
        rules.notify("connect")
    rules.program  # noqa: B018  (compiled once here, not in every child)
    return rules


def existing(names: Sequence[str]) -> list[str]:
    """Keep only the system calls that this processor architecture has."""
    return [name for name in names if name in SYSTEM_CALLS]
