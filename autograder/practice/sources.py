"""Find the source of the notebook's functions, and which of them an answer uses."""

import ast
import inspect
import linecache
from typing import Any

from autograder.notebook.code import bound_by, read_by


def definition_of(value: Any, names: dict[str, Any]) -> ast.FunctionDef | None:
    """Parse a function that the notebook defined at its top level. Lines count in its cell."""
    function = inspect.unwrap(value) if callable(value) and not inspect.isclass(value) else None
    if not inspect.isfunction(function) or function.__globals__ is not names:
        return None
    code = function.__code__
    try:
        statements = ast.parse("".join(linecache.getlines(code.co_filename))).body
    except SyntaxError:
        return None
    for node in statements:
        is_named = isinstance(node, ast.FunctionDef) and node.name == code.co_name
        if is_named and node.lineno >= code.co_firstlineno and isinstance(node, ast.FunctionDef):
            return node
    return None


def globals_in(definition: ast.FunctionDef) -> set[str]:
    """The names that a function reads, and does not bind itself."""
    nodes = list(ast.walk(definition))
    return set(map(read_by, nodes)) - locals_in(definition) - {""}


def locals_in(definition: ast.FunctionDef) -> set[str]:
    return {bound_by(node) for node in ast.walk(definition) if node is not definition} - {""}


def functions_used_by(name: str, names: dict[str, Any]) -> dict[str, ast.FunctionDef]:
    """Return the definitions of an answer and of the notebook's functions that it reaches."""
    found: dict[str, ast.FunctionDef] = {}
    waiting = [name]
    while waiting:
        name = waiting.pop(0)
        if name not in found and (definition := definition_of(names.get(name), names)):
            found[name] = definition
            waiting += sorted(globals_in(definition))
    return found
