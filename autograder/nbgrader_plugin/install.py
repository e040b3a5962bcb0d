"""Where foldlab is joined to nbgrader: every change to it starts from `install`."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbgrader
from nbgrader.api import Gradebook
from nbgrader.apps import api, autogradeapp, generatefeedbackapp
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import GenerateAssignment

from autograder.course import CannotRun, Course
from autograder.nbgrader_plugin import formgrader, options
from autograder.nbgrader_plugin.autograde import Autograde
from autograder.nbgrader_plugin.exchange import ExchangeReleaseFeedback
from autograder.nbgrader_plugin.feedback import GenerateFeedback
from autograder.nbgrader_plugin.release import releasing_steps

# These modules name their class directly, and no config can change that.
REBOUND = {Autograde: (autogradeapp, api), GenerateFeedback: (generatefeedbackapp, api)}


def install(config: Any) -> None:
    if not nbgrader.__version__.startswith("0.9."):
        raise CannotRun(f"it needs nbgrader 0.9, not {nbgrader.__version__}")
    for ours, modules in REBOUND.items():
        for module in modules:
            if not issubclass(ours, getattr(module, ours.__name__)):
                raise CannotRun(f"{module.__name__} no longer uses nbgrader's own {ours.__name__}")
            setattr(module, ours.__name__, ours)
    steps = config.GenerateAssignment.get("preprocessors")
    steps = steps if isinstance(steps, list) else GenerateAssignment.preprocessors.default()
    config.GenerateAssignment.preprocessors = releasing_steps(steps)
    config.ExchangeFactory.setdefault("release_feedback", ExchangeReleaseFeedback)
    options.install()
    formgrader.disarm()
    # nbgrader runs `alembic` to make a gradebook, and fails if its environment is not active.
    scripts, path = str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


@contextlib.contextmanager
def nbgrader_in(course: Course) -> Iterator[NbGrader]:
    """nbgrader as it would start in the course's folder, for our own commands to use."""
    with contextlib.chdir(course.root):
        app = NbGrader(log_level="ERROR")
        app.initialize([])
        install(app.config)
        yield app


@contextlib.contextmanager
def gradebook_of(course: Course) -> Iterator[tuple[NbGrader, Gradebook]]:
    with nbgrader_in(course) as app, options.open_gradebook(app.coursedir) as gradebook:
        yield app, gradebook
