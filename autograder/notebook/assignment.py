"""What kind of assignment this is, told from course.yml and from its tests' text."""

from autograder.course import Course
from autograder.notebook.code import names_in


def has_hook(course: Course, assignment: str, hook: str) -> bool:
    """Whether the assignment's hidden tests define or import this name. They are not run."""
    tests = course.tests_for(assignment)
    return tests.exists() and hook in names_in(tests.read_text(encoding="utf-8")).binds


def is_exam(course: Course, assignment: str) -> bool:
    """Whether course.yml calls it an exam, or each student has their own paper."""
    is_called_one = course.settings.assignment(assignment).exam
    return is_called_one or has_hook(course, assignment, "variant_ids")


def is_confidential(course: Course, assignment: str) -> bool:
    """Whether it is an exam or is withheld, so that its paper and its verdicts are kept back."""
    return course.settings.assignment(assignment).withhold or is_exam(course, assignment)


def judges_only_form(course: Course, assignment: str) -> bool:
    is_asked_for = course.settings.assignment(assignment).practice == "form"
    return is_asked_for or is_confidential(course, assignment)
