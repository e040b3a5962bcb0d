"""What a student and an instructor do in a real browser, with no network."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser import HOSTILE, PATIENCE, SCRIPT, chromium, jupyterlab
from tests.support import Work, code, gradebook, run

expect.set_options(timeout=PATIENCE * 1000)
PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


@pytest.fixture
def visit():
    with chromium() as opened:
        yield opened


def test_a_student_works_a_lesson_in_jupyterlab(visit, built_course, tmp_path):
    root, page = tmp_path / "student", visit.page
    shutil.copytree(built_course / "assignments" / "01_collapse", root)
    work = Work(built_course, solved=False).answer(
        **{name: Work(built_course)[name] for name in ("compose", "collapse")}
    )
    work.save(root / "collapse.ipynb")

    def cell(grade_id):
        return page.locator(f'.jp-Cell[data-windowed-list-index="{work.index(grade_id)}"]')

    def run_down_to(grade_id):
        """Shift+Enter, cell after cell, as the lesson says."""
        active = page.locator(".jp-Cell.jp-mod-active")
        while (at := int(active.get_attribute("data-windowed-list-index"))) <= work.index(grade_id):
            page.keyboard.press("Shift+Enter")
            expect(active).to_have_attribute("data-windowed-list-index", str(at + 1))

    with jupyterlab(visit, root, tmp_path) as origin:
        page.goto(f"{origin}lab/tree/collapse.ipynb")
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("heading", name="A hundred layers are one").click()
        run_down_to("setup")
        cell("affine").locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type("def affine(W, b, x): return W @ x + b")
        run_down_to("one_layer")
        expect(cell("affine_check").locator(".jp-OutputArea")).to_contain_text("✓")
        expect(cell("one_layer").locator(".jp-OutputArea img")).to_be_visible()

        page.get_by_role("button", name="Validate").click()
        verdict = page.locator(".jp-Dialog")
        expect(verdict).to_contain_text("product_by_hand is not answered yet")
        expect(verdict).not_to_contain_text("affine is not answered")
        verdict.get_by_role("button", name="OK").click()

        cell("product_by_hand").locator(".cm-content").click()
        run_down_to("product_by_hand_check")
        # Its failure cancels whatever is queued behind it, so wait.
        expect(cell("product_by_hand_check")).to_contain_text("not answered yet")
        expect(page.get_by_text("| Idle")).to_be_visible()
        run_down_to("deep_stack")
        picture = cell("deep_stack").locator("img.widget-image")
        before = picture.get_attribute("src")
        cell("deep_stack").locator(".noUi-target").click()
        expect(cell("deep_stack").locator(".widget-readout")).not_to_have_text("100")
        expect(picture).not_to_have_attribute("src", before)


def hand_in_hostile_work(course):
    work = Work(course).answer(
        affine="def affine(W, b, x):\n    return W @ x",
        count_parameters=f"def count_parameters(widths):\n    raise ValueError({HOSTILE!r})",
    )
    attachments = {"dot.gif": {"image/gif": PIXEL}, "x": {"image/png": f'"onerror="{SCRIPT}'}}
    text = f"{HOSTILE}\n\n[bait](javascript:{SCRIPT}) $\\text{{{HOSTILE}}}$\n\n"
    text += "![pasted](attachment:dot.gif) ![x](attachment:x) ![lost](attachment:lost.png)"
    work.cells += [
        {"cell_type": "markdown", "metadata": {}, "source": text, "attachments": attachments},
        {"cell_type": "raw", "metadata": {"raw_mimetype": "text/html"}, "source": HOSTILE},
        code(f"print('\\x1b[31m' + {HOSTILE!r})\nopen('made.html', 'w').write({HOSTILE!r})"),
        code(f"from IPython.display import HTML\nHTML({HOSTILE!r})"),
    ]
    work.submit("hostile")
    Work(course).submit("broken", f'<img src=x onerror="{SCRIPT}">.ipynb').write_text("{")


def follow_baits(page):
    for bait in page.get_by_text("bait", exact=True).all():
        bait.click()


def test_an_instructor_marks_in_the_formgrader_and_opens_both_pages(visit, course, tmp_path):
    hand_in_hostile_work(course)
    page = visit.page

    def press(student, button):
        page.goto(f"{origin}formgrader/manage_submissions/01_collapse")
        page.locator("tr", has_text=student).locator(f"td.{button} a").click()
        expect(page.locator(".modal pre").first).to_be_visible()
        return page.locator(".modal").inner_text()

    def open_notebook(student):
        with gradebook(course) as book:
            copy = book.find_submission_notebook("collapse", "01_collapse", student).id
        page.goto(f"{origin}formgrader/submissions/{copy}/")
        page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")

    with jupyterlab(visit, course, tmp_path) as origin:
        assert page.goto(f"{origin}formgrader").ok
        assert "1 marked" in press("hostile", "autograde")
        assert "<img src=x" in press("broken", "autograde")
        page.goto(f"{origin}formgrader/gradebook/01_collapse/collapse")
        expect(page.locator("td.flagged .glyphicon")).to_have_count(1)
        expect(page.locator("td.needs-manual-grade .glyphicon")).to_have_count(1)
        open_notebook("broken")
        expect(page.locator(".alert-danger", has_text="is unreadable")).to_be_in_viewport()

        open_notebook("hostile")
        expect(page.locator("math").first).to_be_visible()
        expect(page.get_by_alt_text("pasted")).to_have_js_property("naturalWidth", 1)
        for field, text in (("#affine_check", "1.5"), ("#affine-comment", "Nearly: add $b$.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.keyboard.press("Escape")
        follow_baits(page)
        assert page.goto(page.url.partition("?")[0] + "made.html").ok
        follow_baits(page)
        press("hostile", "generate-feedback")

    page.goto((course / "feedback/hostile/01_collapse/collapse.html").as_uri())
    expect(page.locator("#total")).to_have_text("17.5 / 20")
    expect(page.locator("#marks tr", has_text="affine")).to_contain_text("1.5 / 2")
    expect(page.locator(".notice", has_text="Nearly").first.locator("math")).to_be_visible()
    expect(page.get_by_alt_text("pasted")).to_have_js_property("naturalWidth", 1)
    follow_baits(page)

    run("foldlab", "report", cwd=course)
    page.goto((course / "report.html").as_uri())
    expect(page.locator("#reteach")).to_contain_text("offset forgotten")
    expect(page.locator("#reteach")).to_contain_text("<script>")
    expect(page.locator(".totals")).to_contain_text("mean 17.5")
    expect(page.locator(".people")).to_contain_text(re.compile(r"Held.*broken", re.DOTALL))
    assert (visit.blocked, visit.ran_student_script) == ([], False)
