"""`foldlab build`: release several assignments at once, or check that their release is current."""

from pathlib import Path

from autograder.authoring.removing import as_built, still_released, take_out_removed
from autograder.course import Course
from autograder.nbgrader_plugin.drawn import differs, drawn_files, drawn_in_place
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.nbgrader_plugin.release import GenerateAssignment, Release, why_kept
from autograder.nbgrader_plugin.release_checks import require_harmless, require_masters_pass


def build_course(
    course: Course, assignments: list[str], check: bool = False, try_masters: bool = True
) -> int:
    with nbgrader_in(course) as app:
        course = as_built(course, app.coursedir)
        course.require_assignments(assignments, "build")
        names = assignments or course.assignment_names()
        drawn = drawn_files(course, names)
        converter = GenerateAssignment(coursedir=app.coursedir, parent=app)
        if check:
            removed = still_released(course, app.coursedir)
            return check_releases(converter.make(names), drawn, removed)
        with drawn_in_place(app.coursedir, drawn):
            releases = converter.make(names)
            require_harmless(course, name_strays(releases))
            for warning in require_masters_pass(converter, names if try_masters else []):
                print(warning)
        for path in converter.put_in_place(releases):
            print(why_kept(path))
        converter.finish(releases)
        take_out_removed(course, app.coursedir)
    print(f"Built {', '.join(names) or 'nothing'}.")
    return 0


def name_strays(releases: list[Release]) -> list[Path]:
    """Print and return the files in the release folders that do not come from source/."""
    strays = [path for release in releases for path in release.strays()]
    for path in strays:
        print(f"{path} does not come from source/.")
    return strays


def check_releases(releases: list[Release], drawn: dict[Path, str], removed: list[Path]) -> int:
    """Name each file that is out of date, and return the exit status."""
    strays = name_strays(releases)
    redrawn = [path for path, text in drawn.items() if differs(path, text)]
    changed = [path for release in releases for path in release.changed()]
    for path in redrawn:
        print(f"{path} is not what the seed and tests/hidden give. Run foldlab build.")
    for path in changed:
        print(f"{path} is not what source/ gives. Run foldlab build.")
    for folder in removed:
        print(f"{folder} is released, but is no longer in the course. Run foldlab build.")
    return int(bool(strays or redrawn or changed or removed))
