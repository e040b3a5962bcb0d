"""Making, building and testing a course."""
