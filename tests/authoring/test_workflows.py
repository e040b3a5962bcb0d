"""The workflows are linted, and their shell steps are run on clean clones, installs included."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests.pushing import Repository, git
from tests.support import BIN, ROOT, Work, run

WORKFLOWS = [*ROOT.glob(".github/workflows/*.yml"), ROOT / "autograder/git/templates/checks.yml"]
NO_COMMIT = "0" * 40
NO_OFFSET = "def affine(W, b, x):\n    return W @ x"
NO_OFFSET_HINT = "Your output does not depend on b."


def read(path):
    return YAML(typ="safe").load(path)


class Runner:
    """A clean clone, and a machine that has uv but none of our packages."""

    def __init__(self, origin, folder):
        self.clone, self.summary, tools = folder / "clone", folder / "summary", folder / "tools"
        git(folder, "clone", "--no-local", origin, self.clone)
        tools.mkdir()
        (tools / "uv").symlink_to(BIN / "uv")
        (tools / "python").symlink_to((BIN / "python").resolve())
        self.environment = {k: v for k, v in os.environ.items() if k != "VIRTUAL_ENV"} | {
            "PATH": os.pathsep.join([str(tools), os.defpath]),
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def shell(self, script, variables, status=0):
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.clone,
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def step(self, workflow, name, before="", status=0):
        workflow = read(self.clone / ".github/workflows" / workflow)
        (job,) = workflow["jobs"].values()
        (step,) = (step for step in job["steps"] if step.get("name") == name)
        given = workflow.get("env", {}) | step.get("env", {})
        variables = {k: v.replace("${{ github.event.before }}", before) for k, v in given.items()}
        variables |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(self.summary)}
        return self.shell(step["run"], variables, status)

    def marked(self):
        return [
            suite.get("name")
            for suite in ElementTree.parse(self.clone / "results/marks.xml").getroot()
        ]


def test_zizmor_finds_nothing(built_lessons):
    made = built_lessons / ".github/workflows/mark.yml"
    assert "No findings" in run("zizmor", "--offline", *WORKFLOWS, made, cwd=ROOT).stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_finds_nothing(built_lessons):
    made = built_lessons / ".github/workflows/mark.yml"
    done = subprocess.run(["actionlint", *WORKFLOWS, made], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_new_course_marks_what_a_push_changed(lessons, tmp_path):
    Work(lessons).submit("s1")
    staff = Repository(lessons).commit()
    before = staff.head()
    Work(lessons).answer(affine=NO_OFFSET).submit("s2")
    staff.commit()
    Work(lessons).save(lessons / "assignments/01_collapse/collapse.ipynb")
    staff.commit()
    own, first, second = (
        f"{folder}/01_collapse/collapse.ipynb"
        for folder in ("assignments", "submitted/s1", "submitted/s2")
    )
    runner = Runner(lessons, tmp_path)

    runner.step("mark.yml", "Install")
    assert "::warning file=submitted/s2/" in runner.step("mark.yml", "Mark", before)
    assert runner.marked() == [second, own]
    assert NO_OFFSET_HINT in runner.summary.read_text()

    runner.step("mark.yml", "Mark", before="1" * 40)  # a force push left this commit behind
    assert runner.marked() == [first, second, own]

    runner.step("mark.yml", "Mark", before=staff.head())
    assert runner.marked() == []

    job = read(runner.clone / ".gitlab-ci.yml")["mark"]
    create, *rest = job["script"]
    assert create == "uv venv"  # the one made above serves, and its bytecode is compiled
    variables = {"GRADER": job["variables"]["GRADER"], "CI_COMMIT_BEFORE_SHA": NO_COMMIT}
    runner.shell("\n".join(rest), variables | {"GITHUB_ACTIONS": ""})
    assert runner.marked() == [first, second, own]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="there is no repository to clone")
def test_the_projects_own_workflows_run_on_its_last_commit(tmp_path):
    runner = Runner(ROOT, tmp_path)
    runner.environment["MAKEFLAGS"] = "--dry-run"  # or this test would run itself
    assert "pytest" in runner.step("test.yml", "Test")
    runner.step("mark.yml", "Install")
    runner.step("mark.yml", "Mark", before=NO_COMMIT)
    assert runner.marked() == []  # nobody has typed in assignments/


def test_a_student_repository_says_which_checks_pass(built_lessons, tmp_path):
    student = tmp_path / "student"
    run("foldlab", "publish", student, "01_collapse", "02_xor", cwd=built_lessons)
    work = Work(built_lessons).answer(affine=NO_OFFSET, why_collapse="why_collapse = ...")
    Repository(student).commit(work)
    runner = Runner(student, tmp_path)

    runner.step("checks.yml", "Install")
    installed = runner.shell("uv pip freeze", {})
    assert "ipykernel" in installed and "foldlab" not in installed and "nbgrader" not in installed
    log = runner.step("checks.yml", "Check", status=1)

    assert log.startswith("::stop-commands::")
    for report in (log, runner.summary.read_text()):
        assert "✗ affine  affine(" in report and report.count("✗") == 1
        assert "✓ compose" in report and "· why_collapse  Not answered." in report
        assert "02_xor/xor.ipynb\n  · (whole notebook)  Not started." in report
