"""Inside the sandbox: adapt Python and its libraries, so that they work within its rules."""

import _multiprocessing
import contextlib
import ctypes
import getpass
import importlib
import mmap
import os
import random
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import numpy.random

from autograder.sandbox.messages import PROCESSORS

SEMAPHORE_BYTES = 128  # more than any C library's sem_t
SemLock: Any = _multiprocessing.SemLock


def adapt_to_the_sandbox() -> None:
    # A pool of one process for each of a big machine's cores would pass the limit on processes.
    os.cpu_count = lambda: PROCESSORS
    os.getlogin = getpass.getuser  # there is no terminal to ask


def do_without_namespaces() -> None:
    """Keep scikit-learn and forked pools working where /proc and /dev/shm are refused."""
    _multiprocessing.SemLock = InheritedSemLock
    heap: Any = importlib.import_module("multiprocessing.heap")
    heap.Arena._dir_candidates = []  # a Value or an Array then lies in TMPDIR
    with contextlib.suppress(ImportError):
        # It then asks the C library, not /proc/self/maps, which libraries are loaded.
        vars(importlib.import_module("threadpoolctl"))["_HAS_PROCFS"] = False


class InheritedSemLock(SemLock):  # type: ignore[misc]
    """multiprocessing's semaphore, in memory that forks share, where it would use /dev/shm."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        if not unlink:  # a spawned process must be able to open it by name
            return SemLock(kind, value, maxvalue, name, unlink)
        memory = mmap.mmap(-1, SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), True, value)
        lock = cls._rebuild(address, kind, maxvalue, None)
        lock.memory = memory
        return lock


class TorchSeeder:
    """Seeds torch as soon as a notebook has imported it."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "torch" or not (spec := PathFinder.find_spec(name)):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_seed(module: Any) -> None:
            load(module)
            with contextlib.suppress(AttributeError):  # it is a student's own torch.py
                module.manual_seed(0)

        loader.exec_module = load_and_seed
        return spec


def fix_random_numbers() -> None:
    """Make every run of a notebook draw the same numbers, and each of its forks different ones."""
    for_numpy, for_forks = random.Random(0), random.Random(0)

    def reseed() -> None:
        seed = for_forks.random()
        for generator in (random, for_numpy, for_forks):
            generator.seed(seed)

    numpy.random.seed(0)
    numpy.random.bit_generator.randbits = for_numpy.getrandbits  # type: ignore[attr-defined]
    random.seed(0)
    sys.meta_path.insert(0, TorchSeeder())
    os.register_at_fork(after_in_parent=for_forks.random, after_in_child=reseed)
