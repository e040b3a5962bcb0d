"""What `foldlab grade` gives a CI service: JUnit, a summary, annotations and an exit status."""

import json
import os
import re
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from autograder.exercise.score import Exercise
from autograder.marking.result import Result
from autograder.reports import github
from autograder.reports.junit import junit_xml
from tests.support import Work, run
from tests.tiny import SQUARES, SQUARES_HINT

NASTY = "\n::error::one ##[error]two </table><b>three \x1b[2J"
PIECES = ["\n\n", "\r", "::", "%0A", ",", "<b>", "]]>", "\0", "\ud800", "\uffff", "\u2028", "é"]
OUR_TAGS = {"h3", "table", "tr", "th", "td", "p", "code", "br"}
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join)


def on_github(folder):
    return os.environ | {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "summary")}


def saying(text):
    return Result(text, "a", None, "held", [text], [Exercise("f", "failed", 0, 1, None, text)])


def test_one_run_gives_junit_a_summary_and_annotations(built_tiny, tmp_path):
    raises = f"def quadruple(x):\n    raise ValueError({NASTY!r})"
    Work(built_tiny).answer(double=SQUARES, quadruple=raises).save(tmp_path / "a/c.ipynb")
    Work(built_tiny).save(tmp_path / "b/c.ipynb")
    junit = tmp_path / "new/marks.xml"
    arguments = "grade", "a", "b", "--junit", junit, "--fail-under", 100, "--course", built_tiny
    log = run("foldlab", *arguments, cwd=tmp_path, status=1, env=on_github(tmp_path)).stdout

    found = re.fullmatch(r"(?s)::stop-commands::(\w+)\n(.*)::\1::\n(.*)", log)
    _, stopped, commands = found.groups()
    assert "##[error]two" in stopped
    slip, crash = commands.splitlines()
    assert slip.startswith("::warning file=a/c.ipynb,title=double ") and SQUARES_HINT in slip
    assert crash.startswith("::warning file=a/c.ipynb,title=quadruple 0/")

    summary = (tmp_path / "summary").read_text()
    assert SQUARES_HINT in summary and summary.count("</table>") == 2

    wrong, right = ElementTree.parse(junit).getroot()
    assert (wrong.get("failures"), right.get("failures")) == ("2", "0")
    assert SQUARES_HINT in wrong.find("testcase[@name='double']/failure").get("message")
    cases = [(case.get("classname"), case.get("name")) for case in (*wrong, *right)]
    assert len(set(cases)) == len(cases) == 2 * int(right.get("tests"))


def test_json_stays_json_and_names_the_student_by_folder(copy_of, built_tiny, tmp_path):
    course = copy_of(built_tiny)
    Work(course).submit("s1", "##[error].ipynb")
    (course / "submitted/s1/lab2").mkdir()
    (course / "submitted/s1/lab2/halves.ipynb").write_text("{")
    done = run(
        "foldlab", "grade", "--json", "submitted", cwd=course, status=2, env=on_github(tmp_path)
    )
    right, damaged = map(json.loads, done.stdout.splitlines())
    assert right["notebook"].endswith("##[error].ipynb") and "##[" not in done.stdout
    assert (right["student"], damaged["status"]) == ("s1", "unreadable")
    assert "::error file=submitted/s1/lab2/halves.ipynb,title=unreadable::" in done.stderr


def test_a_threshold_that_is_no_percentage_is_refused(built_tiny):
    done = run("foldlab", "grade", "assignments", "--fail-under", "nan", cwd=built_tiny, status=2)
    assert "from 0 to 100" in done.stderr


@given(texts)
def test_any_text_stays_text(text):
    assert len(ElementTree.fromstring(junit_xml([saying(text)])).findall(".//testcase")) == 2
    for line in github.annotations([saying(text)]):
        assert re.fullmatch(r"::(error|warning) file=[^:,]*,title=[^:,]*::.*", line)
        assert line.isprintable()
    section = github.section(saying(text)).removesuffix("\n\n")
    assert section.isprintable()
    assert set(re.findall(r"</?(\w*)", section)) <= OUR_TAGS


def test_a_large_class_stays_within_githubs_limits(tmp_path):
    results = [saying("x" * 1000)] * 500
    github.write_summary(results, tmp_path / "summary")
    assert (tmp_path / "summary").stat().st_size < 2**20
    assert (tmp_path / "summary").read_text().endswith(github.CUT_SHORT)
    assert len(github.annotations(results)) == 20
