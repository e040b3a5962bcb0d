"""The course of docs/your-own-lab.md, made as the page says."""

import re
import shlex
import shutil

from tests.ordinary import cell, save
from tests.support import ROOT, Work, run

PAGE = (ROOT / "docs" / "your-own-lab.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


def follow_the_page(folder):
    """Make and build the course. The first command installs what the tests already have."""
    making, building, _ = blocks("sh")
    _, init, change = map(shlex.split, making.splitlines())
    run(*init, cwd=folder)
    course = folder / change[1]
    setup, first, check, *answers, module, tests, _ = blocks("python")
    names = ["Knn", *re.findall(r"(?m)^`(\w+)` .*:$", PAGE)]
    cells = [cell(setup.rstrip(), "setup")]
    for name, answer in zip([*names, "descend"], [first, *answers, None], strict=True):
        cells += [cell(answer.rstrip(), name, solution=True)] if answer else []
        cells.append(cell(check.rstrip().replace("Knn", name), f"{name}_check", 4))
    save(course / "source/ml/ml.ipynb", cells)
    for text in (module, tests):
        (course / text.splitlines()[0].removeprefix("# ")).write_text(text, encoding="utf-8")
    settings = course / "course.yml"
    settings.write_text(settings.read_text().replace("lab1:", "ml:"))
    run(*shlex.split(building.splitlines()[0]), cwd=course)
    return course


def solved(course, folder, module=None, **answers):
    """Save a copy of the release with the master's answers, but for these. Return its notebook."""
    shutil.copytree(course / "assignments/ml", folder, dirs_exist_ok=True)
    right = (course / "source/ml/optimise.py").read_text()
    (folder / "optimise.py").write_text(module or re.sub(r".*### .* SOLUTION\n", "", right))
    return Work(course, "ml").answer(**answers).save(folder / "ml.ipynb")
