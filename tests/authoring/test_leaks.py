"""Nothing that gives an answer away is released, and an ordinary course still is."""

import gzip
import io
import json
import shutil
import tarfile
import zipfile

import nbconvert
import pytest
from matplotlib.figure import Figure

from tests import ordinary
from tests.forking import forked
from tests.ordinary import CONFIGURE, cell
from tests.support import BIN, code, run
from tests.tiny import configure, prose

MASTER = "source/lab1/sums.ipynb"


def build(course, *arguments, status=0):
    done = forked("foldlab", "build", *arguments, cwd=course, status=status)
    return done.stdout + done.stderr


def everything_in(course):
    return {path: path.read_bytes() for path in course.rglob("*") if path.is_file()}


def refused(course, *arguments):
    """What a build said, once it is seen to have failed and changed nothing."""
    before = everything_in(course)
    said = build(course, *arguments, status=2)
    assert everything_in(course) == before
    return said


def add_cells(master, *cells):
    notebook = json.loads(master.read_text())
    notebook["cells"] += [each | {"id": f"added{n}"} for n, each in enumerate(cells)]
    master.write_text(json.dumps(notebook))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(600):
            archive.writestr(f"{number}.txt", "data")
        archive.writestr("old/sums.ipynb", content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:xz") as archive:
        entry = tarfile.TarInfo("sums.ipynb")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def printed(content):
    page = Figure()
    page.text(0, 0, content.decode(), parse_math=False)
    page.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


@pytest.mark.parametrize("has_markers", [True, False])
def test_no_copy_or_export_of_a_master_is_released(course, has_markers):
    master = course / MASTER
    if not has_markers:  # then nbgrader takes the whole cell for the solution
        replace_in(master, "### BEGIN SOLUTION", "")
        replace_in(master, "### END SOLUTION", "")
    notebook = json.loads(master.read_text())
    notebook["cells"] = [each for each in notebook["cells"] if "_check" not in each["id"]]
    content = json.dumps(notebook, indent=1).encode()

    def exported(exporter):
        return exporter().from_file(io.BytesIO(content))[0].encode()

    copies = {
        **dict.fromkeys(["sums.ipynb.bak", "sums.ipynb~", "#sums.ipynb#", "old/notes"], content),
        "sums.ipynb.orig": b"<<<<<<< HEAD\n" + content,
        ".sums.ipynb.swp": b"b0VIM 9.0\0\0\xff" + b"\0".join(reversed(content.splitlines())),
        "wide.txt": content.decode().encode("utf-16"),
        "with_pictures.json": content.replace(b"# Sums", b"A" * 2_000_000),
        "sums.py": exported(nbconvert.PythonExporter),
        "wide.py": exported(nbconvert.PythonExporter).decode().encode("utf-16-le"),
        "sums.md": exported(nbconvert.MarkdownExporter),
        "sums.html": exported(nbconvert.HTMLExporter),
        "sums.pdf": printed(exported(nbconvert.PythonExporter)),
        "backup.zip": zipped(content),
        "backup.tar.xz": tarred(content),
        "sums.gz": gzip.compress(content),
        ".git/objects/ab": b"packed",
    }
    for name, copy in copies.items():
        (path := master.parent / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(copy)
    said = refused(course)
    named = [name.partition("/objects")[0] for name in copies]
    assert [name for name in named if f"source/lab1/{name}" not in said] == []
    assert "sums.py holds the solution of quadruple." in said


PRINTED = {"output_type": "stream", "name": "stdout", "text": "total = sum(range(1, 11))"}


@pytest.mark.parametrize(
    ("pasted", "exercise"),
    [
        (code("def quadruple(x):\n    return double(double(x))"), "quadruple"),
        (code("def double( x ):  # try\n\t'''Twice.'''\n\t# so\n\treturn x+x"), "double"),
        (code("# total = sum(  # old\n#     range(1, 11))"), "total"),
        (prose("Mine was `return double(double(x))`.", "note"), "quadruple"),
        (code("print(mine)") | {"outputs": [PRINTED]}, "total"),
    ],
)
def test_a_solution_pasted_into_another_cell_is_not_released(course, pasted, exercise):
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.ClearOutput.enabled = False\n")
    add_cells(course / MASTER, pasted)
    assert f"{MASTER}, cell 9, holds the solution of {exercise}." in refused(course, "lab1")


def test_generate_and_its_button_refuse_a_leak_until_it_is_revealed(staff):
    (staff.course / "source/lab1/helper.py").write_text("### BEGIN SOLUTION\nk = 1\n")
    cause, before = "helper.py holds a BEGIN SOLUTION block", everything_in(staff.course)
    assert cause in staff.nbgrader("generate_assignment", "--force", status=1)
    pressed = staff.formgrader("generate_assignment", "lab1")
    assert not pressed["success"] and cause in pressed["log"]
    assert cause in build(staff.course, "--check", status=2)
    assert everything_in(staff.course) == before

    staff.configure(reveal="[help*.py]")
    build(staff.course)
    staff.foldlab("publish", staff.outside / "student")
    assert (staff.outside / "student/lab1/helper.py").exists()


def test_a_leak_that_an_earlier_build_released_must_be_moved_away(course):
    shutil.copy(course / MASTER, course / "assignments/lab1/sums.ipynb.bak")
    assert "assignments/lab1/sums.ipynb.bak, cell 3, holds" in refused(course)


def test_a_refused_build_leaves_no_drawn_file_in_source(course):
    with (course / "tests/hidden/test_lab1.py").open("a") as tests:
        tests.write("\n\ndef released_files():\n    return {'key.py': 'seed = 20270104'}\n")
    assert "key.py holds the course's seed" in refused(course)


def plain_course(root, *cells, config=""):
    ordinary.save(root / "source/ps1/work.ipynb", [*cells])
    (root / "nbgrader_config.py").write_text(CONFIGURE + config)
    configure(root)
    return root


def answer(name, solution, above=""):
    return cell(f"{above}### BEGIN SOLUTION\n{solution}\n### END SOLUTION", name, solution=True)


def test_what_only_resembles_a_leak_is_released(tmp_path):
    given, short = "scaled = [value / 10 for value in values]", "print(sorted(values), 'so far')"
    earlier = "def mean(values):\n    return sum(values) / len(values)"
    course = plain_course(
        tmp_path,
        cell(f"values = [1, 2]\n{given}", "setup"),
        code(f"import collections.abc as containers\n{short}\nlargest = max(values) + 100"),
        answer("again", given),
        answer("short", f"import collections.abc as containers\n{short}"),
        answer("adapted", "largest = max(values) + 100\nsmallest = min(values) - 100"),
        answer("mean", earlier),
    )
    ordinary.save(course / "source/ps2/next.ipynb", [code(earlier)])
    files = {
        "dates.csv": b"day,count\n20270104,3\n",
        "helper.py": given.encode(),
        "damaged.zip": zipped(b"{}")[:-30],
        "damaged.gz": gzip.compress(bytes(1000))[:15],
        "slides.pdf": printed(given.encode()),
        "damaged.pdf": printed(given.encode())[:-300],
        "empty": b"",
        "README.md": b"Staff write between `### BEGIN SOLUTION` and its end.",
    }
    for name, content in files.items():
        (course / "source/ps1" / name).write_bytes(content)
    build(course)
    assert {path.name for path in (course / "release/ps1").iterdir()} == {*files, "work.ipynb"}


@pytest.mark.parametrize(
    ("solution", "unlike"),
    [("n = 4", "n = 42\nlength_n = 4"), ("def n(x): return -x", "def m(x): return -x")],
)
def test_a_short_answer_counts_under_its_own_name(tmp_path, solution, unlike):
    course = plain_course(tmp_path, code(unlike), answer("n", solution))
    build(course)
    add_cells(course / "source/ps1/work.ipynb", code(f"print(1)\n{solution}  # a try"))
    assert "cell 3, holds the solution of n." in refused(course)


def test_a_courses_own_delimiters_are_known(tmp_path):
    source = "def nothing_at_all(values):\n    # START HERE\n    pass\n    # STOP HERE"
    config = (
        "c.ClearSolutions.begin_solution_delimeter = 'START HERE'\n"
        "c.ClearSolutions.end_solution_delimeter = 'STOP HERE'\n"
    )
    course = plain_course(tmp_path, cell(source, "f", solution=True), config=config)
    build(course)
    (course / "source/ps1/helper.py").write_text("# START HERE\nk = 1\n# STOP HERE")
    assert "helper.py holds a BEGIN SOLUTION block" in refused(course)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (MASTER, "range(1, 11)", "range(1, 10)"),
        (MASTER, "import math", "sum = max"),
        ("tests/hidden/test_lab1.py", "answer.value, 55", "answer.value, 56"),
    ],
)
def test_a_master_that_fails_its_hidden_tests_is_not_released(staff, path, old, new):
    replace_in(staff.course / path, old, new)
    cause = f"{MASTER}: total fails its hidden tests: total is"
    assert cause in refused(staff.course)
    assert cause in staff.nbgrader("generate_assignment", "--force", status=1)


@pytest.mark.parametrize("marker", ["BEGIN HIDDEN TEST", "begin hidden tests", "BEGIN_SOLUTION"])
def test_a_mistyped_marker_is_not_released(course, marker):
    add_cells(course / MASTER, code(f"### {marker}\nassert double(8) == 16"))
    assert marker in refused(course)


def test_a_master_need_not_pass_a_test_that_has_no_points(course):
    add_cells(course / MASTER, code("name = ''"), cell("assert name", "named", 0))
    build(course)


def test_a_master_that_fails_an_assert_is_not_released(tmp_path):
    test = "### BEGIN HIDDEN TESTS\nassert n == 2, 'not two'\n### END HIDDEN TESTS"
    course = plain_course(tmp_path, answer("n", "n = 1"), cell(test, "test_n", points=1))
    assert "work.ipynb: test_n fails. AssertionError: not two" in refused(course)


@pytest.mark.parametrize(
    "solution",
    [
        "import not_installed\nn = not_installed.N",
        "n = open('/data/n.txt')",
        "n = 0\nraise NotImplementedError()",
    ],
)
def test_a_master_that_cannot_run_here_is_released_with_a_warning(tmp_path, solution):
    course = plain_course(tmp_path, answer("n", solution), cell("assert n", "test_n", points=1))
    assert "work.ipynb is released untested, because a cell failed here" in build(course)
    assert (course / "release/ps1/work.ipynb").exists()


def test_a_master_with_no_solutions_has_nothing_to_pass(tmp_path):
    course = plain_course(tmp_path, answer("n", "# Yours."), cell("assert n", "test_n", points=1))
    assert build(course) == "Built ps1.\n"


def test_a_machine_with_no_sandbox_still_tries_the_master(course):
    hide_landlock = (
        "import errno, os, sys, seccompy; rules = seccompy.Filter();"
        "rules.errno('landlock_create_ruleset', errno.ENOSYS); rules.load();"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    replace_in(course / MASTER, "range(1, 11)", "range(1, 10)")
    done = run("python", "-c", hide_landlock, BIN / "foldlab", "build", cwd=course, status=2)
    assert "total fails its hidden tests" in done.stderr


def test_a_master_may_need_another_kernel_or_the_header(tmp_path):
    config = "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    cells = answer("n", "n = math.pi"), cell("assert n > 3", "test_n", points=1)
    course = plain_course(tmp_path, *cells, config=config)
    ordinary.save(course / "source/header.ipynb", [code("import math") | {"id": "header"}])
    in_r = course / "source/ps2/work.ipynb"
    ordinary.save(in_r, [answer("n", "n <- 4"), cell("stopifnot(n > 3)", "test_n", points=1)])
    replace_in(in_r, '"python3"', '"ir"')
    replace_in(in_r, '"python"', '"R"')
    assert build(course).endswith("Built ps1, ps2.\n")


def test_a_master_is_run_only_when_it_has_changed_and_never_by_a_check(course, tmp_path):
    log = tmp_path / "runs"
    # The test is also run on a stand-in, to learn what it asks. Only a master gives it a number.
    count = f"open({str(log)!r}, 'a').write('.' * isinstance(answer.value, int))"
    counted = f"{count}; expect(answer.value, 55)"
    replace_in(course / "tests/hidden/test_lab1.py", "expect(answer.value, 55)", counted)
    build(course, "--check")
    assert not log.exists()
    build(course)
    build(course)
    assert log.read_text() == "."
    add_cells(course / MASTER, code("scratch = 1"))
    build(course)
    assert log.read_text() == ".."
