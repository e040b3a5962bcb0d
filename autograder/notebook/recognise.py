"""Which master a notebook answers, and which of a folder's files is that notebook."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.files import files_under
from autograder.notebook.code import names_in
from autograder.notebook.files import Notebook, Unreadable, read_notebook
from autograder.notebook.master import Master


@dataclass
class Candidate:
    path: Path
    notebook: Notebook | None = None
    problem: str = ""
    rivals: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Candidate":
        try:
            return cls(path, read_notebook(path))
        except Unreadable as error:
            return cls(path, problem=str(error))


def is_notebook(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def notebooks_under(path: Path) -> list[Path]:
    """A path that is not a folder is taken for a notebook, whatever its name."""
    return [p for name, p in files_under(path) if is_notebook(name)] if path.is_dir() else [path]


def likeness(notebook: Notebook, master: Master) -> int:
    """How many of the master's answers and checks are in the notebook, in any guise."""
    roles = {master.role_of(cell) for cell in notebook.cells}
    telling = [role for role in master.cells if role.is_answer or role.is_marked]
    if any(role.is_answer and role not in roles for role in telling):
        bound = {n for cell in notebook.cells if cell.is_code for n in names_in(cell.source).binds}
        roles |= {role for role in telling if role.is_answer and role.defines & bound}
    return sum(role in roles for role in telling)


def recognise(notebook: Notebook, path: Path, masters: list[Master]) -> Master | None:
    """By content. The names of the file and of its folder only break ties."""
    ranks = {
        master: (
            likeness(notebook, master),
            path.stem.lower() == master.name.lower(),
            master.assignment in path.parts,
        )
        for master in masters
    }
    best = max(ranks.values(), default=(0,))
    winners = [master for master, rank in ranks.items() if rank == best]
    return winners[0] if best[0] and len(winners) == 1 else None


def find_notebooks(folder: Path, masters: list[Master]) -> dict[Master, Candidate]:
    """The file that answers each master. A master that nobody answered is left out."""
    named = {f"{master.name}.ipynb": master for master in masters}
    found: dict[Master, list[Candidate]] = {master: [] for master in masters}
    strays: list[Candidate] = []
    for path in notebooks_under(folder):
        candidate, master = Candidate.read(path), named.get(str(path.relative_to(folder)))
        if candidate.notebook and not master:
            master = recognise(candidate.notebook, path, masters)
        (found[master] if master else strays).append(candidate)
    for name, master in named.items():
        if (folder / name).is_symlink():
            strays.append(Candidate(folder / name, problem="It is a symbolic link, not a file."))
        # What could not be recognised may be the missing notebook: a person should see it.
        found[master] = found[master] or strays
    return {master: pick(candidates) for master, candidates in found.items() if candidates}


def pick(candidates: list[Candidate]) -> Candidate:
    """The first, with as rivals those that say something else."""

    def text(candidate: Candidate) -> list[str] | None:
        return [cell.source for cell in candidate.notebook.cells] if candidate.notebook else None

    first, *others = sorted(candidates, key=lambda each: (not each.notebook, len(str(each.path))))
    rivals = [other.path for other in others if text(other) != text(first)]
    return replace(first, rivals=rivals)
