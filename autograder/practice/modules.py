"""Read the .py files that the student fills in, as they are saved now."""

import linecache
import sys
from types import FrameType, ModuleType
from typing import Any

from autograder.notebook.code import callables_in
from autograder.notebook.rules import Code, first_use
from autograder.practice import history
from autograder.practice.data import Lesson, Practice
from autograder.practice.limits import TimeUp, run_within
from autograder.practice.verdicts import CheckFailed
from autograder.values.advice import about_failed_file
from autograder.values.messages import about_use
from autograder.values.places import failure_from


def source_of(name: str, lesson: Lesson) -> str:
    if not (path := lesson.folder / name).is_file():
        raise CheckFailed(f"{path} is missing. It comes with the lesson: fetch that again.")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def is_in_a_module(frame: FrameType, lesson: Lesson) -> bool:
    return frame.f_code.co_filename in (str(lesson.folder / name) for name in lesson.modules)


def names_in_module(practice: Practice, lesson: Lesson) -> dict[str, Any]:
    """Run an answer's file afresh, since `import` would give the version that it first read."""
    path, source = lesson.folder / practice.module, source_of(practice.module, lesson)
    before = {name: sys.modules.pop(name[:-3], None) for name in lesson.modules}
    module = sys.modules[path.stem] = ModuleType(path.stem)
    module.__file__ = str(path)
    linecache.checkcache()
    try:
        run_within(practice.seconds, lambda: exec(compile(source, path, "exec"), vars(module)))
    except TimeUp:
        raise CheckFailed(
            f"{practice.module} was still running after {practice.seconds:g} s."
        ) from None
    except (Exception, SystemExit) as error:
        failure = failure_from(error, str(error), lambda frame: is_in_a_module(frame, lesson))
        raise CheckFailed(about_failed_file(practice.module, failure)) from None
    finally:
        sys.modules.update({name[:-3]: old for name, old in before.items() if old})
    return vars(module)


def require_rules_kept(practice: Practice, lesson: Lesson) -> None:
    """Raise CheckFailed if an answer's code names something that it may not."""
    if not practice.avoided:
        return
    modules = {name[:-3]: Code(source_of(name, lesson), True, name) for name in lesson.modules}
    cells = [Code(run, not callables_in(run) & set(lesson.given)) for run in history.runs()]
    own = [modules[practice.module[:-3]]] if practice.module else cells
    if use := first_use(practice.name, practice.avoided, own, modules):
        raise CheckFailed(about_use(practice.name, *use))
