"""The hidden tests of lab 1: a class for each exercise."""

from autograder.marking.kit import matches, seeded, slip
from reference import lab1 as reference


class TestSpread:
    DRAWN = [(numbers,) for numbers in seeded("spread").integers(-999, 999, (6, 5)).tolist()]

    test_spread = matches(reference.spread, [([4, 9, 2],), ([5],), ([-3, 3],), *DRAWN])

    @slip
    def last_less_first(numbers):
        """You take the two ends of the list. Are they its largest and its smallest?"""
        return numbers[-1] - numbers[0]

    @slip
    def largest_alone(numbers):
        """That is the largest number. What should be taken from it?"""
        return max(numbers)
