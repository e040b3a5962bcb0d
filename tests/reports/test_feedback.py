"""Feedback pages, through nbgrader's own commands."""

import re
import shutil

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from autograder.reports.markup import output_html, prose
from tests import ordinary
from tests.browser import HOSTILE, exchange_settings
from tests.ordinary import CONFIGURE, cell
from tests.support import Work, autograde, code, gradebook, run

TERM = """course_id: demo
time_zone: UTC
late: {percent_per_day: 10}
assignments: {01_collapse: {due: 2027-03-01 12:00}}
"""
NO_OFFSET = "def affine(W, b, x):\n    return W @ x"


def generate(course, assignment="01_collapse"):
    return run("nbgrader", "generate_feedback", assignment, cwd=course).stderr


def page_of(course, student):
    path = min(course.glob(f"feedback/{student}/*/*.html"))
    return BeautifulSoup(path.read_text(), "html.parser")


def words(page, selector):
    return " ".join(" ".join(part.get_text(" ") for part in page.select(selector)).split())


@pytest.fixture(scope="module")
def marked(copy_course):
    course = copy_course()
    (course / "course.yml").write_text(TERM)
    Work(course).submit("right")
    late = Work(course).answer(affine=NO_OFFSET).submit("late")
    late.with_name("timestamp.txt").write_text("2027-03-01 14:30:00 UTC")
    Work(course).submit("broken").write_text("{")
    autograde(course, "01_collapse", status=1)
    generate(course)
    return course


@pytest.fixture
def course(marked, tmp_path):
    return shutil.copytree(marked, tmp_path / "course")


def test_a_page_has_the_marks_the_failure_the_hint_and_the_answer(marked):
    page = page_of(marked, "late")
    assert words(page, "#total") == "16.2 / 20"
    assert re.search("2 h 30 min late.*penalty of 1.8", words(page, ".notice"))
    assert re.match(
        r"affine 0 / 2 affine\(W=.* gave .* Hint.* does not depend on b", words(page, "tr.wrong")
    )
    assert page.select_one("#cell-affine pre").text == NO_OFFSET
    assert page.select("math mtable") and "$" not in page.text
    assert "HIDDEN" not in page.text and not page.select("script, link, [src]")


def test_unreadable_work_is_not_shown_as_zero(marked):
    page = page_of(marked, "broken")
    assert words(page, "#total") == "Not yet marked"
    assert "could not be read" in page.text and not page.select("main, .wrong, .blank")


def test_pages_follow_manual_marks_and_regrades_without_force(course):
    with gradebook(course) as book:
        where = "collapse", "01_collapse", "late"
        book.find_grade("affine_check", *where).manual_score = 2
        book.find_comment("affine", *where).manual_comment = "Let off, *this* time."
        for grade in book.find_submission_notebook(*where[:2], "broken").grades:
            grade.manual_score = 1
        book.db.commit()
    assert re.findall(r"Wrote .*feedback/(\w+)", generate(course)) == ["broken", "late"]
    assert words(page_of(course, "late"), "#total") == "18 / 20"
    assert words(page_of(course, "late"), "#cell-affine .notice em") == "this"
    assert words(page_of(course, "broken"), "#total") == "9 / 20"

    Work(course).answer(affine=NO_OFFSET).submit("right")
    autograde(course, "01_collapse", "--student=right")
    generate(course)
    assert words(page_of(course, "right"), "#total") == "18 / 20"


def test_exchange_work_fetches_its_feedback_under_its_own_name(course, tmp_path):
    desk = tmp_path / "desk"
    Work(course).answer(affine=NO_OFFSET).save(desk / "01_collapse" / "my copy.ipynb")
    settings = exchange_settings(tmp_path) + "c.CourseDirectory.course_id = 'demo'\n"
    (tmp_path / "exchange").mkdir()
    for folder in (course, desk):
        with (folder / "nbgrader_config.py").open("a") as config:
            config.write(settings)
    run("nbgrader", "release_assignment", "01_collapse", cwd=course)
    run("nbgrader", "submit", "01_collapse", cwd=desk)
    run("nbgrader", "collect", "01_collapse", cwd=course)
    autograde(course, "01_collapse", status=1)
    generate(course)
    log = run("nbgrader", "release_feedback", "01_collapse", cwd=course).stderr
    assert re.search("Not handed in through the exchange.*broken, late, right", log)
    run("nbgrader", "fetch_feedback", "01_collapse", cwd=desk)
    (fetched,) = desk.glob("01_collapse/feedback/*/my copy.html")
    assert "does not depend on b" in fetched.read_text()


def test_a_plain_notebooks_hidden_tests_and_mark_scheme_stay_with_the_staff(tmp_path):
    word = "PRIVATE"  # under delimiters of its own, the engine does not know what is hidden
    hidden = "print('SECRET')\nopen('log.txt', 'w').write('SECRET')\nassert f('SECRET'), 'SECRET'"
    scheme = "Explain $f$.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    task = {"cell_type": "markdown", "id": "task", "source": scheme}
    task["metadata"] = cell("", "explain", points=2)["metadata"]
    task["metadata"]["nbgrader"] |= {"grade": False, "task": True}
    cells = [
        cell("### BEGIN SOLUTION\nf = bool\n### END SOLUTION", "f", solution=True),
        cell(f"assert f('open')\n### BEGIN {word}\n{hidden}\n### END {word}", "one", points=1),
        cell("assert f('later')", "two", points=1),
        task,
    ]
    root = tmp_path / "plain"
    ordinary.save(root / "source/ps1/work.ipynb", cells)
    for folder in ("source", "submitted/s"):
        ordinary.save(root / folder / "ps1/work2.ipynb", [code("print(open('log.txt').read())")])
    (root / "nbgrader_config.py").write_text(
        f"{CONFIGURE}c.ClearHiddenTests.begin_test_delimeter = 'BEGIN {word}'\n"
        f"c.ClearHiddenTests.end_test_delimeter = 'END {word}'\n"
    )
    run("nbgrader", "generate_assignment", "ps1", cwd=root)
    work = ordinary.released_cells(root)
    work[0]["source"] = (
        "seen = []\nprint(6 * 7)\ndef f(x):\n    seen.append(x)\n"
        "    if x != 'open': raise ValueError(seen)\n    return True"
    )
    ordinary.save(root / "submitted/s/ps1/work.ipynb", [*work, code("print(seen)")])
    autograde(root, "ps1")
    assert (root / "autograded/s/ps1/work.ipynb").read_text().count("SECRET") > 5
    generate(root, "ps1")
    assert "SECRET" in (root / "autograded/s/ps1/work2.ipynb").read_text()
    assert ["SECRET" in path.read_text() for path in root.glob("feedback/s/ps1/*")] == [False] * 2
    page = page_of(root, "s")
    assert words(page, ".output") == "42" and "assert f('open')" in page.text
    assert words(page, "#total") == "0 / 4 so far" and "ValueError" in words(page, "tr.wrong")


PIECES = [
    *re.split(r"(?=<)|(?<=>)", HOSTILE),
    *("$", "$$", "`", '"', "\n\n", "{", "}", r"\text{", r"\href{javascript:x}", r"\begin{x}"),
    *("<math>", "<mtext>", "<table>", "<style>", "<!--", "-->", "<form>", "<base href=//x>"),
    *("[a](javascript:x)", "![a](//x/y.png)", "<p id=a class=score style='position:fixed'>"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_becomes_script_or_a_request(text):
    kinds = "text/html", "text/markdown", "text/plain", "image/png", "image/svg+xml"
    for html in (prose(text), *(output_html({"data": {kind: text}}) for kind in kinds)):
        for tag in BeautifulSoup(html, "html.parser").find_all():
            assert tag.name not in ("script", "style", "iframe", "svg", "form", "base")
            assert not [name for name in tag.attrs if re.match("on|id|class", name)]
            assert tag.get("src", "data:image/").startswith("data:image/")
            assert tag.get("href", "http").startswith(("http", "mailto:"))


@pytest.mark.parametrize(
    "tex", ["{" * 9000 + "}" * 9000, r"\def\a{" + "{" * 99 + r"\a" + "}" * 100 + r"\a", r"\frac{"]
)
def test_a_formula_that_cannot_be_set_is_shown_as_typed(tex):
    assert f"<code>{tex}</code>" in prose(f"${tex}$")
