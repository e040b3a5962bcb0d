from autograder.marking.kit import Cases, expect, seeded, slip

INPUTS = [(3,), *seeded("lab1").integers(5, 99, (4, 1)).tolist()]


class TestDouble:
    CASES = Cases(lambda x: 2 * x, INPUTS)

    def test_it(self, answer):
        """It gives twice its input."""
        answer.matches(self.CASES)

    @slip
    def squared(x):
        """You square it. What is twice 3?"""
        return x * x

    @slip
    def plus_two(x):
        """You add 2. What is twice 3?"""
        return x + 2


class TestQuadruple:
    CASES = Cases(lambda x: 4 * x, INPUTS)

    def test_it(self, answer):
        """It gives four times its input."""
        answer.matches(self.CASES)

    @slip
    def doubled_once(x):
        """You double it only once."""
        return 2 * x

    @slip
    def plus_four(x):
        """You add 4."""
        return x + 4


class TestTotal:
    def test_it(self, answer):
        """It is the sum of 1 to 10."""
        expect(answer.value, 55)

    @slip
    def stops_at_nine():
        """Your sum leaves out its last term."""
        return 45

    @slip
    def goes_to_eleven():
        """Your sum has a term too many."""
        return 66
