"""Which master a notebook answers, and which of a folder's files is that notebook."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.files import files_under
from autograder.notebook.code import names_in
from autograder.notebook.files import Notebook, Unreadable, read_notebook
from autograder.notebook.master import Master
from autograder.notebook.repair import repair


@dataclass(frozen=True)
class Candidate:
    """A file that may be a submission: its notebook, or the reason that it is unreadable."""

    path: Path
    notebook: Notebook | None = None
    problem: str = ""
    rivals: list[Path] = field(default_factory=list)  # other files that could be the submission

    @classmethod
    def read(cls, path: Path) -> "Candidate":
        try:
            return cls(path, read_notebook(path))
        except Unreadable as error:
            return cls(path, problem=str(error))


def is_notebook(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def notebooks_under(path: Path) -> list[Path]:
    """List the notebooks in a folder. Any other path is taken to be a notebook itself."""
    if not path.is_dir():
        return [path]
    return [file for name, file in files_under(path) if is_notebook(name)]


def likeness(notebook: Notebook, master: Master) -> int:
    """Count the master's answer and check cells that are in the notebook.

    A cell counts if its id or text matches, and an answer also counts if any cell defines its name.
    """
    present = {master.match(cell) for cell in notebook.cells}
    wanted = [cell for cell in master.cells if cell.is_answer or cell.is_marked]
    if missing := [cell for cell in wanted if cell.is_answer and cell not in present]:
        code = [cell.source for cell in notebook.cells if cell.is_code]
        bound = {name for source in code for name in names_in(source).binds}
        present.update(answer for answer in missing if answer.defines & bound)
    return sum(cell in present for cell in wanted)


def all_present(notebook: Notebook, master: Master) -> bool:
    present = set(map(master.match_by_label, notebook.cells))
    return bool(master.marked) and present.issuperset(master.cells)


def recognise(notebook: Notebook, path: Path, masters: list[Master]) -> Master | None:
    """Find the master that a notebook answers, or None if there is no single best match.

    The content decides. The names of the file and of its folder only break ties.
    """
    named = [master for master in masters if master.name == path.stem]
    if len(named) == 1 and all_present(notebook, named[0]):
        return named[0]  # the usual case, with no need to read it against every master
    ranks = {
        master: (
            likeness(notebook, master),
            path.stem.lower() == master.name.lower(),
            master.assignment in path.parts,
        )
        for master in masters
    }
    best = max(ranks.values(), default=(0, False, False))
    best_likeness, _, _ = best
    winners = [master for master, rank in ranks.items() if rank == best]
    return winners[0] if best_likeness and len(winners) == 1 else None


def find_notebooks(folder: Path, masters: list[Master]) -> dict[Master, Candidate]:
    """Find the file that answers each master. A master with no such file is left out."""
    named = {f"{master.name}.ipynb": master for master in masters}
    found: dict[Master, list[Candidate]] = {master: [] for master in masters}
    strays: list[Candidate] = []
    for path in notebooks_under(folder):
        candidate = Candidate.read(path)
        master = named.get(str(path.relative_to(folder)))
        if candidate.notebook and not master:
            master = recognise(candidate.notebook, path, masters)
        if master:
            found[master].append(candidate)
        else:
            strays.append(candidate)
    for name, master in named.items():
        if (folder / name).is_symlink():
            strays.append(Candidate(folder / name, problem="It is a symbolic link, not a file."))
        # What could not be recognised may be the missing notebook: a person should see it.
        found[master] = found[master] or strays
    return {master: pick(worked(each, master)) for master, each in found.items() if each}


def worked(candidates: list[Candidate], master: Master) -> list[Candidate]:
    """Leave out the notebooks in which nothing was typed, unless there are no others."""

    def is_untouched(candidate: Candidate) -> bool:
        if candidate.notebook is None:
            return False
        cells, _ = repair(candidate.notebook.cells, master)
        return not any(placed.typed for placed in cells)

    if len(candidates) == 1:
        return candidates
    return [each for each in candidates if not is_untouched(each)] or candidates


def pick(candidates: list[Candidate]) -> Candidate:
    """Pick the first notebook, and record as rivals any others whose cells differ.

    Readable files come first, and then those with shorter paths.
    """

    def text(candidate: Candidate) -> list[str] | None:
        return [cell.source for cell in candidate.notebook.cells] if candidate.notebook else None

    first, *others = sorted(candidates, key=lambda each: (not each.notebook, len(str(each.path))))
    rivals = [other.path for other in others if text(other) != text(first)]
    return replace(first, rivals=rivals)
