"""Simulated classes for the benchmark, drawn from a new seed on every run."""

import random
import shutil
import zipfile

from autograder.authoring.simulate import Simulation
from autograder.course import load_course
from autograder.notebook.master import load_masters
from tests import ordinary
from tests.pushing import Repository
from tests.support import run

SLIPPING, SKIPPING = 0.2, 0.05


class Classes:
    def __init__(self, folder):
        self.folder, self.count = folder, 0
        self.seed = random.randrange(10**9)
        self.plain = ordinary.make_course(folder / "plain")
        run("foldlab", "init", folder / "ours", cwd=folder)
        self.course = load_course(folder / "ours")
        self.simulations = {
            master.assignment: Simulation(self.course, master)
            for master in load_masters(self.course)
        }

    def new_folder(self):
        self.count += 1
        return self.folder / str(self.count)

    def copy(self, template):
        return shutil.copytree(template, self.new_folder(), symlinks=True)

    def ordinary(self, size, stock=False):
        root = self.copy(self.plain)
        ordinary.hand_in(root, size, self.seed)
        if not stock:
            (root / "nbgrader_config.py").write_text(ordinary.CONFIGURE)
        return root

    def lesson(self, name, size):
        root, rng = self.copy(self.course.root), random.Random(self.seed)
        simulation = self.simulations[name]
        for student in (f"sim{number:04}" for number in range(size)):
            simulation.hand_in(root, student, simulation.attempts(rng, SLIPPING, SKIPPING, student))
        return root

    def download(self, root):
        """A new course, holding this class's work as Canvas's zip and an empty sheet."""
        fresh = self.copy(self.course.root)
        rows = ["Student,ID,SIS User ID,Collapse (5)", "    Points Possible,,,20.00"]
        with zipfile.ZipFile(fresh / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for id, path in enumerate(sorted(root.glob("submitted/*/*/*.ipynb")), 1000):
                student = path.parts[-3]
                archive.write(path, f"{student}_{id}_{id + 5000}_{path.name}")
                rows.append(f"{student},{id},{student},")
        (root / "sheet.csv").write_text("\n".join(rows))
        return fresh

    def repositories(self, root):
        """A new course, with a roster of git repositories that hold this class's work."""
        fresh, rows = self.copy(self.course.root), ["id,url"]
        for folder in sorted(root.glob("submitted/[!.]*")):
            rows.append(f"{folder.name},{Repository(self.copy(folder)).commit().folder}")
        (fresh / "roster.csv").write_text("\n".join(rows))
        return fresh
