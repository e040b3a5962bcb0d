"""Inside the sandbox: undo the changes by which a cell could spoil or disarm a later test.

This stops accidents and the well-known tricks. It is no wall: an assert cell runs beside the
student's code.
"""

import builtins
import codeop
import contextlib
import os
import sys
from collections.abc import Iterator

from IPython.core import compilerop, interactiveshell

from autograder.sandbox.inside.kernel import Compiler, Shell, Transformer

# Bound where IPython looks first, so that rebinding them in `builtins` changes no cell's run.
for module in (codeop, compilerop, interactiveshell):
    vars(module).update(compile=builtins.compile, eval=builtins.eval, exec=builtins.exec)

# The methods between a cell's text and its verdict. Our own subclasses are given each one, so
# that replacing it in IPython's class has no effect.
NAMES = {
    Shell: (
        *("execute", "transform_cell", "transform_ast", "run_cell", "run_cell_async"),
        *("run_ast_nodes", "run_code", "showtraceback", "showsyntaxerror"),
    ),
    Transformer: ("transform_cell",),
    Compiler: ("ast_parse", "__call__"),
}
METHODS = {kind: {name: getattr(kind, name) for name in names} for kind, names in NAMES.items()}


def restore_methods(shell: Shell) -> None:
    parts = shell, shell.input_transformer_manager, shell.compile
    for part, (kind, methods) in zip(parts, METHODS.items(), strict=True):
        for name in methods.keys() & vars(part):
            delattr(part, name)
        if not methods.items() <= vars(kind).items():
            for name, method in methods.items():
                setattr(kind, name, method)


@contextlib.contextmanager
def hooks_restored(shell: Shell) -> Iterator[None]:
    """Let a student's cell hide stderr, silence results or rewrite code only until it ends."""
    stdout, stderr, interactivity = sys.stdout, sys.stderr, shell.ast_node_interactivity
    copies = [list(hooks) for hooks in transformers(shell)]
    try:
        yield
    finally:
        for now, before in zip(transformers(shell), copies, strict=True):
            now[:] = before
        sys.stderr = stderr
        if sys.stdout is None or getattr(sys.stdout, "closed", False):
            sys.stdout = stdout
        if shell.ast_node_interactivity == "none":  # any partial credit would become full marks
            shell.ast_node_interactivity = interactivity


@contextlib.contextmanager
def folder_restored() -> Iterator[None]:
    """Go back to the working folder if a student's cell leaves it for one that is not inside it."""
    before = working_folder()
    try:
        yield
    finally:
        if not working_folder().startswith(before):
            with contextlib.suppress(OSError):
                os.chdir(before)


def working_folder() -> str:
    """Return the working folder with a slash at its end, or "" if it has been deleted."""
    try:
        return os.path.join(os.getcwd(), "")
    except OSError:
        return ""


def transformers(shell: Shell) -> list[list[object]]:
    """Return IPython's lists of the hooks that rewrite a cell before it runs."""
    manager = shell.input_transformer_manager
    return [
        shell.ast_transformers,
        shell.input_transformers_post,
        manager.cleanup_transforms,
        manager.line_transforms,
    ]
