"""The small edits that might mend a function: those that undo a common mistake."""

import ast
import contextlib
import copy
from collections.abc import Iterator
from itertools import permutations
from typing import Any, NamedTuple

from autograder.notebook.code import read_by
from autograder.practice.sources import locals_in

# Edits are tried in this order, so that a mistake is undone where it is, and not made up for later.
SWAP, REMOVE, RENAME, ADD, MULTIPLY, MULTIPLY_A_NAME = range(6)

MOST_SHUFFLED = 4
COMPARISONS = [(ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq), (ast.In, ast.NotIn)]
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.MatMult)
RELATIVES = [
    ("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"), ("any", "all"), ("sum", "mean"),
    ("std", "var"), ("floor", "ceil"), ("int", "round", "float"), ("append", "extend"),
    ("zeros", "ones"), ("zeros_like", "ones_like"), ("comb", "perm"), ("dot", "outer"),
]  # fmt: skip
# Each is an expression, with E for the one that is there now.
WRAPPERS = ("E + 1", "E - 1", "-E", "E.T", "abs(E)", "E * 2", "E / 2", "E ** 2", "E ** 0.5")
SEQUENCE_WRAPPERS = ("E[::-1]", "E[:-1]", "E[1:]", "list(E)", "sorted(E)", "len(E)")
ENTRY_WRAPPERS = ("E[0]", "E[1]", "E[-1]")
WITH_A_NAME = ("E * N", "E / N", "E + N", "E - N", "E / len(N)", "E * len(N)")
Changes = Iterator[tuple[int, Any]]


class Edit(NamedTuple):
    """A new value for one field of one node."""

    rank: int
    line: int
    node: ast.AST
    field: str
    value: Any

    @contextlib.contextmanager
    def made(self) -> Iterator[None]:
        before = getattr(self.node, self.field)
        setattr(self.node, self.field, self.value)
        try:
            yield
        finally:
            setattr(self.node, self.field, before)


def edits_of(definition: ast.FunctionDef) -> Iterator[Edit]:
    names = sorted(locals_in(definition))
    statements = (node for top in definition.body for node in ast.walk(top))
    for node in (definition, *statements):
        for field, child in ast.iter_fields(node):
            if isinstance(child, list) and child and isinstance(child[0], ast.stmt):
                yield from block_edits(node, field, child)
            elif field != "func" and node is not definition:
                yield from field_edits(node, field, child, names)
        if isinstance(node, ast.AugAssign):
            yield from (Edit(SWAP, node.lineno, node, "op", kind()) for kind in OPERATORS)


def field_edits(node: ast.AST, field: str, child: Any, names: list[str]) -> Iterator[Edit]:
    items = child if isinstance(child, list) else [child]
    for index, item in enumerate(items):
        if isinstance(item, ast.expr) and not isinstance(getattr(item, "ctx", None), ast.Store):
            for rank, new in replacements(item, names):
                ast.fix_missing_locations(ast.copy_location(new, item))
                value = [*items[:index], new, *items[index + 1 :]] if items is child else new
                yield Edit(rank, item.lineno, node, field, value)
        elif isinstance(item, ast.Name):  # the result is stored under the wrong name
            for name in names:
                value = [*items[:index], changed(item, id=name), *items[index + 1 :]]
                yield Edit(RENAME, item.lineno, node, field, value if items is child else value[0])
    if field in ("elts", "args") and isinstance(child, list) and 1 < len(child) <= MOST_SHUFFLED:
        for order in list(permutations(child))[1:]:
            yield Edit(SWAP, child[0].lineno, node, field, list(order))


def block_edits(node: ast.AST, field: str, block: list[ast.stmt]) -> Iterator[Edit]:
    """Remove a statement, change a jump, or move a statement into or out of the block above it."""
    for index, statement in enumerate(block):
        before, after, line = block[:index], block[index + 1 :], statement.lineno
        others: list[ast.stmt] = [ast.Pass()] if not hasattr(statement, "body") else []
        if isinstance(statement, ast.Break | ast.Continue | ast.Pass):
            others += [ast.Break(), ast.Continue()]
        for other in [*others, *restatements(statement)]:
            new = ast.fix_missing_locations(ast.copy_location(other, statement))
            yield Edit(REMOVE, line, node, field, [*before, new, *after])
        if isinstance(statement, ast.For | ast.While | ast.If):
            *kept, last = statement.body
            if kept:
                moved = [changed(statement, body=kept), last]
                yield Edit(REMOVE, last.lineno, node, field, [*before, *moved, *after])
            if isinstance(last, ast.If) and last.orelse:  # an `else` that belongs after the loop
                moved = [changed(statement, body=[*kept, changed(last, orelse=[])]), *last.orelse]
                yield Edit(REMOVE, last.orelse[0].lineno, node, field, [*before, *moved, *after])
            if before:
                grown = changed(statement, body=[before[-1], *statement.body])
                yield Edit(REMOVE, before[-1].lineno, node, field, [*before[:-1], grown, *after])
            if after:
                grown = changed(statement, body=[*statement.body, after[0]])
                yield Edit(REMOVE, after[0].lineno, node, field, [*before, grown, *after[1:]])
        if after and not hasattr(statement, "body"):
            yield Edit(RENAME, line, node, field, [*before, after[0], statement, *after[1:]])


def restatements(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Turn = into += and back, or keep a result that is thrown away."""
    match statement:
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield ast.AugAssign(target, ast.Add(), value)
            yield ast.AugAssign(target, ast.Mult(), value)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value)
        case ast.Expr(value):
            for name in sorted(set(map(read_by, ast.walk(value))) - {""}):
                yield ast.Assign([ast.Name(name, ast.Store())], value)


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


def replacements(node: ast.expr, names: list[str]) -> Changes:
    yield from ((SWAP, new) for new in swaps(node))
    yield from ((REMOVE, copy.copy(part)) for part in operands(node))
    if isinstance(node, ast.Name | ast.Constant) and not isinstance(getattr(node, "value", 0), str):
        for name in names:
            yield RENAME, ast.Name(name, ast.Load())
            yield ADD, filled("len(N)", node, name)
    if isinstance(node, ast.Compare | ast.BoolOp):
        yield SWAP, ast.UnaryOp(ast.Not(), node)
    elif isinstance(node, ast.Name | ast.BinOp | ast.Call | ast.Subscript | ast.Attribute):
        yield from (
            (ADD, filled(form, node)) for form in (*WRAPPERS, *SEQUENCE_WRAPPERS, *ENTRY_WRAPPERS)
        )
        rank = MULTIPLY_A_NAME if isinstance(node, ast.Name) else MULTIPLY
        yield from ((rank, filled(form, node, name)) for form in WITH_A_NAME for name in names)
    if isinstance(node, ast.Name):
        yield from ((RENAME, ast.Constant(number)) for number in (0, 1))


def swaps(node: ast.expr) -> Iterator[ast.expr]:
    """Change an operator, a constant or a function's name for one that is like it."""
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                kinds = next((kinds for kinds in COMPARISONS if isinstance(op, kinds)), ())
                for kind in kinds:
                    yield changed(node, ops=[*ops[:at], kind(), *ops[at + 1 :]])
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
            yield from map(ast.Constant, sorted(numbers - {number}))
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
        case ast.BoolOp(_, values) | ast.Call(_, values):
            return values
    return []


def filled(form: str, node: ast.expr, name: str = "") -> ast.expr:
    """Parse one of the forms above, with a node for its E and a name for its N."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, found: ast.Name) -> ast.expr:
            return {"E": node, "N": ast.Name(name, ast.Load())}.get(found.id, found)

    new: ast.expr = Fill().visit(ast.parse(form, mode="eval").body)
    return new
