"""What a cell's code defines and uses, found without running it."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MAGIC_LINE = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
LOOKS_BOUND = re.compile(r"^(?:def +(\w+)|(\w+) *=)", re.MULTILINE)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Names(NamedTuple):
    binds: frozenset[str]
    uses: frozenset[str]


@lru_cache(maxsize=1024)
def as_python(source: str) -> tuple[str, ast.Module]:
    """The cell without IPython's extra syntax, and its tree: empty if it does not parse."""
    for text in (source, MAGIC_LINE.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return text, ast.parse(text)
        except UNPARSABLE:
            continue
    return source, ast.Module([], [])


@lru_cache(maxsize=1024)
def names_in(source: str) -> Names:
    """The global names that a cell binds, and those that it reads."""
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(as_python(source)[0], "cell", "exec")
        binds = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
        return Names(frozenset(binds), frozenset(globals_read(top)))
    except UNPARSABLE:
        # A cell with a syntax error is still recognisable as an attempt at an answer.
        return Names(frozenset(a or b for a, b in LOOKS_BOUND.findall(source)), frozenset())


def globals_read(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from globals_read(inner)


def functions_in(source: str) -> dict[str, list[str]]:
    """Each top-level function's name, and its parameters."""
    return {
        node.name: [parameter.arg for parameter in node.args.args]
        for node in as_python(source)[1].body
        if isinstance(node, FUNCTIONS)
    }


def imports_in(source: str) -> Iterator[str]:
    for node in ast.walk(as_python(source)[1]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def uses_caret(source: str) -> bool:
    return any(isinstance(node, ast.BitXor) for node in ast.walk(as_python(source)[1]))


def added_definitions(edited: str, original: str) -> str:
    """The imports and definitions typed into a locked cell, unless they override its own."""
    text, tree = as_python(edited)
    lines, taken, kept = text.encode().split(b"\n"), names_in(original).binds, []
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom, ast.ClassDef, ast.Assign, *FUNCTIONS)):
            statement = segment(lines, node)
            new = names_in(statement).binds - taken
            star = statement.endswith("*") and statement not in original
            if new or star:
                kept.append(statement)
    return "\n".join(kept)


def segment(lines: list[bytes], node: ast.stmt) -> str:
    """A statement as it was typed, decorators included. The tree counts columns in bytes."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    own = lines[first - 1 : node.end_lineno] or [b""]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    return b"\n".join(own).decode(errors="replace")
