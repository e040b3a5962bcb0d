import bisect

import numpy as np
import sympy as sp

from autograder.marking.kit import (
    Cases,
    expect,
    expect_choice,
    expect_formula,
    omits,
    released,
    seeded,
    slip,
    ticks,
)

properties = released("lab/properties.py")
x, w = sp.symbols("x w", real=True)
SECRET = 1000  # every drawn input of double is at least this


class TestDouble:
    DRAWN = seeded("double").integers(SECRET, 9 * SECRET, (4, 1)).tolist()
    CASES = Cases(lambda n: 2 * n, [(3,), (-4,), (0,), (5,), *DRAWN])

    def test_it(self, answer):
        """It gives twice its input."""
        answer.matches(self.CASES)

    @slip
    def squared(n):
        """You square it."""
        return n * n

    @slip
    def plus_two(n):
        """You add 2."""
        return n + 2


class TestBoth:
    DRAWN = seeded("both").integers(2, 99, (4, 2)).tolist()
    SIGNED = [(2, 3), (-2, 3), (4, -5), (-3, -7), (5, 2), (-6, 4), (3, -2), (-5, -4), (-7, 2)]
    CASES = Cases(lambda a, b: (2 * a + b, a * b), [*SIGNED, *DRAWN])

    def test_it(self, answer):
        """Both parts are right."""
        answer.matches(self.CASES)

    @slip
    def b_left_out(a, b):
        """Where is b in your sum?"""
        return 2 * a, a * b

    @slip
    def sum_for_product(a, b):
        """You add where you should multiply."""
        return 2 * a + b, a + b


def lists(rng):
    return [(int(rng.integers(30, 99)), sorted(rng.integers(0, 130, n).tolist())) for n in (6, 19)]


class TestPosition:
    SMALL = [(2, [1, 3]), (3, [1, 3, 5]), (9, [1, 3]), (0, [4]), (5, []), (1, [1, 2]), (4, [2, 6])]
    CASES = Cases(lambda n, items: bisect.bisect_left(items, n), SMALL + lists(seeded("position")))

    def test_it(self, answer):
        """It counts the items that are smaller, and leaves them alone."""
        answer.matches(self.CASES, unchanged=["items"])

    @slip
    def counts_all(n, items):
        """You count every item."""
        return len(items)

    @slip
    def counts_larger(n, items):
        """You count the larger ones."""
        return sum(item > n for item in items)


class TestScaled:
    DRAWN = [(M, 3) for M in seeded("scaled").integers(-99, 99, (2, 2, 3)) / 2]

    def test_it(self, answer):
        """Every entry is multiplied."""
        for (M, k), got in answer.each([(np.array([[1.5, 2], [3, -4]]), 5), *self.DRAWN]):
            expect(got, k * M)

    @slip
    def adds(M, k):
        """You add k."""
        return M + k

    @slip
    def ignores_k(M, k):
        """You leave k out."""
        return M


class TestTriple:
    """No input is drawn from the seed."""

    def test_it(self, answer):
        """It gives three times its input."""
        for (n,), got in answer.each([(n,) for n in (1, 2, 4, 5, 6, 7, 7771, 7773)]):
            expect(got, 3 * n)

    @slip
    def cubed(n):
        """You cube it."""
        return n**3

    @slip
    def doubled(n):
        """You only double it."""
        return 2 * n


class TestFactors:
    DRAWN = [(int(one * other),) for one, other in seeded("factors").integers(7, 99, (3, 2))]

    def test_it(self, answer):
        """Their product is n."""
        answer.satisfies(properties.divides, [(6,), (15,), *self.DRAWN])

    @slip
    def trivial(n):
        """1 divides everything."""
        return 1, n

    @slip
    def always_two(n):
        """Not every number is even."""
        return 2, n // 2


class TestTable:
    def test_it(self, answer):
        """Every entry is right."""
        expect(answer.value, [[48271, 0], [0.25, -3]])

    @slip
    def transposed():
        """You swapped rows and columns."""
        return [[48271, 0.25], [0, -3]]

    @slip
    def unsigned():
        """A sign is lost."""
        return [[48271, 0], [0.25, 3]]


class TestRate:
    def test_it(self, answer):
        """It is right to three places."""
        expect(answer.value, 2**0.5 - 1, 0.001)

    @slip
    def root():
        """That is the root itself."""
        return 2**0.5

    @slip
    def half():
        """That is a guess."""
        return 0.5


class TestColours:
    def test_it(self, answer):
        """It has both colours."""
        expect(answer.value, {"crimson", "teal"})

    @slip
    def only_one():
        """There is another."""
        return ["crimson"]

    @slip
    def plain_text():
        """That is one word."""
        return "red"


class TestSlope:
    def test_it(self, answer):
        """It is right on both sides of the bend."""
        expect_formula(answer.value, sp.Max(0, w * x) * x + w**2)

    @slip
    def no_bend():
        """Where is the bend?"""
        return w * x * x + w**2

    @slip
    def not_squared():
        """One term is a square."""
        return sp.Max(0, w * x) * x + w


class TestTruths:
    def test_it(self, answer):
        """Just the true ones are chosen."""
        expect_choice(answer.value, "AC")

    @slip(when=ticks("B"))
    def takes_b():
        """Think about B again."""
        return {"A", "B", "C"}

    @slip(when=omits("C"))
    def leaves_c():
        """Is C never so?"""
        return {"A"}


class TestEven:
    def test_it(self, answer):
        """It is even."""
        answer.satisfies(properties.is_even)

    @slip
    def one():
        """1 is odd."""
        return 1

    @slip
    def three():
        """3 is odd."""
        return 3
