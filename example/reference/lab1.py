"""The right answers to lab 1."""


def spread(numbers: list[float]) -> float:
    """The widest gap between any two of the numbers."""
    return max(one - other for one in numbers for other in numbers)
