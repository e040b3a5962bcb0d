"""Feedback pages, through nbgrader's own commands."""

import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from autograder.reports.markup import output_html, prose
from tests import ordinary
from tests.browser import HOSTILE, exchange_settings
from tests.ordinary import CONFIGURE, cell
from tests.staff import DUE, words
from tests.support import Work, autograde, code, gradebook, run
from tests.tiny import SQUARES, SQUARES_HINT, WRONG_TOTAL


@pytest.fixture
def marked(staff):
    staff.configure("late: {percent_per_day: 10}", due=DUE)
    staff.copy_in("right", staff.work())
    staff.copy_in("late", staff.work(double=SQUARES), "2020-03-01 14:30:00")
    staff.copy_in("broken", "{")
    staff.autograde(status=1)
    return staff


def test_a_page_has_the_marks_the_failure_the_hint_and_the_answer(marked):
    page = marked.feedback()["late"]
    assert words(page, "#total") == "5.4 / 10"
    assert re.search("2 h 30 min late.*penalty of 0.6", words(page, ".notice"))
    assert re.match(
        rf"double 0 / 4 double\(x=.* gave .* Hint. {SQUARES_HINT}", words(page, "tr.wrong")
    )
    assert page.select_one("#cell-double pre").text == SQUARES
    assert page.select("math mfrac") and "$" not in page.text
    assert "HIDDEN" not in page.text and not page.select("script, link, [src]")


def test_unreadable_work_is_not_shown_as_zero(marked):
    page = marked.feedback()["broken"]
    assert words(page, "#total") == "Not yet marked"
    assert "could not be read" in page.text and not page.select("main, .wrong, .blank")


def test_pages_follow_manual_marks_and_regrades_without_force(marked):
    marked.feedback()
    marked.mark_by_hand("late", double_check=4)
    marked.mark_by_hand("broken", double_check=1, quadruple_check=1, total_check=1)
    with gradebook(marked.course) as book:
        book.find_comment("double", "sums", "lab1", "late").manual_comment = "Let off, *this* time."
        book.db.commit()
    said = marked.nbgrader("generate_feedback")
    assert re.findall(r"Wrote .*feedback/(\w+)", said) == ["broken", "late"]
    pages = marked.feedback()
    assert words(pages["late"], "#total") == "9 / 10"
    assert words(pages["late"], "#cell-double .notice em") == "this"
    assert words(pages["broken"], "#total") == "3 / 10"

    marked.copy_in("right", marked.work(total=WRONG_TOTAL))
    page = marked.feedback()["right"]
    assert words(page, "#total") == "Not yet marked" and not page.select("#marks, main")
    marked.autograde("--student=right")
    assert words(marked.feedback()["right"], "#total") == "8 / 10"


def test_exchange_work_fetches_its_feedback_under_its_own_name(marked):
    course, desk = marked.course, marked.outside / "desk"
    Work(course).answer(double=SQUARES).save(desk / "lab1" / "my copy.ipynb")
    settings = exchange_settings(marked.outside) + "c.CourseDirectory.course_id = 'tiny'\n"
    (desk / "nbgrader_config.py").write_text(settings)
    marked.nbgrader("release_assignment")
    run("nbgrader", "submit", "lab1", cwd=desk)
    marked.nbgrader("collect")
    marked.autograde(status=1)
    marked.feedback()
    log = marked.nbgrader("release_feedback")
    assert re.search("Not handed in through the exchange.*broken, late, right", log)
    run("nbgrader", "fetch_feedback", "lab1", cwd=desk)
    (fetched,) = desk.glob("lab1/feedback/*/my copy.html")
    assert SQUARES_HINT in fetched.read_text()


def test_releasing_fails_when_nothing_is_sent_and_sends_no_old_total(staff):
    assert "there is none yet" in staff.nbgrader("release_feedback", status=1)
    staff.submit("ada", staff.work(), "2020-01-01 00:00:00")
    staff.nbgrader("collect")
    staff.copy_in("bo", staff.work())
    staff.autograde()
    staff.feedback()
    staff.mark_by_hand("ada", total_check=0)
    said = staff.nbgrader("release_feedback", status=1)
    assert "generate the feedback again: ada" in said and "No feedback was released" in said
    assert not list(staff.outside.glob("exchange/tiny/feedback/*"))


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
    run("nbgrader", "generate_feedback", "ps1", cwd=root)
    assert "SECRET" in (root / "autograded/s/ps1/work2.ipynb").read_text()
    assert ["SECRET" in path.read_text() for path in root.glob("feedback/s/ps1/*")] == [False] * 2
    page = BeautifulSoup((root / "feedback/s/ps1/work.html").read_text(), "html.parser")
    assert words(page, ".output") == "42" and "assert f('open')" in page.text
    assert words(page, "#total") == "Not final" and "ValueError" in words(page, "tr.wrong")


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
