"""Take an assignment out of the release, once course.yml or source/ no longer has it."""

import shutil
from pathlib import Path

from msgspec.structs import replace
from nbgrader.coursedir import CourseDirectory

from autograder.course import Course
from autograder.files import replace_file
from autograder.gradebook.folders import folder_of, folders_in
from autograder.listing import LISTING
from autograder.nbgrader_plugin.release import place_aside
from autograder.notebook.stamp import was_released


def as_built(course: Course, coursedir: CourseDirectory) -> Course:
    """Return the course with the listing that a build now gives it."""
    released = folders_in(coursedir, "release", "*", ".")
    ours = [name for name, _, folder in released if any(map(was_released, folder.glob("*.ipynb")))]
    listing = replace(course.listing, built=[*course.listing.built, *ours])
    listing = listing.after_build(course.in_source(), course.settings.assignments)
    return replace(course, listing=listing)


def still_released(course: Course, coursedir: CourseDirectory) -> list[Path]:
    folders = (folder_of(coursedir, "release", name) for name in sorted(course.removed))
    return list(filter(Path.is_dir, folders))


def take_out_removed(course: Course, coursedir: CourseDirectory) -> None:
    """Move their releases aside, and remember that they are removed. Their marks stay."""
    for folder in still_released(course, coursedir):
        (aside := place_aside(coursedir)).mkdir(parents=True, exist_ok=True)
        shutil.move(folder, aside)
        print(f"Removed {folder.name} from the release and the totals. Its marks are kept.")
        print(f"Its released files are now in {aside}.")
    replace_file(course.root / LISTING, course.listing.as_file())
