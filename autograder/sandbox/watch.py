"""Enforce a running submission's limits on time, memory, processes and disk, from outside."""

import contextlib
import errno
import os
import shutil
import time
from pathlib import Path

import psutil

from autograder.course import Limits
from autograder.sandbox.folder import size_of
from autograder.values.failures import Stopped

TICK = 0.1
MAX_PROCESSES = 32
MAX_THREADS = 256
MEGABYTE = 2**20
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class TooMany(Stopped):
    """The limit on processes or threads was passed. A course cannot set that limit."""


class Watch:
    def __init__(self, group: int, folders: dict[Path, set[str]], limits: Limits) -> None:
        self.group = group
        self.folders = folders  # each with the names in it that are not the submission's
        self.limits = limits
        self.disk_limit = self.bytes_on_disk() + limits.disk_mb * MEGABYTE
        self.restart()

    def restart(self) -> None:
        """Reset the clocks, since the time limits apply to each request separately."""
        self.next_tick = time.monotonic() + TICK
        self.cpu_at_start: float | None = None
        self.asleep = 0.0

    def processes(self) -> list[psutil.Process]:
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.group:
                    found.append(psutil.Process(pid))
        return found

    def tick(self, is_ready: bool = False) -> None:
        """Check every limit, at most once a TICK, and raise Stopped if one is passed.

        Time spent waiting for a busy processor counts towards neither time limit. Nor is a shell
        asleep if it `is_ready`, and so is waiting for the grader.
        """
        if time.monotonic() < self.next_tick:
            return
        cpu, is_busy = self.measure()
        if self.cpu_at_start is None:
            self.cpu_at_start = cpu - TICK
        if not (is_busy or is_ready):
            self.asleep += TICK
        if cpu - self.cpu_at_start > self.limits.cpu_seconds:
            limit = f"the time limit of {self.limits.cpu_seconds:g} s"
            raise Stopped(f"ran past {limit}: an endless loop, or too slow")
        if self.asleep > self.limits.wall_seconds:
            raise Stopped(f"slept or waited past the time limit of {self.limits.wall_seconds:g} s")
        self.next_tick = time.monotonic() + TICK

    def measure(self) -> tuple[float, bool]:
        """Check the limits on processes, memory and disk.

        Returns the CPU seconds used so far, and whether any process is running or ready to run.
        """
        processes = self.processes()
        cpu = 0.0
        memory = threads = deleted = 0
        is_busy = is_alive = False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                status = process.status()
                is_alive |= process.pid == self.group and status != psutil.STATUS_ZOMBIE
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                threads += process.num_threads()
                deleted += deleted_bytes(process.pid)
                is_busy = is_busy or status in BUSY or has_busy_thread(process)
        if not is_alive:
            raise ConnectionError("the shell has died")
        if len(processes) > MAX_PROCESSES or threads > MAX_THREADS:
            raise TooMany(f"started more than {MAX_PROCESSES} processes or {MAX_THREADS} threads")
        allowed = (2 * self.limits.memory_mb + len(processes) * 100) * MEGABYTE  # shell and probe
        # The quick count has the pages that forks share once for each fork.
        if memory > allowed and sum(map(share_of_memory, processes)) > allowed:
            raise self.out_of_memory()
        self.check_disk(deleted)
        return cpu, is_busy

    def out_of_memory(self) -> Stopped:
        return Stopped(f"used more than the memory limit of {self.limits.memory_mb} MB")

    def bytes_on_disk(self) -> float:
        return sum(size_of(folder, skip) for folder, skip in self.folders.items())

    def check_disk(self, deleted: int = 0) -> None:
        if self.bytes_on_disk() + deleted >= self.disk_limit:
            limit = f"the disk limit of {self.limits.disk_mb} MB"
            raise Stopped(f"wrote more than {limit}, or folders that cannot be measured")
        folder = next(iter(self.folders))  # they are all on one disk
        if shutil.disk_usage(folder).free < MEGABYTE:
            raise OSError(errno.ENOSPC, "The grader's disk is full", str(folder))


def has_busy_thread(process: psutil.Process) -> bool:
    """Whether any thread is running or ready to run. A process's status is its first thread's."""
    if not psutil.LINUX:
        return False
    return any(psutil.Process(thread.id).status() in BUSY for thread in process.threads())


def share_of_memory(process: psutil.Process) -> int:
    """Measure a process's memory, with each shared page divided among those that share it."""
    with contextlib.suppress(psutil.Error, AttributeError):  # only Linux has `pss`
        return process.memory_full_info().pss
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def deleted_bytes(pid: int) -> int:
    """Total the size of a process's open but deleted files, which still take up disk."""
    total = 0
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for status in (descriptor.stat() for descriptor in descriptors):
            if status.st_nlink == 0:
                total += status.st_size
    return total
