from autograder.marking.kit import Cases, seeded, slip


class TestHalf:
    CASES = Cases(lambda x: x / 2, [(3,), *seeded("half").integers(5, 99, (4, 1)).tolist()])

    def test_it(self, answer):
        """It gives half its input."""
        answer.matches(self.CASES)

    @slip
    def rounded_down(x):
        """You round down. What is half of 3?"""
        return x // 2

    @slip
    def minus_two(x):
        """You take away 2."""
        return x - 2
