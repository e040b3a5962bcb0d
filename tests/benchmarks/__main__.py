"""Every interface beside stock nbgrader, in one run. Prints the figures of docs/performance.md.

python -m tests.benchmarks [CLASS [LARGE_CLASS]]     200 and 2,000 by default
"""

import compileall
import itertools
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.classes import Classes
from tests.benchmarks.timing import median, timed
from tests.kernels import kernel_in
from tests.own_lab import follow_the_page, solved
from tests.pushing import NO_OFFSET, NO_OFFSET_HINT, hooked
from tests.support import ROOT, Work, auto_scores

USUAL, LARGE = [*map(int, sys.argv[1:]), *(200, 2000)[len(sys.argv) - 1 :]]
FIRST, RUSH = "01_collapse", 20
ENDLESS = "def compose(a, b):\n    while True: pass"
GIT = shutil.which("git")


def row(what, cost, comparison=""):
    print(f"| {what} | {cost} | {comparison} |", flush=True)
    return cost


def against(stock, ours):
    return f"{stock.seconds / ours.seconds:.1f} times stock"


def growth(usual, large):
    longer, memory = large.seconds / usual.seconds, large.megabytes / max(usual.megabytes, 1)
    return f"{longer:.1f} times the time and {memory:.2f} times the memory of {USUAL}"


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
        cost = median(lambda: autograde(classes.copy(root), name))  # noqa: B023
        row(f"`autograde {name}`, {USUAL}", cost, against(stock, cost))
        folders = itertools.cycle(sorted(root.glob("submitted/[!.]*")))
        cost = median(lambda: timed("foldlab", "grade", next(folders), cwd=root), 5)  # noqa: B023
        row(f"`foldlab grade`, {name}, 1", cost, against(one, cost))


def a_term(classes, size):
    """The first lesson through every other command. Returns each one's cost."""
    root, costs = classes.lesson(FIRST, size), {}
    grading = costs["autograde"] = row(f"`autograde {FIRST}`, {size}", autograde(root, FIRST))
    start_up = median(lambda: timed("nbgrader", "--version", cwd=root), 5)
    rerun = median(lambda: autograde(root, FIRST), 5)
    extra = rerun.seconds - start_up.seconds
    row(f"a rerun with nothing changed, {size}", rerun, f"{extra:.2f} s over nbgrader's start-up")
    for folder, command in [
        (root, "foldlab grade --json submitted"),
        (root, f"nbgrader generate_feedback {FIRST}"),
        (root, "nbgrader export"),
        (root, "foldlab report"),
        (classes.download(root), f"foldlab import {FIRST} canvas.zip"),
        (root, f"foldlab export {FIRST} --into sheet.csv -o filled.csv"),
        (hosted := classes.repositories(root), "foldlab roster roster.csv"),
        (hosted, "foldlab collect roster.csv"),
    ]:
        cost = costs[command] = timed(*command.split(), cwd=folder)
        share = f"{cost.seconds / grading.seconds:.0%} of the grading time"
        row(f"`{command}`, {size}", cost, share)
    row(f"`git push` to marks, in a class of {size}", push(classes, root))
    return costs


def push(classes, root):
    (student,) = hooked(root, classes.new_folder(), "sim0000")
    attempts = itertools.count()

    def once():
        student.commit(Work(root).answer(affine=f"{NO_OFFSET}  # {next(attempts)}"))
        return timed(GIT, "push", student.remote, "HEAD", cwd=student.folder, says=NO_OFFSET_HINT)

    return median(once, 5)


def rush(classes):
    root = classes.copy(classes.course.root)
    students = hooked(root, folder := classes.new_folder(), *(f"s{n}" for n in range(RUSH)))
    for student in students:
        student.commit(Work(root).insert_after("setup", f"# {student.folder.name}"))
    pushes = "".join(f"git -C {each.folder} push {each.remote} HEAD & " for each in students)
    cost = timed("/bin/sh", "-c", f"{pushes}wait", cwd=folder, says="recorded, not judged")
    assert len(auto_scores(root)) == RUSH
    row(f"{RUSH} pushes at once, until the last has its marks", cost)


def endless_loop(classes):
    """In the last submission, no other work overlaps it. The runs take turns, to share drift."""
    places, seconds = {"no": None, "a middle": USUAL // 2, "the last": USUAL - 1}, defaultdict(list)
    for place in [*places] * 3:
        root = classes.lesson(FIRST, USUAL)
        if places[place] is not None:
            Work(root).answer(compose=ENDLESS).submit(f"sim{places[place]:04}")
        seconds[place].append(autograde(root, FIRST).seconds)
    limit = classes.course.settings.limits.cpu_seconds
    for place, times in seconds.items():
        added = statistics.median(times) - statistics.median(seconds["no"])
        runs = ", ".join(f"{each:.1f} s" for each in times)
        row(f"a loop in {place} submission of {USUAL}", runs, f"adds {added:.1f} s of {limit:g}")


def checks(classes):
    """Each check on the master's answer, and on that answer spoiled so that no edit mends it."""
    passing, failing = [], []
    for name in classes.simulations:
        work = Work(classes.course.root, name)
        with kernel_in(classes.course.root / "assignments" / name) as run_cell:
            for cell in work.cells:
                if cell["cell_type"] != "code" or "picture" in cell["metadata"].get("tags", ()):
                    continue
                began = time.perf_counter()
                said = run_cell(cell["source"])
                if said.startswith("✓"):
                    passing.append(time.perf_counter() - began)
                    exercise = said.split()[1]
                    if "return " in work[exercise]:
                        run_cell(work[exercise].replace("return ", "return 'no', 'no', "))
                        began = time.perf_counter()
                        assert run_cell(cell["source"]).startswith("✗")
                        failing.append(time.perf_counter() - began)
                        run_cell(work[exercise])
    for what, times in (("passing", passing), ("failing", failing)):
        figures = f"median {statistics.median(times):.3f} s, longest {max(times):.3f} s"
        row(f"{len(times)} {what} checks, with the trip to the kernel", figures)


def own_lab(classes, stock):
    """The manual's lab, with objects in most of its tests. Every fifth student makes a slip."""
    (folder := classes.new_folder()).mkdir(exist_ok=True)
    root = follow_the_page(folder)
    for number in range(USUAL):
        wrong = {"centre": "def centre(X):\n    X -= X.mean()"} if number % 5 == 0 else {}
        solved(root, root / f"submitted/sim{number:04}/ml", **wrong)
    cost = autograde(root, "ml")
    row(f"`autograde`, your own lab, {USUAL}", cost, against(stock, cost))
    cost = median(lambda: timed("foldlab", "grade", "submitted/sim0000", cwd=root))
    row("`foldlab grade`, your own lab, 1", cost)


def authoring(classes):
    row("`foldlab init`", timed("foldlab", "init", root := classes.new_folder(), cwd=ROOT))
    for command in ("build", "verify", "publish ../published", "--help"):
        row(f"`foldlab {command}`", timed("foldlab", *command.split(), cwd=root))


def main():
    compileall.compile_dir(ROOT / "autograder", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        classes = Classes(Path(folder))
        print("| what, and how many submissions | time, peak memory | |\n|---|---|---|")
        checks(classes)
        one, stock = ordinary_course(classes)
        lessons(classes, one, stock)
        own_lab(classes, stock)
        _, usual, large = (a_term(classes, size) for size in (1, USUAL, LARGE))
        for command in usual:
            row(f"`{command}`, {LARGE} against {USUAL}", "", growth(usual[command], large[command]))
        endless_loop(classes)
        rush(classes)
        authoring(classes)


if __name__ == "__main__":
    main()
