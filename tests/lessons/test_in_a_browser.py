"""The real lessons in a real browser, with no network: a student's view, and the staff's."""

import re
import shutil

from playwright.sync_api import expect

from tests.browser import jupyterlab
from tests.support import Work, autograde, gradebook, run

PICTURE_WORDS = re.compile(
    r"\b(the|this|next|your) (\w+ )?(pictures?|slider|panel)\b", re.IGNORECASE
)


def test_a_student_works_a_lesson_in_jupyterlab(visit, built_lessons, tmp_path):
    root, page = tmp_path / "student", visit.page
    shutil.copytree(built_lessons / "assignments" / "01_collapse", root)
    work = Work(built_lessons, solved=False).answer(
        **{name: Work(built_lessons)[name] for name in ("compose", "collapse")}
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


def test_a_student_mends_a_formula_by_its_hint(visit, built_lessons, tmp_path):
    root, page = tmp_path / "student", visit.page
    shutil.copytree(built_lessons / "assignments" / "03_gradient", root)
    work = Work(built_lessons, "03_gradient", solved=False)
    work.cells[:] = [work.cells[work.index(name)] for name in ("setup", "dL_dw", "dL_dw_check")]
    work.save(root / "gradient.ipynb")
    setup, answer, check = (
        page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]') for index in range(3)
    )

    def try_formula(formula):
        answer.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(f"dL_dw = {formula}")
        page.keyboard.press("Shift+Enter")
        expect(check).to_have_class(re.compile("jp-mod-active"))
        page.keyboard.press("ControlOrMeta+Enter")
        return check.locator(".jp-OutputArea")

    with jupyterlab(visit, root, tmp_path) as origin:
        page.goto(f"{origin}lab/tree/gradient.ipynb")
        expect(page.get_by_text("| Idle")).to_be_visible()
        setup.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+Enter")
        said = try_formula("(v * ReLU(w * x) - t) * v * x")
        expect(said).to_contain_text("Can a nudge to w reach the loss when w*x is negative?")
        expect(said).not_to_contain_text(re.compile("✓|Traceback|practice"))
        page.screenshot(path=tmp_path / "hint.png")
        said = try_formula("(v * ReLU(w * x) - t) * v * Step(w * x) * x")
        expect(said).to_contain_text("✓ dL_dw is right")


def test_feedback_and_the_report_fit_a_phone_and_speak_of_no_missing_picture(visit, lessons):
    page = visit.page
    for folder in sorted(lessons.glob("source/0*")):
        work = Work(lessons, folder.name, solved=False)
        answers = (cell for cell in work.cells if "NotImplementedError" in cell["source"])
        for cell in answers:
            cell["source"] = cell["source"].replace("raise NotImplementedError()", "return 7")
        work.submit("a_student_with_a_long_id@students.example.org")
    autograde(lessons, "*")
    run("nbgrader", "generate_feedback", "*", cwd=lessons)
    run("foldlab", "report", cwd=lessons)
    page.set_viewport_size({"width": 390, "height": 800})
    pages = sorted(lessons.glob("feedback/*/*/*.html"))
    assert len(pages) == 7
    for path in [*pages, lessons / "report.html"]:
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        if path in pages:
            assert page.locator("#marks td:last-child").first.bounding_box()["width"] > 340
            assert not PICTURE_WORDS.findall(page.locator("main").inner_text()), path


def test_the_exams_marking_page_has_the_scheme_and_the_students_values(visit, lessons, tmp_path):
    Work(lessons, "07_exam").answer(student_id="student_id = 'ada'", why_the_bend="So.").submit(
        "ada"
    )
    autograde(lessons, "07_exam")
    run("nbgrader", "generate_feedback", "07_exam", cwd=lessons)
    with gradebook(lessons) as book:
        copy = book.find_submission_notebook("exam", "07_exam", "ada").id
    with jupyterlab(visit, lessons, tmp_path) as origin:
        visit.page.goto(f"{origin}formgrader/submissions/{copy}/")
        notes = visit.page.locator("blockquote", has_text="Right values on this student's paper")
        expect(notes).to_have_count(11)
        expect(notes.last).to_contain_text("Mark scheme One mark for each point")
        values = re.search(r"weights \(.*\), offset \S+", notes.last.inner_text())[0]
    feedback = (lessons / "feedback/ada/07_exam/exam.html").read_text()
    assert values not in feedback and "One mark for each point" not in feedback
