"""Inside the sandbox: IPython's own shell, which runs each cell as ipykernel would have it run."""

import ast
import asyncio
import builtins
import contextlib
import contextvars
import getpass
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.error import StdinNotImplementedError
from IPython.core.history import HistoryManager
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox.inside.capture import (
    GIVEN_FILE,
    OUTPUTS,
    STDERR,
    STDOUT,
    STUDENT_FILE,
    Publisher,
    ResultHook,
)
from autograder.sandbox.messages import SHOWN_TYPES, Execute

# A line that starts with an escape or a prompt, assigns from an escape, or asks for help.
MAYBE_MAGIC = re.compile(r"^\s*([%!?,;/]|>>>|In \[|\.+:)|=\s*[%!]|\?\s*$", re.MULTILINE)
MAYBE_ASYNC = re.compile("async|await")


def no_input(prompt: object = "", stream: object = None) -> NoReturn:
    raise StdinNotImplementedError(
        "input() waits for typing, and nobody is there when a notebook is marked"
    )


def depends_on_the_machine(statement: ast.stmt) -> bool:
    """Whether a statement is an import or a magic.

    These may work for the student and fail here, so their failure does not stop the rest of the
    cell.
    """
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return True
    return isinstance(statement, ast.Expr) and ast.unparse(statement).startswith("get_ipython()")


class Transformer(TransformerManager):
    """Translates IPython's syntax, but skips the slow search for it where there can be none."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.usual = self.cleanup_transforms + self.line_transforms

    def transform_cell(self, cell: str) -> str:
        has_hooks = self.cleanup_transforms + self.line_transforms != self.usual
        if has_hooks or MAYBE_MAGIC.search(cell):
            return super().transform_cell(cell)
        return textwrap.dedent(cell.removesuffix("\n") + "\n").lstrip("\n")


class Compiler(CachingCompiler):
    """Names code after its cell and its author, and numbers its lines as an editor would."""

    def start_cell(self, request: Execute) -> None:
        self.cell = f"{STUDENT_FILE if request.is_own_work else GIVEN_FILE} {request.label}"
        self.parts = 0  # a magic such as %%capture runs a cell within the cell

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        self.parts += 1
        return f"{self.cell}>" if self.parts == 1 else f"{self.cell}, part {self.parts}>"

    def cache(self, transformed_code: str, number: int = 0, raw_code: str | None = None) -> str:
        raw = raw_code or ""
        self.blank_lines = "\n" * raw.removesuffix(raw.lstrip()).count("\n")  # IPython drops them
        return super().cache(self.blank_lines + transformed_code, number, raw_code)

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        padding = self.blank_lines if filename.startswith(self.cell) else ""
        return super().ast_parse(padding + source, filename, symbol)


class History(HistoryManager):
    _i00 = _i = _ii = _iii = ""  # traits are slow to set


class ZMQInteractiveShell(InteractiveShell):
    """The shell. It has ipykernel's name, by which code tells that it is in a notebook."""

    compile: Compiler
    request: Execute
    after_statement: Callable[[], None]
    loop: asyncio.AbstractEventLoop | None = None
    # Every cell sets these. As traits, they would be slow to set.
    execution_count = 1
    last_execution_result = None
    last_execution_succeeded = True

    @classmethod
    def start(cls, folder: str) -> "ZMQInteractiveShell":
        """Make the one shell, whose forks will have their home in `folder`."""
        config = Config(
            HistoryManager={"enabled": False},
            InteractiveShell={"colors": "nocolor", "display_page": True},
            IPKernelApp={"name": "foldlab"},  # tqdm looks for this section, or writes to stderr
        )
        with tempfile.TemporaryDirectory(
            dir=os.path.dirname(folder)
        ) as profile:  # not the grader's own
            shell = cls.instance(
                config=config,
                ipython_dir=profile,
                compiler_class=Compiler,
                display_pub_class=Publisher,
                displayhook_class=ResultHook,
                input_transformer_manager=Transformer(),
            )
            shell.extension_manager.load_extension("storemagic")  # type: ignore[union-attr]
            # %cd and %store write here. The db is made on first use, while the profile exists.
            shell.db.root = Path(folder, "home", ".ipython", "db")
        shell.home_dir = os.path.join(folder, "home")
        shell.display_formatter.active_types = SHOWN_TYPES  # type: ignore[union-attr]
        return shell

    def enter(self, folder: str) -> None:
        """In a new fork: take up the notebook's folder, and the state of a kernel just started."""
        os.chdir(folder)
        self.user_ns["_dh"][:] = [Path(folder)]
        # As in Jupyter, a file beside the notebook hides an installed package, but not Python's.
        installed = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
        first = next(installed, 0)
        sys.path[first:first] = ["", folder]
        if os.path.exists("autograder.py") or os.path.exists("autograder"):
            del sys.modules["autograder"]  # the course has a helper of the same name
        sys.stdout, sys.stderr = STDOUT, STDERR

    def execute(self, request: Execute, after_statement: Callable[[], None]) -> None:
        """Run a cell, and report each of its statements as it finishes."""
        self.request, self.after_statement = request, after_statement
        self.compile.start_cell(request)
        builtins.input = getpass.getpass = no_input
        # A kernel's event loop is always running. Only a notebook that could tell pays for one.
        if self.loop or MAYBE_ASYNC.search(request.source):
            self.run_in_loop(self.run_request(request))
        else:
            with contextlib.suppress(StopIteration):
                self.run_request(request).send(None)

    def run_in_loop(self, cell: Coroutine[Any, Any, None]) -> None:
        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        context = contextvars.copy_context()
        self.loop.run_until_complete(self.loop.create_task(cell, context=context))
        for variable, value in context.items():  # such as numpy's print options
            variable.set(value)

    async def run_request(self, request: Execute) -> None:
        """Take the steps of ipykernel's `do_execute`."""
        try:
            source, problem = self.transform_cell(request.source), None  # type: ignore[no-untyped-call]
        except Exception:
            source, problem = request.source, sys.exc_info()
        result = await self.run_cell_async(
            request.source,
            store_history=True,
            transformed_cell=source,
            preprocessing_exc_tuple=problem,
            cell_id=request.label,
        )
        error = result.error_before_exec or result.error_in_exec
        if error and not OUTPUTS.failure:  # nbgrader counts an error even if it was not shown
            OUTPUTS.fail(error)
        self.events.trigger("post_execute")  # draws the cell's figures
        self.events.trigger("post_run_cell", result)

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> Any:
        """Hand IPython the statements one at a time. Returns whether one of them ended the cell."""
        run = super().run_ast_nodes
        if result is None or result.info.cell_id is None:  # a cell within the cell
            return await run(nodelist, cell_name, interactivity, compiler, result)
        for statement in nodelist[: self.request.statements]:
            mode = interactivity if statement is nodelist[-1] or interactivity == "all" else "none"
            if await run([statement], cell_name, mode, compiler, result):
                may_go_on = self.request.is_students and depends_on_the_machine(statement)
                if not (may_go_on and isinstance(result.error_in_exec, Exception)):
                    return True
            self.after_statement()
        return False

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        if error := (exc_tuple or sys.exc_info())[1]:
            OUTPUTS.fail(error)

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Store nothing for %notebook to export: IPython's tracebacks are slow to format."""
        return {}

    def system(self, cmd: str) -> None:
        """Run `!command` through a pipe, where IPython would open a terminal."""
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        with subprocess.Popen(
            command, shell=True, errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            while process.stdout and (chunk := process.stdout.read(65536)):
                sys.stdout.write(chunk)
        self.user_ns["_exit_code"] = process.returncode
        if process.returncode and getattr(self, "system_raise_on_error", False):
            raise subprocess.CalledProcessError(process.returncode, cmd)

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing: `%matplotlib` asks for an event loop, but there is no screen."""

    def ask_exit(self) -> None:
        raise SystemExit

    def init_history(self) -> None:
        self.history_manager = History(shell=self, parent=self)
        self.configurables.append(self.history_manager)  # type: ignore[arg-type]

    def init_virtualenv(self) -> None:
        """Do nothing: IPython would add to sys.path, which is already set."""


Shell = ZMQInteractiveShell
