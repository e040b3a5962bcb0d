"""What a cell's code defines and uses, found without running it."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MAGIC_LINE = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
IMPORT_LINE = re.compile(r"^(?:import|from) [\w., *]+$", re.MULTILINE)
LOOKS_BOUND = re.compile(r"^(?:def +(\w+)|(\w+) *=)", re.MULTILINE)
DOCSTRING = re.compile(r'\n +("""|\'\'\').*?\1', re.DOTALL)  # as `ast.unparse` writes one
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
NAMING = (ast.Name, ast.arg, ast.alias, ast.ClassDef, *FUNCTIONS)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (ast.ClassDef, ast.Lambda, *FUNCTIONS, *COMPREHENSIONS)


class Names(NamedTuple):
    binds: frozenset[str]
    uses: frozenset[str]


@lru_cache(maxsize=1024)
def tree_of(source: str) -> ast.Module:
    """Parse a cell, ignoring IPython's % and ! lines. The tree is empty if it does not parse."""
    for text in (source, MAGIC_LINE.sub(r"\1pass", source)):
        with contextlib.suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    return ast.Module([], [])


@lru_cache(maxsize=1024)
def names_in(source: str) -> Names:
    """Return the global names that a cell binds, and those that it reads."""
    if (tree := tree_of(source)).body:
        return names_under(tree)
    # A cell with a syntax error is still recognisable as an attempt at an answer.
    binds = frozenset(function or variable for function, variable in LOOKS_BOUND.findall(source))
    return Names(binds, frozenset())


def names_under(top: ast.AST) -> Names:
    binds, uses = set(), set()
    waiting = [top]
    while waiting:
        node = waiting.pop()
        binds.add(bound_by(node))
        if isinstance(node, SCOPES):
            inside = [sub for sub in ast.walk(node) if isinstance(sub, NAMING) and sub is not node]
            uses |= set(map(read_by, inside)) - set(map(bound_by, inside))
        else:
            uses.add(read_by(node))
            waiting += ast.iter_child_nodes(node)
    return Names(frozenset(binds - {""}), frozenset(uses - {""}))


def changed_by(statement: ast.stmt) -> set[str]:
    """Return the global names that a statement binds, or whose values it plainly adds to."""
    names = set(names_under(statement).binds)
    for node in () if isinstance(statement, SCOPES) else ast.walk(statement):
        match node:
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                names.add(name)
            case ast.Attribute(ast.Name(name), "append" | "extend" | "update" | "add"):
                names.add(name)
    return names


def bound_by(node: ast.AST) -> str:
    """Return the name that this node binds, or ""."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
    return ""


def read_by(node: ast.AST) -> str:
    """Return the name that this node reads, or ""."""
    return node.id if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else ""


@lru_cache(maxsize=1024)
def same_code(one: str, other: str) -> bool:
    """Whether two cells have the same code, apart from comments, docstrings and layout."""
    try:
        first, second = (DOCSTRING.sub("", ast.unparse(tree_of(each))) for each in (one, other))
    except UNPARSABLE:
        return False
    return first == second and bool(tree_of(one).body)


def functions_in(source: str) -> dict[str, list[str]]:
    """Return the parameter names of each top-level function, by the function's name."""
    return {
        node.name: [parameter.arg for parameter in node.args.args]
        for node in tree_of(source).body
        if isinstance(node, FUNCTIONS)
    }


@lru_cache(maxsize=1024)
def callables_in(source: str) -> frozenset[str]:
    """Return the names that a cell binds at its top level with def, class or lambda."""
    names: set[str] = set()
    for node in tree_of(source).body:
        is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
        if is_lambda or isinstance(node, (ast.ClassDef, *FUNCTIONS)):
            names |= names_under(node).binds
    return frozenset(names)


def classes_in(source: str) -> set[str]:
    return {node.name for node in tree_of(source).body if isinstance(node, ast.ClassDef)}


def code_behind(name: str, source: str) -> list[str]:
    """Return the statements that bind a name, without their comments and layout."""
    with contextlib.suppress(*UNPARSABLE):
        binding = (node for node in tree_of(source).body if name in names_under(node).binds)
        return [DOCSTRING.sub("", ast.unparse(node)) for node in binding]
    return []


@lru_cache(maxsize=1024)
def tools_in(source: str) -> frozenset[str]:
    """Return the names of the functions and classes that a cell defines, and of its imports."""
    imports = (node for node in tree_of(source).body if isinstance(node, IMPORTS))
    return callables_in(source).union(*(names_under(node).binds for node in imports))


def literal_in(source: str, name: str) -> object:
    """Return the literal that a cell assigns to a name, or None."""
    for node in reversed(tree_of(source).body):
        if isinstance(node, ast.Assign) and name in map(bound_by, node.targets):
            with contextlib.suppress(TypeError, *UNPARSABLE):
                return ast.literal_eval(node.value)
    return None


def imports_in(source: str) -> Iterator[str]:
    for node in ast.walk(tree_of(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def uses_caret(source: str) -> bool:
    return any(isinstance(node, ast.BitXor) for node in ast.walk(tree_of(source)))


def added_definitions(edited: str, original: str) -> str:
    """Return the imports and definitions that a student typed into a read-only cell.

    A definition that would override one of the original cell's names is left out.
    """
    # If the cell as a whole does not parse, its import lines may still do so.
    statements = tree_of(edited).body or tree_of("\n".join(IMPORT_LINE.findall(edited))).body
    taken = names_in(original).binds
    kept = []
    for node in statements:
        binds = names_under(node).binds
        is_import = isinstance(node, IMPORTS)
        if binds - taken and (is_import or not binds & taken):
            with contextlib.suppress(*UNPARSABLE):
                kept.append(ast.unparse(node))
    return "\n".join(kept)
