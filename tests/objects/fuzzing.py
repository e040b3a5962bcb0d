"""A fuzzer for a keeper's replies, which reach every part of the decoder.

The test suite runs a few hundred seeded rounds. For more, guided by coverage, install atheris:
python -m tests.objects.fuzzing SECONDS
"""

import collections
import contextlib
import random
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from types import FunctionType

import msgspec
import numpy as np
import pandas as pd

from autograder.exercise.describing import listing
from autograder.objects.keeper import Keeper
from autograder.objects.link import Link, Terms
from autograder.objects.sending import Name
from autograder.objects.steps import CALL, Done
from autograder.values.compare import expect
from autograder.values.failures import Failure, Stopped
from autograder.values.reading import floats
from autograder.values.verdicts import Hold, Wrong
from tests.fuzzing import STEPS, VALUES, mutate_bytes, mutate_tree

TABLE = pd.DataFrame(
    {
        "when": pd.date_range("2027-01-01", periods=2, tz="Europe/Berlin"),
        "band": pd.cut([1, 9], [0, 5, 10]),
        "month": pd.period_range("2027-01", periods=2, freq="M"),
        "count": pd.array([1, None], "Int32"),
        "name": ["a", None],
    },
    pd.date_range("2027-01-01", periods=2),
)
LARGE = np.arange(1200.0)
OUTPUTS = [*VALUES, TABLE, LARGE, pd.Series(LARGE), iter([]), [len, Path], bytes(5000)]
OUTPUTS.append(collections.namedtuple("Pair", "a b")(1, 2))
EXTRAS = [
    *STEPS,
    "..",
    "/",
    "<f8",
    "|O",
    "category",
    "str",
    "__len__",
    "numpy:ndarray",
    {"shared": 0},
]


def arguments_in(folder):
    return [[1, [2]], {"a": 1}, {3}, np.ones(2), pd.DataFrame({"a": [1]}), folder / "out"]


def honest_reply(output, folder):
    def answer(items, names, members, array, table, path):
        items[1].append(names)
        names["b"], array[0], table["b"] = items[1], 5, 2
        members.add(4)
        path.write_text("text")
        return path if output is None else output

    keeper, replies = Keeper({"f": answer}, lambda error: Failure("Error", str(error))), []

    def send(step, buffers, _):
        replies.append(keeper.take(step, list(map(bytearray, buffers))))
        return replies[-1]

    Link("f", send, Terms(folder=folder)).take(CALL, [Name("f"), *arguments_in(folder)])
    keeper.cleanups.close()
    (folder / "out").unlink()
    return replies[0].data


def seeds():
    with tempfile.TemporaryDirectory() as folder:
        return [honest_reply(output, Path(folder)) for output in [*OUTPUTS, None]]


def mutated(data, rng):
    try:
        flat = [msgspec.msgpack.decode(data)]
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return mutate_bytes(rng, data + b"\0")
    mutate_tree(rng, flat, EXTRAS)
    return mutate_bytes(rng, msgspec.msgpack.encode(flat[0] if flat else None))


def try_reply(data, top):
    """A reply is refused, or can be shown and compared. The test's own data is left as it was."""
    folder = Path(tempfile.mkdtemp(dir=top), "tmp_path")
    folder.mkdir()
    done = Done(data, [bytearray(LARGE.tobytes()) for _ in range(2)])
    link, arguments = (
        Link("f", lambda *_: done, Terms(folder=folder, most_steps=20)),
        arguments_in(folder),
    )
    with warnings.catch_warnings(action="ignore"):
        event = link.take(CALL, [Name("f"), *arguments])
        for want in (TABLE, LARGE, pd.Series(LARGE), [1, 2], {"a": 1}, 0.5):
            with contextlib.suppress(Wrong, Hold, Stopped):
                expect(event.output, want)
        with contextlib.suppress(Wrong, Hold, Stopped):
            floats(event.output, (None,))
        assert listing("", link.events)
        link.close()
    assert repr(arguments) == repr(arguments_in(folder))
    assert list(folder.parent.iterdir()) == [folder]
    shutil.rmtree(folder.parent)
    return "refused" if event.failure else "accepted"


def fuzz(seconds):
    import atheris

    for name, module in list(sys.modules.items()):
        if name.startswith(("autograder.values", "autograder.objects")):
            for value in vars(module).values():
                for each in vars(value).values() if isinstance(value, type) else [value]:
                    if getattr(each, "__module__", "") == name and isinstance(each, FunctionType):
                        atheris.instrument_func(each)
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as top:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup(
            ["fuzz", corpus, f"-max_total_time={seconds}", "-timeout=10", "-max_len=20000"],
            lambda data: try_reply(data, top),
            custom_mutator=lambda data, size, seed: mutated(data, random.Random(seed))[:size],
        )
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(int(sys.argv[1]))
