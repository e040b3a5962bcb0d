from practice import exact


def is_even(got):
    assert exact(got) % 2 == 0, "it is not even"


def divides(got, n):
    one, other = exact(got, (2,))
    assert one * other == n, f"their product is {one * other}"
    assert min(one, other) > 1, "each must be more than 1"
