"""The small edits that might mend a function: those that undo a common mistake."""

import ast
import contextlib
import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import permutations
from typing import Any, NamedTuple

from autograder.notebook.code import read_by
from autograder.practice.sources import locals_in

# Edits are tried in this order, so that a mistake is undone where it is, and not made up for later.
SWAP, REMOVE, RENAME, ADD, REPEATED, MULTIPLY, MULTIPLY_A_NAME = range(7)

MOST_SHUFFLED = 4
MOST_REPEATS = 3
COMPARISONS = [(ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq), (ast.In, ast.NotIn)]
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.MatMult)
RELATIVES = [
    ("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"), ("any", "all"), ("sum", "mean"),
    ("std", "var"), ("floor", "ceil"), ("int", "round", "float"), ("append", "extend"),
    ("zeros", "ones"), ("zeros_like", "ones_like"), ("comb", "perm"), ("dot", "outer"),
    ("exp", "log"), ("erf", "erfc"), ("hstack", "vstack"), ("list", "tuple", "set"),
]  # fmt: skip
# Each is an expression, with E for the one that is there now, and N for a local name.
WRAPPERS = (
    *("E + 1", "E - 1", "-E", "E.T", "abs(E)", "E * 2", "E / 2", "E ** 2", "E ** 0.5", "1 / E"),
    *("E[::-1]", "E[:-1]", "E[1:]", "list(E)", "tuple(E)", "sorted(E)", "len(E)", "sum(E)"),
    *("E[0]", "E[1]", "E[-1]", "E[:, None]", "E > 0", "E * (E > 0)"),
)
WITH_A_NAME = ("E * N", "E / N", "E + N", "E - N", "N @ E", "E / len(N)", "E * len(N)")
WRAPPED = (ast.Name, ast.BinOp, ast.Call, ast.Subscript, ast.Attribute, ast.ListComp)


class Change(NamedTuple):
    """A new value for one field of one node. Most are never tried, so it is made on demand."""

    line: int
    node: ast.AST
    field: str
    place: int | None  # its place in the field, if that is a list
    make: Callable[[], Any]

    @property
    def old(self) -> Any:
        value = getattr(self.node, self.field)
        return value if self.place is None else value[self.place]

    @contextlib.contextmanager
    def made(self) -> Iterator[None]:
        before, value = getattr(self.node, self.field), self.make()
        if isinstance(value, ast.expr):
            ast.fix_missing_locations(ast.copy_location(value, self.old))
        if self.place is not None:
            value = [*before[: self.place], value, *before[self.place + 1 :]]
        setattr(self.node, self.field, value)
        try:
            yield
        finally:
            setattr(self.node, self.field, before)


class Edit(NamedTuple):
    """One change, or the same one in each place where a mistake was repeated."""

    rank: int
    changes: list[Change]
    is_plain: bool = False  # it swaps or removes something, and adds nothing
    kinds: tuple[object, ...] = ()  # edits that share one of these are the same, in other places

    @contextlib.contextmanager
    def made(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for change in self.changes:
                stack.enter_context(change.made())
            yield


def setting(rank: int, line: int, node: ast.AST, field: str, value: Any) -> Edit:
    return Edit(rank, [Change(line, node, field, None, lambda: value)], rank <= REMOVE)


def edits_of(definition: ast.FunctionDef) -> list[Edit]:
    """List a function's edits, the likeliest first."""
    edits = list(single_edits(definition))
    alike: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        for kind in edit.kinds:
            alike[kind].append(edit)
    repeated = [
        Edit(REPEATED, [edit.changes[0] for edit in same], same[0].is_plain)
        for same in alike.values()
        if 1 < len(same) <= MOST_REPEATS
    ]
    return sorted([*edits, *repeated], key=lambda edit: edit.rank)


def single_edits(definition: ast.FunctionDef) -> Iterator[Edit]:
    names = sorted(locals_in(definition))
    statements = (node for top in definition.body for node in ast.walk(top))
    for node in (definition, *statements):
        for field, child in ast.iter_fields(node):
            if isinstance(child, list) and child and isinstance(child[0], ast.stmt):
                yield from block_edits(node, field, child)
            elif field != "func" and node is not definition:
                yield from field_edits(node, field, child, names)
        if isinstance(node, ast.AugAssign):
            for kind in OPERATORS:
                edit = setting(SWAP, node.lineno, node, "op", kind())
                yield edit._replace(kinds=((type(node.op), kind),))
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.UnaryOp):  # =- for -=
            mended = ast.BinOp(parsed(ast.unparse(node.targets[0])), ast.Sub(), node.value.operand)
            yield setting(SWAP, node.lineno, node, "value", mended)._replace(kinds=("=-",))


def field_edits(node: ast.AST, field: str, child: Any, names: list[str]) -> Iterator[Edit]:
    for index, item in enumerate(child) if isinstance(child, list) else [(None, child)]:
        if not isinstance(item, ast.expr):
            continue
        change = partial(Change, item.lineno, node, field, index)
        if not isinstance(getattr(item, "ctx", None), ast.Store):
            text, shape = ast.dump(item), shape_of(item)
            for place, (rank, make) in enumerate(replacements(item, names)):
                kinds: list[object] = [(text, place)] if rank <= ADD else []
                kinds += [(shape, place)] if rank == SWAP else []
                yield Edit(rank, [change(make)], rank <= REMOVE, tuple(kinds))
        elif isinstance(item, ast.Name):  # the result is stored under the wrong name
            yield from (Edit(RENAME, [change(partial(changed, item, id=name))]) for name in names)
    if field in ("elts", "args") and isinstance(child, list) and 1 < len(child) <= MOST_SHUFFLED:
        for order in list(permutations(child))[1:]:
            yield setting(SWAP, child[0].lineno, node, field, list(order))


def shape_of(node: ast.expr) -> object:
    """What two expressions share if the same swap could mend both: their operators."""
    operators = [getattr(node, "op", None), *getattr(node, "ops", ())]
    return type(node), *map(type, operators), isinstance(node, ast.Call) and ast.dump(node.func)


def block_edits(node: ast.AST, field: str, block: list[ast.stmt]) -> Iterator[Edit]:
    """Remove a statement, change a jump, or move a statement into or out of the block above it."""
    for index, statement in enumerate(block):
        before, after, line = block[:index], block[index + 1 :], statement.lineno
        others: list[ast.stmt] = [ast.Pass()] if not hasattr(statement, "body") else []
        if isinstance(statement, ast.Break | ast.Continue | ast.Pass):
            others += [ast.Break(), ast.Continue()]
        for other in [*others, *restatements(statement)]:
            new = ast.fix_missing_locations(ast.copy_location(other, statement))
            yield setting(REMOVE, line, node, field, [*before, new, *after])
        if isinstance(statement, ast.For | ast.While | ast.If):
            *kept, last = statement.body
            if kept:
                moved = [changed(statement, body=kept), last]
                yield setting(REMOVE, last.lineno, node, field, [*before, *moved, *after])
            if isinstance(last, ast.If) and last.orelse:  # an `else` that belongs after the loop
                moved = [changed(statement, body=[*kept, changed(last, orelse=[])]), *last.orelse]
                yield setting(REMOVE, last.orelse[0].lineno, node, field, [*before, *moved, *after])
            if before:
                grown = changed(statement, body=[before[-1], *statement.body])
                yield setting(REMOVE, before[-1].lineno, node, field, [*before[:-1], grown, *after])
            if after:
                grown = changed(statement, body=[*statement.body, after[0]])
                yield setting(REMOVE, after[0].lineno, node, field, [*before, grown, *after[1:]])
        if after and not hasattr(statement, "body"):
            yield setting(RENAME, line, node, field, [*before, after[0], statement, *after[1:]])


def restatements(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Turn = into += and back, or keep a result that is thrown away or is not carried on."""
    match statement:
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield ast.AugAssign(target, ast.Add(), value)
            yield ast.AugAssign(target, ast.Mult(), value)
            for name in names_read(value) if isinstance(value, ast.Call) else ():
                yield ast.Assign([target, ast.Name(name, ast.Store())], value)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value)
        case ast.Expr(value):
            yield from (
                ast.Assign([ast.Name(name, ast.Store())], value) for name in names_read(value)
            )


def names_read(node: ast.expr) -> list[str]:
    return sorted(set(map(read_by, ast.walk(node))) - {""})


def bracket_moves(node: ast.expr) -> Iterator[ast.expr]:
    """Move a bracket: between f(a) + b and f(a + b), or from a.f() + b to (a + b).f()."""
    match node:
        case ast.BinOp(ast.Call(args=[*others, last]) as call):
            yield changed(call, args=[*others, changed(node, left=last)])
        case ast.BinOp(ast.Call(ast.Attribute(inner) as method) as call):
            yield changed(call, func=changed(method, value=changed(node, left=inner)))
        case ast.Call(args=[*others, ast.BinOp(left) as last]):
            yield changed(last, left=changed(node, args=[*others, left]))


def changed(node: Any, **fields: Any) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def replacements(node: ast.expr, names: list[str]) -> Iterator[tuple[int, Callable[[], Any]]]:
    """Yield the rank of each expression that could take this one's place, and a way to make it."""
    yield from ((SWAP, partial(copy.copy, new)) for new in swaps(node))
    yield from ((REMOVE, partial(copy.copy, part)) for part in operands(node))
    if isinstance(node, ast.Name | ast.Constant) and not isinstance(getattr(node, "value", 0), str):
        for name in names:
            yield RENAME, partial(filled, "N", node, name)
            yield ADD, partial(filled, "len(N)", node, name)
    if isinstance(node, ast.Compare | ast.BoolOp):
        yield SWAP, partial(filled, "not E", node)
    elif isinstance(node, WRAPPED):
        yield from ((ADD, partial(filled, form, node)) for form in WRAPPERS)
        rank = MULTIPLY_A_NAME if isinstance(node, ast.Name) else MULTIPLY
        for form in WITH_A_NAME:
            yield from ((rank, partial(filled, form, node, name)) for name in names)
    if isinstance(node, ast.Name):
        yield from ((RENAME, partial(ast.Constant, number)) for number in (0, 1))


def swaps(node: ast.expr) -> Iterator[ast.expr]:
    """Change an operator, a constant or a function's name for one that is like it."""
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                kinds = next((kinds for kinds in COMPARISONS if isinstance(op, kinds)), ())
                for kind in kinds:
                    yield changed(node, ops=[*ops[:at], kind(), *ops[at + 1 :]])
            if len(ops) == 2:  # a chain, where brackets were meant
                first = changed(node, ops=ops[:1], comparators=node.comparators[:1])
                yield ast.Compare(first, ops[1:], node.comparators[1:])
        case ast.BoolOp(op):
            yield changed(node, op=ast.Or() if isinstance(op, ast.And) else ast.And())
        case ast.BinOp(left, op, right):
            yield from (changed(node, op=kind()) for kind in OPERATORS)
            if isinstance(right, ast.Constant) and right.value in (2, 3, 0.5):
                yield changed(node, op=ast.Pow())
            yield ast.Tuple([left, right], ast.Load())
            if not isinstance(op, ast.Pow):
                yield changed(node, left=right, right=left)
            if isinstance(right, ast.BinOp):  # brackets in the other place
                yield changed(right, left=changed(node, right=right.left))
            if isinstance(left, ast.BinOp):
                yield changed(left, right=changed(node, left=left.right))
        case ast.Constant(bool(truth)):
            yield from map(ast.Constant, (not truth, 0))
        case ast.Constant(int(number) | float(number)):
            numbers = {number + 1, number - 1, -number, 0, 1, 2, 0.5, number * 10, number / 10}
            numbers |= {abs(number) ** 0.5, 1 - number}
            yield from map(ast.Constant, sorted(numbers - {number}))
        case ast.Slice(lower, upper):
            yield from (changed(node, lower=None), changed(node, upper=None))
            yield changed(node, lower=upper, upper=lower)
        case ast.Constant(None | str()):
            yield ast.Constant(0)
        case ast.Call(ast.Name(name) as function):
            yield from (changed(node, func=changed(function, id=new)) for new in like(name))
        case ast.Call(ast.Attribute(attr=name) as function):
            yield from (changed(node, func=changed(function, attr=new)) for new in like(name))
    if isinstance(node, ast.Call) and node.keywords:
        yield changed(node, keywords=node.keywords[:-1])
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        for axis in (0, 1):
            yield changed(node, keywords=[ast.keyword("axis", ast.Constant(axis))])
    yield from bracket_moves(node)


def like(name: str) -> list[str]:
    return [other for names in RELATIVES if name in names for other in names if other != name]


def operands(node: ast.expr) -> list[ast.expr]:
    """The parts that could stand alone in an expression's place."""
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(_, inner) | ast.Attribute(inner) | ast.Subscript(inner):
            return [inner]
        case ast.Call(ast.Attribute(inner), values):
            return [*values, inner]
        case ast.BoolOp(_, values) | ast.Call(_, values):
            return values
        case ast.IfExp(_, one, other):
            return [one, other]
        case ast.List([only]):
            return [only]
    return []


def filled(form: str, node: ast.expr, name: str = "") -> Any:
    """Make one of the forms above, with a node for its E and a name for its N."""

    def fill(part: Any) -> Any:
        match part:
            case ast.Name("E"):
                return node
            case ast.Name("N"):
                return ast.Name(name, ast.Load())
            case ast.expr():
                return type(part)(*(fill(getattr(part, field)) for field in part._fields))
        return list(map(fill, part)) if isinstance(part, list) else part

    return fill(parsed(form))


@cache
def parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
