"""What an instructor does in the formgrader, in a real browser with no network."""

import contextlib
import re
import sqlite3
from dataclasses import dataclass

import pytest
from playwright.sync_api import Page, expect

from tests.browser import HOSTILE, SCRIPT, jupyterlab
from tests.staff import DUE, HALF_OFF, LATE, Staff
from tests.support import Work, code, gradebook
from tests.tiny import SQUARES, WRONG_TOTAL

PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


@dataclass
class Formgrader:
    staff: Staff
    page: Page
    origin: str

    def open(self, path):
        return self.page.goto(f"{self.origin}formgrader/{path}")

    def press(self, path, row, button):
        """Returns the text of the dialog that answers."""
        self.open(path)
        self.page.locator("tr", has_text=row).locator(f"td.{button} a").click()
        expect(self.page.locator(".modal pre").first).to_be_visible()
        return self.page.locator(".modal").inner_text()

    def column(self, path, selector):
        self.open(path)
        expect(self.page.locator(f"td{selector}").first).to_be_visible()
        return sorted(self.page.locator(f"td{selector}").all_inner_texts())

    def open_notebook(self, student):
        with gradebook(self.staff.course) as book:
            copy = book.find_submission_notebook("sums", "lab1", student).id
        self.open(f"submissions/{copy}/")
        self.page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")

    def type(self, field, text):
        with self.page.expect_response(lambda response: response.request.method == "PUT") as put:
            self.page.locator(field).fill(text)
            self.page.keyboard.press("Escape")
        assert put.value.ok


@pytest.fixture
def serve(visit, staff, tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda: Formgrader(
            staff, visit.page, stack.enter_context(jupyterlab(visit, staff.course, tmp_path))
        )


def hand_in_hostile_work(course):
    work = Work(course).answer(
        double=SQUARES, quadruple=f"def quadruple(x):\n    raise ValueError({HOSTILE!r})"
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
    work.submit("hostile").with_name(f'"><img src=x onerror="{SCRIPT}">.txt').touch()
    Work(course).submit("broken", f'<img src=x onerror="{SCRIPT}">.ipynb').write_text("{")


def follow_baits(page):
    for bait in page.get_by_text("bait", exact=True).all():
        bait.click()


def test_a_students_text_stays_text_from_marking_to_both_pages(visit, staff, serve):
    hand_in_hostile_work(course := staff.course)
    formgrader, page = serve(), visit.page
    assert formgrader.open("").ok
    assert "1 marked" in formgrader.press("manage_submissions/lab1", "hostile", "autograde")
    assert "<img src=x" in formgrader.press("manage_submissions/lab1", "broken", "autograde")
    formgrader.open_notebook("broken")
    expect(page.locator(".alert-danger", has_text="is unreadable")).to_be_in_viewport()

    formgrader.open_notebook("hostile")
    expect(page.locator("math").first).to_be_visible()
    expect(page.get_by_alt_text("pasted")).to_have_js_property("naturalWidth", 1)
    formgrader.type("#double_check", "1.5")
    formgrader.type("#double-comment", "Nearly: add $x$.")
    follow_baits(page)
    assert page.goto(page.url.partition("?")[0] + "made.html").ok
    follow_baits(page)
    formgrader.press("manage_submissions/lab1", "hostile", "generate-feedback")

    page.goto((course / "feedback/hostile/lab1/sums.html").as_uri())
    expect(page.locator("#total")).to_have_text("3.5 / 10")
    expect(page.locator("#marks tr", has_text="double").first).to_contain_text("1.5 / 4")
    expect(page.locator(".notice", has_text="Nearly").first.locator("math")).to_be_visible()
    expect(page.get_by_alt_text("pasted")).to_have_js_property("naturalWidth", 1)
    follow_baits(page)

    staff.foldlab("report")
    page.goto((course / "report.html").as_uri())
    expect(page.locator("#reteach")).to_contain_text("squared")
    expect(page.locator("#reteach")).to_contain_text("<script>")
    expect(page.locator(".totals")).to_contain_text("mean 3.5")
    expect(page.locator(".people")).to_contain_text(re.compile(r"Needs a.*broken", re.DOTALL))
    assert (visit.blocked, visit.ran_student_script) == ([], False)


def test_the_lists_show_grades_and_a_pdf_is_settled_by_hand_for_its_group(staff, serve):
    staff.configure(HALF_OFF, due=DUE)
    staff.roster("id,group", "paper,Red", "mate,Red")
    staff.copy_in("late", staff.work(), LATE)
    staff.copy_in("prompt", staff.work(total=WRONG_TOTAL))
    staff.autograde()
    staff.copy_in("paper", "%PDF", name="my answers.pdf")
    formgrader, submissions, notebooks = serve(), "manage_submissions/lab1", "gradebook/lab1/sums"
    page, final = formgrader.page, ["5 / 10 (1 h late, with a penalty of 5)", "8 / 10"]
    assert (
        formgrader.column(submissions, ".score")
        == final + ["waiting: handed in, not yet marked"] * 2
    )

    said = formgrader.press(submissions, "paper", "autograde")
    assert "no notebook among its files (my answers.pdf)" in said and "Traceback" not in said
    for path in (submissions, notebooks):
        assert formgrader.column(path, ".score") == final + ["needs a person: unreadable"] * 2
    expect(page.locator("td.flagged .glyphicon")).to_have_count(2)
    assert formgrader.column("gradebook", ".score") == ["6.5 / 10 (2 final)", "no grade is final"]
    assert formgrader.column("gradebook/lab1", ".avg-score") == ["6.5 / 10 (2 final)"]
    assert formgrader.column("manage_students", ".score")[1:] == [
        "0 / 20, and 1 not final",
        "5 / 20",
        "8 / 20",
    ]
    assert formgrader.column("manage_students/late", ".score") == [final[0], "missing"]
    assert formgrader.column("manage_students/late/lab1", ".score") == final[:1]

    formgrader.open_notebook("paper")
    with page.expect_download() as download:
        page.get_by_role("link", name="my answers.pdf").click()
    assert download.value.path().read_text() == "%PDF"
    for cell, mark in (("double", "4"), ("quadruple", "3"), ("total", "2")):
        formgrader.type(f"#{cell}_check", mark)
    for _ in range(2):  # and again after it has been marked once more
        assert formgrader.column(notebooks, ".score") == final + ["9 / 10"] * 2
        expect(page.locator("td.flagged .glyphicon")).to_have_count(0)
        formgrader.open_notebook("mate")
        expect(page.locator("#total_check")).to_have_value("2")
        expect(page.locator(".alert-danger")).to_have_count(0)
        staff.autograde()

    assert "No feedback was released" in (
        said := formgrader.press(submissions, "late", "release-feedback")
    )
    assert "Success" not in said and "Traceback" not in said


def test_a_typo_or_a_locked_gradebook_is_explained_and_mended_without_a_restart(staff, serve):
    staff.copy_in("ada", staff.work())
    staff.configure("latee: {}")
    formgrader = serve()
    page, error = formgrader.page, formgrader.page.locator(".alert-danger")
    formgrader.open("")
    expect(error).to_contain_text("unknown key `latee`. Did you mean `late`?")

    staff.configure()
    assert "waiting" in formgrader.column("manage_submissions/lab1", ".score")[0]
    with contextlib.closing(sqlite3.connect(staff.course / "gradebook.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        said = formgrader.press("manage_submissions/lab1", "ada", "autograde")
        assert "database is locked" in said and "Traceback" not in said
        other.rollback()
        other.execute("BEGIN EXCLUSIVE")
        page.reload()
        expect(error).to_contain_text("database is locked")
    assert "1 marked" in formgrader.press("manage_submissions/lab1", "ada", "autograde")

    typed = Work(staff.course).save(staff.course / "assignments/lab1/sums.ipynb").read_text()
    assert "someone has typed in" in formgrader.press("manage_assignments", "lab1", "assign")
    assert (staff.course / "assignments/lab1/sums.ipynb").read_text() == typed


def test_a_mark_for_work_that_was_replaced_meanwhile_is_refused(staff, serve):
    staff.copy_in("again", staff.work(total=WRONG_TOTAL))
    staff.autograde()
    formgrader = serve()
    formgrader.open_notebook("again")
    staff.copy_in("again", staff.work())
    staff.autograde()
    formgrader.page.fill("#total_check", "1")
    formgrader.page.keyboard.press("Escape")
    expect(formgrader.page.locator("#foldlab-error")).to_contain_text("Not saved")
    assert staff.exported() == {"again": 10}
