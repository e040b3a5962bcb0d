"""Find where an answer names something that its exercise forbids. The code is read, not run."""

import ast
import builtins
import contextlib
import io
import keyword
import tokenize
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from autograder.notebook.code import (
    FUNCTIONS,
    IMPORTS,
    bound_by,
    callables_in,
    changed_by,
    names_under,
    tree_of,
)

Dotted = tuple[str, ...]
BY_NAME = ("getattr", "__import__", "import_module")  # their last text is a name, and no string
BINDS_FOR_SURE = (ast.Assign, ast.ClassDef, *FUNCTIONS, *IMPORTS)


class Code(NamedTuple):
    """A cell or a file."""

    source: str
    is_students: bool = True
    file: str = ""


class Statement(NamedTuple):
    node: ast.stmt
    code: Code


class Mention(NamedTuple):
    parts: Dotted
    line: int
    is_own: bool = False  # whether it starts with a global name that the student defined


class Use(NamedTuple):
    word: str
    function: str
    line: int
    text: str
    file: str


def first_use(
    name: str, words: Collection[str], cells: Sequence[Code], modules: Mapping[str, Code]
) -> Use | None:
    """Find a forbidden word in the answer `name`, or in the student's code that it uses.

    `cells` have run in this order, and `modules` are the student's own files, by module name.
    """
    return next(Reading(name, words, modules).uses(Scope(cells)), None)


def definition_of(name: str, scope: list[Statement]) -> list[Statement]:
    """List the statements that give a name its last value: those that bind it, or add to it."""
    found = []
    for statement in reversed(scope):
        node = statement.node
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(receiver)))) if receiver == name:
                found.append(statement)
            case ast.Assign([ast.Attribute(ast.Name(receiver))]) if receiver == name:
                found.append(statement)
            case _ if name in changed_by(node):
                found.append(statement)
                names = names_under(node)
                is_new = name not in names.uses or not isinstance(node, ast.Assign)
                if isinstance(node, BINDS_FOR_SURE) and name in names.binds and is_new:
                    break
    return found[::-1]


def imports_under(top: ast.AST) -> Iterator[tuple[str, Dotted, int]]:
    """Yield the name that each import binds, the full name that it imports, and its line."""
    for node in ast.walk(top):
        for alias in node.names if isinstance(node, IMPORTS) else ():
            package = getattr(node, "module", None)
            full = tuple(f"{package}.{alias.name}".split(".") if package else alias.name.split("."))
            is_short = isinstance(node, ast.Import) and not alias.asname
            yield bound_by(alias), full[:1] if is_short else full, alias.lineno


def dotted(node: ast.expr) -> Dotted:
    """Return a.b.c as its parts. The first is "" if it is not a name, as in f(x).b."""
    if isinstance(node, ast.Attribute):
        return (*dotted(node.value), node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ("",)


class Scope:
    """The statements of a notebook or of one module, and the names that they import."""

    def __init__(self, cells: Sequence[Code]) -> None:
        self.statements = [Statement(n, code) for code in cells for n in tree_of(code.source).body]
        imports = [found for each in self.statements for found in imports_at_top(each)]
        self.imported = {name: full for name, full, _ in imports}
        self.stars = [full[:-1] for name, full, _ in imports if name == "*"]
        self.definitions: dict[str, list[Statement]] = {}

    def definition_of(self, name: str) -> list[Statement]:
        if name not in self.definitions:
            self.definitions[name] = definition_of(name, self.statements)
        return self.definitions[name]

    def is_own(self, name: str) -> bool:
        """Whether the student gave a global name its value, other than by importing it."""
        binding = (
            each for each in self.definition_of(name) if name in names_under(each.node).binds
        )
        return any(each.code.is_students and not any(imports_at_top(each)) for each in binding)

    def mentions(self, statement: Statement) -> Iterator[Mention]:
        """Yield the names in a statement. An imported one comes in full, and as it was typed."""
        inner = list(imports_under(statement.node))
        imported = self.imported | {name: full for name, full, _ in inner}
        outer = names_under(statement.node).uses | {name for name, _, _ in inner}
        yield from (Mention(full, line) for _, full, line in inner)
        for node in ast.walk(statement.node):
            match node:
                case ast.Call(called, [*_, ast.Constant(str(text))]) if (
                    dotted(called)[-1] in BY_NAME
                ):
                    yield Mention(tuple(text.split(".")), node.lineno)
                case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                    first, *rest = parts = dotted(node)
                    if first in outer:
                        is_own = self.is_own(first)
                        yield Mention(parts, node.lineno, is_own)
                        origins = [] if is_own else self.origins(first, imported)
                        yield from (Mention((*each, *rest), node.lineno) for each in origins)
                    elif first not in ("self", "cls") or len(rest) > 1:  # a local is no library's
                        yield Mention(("", *rest), node.lineno)

    def origins(self, name: str, imported: Mapping[str, Dotted]) -> list[Dotted]:
        if name in imported:
            return [imported[name]]
        is_known = hasattr(builtins, name) or self.definition_of(name)
        return [] if is_known else [(*star, name) for star in self.stars]


class Reading:
    def __init__(self, name: str, words: Collection[str], modules: Mapping[str, Code]) -> None:
        self.name = name
        self.words = words
        self.modules = {module: Scope([code]) for module, code in modules.items()}

    def uses(self, scope: Scope) -> Iterator[Use]:
        waiting = [(each, scope) for each in scope.definition_of(self.name)]
        if not scope.is_own(self.name) and (origin := scope.imported.get(self.name)):
            waiting = list(self.in_a_module(origin)) or waiting
        seen = set()
        while waiting:
            statement, scope = waiting.pop(0)
            if statement.node not in seen and statement.code.is_students:
                seen.add(statement.node)
                mentions = list(scope.mentions(statement))
                yield from sorted(self.uses_in(statement, mentions), key=lambda use: use.line)
                for mention in mentions:
                    waiting += self.in_a_module(mention.parts)
                    waiting += [(each, scope) for each in helpers(mention, statement, scope)]

    def in_a_module(self, parts: Dotted) -> Iterator[tuple[Statement, Scope]]:
        """Yield the definition of `module.name`, if that module is the student's."""
        if len(parts) > 1 and (module := self.modules.get(parts[0])):
            yield from ((each, module) for each in module.definition_of(parts[1]))

    def uses_in(self, statement: Statement, mentions: list[Mention]) -> Iterator[Use]:
        lines, function = statement.code.source.splitlines(), getattr(statement.node, "name", "")
        for parts, line, is_own in [*mentions, *keywords_in(statement)]:
            # The student's own `sort` is not the forbidden one, but a ban on recursion names it.
            named = ".".join(parts[1:] if is_own and parts[0] != self.name else parts)
            for word in (word for word in self.words if f".{word}." in f".{named}."):
                text = "".join(lines[line - 1 : line]).strip()[:200]
                yield Use(word, function, line, text, statement.code.file)


def helpers(mention: Mention, statement: Statement, scope: Scope) -> Iterator[Statement]:
    """Yield the statements behind one of the student's own names.

    A value may be worked out from an earlier cell's value, however that was made.
    """
    name, node = mention.parts[0], statement.node
    is_tool = isinstance(getattr(node, "value", node), (ast.ClassDef, ast.Lambda, *FUNCTIONS))
    for each in scope.definition_of(name) if mention.is_own else ():
        if is_tool or name in callables_in(each.code.source) or each.code == statement.code:
            yield each


def imports_at_top(statement: Statement) -> Iterator[tuple[str, Dotted, int]]:
    """The imports of a statement that bind global names."""
    if not isinstance(statement.node, (ast.ClassDef, *FUNCTIONS)):
        yield from imports_under(statement.node)


def keywords_in(statement: Statement) -> Iterator[Mention]:
    """Yield a statement's keywords and operators, with their lines."""
    node = statement.node
    lines = statement.code.source.splitlines(keepends=True)[node.lineno - 1 : node.end_lineno]
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO("".join(lines)).readline):
            if token.type == tokenize.OP or keyword.iskeyword(token.string):
                yield Mention((token.string,), node.lineno + token.start[0] - 1)
    for part in ast.walk(node):
        if isinstance(part, ast.comprehension):  # before Python 3.12, an f-string is one token
            yield Mention(("for",), part.iter.lineno)
