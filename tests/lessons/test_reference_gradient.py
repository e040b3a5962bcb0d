"""reference/gradient.py against the worked step, and against slopes measured by nudging."""

from itertools import product

import pytest
import sympy as sp

from reference import gradient as reference

HALF = sp.Rational(1, 2)


def loss_at(x, w, v, t):
    return reference.loss(reference.forward(x, w, v)[1], t)


def test_the_worked_step():
    *numbers, new_loss = reference.whole_step(*reference.WORKED_START, 0.1)
    assert [float(number) for number in numbers] == [1, 0.5, 0.125, -0.5, -0.5, 0.55, 0.55]
    assert [float(number) for number in reference.forward(2, 0.55, 0.55)] == [1.1, 0.605]
    assert float(new_loss) == pytest.approx(0.0780, abs=5e-5)
    assert round(100 * new_loss / numbers[2]) == 62


@pytest.mark.parametrize("point", list(product([-3, 2], [-2, HALF], [-1, HALF], [5])))
def test_slopes_equal_central_differences(point):
    """Off the bend the loss is quadratic in each argument, so the difference is exact."""
    nudge = sp.Rational(1, 100)
    slopes = [reference.input_gradient(*point), *reference.gradients(*point)]
    for place, slope in enumerate(slopes):
        up, down = list(point), list(point)
        up[place] += nudge
        down[place] -= nudge
        assert slope == (loss_at(*up) - loss_at(*down)) / (2 * nudge)


def test_the_bend_is_on_the_flat_side():
    assert [reference.relu_slope(z) for z in (-1, 0, 0.001)] == [0, 0, 1]
    assert reference.gradients(2, 0, 3, 1) == (0, 0)
    assert reference.input_gradient(0, 2, 3, 1) == 0


def test_a_dead_unit_stays_where_it_is():
    assert loss_at(2, -1, 3, 1) == HALF
    assert reference.descend(2, -1, 3, 1, 100) == (-1, 3)


def test_the_perfect_rate_lands_on_the_target():
    assert reference.perfect_rate() == sp.sqrt(2) - 1
    *_, new_loss = reference.whole_step(*reference.WORKED_START, reference.perfect_rate())
    assert sp.expand(new_loss) == 0
