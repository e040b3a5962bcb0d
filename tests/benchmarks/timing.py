"""The wall time and peak memory of a command, with every process that it starts."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from typing import NamedTuple

import psutil

from tests.support import BIN


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def memory_of(pid):
    """Proportional set sizes, so that pages shared by forks count once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 2**20


def timed(command, *arguments, cwd, says=""):
    samples, finished = [0], threading.Event()
    with tempfile.TemporaryFile() as log:
        os.sync()  # or the files that were made for it would be written out on its time
        began = time.perf_counter()
        process = subprocess.Popen(
            [BIN / command, *map(str, arguments)], cwd=cwd, stdout=log, stderr=log
        )

        def sample():
            while not finished.wait(0.5):
                samples.append(memory_of(process.pid))

        threading.Thread(target=sample, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - began
        finished.set()
        log.seek(0)
        said = log.read().decode()
        assert status == 0 and says in said, said[-3000:]
    return Cost(seconds, max(samples))


def median(measure, repeats=3):
    return sorted(measure() for _ in range(repeats))[repeats // 2]
