"""The changes to the formgrader's request handlers. No setting of nbgrader's reaches them."""

import contextlib
import functools
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup
from nbgrader import utils
from nbgrader.apps import NbGraderAPI, api
from nbgrader.converters import NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseApiHandler, BaseHandler

from autograder.course import CannotRun
from autograder.nbgrader_plugin.formgrader.lists import REPLACEMENTS
from autograder.nbgrader_plugin.formgrader.marking_page import marked_work, marking_page
from autograder.nbgrader_plugin.opening import errors_logged, explain, open_term
from autograder.nbgrader_plugin.options import gradebook_options, set_options

ERROR_PAGE = """{% extends "base.tpl" %}
{% block title %}The course cannot be shown{% endblock %}
{% block body %}<div class="alert alert-danger" style="white-space: pre-wrap">{{ message }}</div>
<p>Mend it, then reload this page.</p>{% endblock %}"""

stock = SimpleNamespace(
    prepare=BaseHandler.prepare,
    render=BaseHandler.render,
    write_error=BaseHandler.write_error,
    put_grade=apihandlers.GradeHandler.put,
)


def patch_formgrader() -> None:
    for function in REPLACEMENTS:
        setattr(NbGraderAPI, function.__name__, function)
    api.capture_log = capture_log
    BaseHandler.prepare = prepare
    BaseHandler.render = render
    BaseHandler.write_error = write_error
    apihandlers.GradeHandler.put = put_grade
    handlers.SubmissionHandler.exporter = property(
        lambda handler: SimpleNamespace(from_filename=functools.partial(export_page, handler))
    )
    # A student's files are served under the instructor's login.
    handlers.SubmissionFilesHandler.content_security_policy = (
        "sandbox; default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
    )


async def prepare(handler: BaseHandler) -> None:
    """Read course.yml before each request, so that no page works from settings with a typo."""
    await stock.prepare(handler)
    if handler.current_user and not isinstance(handler, handlers.FormgraderHandler):
        set_options(handler.coursedir, gradebook_options, handler.coursedir.config)


def render(handler: BaseHandler, name: str, **values: Any) -> str:
    return with_script(stock.render(handler, name, **values))


def export_page(handler: BaseHandler, filename: str, resources: dict[str, Any]) -> tuple[str, None]:
    return with_script(marking_page(handler, filename, resources)), None


def with_script(page: str) -> str:
    script = Path(__file__).with_name("grades.js").read_text(encoding="utf-8")
    return f"{page}\n<script>{script}</script>"


def write_error(handler: BaseHandler, status_code: int, **details: Any) -> None:
    """Say what is wrong, if it is something that the staff can mend."""
    message = explain(details["exc_info"][1]) if "exc_info" in details else None
    if not (message and handler.current_user):
        stock.write_error(handler, status_code, **details)
        return
    if gradebook := handler.settings["nbgrader_gradebook"]:
        gradebook.db.rollback()  # every request shares this session
    if isinstance(handler, BaseApiHandler):
        handler.finish({"foldlab": message})
    else:
        page = handler.settings["nbgrader_jinja2_env"].from_string(ERROR_PAGE)
        handler.finish(page.render(base_url=handler.base_url, message=Markup.escape(message)))


def capture_log(app: Any) -> dict[str, Any]:
    """Run a button's command, as nbgrader does. A failure that was logged shows no traceback."""
    is_explained = False

    def start() -> None:
        nonlocal is_explained
        try:
            with errors_logged(app.log):
                app.start()
        except (NbGraderException, ExchangeError):
            is_explained = True
            raise

    result: dict[str, Any] = utils.capture_log(SimpleNamespace(log=app.log, start=start))
    if is_explained and "log" in result:
        del result["error"]
    return result


def put_grade(handler: apihandlers.GradeHandler, grade_id: str) -> None:
    """Save a manual mark, give it to the rest of the group, and update the flag and penalty."""
    if handler.current_user and (seen := handler.request.headers.get("X-Foldlab-Work")):
        notebook = handler.gradebook.find_grade_by_id(grade_id).notebook
        if seen != marked_work(handler, notebook.id):
            raise CannotRun("Not saved: newer work was marked since this page opened. Reload it.")
    stock.put_grade(handler, grade_id)
    if handler.settings["nbgrader_bad_setup"]:
        return
    gradebook = handler.gradebook
    mark = gradebook.find_grade_by_id(grade_id)
    assignment, student = mark.assignment.name, mark.student.id
    with open_term(handler.api) as term:
        grades = term.grades(assignment, term.sharing(assignment, student))
        marked = [each for each, grade in grades.items() if grade.notebooks]
        for mate in marked if student in marked else []:
            theirs = gradebook.find_grade(mark.name, mark.notebook.name, assignment, mate)
            theirs.manual_score, theirs.extra_credit = mark.manual_score, mark.extra_credit
            theirs.needs_manual_grade = mark.needs_manual_grade
        gradebook.db.commit()
        # A writer that holds the lock does this when it ends, and the page must not wait for it.
        with contextlib.suppress(BlockingIOError), term.writing(assignment, marked, wait=False):
            pass
