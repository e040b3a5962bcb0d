"""Give a new course its CI marking workflows, and a copy of the grader for them to install.

They need a copy because foldlab is on no package index: a package of that name would be someone
else's.
"""

import json
import shutil
import sysconfig
from importlib.metadata import distribution, distributions
from pathlib import Path

WORKFLOWS = (".github/workflows/mark.yml", ".gitlab-ci.yml")
GRADER = ".grader"
PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "foldlab"
version = "{version}"
dependencies = {dependencies}
scripts = {scripts}
entry-points.pytest11 = {pytest11}

[tool.hatch.build.targets.wheel]
packages = ["autograder"]
"""


def add_workflows(template: Path, folder: Path) -> None:
    for name in WORKFLOWS:
        text = (template / name).read_text(encoding="utf-8")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = text.replace("GRADER: .\n", f"GRADER: ./{GRADER}\n")
        (folder / name).write_text(text.replace("3.11\n", f"{sysconfig.get_python_version()}\n"))
    copy_grader(folder / GRADER)


def copy_grader(copy: Path) -> None:
    """Copy this package as an installable project, pinned to the libraries installed here.

    The pins make CI give the same marks as this machine.
    """
    package = Path(__file__).parents[1]
    shutil.copytree(package, copy / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    versions = {each.name: each.version.partition("+")[0] for each in distributions()}
    pins = sorted(f"{name}=={version}\n" for name, version in versions.items() if name)
    (copy / "constraints.txt").write_text("".join(pins))
    installed = distribution("foldlab")
    needed = [line for line in installed.requires or [] if "extra ==" not in line]
    points = {each.group: f'{{ {each.name} = "{each.value}" }}' for each in installed.entry_points}
    (copy / "pyproject.toml").write_text(
        PYPROJECT.format(
            version=installed.version,
            dependencies=json.dumps(needed, indent=4),
            scripts=points["console_scripts"],
            pytest11=points["pytest11"],
        )
    )
