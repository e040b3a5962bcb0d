"""Marks 01_collapse."""

import numpy as np
import sympy as sp
from networks import arrays, random_layers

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
from reference import collapse as reference

properties = released("01_collapse/properties.py")
a1, a2, a3, b1, b2, b3 = sp.symbols("a1 a2 a3 b1 b2 b3", real=True)

# Without 0 and 1, a forgotten weight or offset shows. Halves keep floating point exact.
WHOLE = [-3.0, -2.0, 2.0, 3.0, 4.0]
HALVES = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.0]


def stack(rng, *widths, entries=WHOLE):
    return random_layers(rng, widths, entries, entries)


def deep_stack(rng, depth):
    """Its middle layers only shuffle, flip and slide, so no depth makes the numbers large."""
    first, last = stack(rng, 3, 2, 1)
    middle = [
        (rng.permutation(np.diag(rng.choice([-1.0, 1.0], 2))), rng.choice(WHOLE, 2))
        for _ in range(depth - 2)
    ]
    return [first, *middle, last]


def layer_inputs(rng, shapes, entries):
    return [(*stack(rng, n, m, entries=entries)[0], rng.choice(entries, n)) for n, m in shapes]


class TestAffine:
    rng = seeded("affine")
    SQUARE = Cases(
        reference.affine,
        [
            arrays([[3]], [-7], [2]),
            arrays([[1, 2], [-3, 0]], [1, -1], [2, 5]),
            *layer_inputs(rng, [(2, 2), (2, 2), (3, 3)], WHOLE),
        ],
    )
    OBLONG = Cases(
        reference.affine,
        [
            arrays([[1, -2]], [0.5], [3, 4]),
            *layer_inputs(rng, [(1, 2), (2, 3), (3, 2), (4, 3)], HALVES),
        ],
    )

    def test_square(self, answer):
        """A layer with as many outputs as inputs."""
        answer.matches(self.SQUARE)

    def test_oblong(self, answer):
        """A layer that changes the width."""
        answer.matches(self.OBLONG)

    @slip
    def offset_forgotten(W, b, x):
        """Your output does not depend on b. What should an input of all zeros give?"""
        return W @ x

    @slip
    def entry_by_entry(W, b, x):
        """In numpy, * multiplies entry by entry. Each row's products have yet to be added up."""
        return W * x + b

    @slip
    def columns_for_rows(W, b, x):
        """You lay x along the columns of W. Which part of W makes one output?"""
        return x @ W + b

    @slip
    def offset_added_first(W, b, x):
        """Your offsets pass through the weights. When does a layer add them?"""
        return W @ (x + b)

    @slip
    def bends_the_output(W, b, x):
        """Your negative outputs turn into 0. A layer has no bend of its own."""
        return np.maximum(0, W @ x + b)


class TestProductByHand:
    PRODUCT = reference.product(W1=[[1, 2], [3, -1]], W2=[[2, 1], [-1, 4]])

    def test_product(self, answer):
        """It does what W1 and then W2 do."""
        expect(answer.value, self.PRODUCT)

    @slip
    def wrong_order():
        """That is W1 W2, in which W2 acts first. Which matrix gives the rows, which the columns?"""
        return [[0, 9], [7, -1]]

    @slip
    def entry_by_entry():
        """You multiplied matching entries. Each entry needs a whole row and a whole column."""
        return [[2, 2], [-3, -4]]

    @slip
    def rows_with_rows():
        """You laid the rows of W2 along the rows of W1. Look again at the worked product."""
        return [[4, 5], [7, -7]]

    @slip
    def written_by_columns():
        """Check where each entry goes. Each inner list is a row, made from one row of W2."""
        return [[5, 11], [3, -6]]


def pairs(rng, all_widths, entries=WHOLE):
    return [tuple(stack(rng, *widths, entries=entries)) for widths in all_widths]


class TestCompose:
    rng = seeded("compose")
    NO_OFFSETS = Cases(
        reference.compose,
        [
            (arrays([[1, 2], [0, 1]], [0, 0]), arrays([[3, 0], [-1, 1]], [0, 0])),
            *(
                tuple((W, np.zeros_like(b)) for W, b in pair)
                for pair in pairs(rng, [(2, 2, 2), (2, 2, 2), (3, 3, 3)])
            ),
        ],
    )
    OFFSETS = Cases(
        reference.compose,
        [
            (arrays([[2]], [1]), arrays([[-3]], [5])),
            *pairs(rng, [(1, 1, 1), (2, 2, 2), (3, 3, 3)]),
        ],
    )
    OBLONG = Cases(
        reference.compose, pairs(rng, [(1, 2, 1), (2, 1, 2), (2, 3, 1), (3, 2, 4)], HALVES)
    )

    def test_no_offsets(self, answer):
        """The weights combine in the right order."""
        answer.matches(self.NO_OFFSETS)

    def test_offsets(self, answer):
        """The offsets combine too."""
        answer.matches(self.OFFSETS)

    def test_oblong(self, answer):
        """The layers may change the width."""
        answer.matches(self.OBLONG)

    @slip
    def offsets_added(first, second):
        """You add the offsets as they are. What does the second layer do to the first one's?"""
        return second[0] @ first[0], first[1] + second[1]

    @slip
    def layers_swapped(first, second):
        """Your layer does `second` and then `first`. Which one meets x?"""
        return first[0] @ second[0], first[0] @ second[1] + first[1]

    @slip
    def weights_in_reading_order(first, second):
        """Your b is right, but your W is not. Which matrix stands next to x?"""
        return first[0] @ second[0], second[0] @ first[1] + second[1]

    @slip
    def first_offset_dropped(first, second):
        """The first layer's offset has vanished. Follow an input of all zeros through both."""
        return second[0] @ first[0], second[1]

    @slip
    def second_offset_dropped(first, second):
        """The second layer's offset has vanished. Follow an input of all zeros through both."""
        return second[0] @ first[0], second[0] @ first[1]

    @slip
    def entry_by_entry(first, second):
        """In numpy, * multiplies matching entries. A matrix product lays rows along columns."""
        return second[0] * first[0], second[0] @ first[1] + second[1]


def stacks(rng, all_widths, entries=WHOLE):
    return [(stack(rng, *widths, entries=entries),) for widths in all_widths]


class TestCollapse:
    rng = seeded("collapse")
    SHORT = Cases(
        reference.collapse,
        [
            ([arrays([[3]], [2])],),
            ([arrays([[2]], [1]), arrays([[-3]], [5])],),
            *stacks(rng, [(2, 2), (2, 2, 2), (3, 3, 3)]),
        ],
    )
    SQUARE = Cases(
        reference.collapse,
        [
            ([arrays([[2]], [1]), arrays([[-3]], [5]), arrays([[4]], [-2])],),
            *stacks(rng, [[1] * 5, [2] * 4, [2] * 6]),
        ],
    )
    OBLONG = Cases(
        reference.collapse,
        stacks(rng, [(2, 1), (1, 2, 1), (2, 3, 1, 2), (3, 2, 4, 2, 1, 3, 2)], HALVES),
    )
    DEEP = Cases(reference.collapse, [(deep_stack(rng, 11),), (deep_stack(rng, 100),)])

    def test_short(self, answer):
        """Stacks of one layer and of two."""
        answer.matches(self.SHORT)

    def test_square(self, answer):
        """Stacks of three to five layers of one width."""
        answer.matches(self.SQUARE)

    def test_oblong(self, answer):
        """Stacks whose width changes."""
        answer.matches(self.OBLONG)

    def test_deep(self, answer):
        """Stacks of up to a hundred layers."""
        answer.matches(self.DEEP)

    @slip
    def offsets_added(layers):
        """You add the offsets as they are. What do the later layers do to an early offset?"""
        W, b = layers[0]
        for V, c in layers[1:]:
            W, b = V @ W, b + c
        return W, b

    @slip
    def last_layer_first(layers):
        """Your stack runs from its last layer to its first. Which one should meet x?"""
        W, b = layers[-1]
        for V, c in reversed(layers[:-1]):
            W, b = V @ W, V @ b + c
        return W, b

    @slip
    def weights_in_reading_order(layers):
        """Your b is right, but your W is not. On which side does a later layer's matrix go?"""
        W, b = layers[0]
        for V, c in layers[1:]:
            W, b = W @ V, V @ b + c
        return W, b

    @slip
    def first_layer_twice(layers):
        """Your first layer acts twice. If you start from it, where should the loop begin?"""
        W, b = layers[0]
        for V, c in layers:
            W, b = V @ W, V @ b + c
        return W, b

    @slip
    def stops_after_two(layers):
        """Only your first two layers count. Does a return end your loop early?"""
        W, b = layers[0]
        for V, c in layers[1:2]:
            W, b = V @ W, V @ b + c
        return W, b

    @slip
    def keeps_only_the_last_pair(layers):
        """Only your last two layers count. Does each turn of the loop build on the one before?"""
        W, b = layers[-2:][0]
        for V, c in layers[-2:][1:]:
            W, b = V @ W, V @ b + c
        return W, b

    @slip
    def starts_at_the_wrong_width(layers):
        """You start from a do-nothing layer of the wrong size. Do rows count inputs or outputs?"""
        W, b = np.eye(len(layers[0][0])), np.zeros(len(layers[0][0]))
        for V, c in layers:
            W, b = V @ W, V @ b + c
        return W, b


class TestOffsetFormula:
    def test_formula(self, answer):
        """It is the part of the three layers' output that does not depend on x."""
        expect_formula(answer.value, reference.offset_formula())

    @slip
    def offsets_added():
        """You add the offsets as they are. What happens to b1 inside the second layer?"""
        return b1 + b2 + b3

    @slip
    def last_layer_first():
        """Your layers run from the third to the first. Which one meets x?"""
        return a1 * (a2 * b3 + b2) + b1

    @slip
    def one_layer_each():
        """Each of your offsets passes through only the next layer. Where does it go after that?"""
        return a2 * b1 + a3 * b2 + b3

    @slip
    def scaled_by_its_own_layer():
        """Your offsets pick up their own layer's weight. Does a layer multiply first, or add?"""
        return a3 * (a2 * (a1 * b1 + b2) + b3)


class TestCountParameters:
    rng = seeded("count_parameters")
    SHALLOW = Cases(
        reference.count_parameters,
        [([1, 1],), ([3, 2],), ([1, 4, 2],), *zip(rng.integers(2, 9, (3, 3)).tolist())],
    )
    DEEP = Cases(
        reference.count_parameters,
        [([2, 3, 3, 1],), *zip(rng.integers(1, 9, (3, 6)).tolist()), ([784, 128, 64, 10],)],
    )

    def test_shallow(self, answer):
        """Stacks of one layer and of two."""
        answer.matches(self.SHALLOW)

    def test_deep(self, answer):
        """Longer stacks."""
        answer.matches(self.DEEP)

    @slip
    def weights_only(widths):
        """You count the wires alone. What else does a layer own?"""
        return sum(n * m for n, m in zip(widths, widths[1:], strict=False))

    @slip
    def offset_for_each_input(widths):
        """You give a layer one offset for each input. How long is b?"""
        return sum(n * m + n for n, m in zip(widths, widths[1:], strict=False))

    @slip
    def one_offset_a_layer(widths):
        """You give each layer a single offset. How long is b?"""
        return sum(n * m + 1 for n, m in zip(widths, widths[1:], strict=False))

    @slip
    def inputs_have_offsets(widths):
        """You give every unit an offset. Do the stack's inputs have any?"""
        return sum(n * m for n, m in zip(widths, widths[1:], strict=False)) + sum(widths)

    @slip
    def last_layer_missed(widths):
        """Your count stops one layer short. How many layers lie between three widths?"""
        return sum(n * m + m for n, m in zip(widths, widths[1:-1], strict=False))


def on_a_line(rng, count):
    xs = rng.choice(np.arange(-6.0, 7.0), count, replace=False)
    return xs, rng.choice(HALVES) * xs + rng.choice(WHOLE)


def scattered(rng, count, spacing=1.0):
    """Unsorted points, of which the last repeats an x."""
    xs = spacing * rng.choice(np.arange(-6, 7), count - 1, replace=False)
    return np.append(xs, xs[1]), spacing * rng.integers(-9, 10, count)


class TestFitLine:
    rng = seeded("fit_line")
    EXACT = Cases(
        reference.fit_line,
        [
            arrays([1, 3], [5, 1]),
            arrays([1, 2, 4], [3, 5, 9]),
            on_a_line(rng, 3),
            on_a_line(rng, 5),
        ],
    )
    SCATTERED = Cases(
        reference.fit_line,
        [arrays([0, 1, 2, 3], [0, 3, 1, 4]), *map(scattered, [rng] * 3, [4, 5, 6])],
    )
    AWKWARD = Cases(
        reference.fit_line,
        [
            arrays([-1, 0, 1], [1, 0, 1]),
            arrays([-2, -1, -4], [3, 3, 3]),
            scattered(rng, 5, 0.5),
            scattered(rng, 9, 0.25),
        ],
    )

    def test_exact(self, answer):
        """Points that lie on a line give that line."""
        answer.matches(self.EXACT)

    def test_scattered(self, answer):
        """Points that lie on no line give the least total of squared misses."""
        answer.matches(self.SCATTERED)

    def test_awkward(self, answer):
        """A V, a level line and fractions."""
        answer.matches(self.AWKWARD)

    @slip
    def offset_first(xs, ys):
        """Your two numbers are in the wrong order. Which does the docstring ask for first?"""
        return tuple(np.polyfit(xs, ys, 1)[::-1])

    @slip
    def joins_the_ends(xs, ys):
        """Your line joins the first point to the last. The points between have a say too."""
        slope = (ys[-1] - ys[0]) / (xs[-1] - xs[0])
        return slope, ys[0] - slope * xs[0]

    @slip
    def not_centred(xs, ys):
        """Your slope measures the points from (0, 0). Where are p and q measured from?"""
        slope = (xs @ ys) / (xs @ xs)
        return slope, ys.mean() - slope * xs.mean()

    @slip
    def offset_is_the_average(xs, ys):
        """Your offset is the line's height at the average x. At which x should it be read?"""
        return np.polyfit(xs, ys, 1)[0], ys.mean()

    @slip
    def offset_sign(xs, ys):
        """Your slope is right, but your line misses the average point. Check the offset's signs."""
        slope = np.polyfit(xs, ys, 1)[0]
        return slope, ys.mean() + slope * xs.mean()

    @slip
    def mixed_divisors(xs, ys):
        """Your slope is a little steep. np.cov divides by n - 1, and np.var divides by n."""
        slope = np.cov(xs, ys)[0, 1] / np.var(xs)
        return slope, ys.mean() - slope * xs.mean()


class TestAdditivityWitness:
    def test_sides_differ(self, answer):
        """Adding and then bending differs from bending and then adding."""
        answer.satisfies(properties.breaks_additivity)

    @slip(when=lambda got: min(properties.as_pair(got)) > 0)
    def both_on_the_ramp():
        """All your numbers lie on the ramp, where a ReLU changes nothing."""
        return 1, 2

    @slip(when=lambda got: max(properties.as_pair(got)) < 0)
    def both_on_the_flat():
        """All your numbers lie on the flat side, where a ReLU gives 0 every time."""
        return -1, -2

    @slip(when=lambda got: 0 in properties.as_pair(got))
    def adds_zero():
        """Adding 0 changes neither side, so it cannot tell them apart."""
        return 0, -2


class TestWhyCollapse:
    def test_choice(self, answer):
        """Every true statement is ticked, and no false one."""
        expect_choice(answer.value, "BE")

    @slip(when=ticks("A"))
    def straight_cannot_learn():
        """You say that it cannot learn. What did your fit_line do with the noisy slope?"""
        return {"A", "B", "E"}

    @slip(when=ticks("C"))
    def width_bends():
        """You say that width can make a corner. Did your collapse care how wide a layer was?"""
        return {"B", "C", "E"}

    @slip(when=ticks("D"))
    def narrow_middle_forgotten():
        """You say that any middle widths will do. What did a width of 1 do to the house?"""
        return {"B", "D", "E"}

    @slip(when=omits("B"))
    def collapse_doubted():
        """Was there any stack, however deep, that your collapse could not handle?"""
        return {"E"}

    @slip(when=omits("E"))
    def midpoints_overlooked():
        """Look at the grid after a hundred layers. Are its lines still evenly spaced?"""
        return {"B"}
