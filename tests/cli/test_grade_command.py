"""What `foldlab grade` prints, and how quickly the command starts."""

import json

from tests.support import Work, run


def test_json_has_the_documented_keys(built_tiny):
    done = run("foldlab", "grade", "--json", "assignments/lab1/sums.ipynb", cwd=built_tiny)
    result = json.loads(done.stdout)
    assert " ".join(result) == "notebook assignment student status score max_score notes exercises"
    assert " ".join(result["exercises"][0]) == "name status score max_score slip message"
    assert {exercise["status"] for exercise in result["exercises"]} == {"blank"}


def test_student_text_cannot_drive_the_terminal(built_tiny, tmp_path):
    source = "def double(x): raise ValueError('\\x1b[2J[bold]\\r\\u202e')"
    path = Work(built_tiny).answer(double=source).save(tmp_path / "a.ipynb")
    shown = run("foldlab", "grade", path, cwd=built_tiny).stdout
    assert "\\x1b[2J[bold]\\r\\u202e" in shown and "\x1b" not in shown


def test_help_loads_nothing_heavy(tmp_path):
    loaded = run(
        "python",
        "-X",
        "importtime",
        "-c",
        "import autograder.cli as c; c.main()",
        "--help",
        cwd=tmp_path,
    ).stderr
    assert "cyclopts" in loaded
    assert not [
        name
        for name in ("sympy", "nbgrader", "matplotlib", "numpy")
        if f"| {name}" in " ".join(loaded.split())
    ]
