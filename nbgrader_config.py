try:
    from autograder import configure
except Exception as error:
    # nbgrader would log the error and carry on, marking by the visible asserts alone.
    raise SystemExit(f"This course is marked by foldlab, which did not load: {error}") from error

c = get_config()  # noqa: F821
c.CourseDirectory.release_directory = "assignments"
configure(c)
