"""Where foldlab is joined to nbgrader: every change to it starts from `install`."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType

import nbgrader
from nbgrader import converters
from nbgrader.apps import api, autogradeapp, generateassignmentapp, generatefeedbackapp
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.exportapp import ExportApp
from nbgrader.exchange import ExchangeFactory
from traitlets.config import Config

from autograder.course import CannotRun, Course
from autograder.gradebook.term import Term
from autograder.nbgrader_plugin.autograde import Autograde
from autograder.nbgrader_plugin.collect import ExchangeCollect
from autograder.nbgrader_plugin.export import CsvExport
from autograder.nbgrader_plugin.feedback import GenerateFeedback
from autograder.nbgrader_plugin.formgrader.handlers import patch_formgrader
from autograder.nbgrader_plugin.opening import explain, open_term
from autograder.nbgrader_plugin.options import supply, supply_options
from autograder.nbgrader_plugin.release import GenerateAssignment
from autograder.nbgrader_plugin.release_feedback import ExchangeReleaseFeedback
from autograder.nbgrader_plugin.release_steps import releasing_steps

# These modules name their class directly, and no config can change that.
REBOUND = {
    Autograde: (autogradeapp, api),
    GenerateAssignment: (generateassignmentapp, api),
    GenerateFeedback: (generatefeedbackapp, api),
}
EXCHANGE_PLUGINS = {"collect": ExchangeCollect, "release_feedback": ExchangeReleaseFeedback}


def install(config: Config) -> None:
    if not nbgrader.__version__.startswith("0.9."):
        raise CannotRun(f"it needs nbgrader 0.9, not {nbgrader.__version__}")
    for ours, modules in REBOUND.items():
        for module in modules:
            if not issubclass(ours, getattr(module, ours.__name__)):
                raise CannotRun(f"{module.__name__} no longer uses nbgrader's own {ours.__name__}")
            setattr(module, ours.__name__, ours)
    steps = config.GenerateAssignment.get("preprocessors")
    if not isinstance(steps, list):
        steps = converters.GenerateAssignment.preprocessors.default()
    config.GenerateAssignment.preprocessors = releasing_steps(steps)
    patch_classes()
    # nbgrader runs `alembic` to make a gradebook, and fails if its environment is not active.
    scripts, path = str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


@functools.cache  # the formgrader runs the config again for every request
def patch_classes() -> None:
    supply_options()
    # Not through the config, where they would cover a plugin that an earlier config file names.
    supply(ExportApp, lambda _: {"plugin_class": CsvExport})
    supply(ExchangeFactory, lambda _: EXCHANGE_PLUGINS)
    patch_formgrader()
    show_traceback = sys.excepthook

    def show_error(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, OSError) or not (message := explain(error)):
            show_traceback(kind, error, trace)
        else:
            print(f"foldlab: {message}", file=sys.stderr)

    sys.excepthook = show_error


@contextlib.contextmanager
def nbgrader_in(course: Course) -> Iterator[NbGrader]:
    """Start nbgrader as it would start in the course's folder, for foldlab's own commands."""
    with contextlib.chdir(course.root):
        app = NbGrader(log_level="ERROR")
        app.initialize([])
        install(app.config)
        yield app


@contextlib.contextmanager
def term_of(course: Course) -> Iterator[Term]:
    with nbgrader_in(course) as app, open_term(app) as term:
        yield term
