"""The walls: Landlock for files and signals, seccomp for the rest, and no capabilities."""

import ctypes
import errno
import os
import socket

from landlockpy import AccessFS, AccessNet, Ruleset, Scope, abi_version
from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag
from seccompy.syscalls import AARCH64_SYSCALLS, X86_64_SYSCALLS

OLDEST_ABI = 3  # Linux 6.2: before it, Landlock lets any file be truncated
SIGNAL_ABI = 6  # Linux 6.12

READ = AccessFS.READ_FILE | AccessFS.EXECUTE
# No links, pipes or devices: the trusted side reads this folder afterwards.
WRITE = READ | AccessFS.READ_DIR | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.REFER
WRITE |= AccessFS.MAKE_DIR | AccessFS.MAKE_REG | AccessFS.REMOVE_DIR | AccessFS.REMOVE_FILE

REFUSED = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd perf_event_open bpf userfaultfd
    io_uring_setup unshare setns keyctl add_key request_key syslog
    shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
    memfd_create memfd_secret fallocate inotify_init inotify_init1 fanotify_init
    setpriority ioprio_set sched_setscheduler sched_setparam sched_setattr migrate_pages move_pages
    chown fchown lchown fchownat file_setattr setxattr lsetxattr fsetxattr setxattrat
    removexattr lremovexattr fremovexattr removexattrat
"""
# Landlock does not cover these. They report success and do nothing, so shutil.copy still works.
IGNORED = "chmod fchmod fchmodat fchmodat2 utime utimes utimensat futimesat"
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
ONLY_ON_ITSELF = "prlimit64 sched_setaffinity"
LEAVING_THE_GROUP = "setsid setpgid "
FORKS = "clone clone3 fork vfork"
SYSTEM_CALLS = {"x86_64": X86_64_SYSCALLS, "aarch64": AARCH64_SYSCALLS}.get(os.uname().machine, {})

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_CHILD_SUBREAPER = 36
CAPABILITY_VERSION_3 = 0x20080522
F_SETOWN, F_SETOWN_EX = 8, 15
LOW_WORD = 0xFFFFFFFF


class Walls:
    """Built once by the fork server, and entered by each of its children."""

    def __init__(self, readable: list[str], writable: str, network: bool) -> None:
        if abi_version() < OLDEST_ABI:
            raise OSError("this kernel's Landlock is older than Linux 6.2's")
        self.files = file_rules(readable, writable, network)
        self.processes = process_rules()
        system_call_rules(network).load()  # the server can live with these, and children inherit
        # Orphans become this process's children, so it can be sure that they are gone.
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def enter(self) -> int:
        """Confine this process for good. Returns the descriptor on which its forks ask leave."""
        header, nothing = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
        if LIBC.capset(header, nothing):
            raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")
        self.files.restrict()
        self.files.close()
        listener = self.processes.load()
        assert listener is not None
        with listener:
            return os.dup(listener.fileno())


def file_rules(readable: list[str], writable: str, network: bool) -> Ruleset:
    rules = Ruleset(
        handled_net=AccessNet.NONE if network else None,
        scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET,
    )
    for path in readable:
        rules.allow_path(path, READ | AccessFS.READ_DIR if os.path.isdir(path) else READ)
    rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
    rules.allow_path(writable, WRITE)
    return rules


def system_call_rules(network: bool) -> Filter:
    """Calls with no name here, such as those of another ABI or a newer kernel, do not exist."""
    rules = Filter(default=int(Action.ERRNO) | errno.ENOSYS)

    def answer(names: str, error: int, *conditions: ArgCmp) -> None:
        for name in existing(names):
            rules.errno(name, error, args=list(conditions))

    def equals(index: int, value: int, mask: int = LOW_WORD) -> ArgCmp:
        return ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)

    answer(REFUSED, errno.EPERM)
    answer(IGNORED, 0)
    answer(ONLY_ON_ITSELF, errno.EPERM, ArgCmp(0, CmpOp.NE, 0))
    internet = [ArgCmp(0, CmpOp.NE, family) for family in (socket.AF_INET, socket.AF_INET6)]
    answer("socket", errno.EACCES, *internet * network)
    # asyncio needs a stream pair. A datagram pair could write to any local socket.
    rules.allow("socketpair", args=[equals(1, socket.SOCK_STREAM, mask=0xF)])
    answer("socketpair", errno.EACCES)
    for family in b"fX":  # the ioctls that set a file's flags need no write access
        answer("ioctl", errno.EPERM, equals(1, 0x40000000 | family << 8, mask=0x4000FF00))
    if abi_version() < SIGNAL_ABI:
        for command in (F_SETOWN, F_SETOWN_EX):
            answer("fcntl", errno.EPERM, equals(1, command))
    for name in SYSTEM_CALLS:  # the first rule that fits a call decides it
        rules.allow(name)
    return rules


def process_rules() -> Filter:
    """A shell's processes stay in one group, and ask before they multiply."""
    rules = Filter(default=Action.ALLOW, flags=FilterFlag.NEW_LISTENER)
    for name in existing(LEAVING_THE_GROUP + SIGNALS * (abi_version() < SIGNAL_ABI)):
        rules.errno(name, errno.EPERM)
    for name in existing(FORKS):
        rules.notify(name)
    rules.program  # noqa: B018  (compiled once here, not in every child)
    return rules


def existing(names: str) -> list[str]:
    """Not every processor has every call."""
    return [name for name in names.split() if name in SYSTEM_CALLS]
