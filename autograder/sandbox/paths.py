"""What student code may read: the system and Python, but never a course."""

import os
import site
import sys
import sysconfig
from pathlib import Path

from autograder.course import CannotRun, Course, bundled_course
from autograder.files import around

SYSTEM = (
    "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
    "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
    "/usr/local/bin", "/usr/local/lib", "/dev/urandom", "/dev/random", "/dev/zero",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/alternatives", "/etc/mime.types",
    "/etc/fonts", "/var/cache/fontconfig",
    "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max",
    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
)  # fmt: skip
NETWORK = (
    "/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf",
    "/etc/ssl/certs", "/etc/pki/tls/certs",
)  # fmt: skip
TEMPORARY = ("/tmp", "/dev/shm")
# A course may grant its own data/ folder, but not what holds answers or marks.
NEVER_GRANTED = (
    "reference", "solution", "tests", "assignments", "submitted", "autograded", "feedback",
    "gradebook.db", "course.yml", "nbgrader_config.py", "report.html", ".git", ".pushes",
)  # fmt: skip


def library_folders() -> list[str]:
    """sys.path without the entries that an editable install or PYTHONPATH put there."""
    standard = (sysconfig.get_path("stdlib"), str(Path(sys.base_prefix, "lib")))
    return [
        entry
        for entry in sys.path
        if entry.startswith(standard)
        or entry in site.getsitepackages()
        or entry.endswith(("site-packages", "dist-packages"))
    ]


def readable_paths(course: Course) -> list[str]:
    """List the files and folders that the sandbox may read."""
    prefixes = [Path(prefix) for prefix in (sys.prefix, sys.base_prefix)]
    wanted = [Path(name) for name in (*SYSTEM, *library_folders())]
    if course.settings.network:
        wanted += map(Path, NETWORK)
    for prefix in prefixes:
        wanted += [prefix / name for name in ("bin", "lib", "lib64", "share", "pyvenv.cfg")]
    # share/foldlab is an installed copy of the course; share/nbgrader is the default exchange.
    shares = [prefix / "share" for prefix in (*prefixes, Path("/usr"), Path("/usr/local"))]
    staff = [share / name for share in shares for name in ("foldlab", "nbgrader")]
    staff += [bundled_course(), course.source, *course.private]
    staff += filter(None, (course.exchange, course.database_file))
    staff += [course.root, *(course.root / name for name in NEVER_GRANTED)]
    if course.root in course.granted:
        raise CannotRun("`read_paths` names the whole course. Name its data folder.")
    staff = [secret.resolve() for secret in staff if secret.exists()]
    # Landlock can only allow, so a folder that holds a secret is allowed piece by piece.
    allowed = [part for path in wanted + course.granted for part in around(path, staff)]
    return sorted(set(map(str, allowed)))


def temporary_folders(readable: list[str], writable: Path) -> dict[str, list[str]]:
    """List the folders to cover with private ones, each with the paths in it that must stay."""

    def is_readable(path: Path) -> bool:
        return not {str(each) for each in (path, *path.parents)}.isdisjoint(readable)

    # `readable` has no links in it, but sys.path may reach a library through one, such as lib64.
    libraries = (name for name in library_folders() if is_readable(Path(name).resolve()))
    needed = [*sorted({*readable, *filter(os.path.exists, libraries)}), str(writable)]
    return {
        str(place): [path for path in needed if path.startswith(f"{place}/")]
        for place in (Path(name).resolve() for name in TEMPORARY)
        if place.is_dir() and not is_readable(place)
    }
