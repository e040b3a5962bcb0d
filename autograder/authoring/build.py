"""`foldlab build`: release several assignments at once, or check that their release is current."""

from autograder.course import Course
from autograder.nbgrader_plugin.drawn import differs, drawn_files, write_drawn
from autograder.nbgrader_plugin.install import nbgrader_in
from autograder.nbgrader_plugin.release import GenerateAssignment, why_kept


def build_course(course: Course, assignments: list[str], check: bool = False) -> int:
    course.require_assignments(assignments, "build")
    names = assignments or course.assignment_names()
    drawn = drawn_files(course, names)
    with nbgrader_in(course) as app:
        converter = GenerateAssignment(coursedir=app.coursedir, parent=app)
        if not check:
            write_drawn(app.coursedir, drawn)
        releases = converter.make(names)
        strays = [path for release in releases for path in release.strays()]
        for path in strays:
            print(f"{path} does not come from source/.")
        if check:
            redrawn = [path for path, text in drawn.items() if differs(path, text)]
            changed = [path for release in releases for path in release.changed()]
            for path in redrawn:
                print(f"{path} is not what the seed and tests/hidden give. Run foldlab build.")
            for path in changed:
                print(f"{path} is not what source/ gives. Run foldlab build.")
            return int(bool(strays or redrawn or changed))
        for path in converter.put_in_place(releases):
            print(why_kept(path))
        converter.finish(releases)
    print(f"Built {', '.join(names)}.")
    return 0
