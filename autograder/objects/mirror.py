"""Keep a test's `tmp_path` and its copy in the sandbox in step."""

from collections.abc import Mapping
from pathlib import Path

from autograder.files import MAX_DEPTH, files_under
from autograder.values.flat import BadData

Changes = Mapping[str, bytes | None]  # by name; None for a file that has gone
FOLDER = b"a folder"  # what is sent for a name that ends with /
MAX_FILES = 1_000


def files_in(folder: Path) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in files_under(folder)}


def named_by(path: Path, top: Path) -> dict[str, bytes]:
    """The file or folder that a test passed, and the folder that it is in. The rest stay secret."""
    name = path.relative_to(top).as_posix()
    if path.is_dir():
        return {f"{name}/": FOLDER} | {f"{name}/{each}": it for each, it in files_in(path).items()}
    folder = {f"{path.parent.relative_to(top)}/": FOLDER} if path.parent.is_dir() else {}
    return folder | ({name: path.read_bytes()} if path.is_file() else {})


def changes_since(before: Mapping[str, bytes], folder: Path) -> Changes:
    now = files_in(folder)
    return {name: now.get(name) for name in {*now, *before} if now.get(name) != before.get(name)}


def inside(folder: Path, name: object) -> Path:
    """Return the path of a name that came from the sandbox, or raise BadData if it leads out."""
    if isinstance(name, str) and "\0" not in name and len(name) < 1000:
        path = Path(name)
        if not path.is_absolute() and ".." not in path.parts and len(path.parts) <= MAX_DEPTH + 1:
            return folder / path
    raise BadData("it names a file outside the test's folder")


def write_changes(changes: Changes, folder: Path) -> None:
    if len(changes) > MAX_FILES:
        raise BadData(f"it wrote over {MAX_FILES:,} files")
    for name, content in changes.items():
        path = inside(folder, name)
        if content is None:
            path.unlink(missing_ok=True)
        elif name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
