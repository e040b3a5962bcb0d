"""Results as JUnit XML: a suite for each notebook, and a case for each exercise."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from autograder.exercise.score import marks
from autograder.marking.result import Result
from autograder.reports.terminal import inert

TAGS = {"passed": None, "error": "error", "manual": "skipped"}  # the rest are failures
COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(results: list[Result]) -> bytes:
    root = Element("testsuites", name="foldlab")
    for result in results:
        # GitLab drops cases with the same class and name, so the class is the notebook's path.
        path = inert(result.notebook)
        suite = SubElement(root, "testsuite", name=path)
        for exercise in result.exercises:
            case = SubElement(suite, "testcase", classname=path, name=inert(exercise.name))
            score = marks(exercise.score, exercise.max_score)
            if tag := TAGS.get(exercise.status, "failure"):
                explain(case, tag, f"{score} {exercise.message}")
            SubElement(case, "system-out").text = score
        if result.status != "graded":
            case = SubElement(suite, "testcase", classname=path, name="(whole notebook)")
            explain(case, "error", f"{result.status}: {' '.join(result.notes)}")
    for group in (root, *root):
        group.attrib |= {key: str(len(group.findall(f".//{tag}"))) for key, tag in COUNTS.items()}
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def explain(case: Element, tag: str, text: str) -> None:
    """Add a failure, error or skipped element to a test case.

    Control characters are written out, since XML 1.0 cannot hold them even when escaped.
    """
    SubElement(case, tag, message=inert(text)).text = inert(text)
