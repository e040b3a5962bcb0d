"""Every interface beside stock nbgrader, in one run. Prints the table of docs/performance.md.

python -m tests.benchmarks [CLASS [LARGE_CLASS]]     200 and 2,000 by default
"""

import compileall
import itertools
import re
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.classes import Classes
from tests.benchmarks.timing import median, timed
from tests.pushing import NO_OFFSET, hooked
from tests.support import ROOT, Work, auto_scores

USUAL, LARGE = [*map(int, sys.argv[1:]), *(200, 2000)[len(sys.argv) - 1 :]]
FIRST = "01_collapse"


def row(what, cost, comparison=""):
    print(f"| {what} | {cost} | {comparison} |", flush=True)
    return cost


def against(stock, ours):
    return f"{stock.seconds / ours.seconds:.1f} times stock"


def growth(usual, large):
    time, memory = large.seconds / usual.seconds, large.megabytes / max(usual.megabytes, 1)
    return f"{time:.1f} times the time and {memory:.2f} times the memory of {USUAL}"


def autograde(root, name):
    return timed("nbgrader", "autograde", name, cwd=root)


def feedback(root, name):
    return timed("nbgrader", "generate_feedback", name, cwd=root)


def ordinary_course(classes):
    """Returns stock's cost for one student and for a class, which the lessons are set against."""
    one = median(lambda: autograde(classes.ordinary(1, stock=True), "ps1"))
    row("stock `autograde`, ordinary course, 1", one)
    cost = median(lambda: autograde(classes.ordinary(1), "ps1"))
    row("`autograde`, ordinary course, 1", cost, against(one, cost))
    theirs, ours = classes.ordinary(USUAL, stock=True), classes.ordinary(USUAL)
    stock = row(f"stock `autograde`, ordinary course, {USUAL}", autograde(theirs, "ps1"))
    usual = autograde(ours, "ps1")
    assert auto_scores(ours, "ps1") == auto_scores(theirs, "ps1")
    row(f"`autograde`, ordinary course, {USUAL}", usual, f"{against(stock, usual)}, same marks")
    large = autograde(classes.ordinary(LARGE), "ps1")
    row(f"`autograde`, ordinary course, {LARGE}", large, growth(usual, large))
    pages = row(f"stock `generate_feedback`, ordinary course, {USUAL}", feedback(theirs, "ps1"))
    cost = feedback(ours, "ps1")
    row(f"`generate_feedback`, ordinary course, {USUAL}", cost, against(pages, cost))
    return one, stock


def lessons(classes, one, stock):
    for name in classes.simulations:
        root = classes.lesson(name, USUAL)
        cost = autograde(root, name)
        row(f"`autograde {name}`, {USUAL}", cost, against(stock, cost))
        folders = itertools.cycle(sorted(root.glob("submitted/*")))
        cost = median(lambda: timed("foldlab", "grade", next(folders), cwd=root), 5)  # noqa: B023
        row(f"`foldlab grade`, {name}, 1", cost, against(one, cost))


def a_term(classes, size):
    """The first lesson through every other command."""
    root = classes.lesson(FIRST, size)
    grading = row(f"`autograde {FIRST}`, {size}", autograde(root, FIRST))
    start_up = median(lambda: timed("nbgrader", "--version", cwd=root))
    rerun = median(lambda: autograde(root, FIRST))
    extra = rerun.seconds - start_up.seconds
    row(f"a rerun with nothing changed, {size}", rerun, f"{extra:.2f} s over nbgrader's start-up")
    if size == USUAL:
        row(f"`foldlab grade`, {size}", timed("foldlab", "grade", "--json", "submitted", cwd=root))
    row(f"`generate_feedback`, {size}", feedback(root, FIRST))
    for folder, *command in [
        (root, "report"),
        (classes.download(root), "import", FIRST, "canvas.zip"),
        (root, "export", FIRST, "--into", "sheet.csv", "-o", "filled.csv"),
    ]:
        cost = timed("foldlab", *command, cwd=folder)
        share = f"{cost.seconds / grading.seconds:.0%} of the grading time"
        row(f"`foldlab {command[0]}`, {size}", cost, share)
    return grading


def endless_loop(classes, without):
    root = classes.lesson(FIRST, USUAL)
    Work(root).answer(compose="def compose(a, b):\n    while True: pass").submit(
        f"sim{USUAL - 1:04}"
    )
    cost = autograde(root, FIRST)
    limit = classes.course.settings.limits.cpu_seconds
    added = f"adds {cost.seconds - without.seconds:.1f} s; its limit is {limit:g} s"
    row(f"an endless loop in the last of {USUAL}", cost, added)


def push(classes):
    root, seconds = classes.copy(classes.course.root), []
    (student,) = hooked(root, classes.folder / "git", "sim0000")
    for attempt in range(5):
        student.commit(Work(root).answer(affine=f"{NO_OFFSET}  # {attempt}"))
        began = time.perf_counter()
        assert re.search(r"\d+/20", student.push())
        seconds.append(time.perf_counter() - began)
    row("`git push` to marks, 1", f"{sorted(seconds)[2]:.2f} s")


def main():
    compileall.compile_dir(ROOT / "autograder", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        classes = Classes(Path(folder))
        print("| what, and how many submissions | time, peak memory | |\n|---|---|---|")
        lessons(classes, *ordinary_course(classes))
        _, usual, large = (a_term(classes, size) for size in (1, USUAL, LARGE))
        row(f"`autograde {FIRST}`, {LARGE} against {USUAL}", "", growth(usual, large))
        endless_loop(classes, usual)
        push(classes)
        row(
            "`foldlab --help`",
            f"{median(lambda: timed('foldlab', '--help', cwd=folder)).seconds:.2f} s",
        )


main()
