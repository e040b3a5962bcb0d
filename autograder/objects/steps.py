"""One step that a test takes with an answer, what comes of it, and the actions that there are."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from autograder.values.arguments import call_with
from autograder.values.failures import Failure

Buffers = Sequence[bytearray | memoryview]
MAX_REPLY_ITEMS = 1_000_000
MAX_REPLY_BYTES = 8_000_000  # apart from large arrays, text and bytes, which go as buffers


class Step(Struct):
    """Do an action. Its operands follow, as a pickle and the buffers of its large arrays."""

    name: str  # the exercise's
    action: str
    is_first: bool  # of its test, so the objects of earlier tests can be dropped
    is_timed_anew: bool  # if not, it shares the time limit of the steps before it
    gives_object: bool = False  # it constructs the student's class, which may look like data


class Done(NamedTuple):
    data: bytes = b""  # the output, the arguments that changed, and the files that were written
    buffers: Buffers = ()
    failure: Failure | None = None
    out: str = ""
    err: str = ""


class Action(NamedTuple):
    do: Callable[..., Any]
    form: str  # how it reads, with a place for each operand
    is_operator: bool = False


CALL, GET, FETCH = "__call__", "__getattr__", "fetch"
SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "matmul": "@", "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def reflected(do: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda one, other: do(other, one)


# There is no == and no bool: an object could say that it equals anything.
ACTIONS = {
    FETCH: Action(lambda value: value, "{0}"),
    CALL: Action(lambda function, *arguments: call_with(function, arguments), "{0}({rest})"),
    GET: Action(getattr, "{0}.{name}"),
    "__setattr__": Action(setattr, "{0}.{name} = {2}"),
    "__getitem__": Action(operator.getitem, "{0}[{1}]"),
    "__setitem__": Action(operator.setitem, "{0}[{1}] = {2}"),
    "__delitem__": Action(operator.delitem, "del {0}[{1}]"),
    "__len__": Action(len, "len({0})"),
    "__iter__": Action(iter, "iter({0})"),
    "__next__": Action(next, "next({0})"),
    "__str__": Action(str, "str({0})"),
    "__repr__": Action(repr, "repr({0})"),
    "__contains__": Action(operator.contains, "{1} in {0}", True),
    "__neg__": Action(operator.neg, "(-{0})", True),
    "__abs__": Action(abs, "abs({0})", True),
}
for word, symbol in (SYMBOLS | ORDERS).items():
    function = getattr(operator, f"__{word}__")
    ACTIONS[f"__{word}__"] = Action(function, f"({{0}} {symbol} {{1}})", True)
    if word in SYMBOLS:
        ACTIONS[f"__r{word}__"] = Action(reflected(function), f"({{1}} {symbol} {{0}})", True)
