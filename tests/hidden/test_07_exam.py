"""Marks 07_exam: ten questions, with numbers that follow from the student's id.

To keep the variants equally hard, a draw fixes the shapes, the range of sizes, how many numbers
are negative and how many units are on.
"""

from itertools import accumulate
from math import comb

from questions import Question, ids_covering, sheet_of, slip_in_a, slip_in_b, table_of

from reference import exam as reference
from reference.collapse import affine, count_parameters
from reference.depth import piece_bound
from reference.regions import r


def released_files():
    return {"papers.json": table_of(QUESTIONS.values())}


def variant_ids(exercise):
    return list(ids_covering(exercise))


def model_answer(exercise, student_id):
    if exercise == "why_the_bend":  # the numbers that its mark scheme asks the marker to check
        p = sheet_of(TestLocalMap, student_id).p
        w1, w2, offset = reference.local_map(p.W, p.b, p.v, p.c, [1, 1, 1])
        return f"Question 5 with all three units on: weights ({w1}, {w2}), offset {offset}"
    sheet = sheet_of(QUESTIONS[exercise], student_id)
    return sheet.a + sheet.b


def signed(rng, count, largest, negatives=1):
    """Whole numbers of different sizes from 2 up, in any order, of which so many are negative."""
    sizes = rng.sample(range(2, largest + 1), count)
    minus = rng.sample(range(count), negatives)
    return [-size if place in minus else size for place, size in enumerate(sizes)]


def either_sign(rng, largest):
    return rng.choice((-1, 1)) * rng.randint(2, largest)


class TestMergedLayer(Question):
    name = "merged_layer"

    def draw(rng):
        W1, (*b1, b2) = [signed(rng, 2, 6), signed(rng, 2, 6, 0)], signed(rng, 3, 7)
        layers = {"W1": W1, "b1": b1, "W2": [signed(rng, 2, 5)], "b2": b2}
        return [layers | {"P": signed(rng, 2, 6, 0), "Q": signed(rng, 2, 6)}]

    def part_a(p):
        return reference.merged_layer(p.W1, p.b1, p.W2, p.b2)

    def part_b(p, a):
        return affine([p.P, p.Q], [a[2]] * 2, a[:2])

    @slip_in_a
    def offsets_added(p):
        """You added the offsets as they stand. What does the second layer do to b1 first?"""
        return *reference.merged_layer(p.W1, p.b1, p.W2, p.b2)[:2], sum(p.b1) + p.b2

    @slip_in_a
    def row_times_row(p):
        """You paired W2 with the rows of W1. In a product, what does a row meet?"""
        return reference.merged_layer(list(zip(*p.W1, strict=True)), p.b1, p.W2, p.b2)

    @slip_in_b
    def offset_left_out(p, a):
        """Your outputs use the weights alone. What else does a layer have?"""
        return affine([p.P, p.Q], [0, 0], a[:2])


class TestOneHinge(Question):
    name = "one_hinge"

    def draw(rng):
        (w, v), bend = signed(rng, 2, 7), either_sign(rng, 12)
        x1, x2 = (bend + (step if w > 0 else -step) for step in signed(rng, 2, 7, 0))
        unit = {"w": w, "b": -w * bend, "v": v, "c": either_sign(rng, 9)}
        return [unit | {"x1": x1, "x2": x2}] if min(abs(x1), abs(x2)) > 1 else None

    def part_a(p):
        return reference.bend_and_slope(p.w, p.b, p.v)

    def part_b(p, a):
        return [p.c + a[1] * (x - a[0]) for x in (p.x1, p.x2)]

    @slip_in_a
    def bend_mirrored(p):
        """Put your bend into w*x + b. Does it give 0?"""
        return p.b / p.w, p.v * p.w

    @slip_in_a
    def slope_is_v(p):
        """Your slope is v alone. How fast does the hinge's own input change with x?"""
        return -p.b / p.w, p.v

    @slip_in_b
    def level_left_out(p, a):
        """Your values leave out c, the height of the flat side."""
        return [a[1] * (x - a[0]) for x in (p.x1, p.x2)]


class TestCutAndFold(Question):
    name = "cut_and_fold"

    def draw(rng):
        low, first, second = signed(rng, 3, 25, 0)
        P, Q = sorted(signed(rng, 2, 9), reverse=True), sorted(signed(rng, 2, 9, 0))
        fold = {"v": signed(rng, 2, 7), "c": either_sign(rng, 9), "P": P, "Q": Q}
        return None if (first + second) % 2 else [{"scores": [-low, first, second]}, fold]

    def part_a(p):
        return reference.last_corner_and_centre(p.scores)

    def part_b(p, a):
        return [reference.folded(point, p.v, p.c)[0] for point in (p.P, p.Q)]

    @slip_in_a
    def offset_counted_twice(p):
        """You added the scores at (0, 1) and (1, 0). How many times is b in that sum?"""
        return sum(p.scores[1:]), sum(p.scores[1:]) / 2

    @slip_in_b
    def no_hinges(p, a):
        """You let a negative feature through. What does the ReLU make of it?"""
        return [(p.v[0] - p.v[1]) * (x1 - x2) + p.c for x1, x2 in (p.P, p.Q)]

    @slip_in_b
    def steps_for_hinges(p, a):
        """Your features are 0 or 1. Away from the corners, how large can a ReLU's output be?"""
        return [v + p.c for v in p.v]


class TestGradientStep(Question):
    name = "gradient_step"

    def draw(rng):
        side, (x, w), v = rng.choice((-1, 1)), signed(rng, 2, 7, 0), either_sign(rng, 6)
        t, rate = v * w * x - either_sign(rng, 5), rng.randint(2, 5) / 100
        return [{"x": side * x, "w": side * w, "v": v, "t": t, "rate": rate}] if x < 5 else None

    def part_a(p):
        return reference.open_unit_slopes(p.x, p.w, p.v, p.t)

    def part_b(p, a):
        return p.w - p.rate * a[0], p.v - p.rate * a[1]

    @slip_in_a
    def gap_reversed(p):
        """Both slopes have the wrong sign. Is the gap y_hat - t, or t - y_hat?"""
        return [-slope for slope in reference.open_unit_slopes(p.x, p.w, p.v, p.t)]

    @slip_in_a
    def v_left_out(p):
        """The blame on its way back to w passes through v. Where is v in your dL/dw?"""
        gap = p.v * p.w * p.x - p.t
        return gap * p.x, gap * p.w * p.x

    @slip_in_b
    def uphill(p, a):
        """Your weights moved with their slopes. Which way is downhill?"""
        return p.w + p.rate * a[0], p.v + p.rate * a[1]


class TestLocalMap(Question):
    name = "local_map"

    def draw(rng):
        W, b, x = [signed(rng, 2, 5) for _ in range(3)], signed(rng, 3, 7), signed(rng, 2, 4)
        z, (*v, c) = sorted(affine(W, b, x)), signed(rng, 4, 6)
        return [{"W": W, "b": b, "v": v, "c": c, "x": x}] if z[0] < 0 < z[1] else None

    def part_a(p):
        return affine(p.W, p.b, p.x)

    def part_b(p, a):
        return reference.local_map(p.W, p.b, p.v, p.c, [1 * (z > 0) for z in a])

    @slip_in_a
    def offsets_left_out(p):
        """Your z is W @ x alone. What else decides whether a unit is on?"""
        return affine(p.W, [0, 0, 0], p.x)

    @slip_in_b
    def every_unit_on(p, a):
        """You used all three units. What does one with a negative z pass on?"""
        return reference.local_map(p.W, p.b, p.v, p.c, [1, 1, 1])

    @slip_in_b
    def hidden_offsets_lost(p, a):
        """Your offset is c alone. What becomes of the offsets of the units that are on?"""
        return reference.local_map(p.W, [0, 0, 0], p.v, p.c, [1 * (z > 0) for z in a])


class TestRegionCounts(Question):
    name = "region_counts"

    def draw(rng):
        most = {"N": rng.randint(11, 45), "M": rng.randint(7, 15)}
        return [{"families": signed(rng, 3, 16, 0)}, most]

    def part_a(p):
        return reference.crossings_and_regions(p.families)

    def part_b(p, a):
        return r(p.N, 2), r(p.M, 3)

    @slip_in_a
    def parallels_cross(p):
        """You let every pair of lines cross. Do two lines of one family?"""
        return comb(sum(p.families), 2), r(sum(p.families), 2)

    @slip_in_b
    def every_pattern(p, a):
        """Those count all the on/off patterns. Can the cuts make every one of them?"""
        return 2**p.N, 2**p.M

    @slip_in_b
    def first_region_lost(p, a):
        """Your counts miss something. How many regions are there before the first cut?"""
        return r(p.N, 2) - 1, r(p.M, 3) - 1


class TestJoinedPoints(Question):
    name = "joined_points"

    def draw(rng):
        runs, slopes = signed(rng, 3, 5, 0), signed(rng, 3, 8)
        rises = [run * slope for run, slope in zip(runs, slopes, strict=True)]
        xs = list(accumulate(runs, initial=rng.randint(1, 4)))
        ys = list(accumulate(rises, initial=either_sign(rng, 9)))
        outside = {"left": xs[0] - rng.randint(2, 6), "right": xs[-1] + rng.randint(2, 6)}
        return [{"xs": xs, "ys": ys} | outside]

    def part_a(p):
        return reference.segment_slopes(p.xs, p.ys)

    def part_b(p, a):
        return a[1] - a[0], a[2] - a[1], p.ys[0], p.ys[-1] + a[2] * (p.right - p.xs[-1])

    @slip_in_a
    def rise_for_slope(p):
        """Those are the changes in y. How far apart are the points in x?"""
        return reference.segment_slopes(range(4), p.ys)

    @slip_in_b
    def left_piece_extended(p, a):
        """You carried the first piece on to the left. Which units are on there?"""
        v2, v3, _, right = TestJoinedPoints.part_b(p, a)
        return v2, v3, p.ys[0] + a[0] * (p.left - p.xs[0]), right

    @slip_in_b
    def flat_on_the_right(p, a):
        """You kept the network level past the last point. Does any unit switch there?"""
        return *TestJoinedPoints.part_b(p, a)[:3], p.ys[-1]


class TestSizes(Question):
    name = "sizes"

    def draw(rng):
        first, second = rng.sample(range(3, 10), 2)
        rows, columns = rng.sample(range(14, 41), 2)
        if rows * columns % (rows + columns) == 0:
            return None  # a tie between the two sizes would be a trap
        matrix = {"rows": rows, "columns": columns, "k": rng.randint(3, 6)}
        return [{"widths": [2, first, second, rng.randint(2, 9)]}, matrix]

    def part_a(p):
        return count_parameters(p.widths), piece_bound(p.widths)

    def part_b(p, a):
        return reference.stored_and_largest_rank(p.rows, p.columns, p.k)

    @slip_in_a
    def offsets_not_counted(p):
        """You counted the weights alone. What else does each unit have?"""
        return count_parameters(p.widths) - sum(p.widths[1:]), piece_bound(p.widths)

    @slip_in_a
    def bounds_added(p):
        """You added the layers' counts. Can the second layer cut every piece of the first?"""
        return count_parameters(p.widths), sum(r(width, 2) for width in p.widths[1:-1])

    @slip_in_b
    def any_lower_rank_saves(p, a):
        """Count the entries of B and C at your largest rank. Are they fewer than W's?"""
        return p.k * (p.rows + p.columns), min(p.rows, p.columns) - 1


class TestBatchSlopes(Question):
    name = "batch_slopes"

    def draw(rng):
        xs, (w, b) = signed(rng, 3, 7), signed(rng, 2, 5)
        z = [w * x + b for x in xs]
        if not sorted(z)[0] < 0 < sorted(z)[1]:
            return None
        # Each gap is a multiple of 3, so that the means are whole.
        ts = [max(0, each) - 3 * gap for each, gap in zip(z, signed(rng, 3, 7), strict=True)]
        return [{"xs": xs, "ts": ts, "w": w, "b": b, "m": signed(rng, 2, 20)}]

    def part_a(p):
        return reference.batch_slopes(p.xs, p.ts, p.w, p.b, [p.w * x + p.b > 0 for x in p.xs])

    def part_b(p, a):
        return [old + (slope - old) / 10 for old, slope in zip(p.m, a, strict=True)]

    @slip_in_a
    def summed(p):
        """You added the rows' slopes. The loss is their mean."""
        return [3 * slope for slope in TestBatchSlopes.part_a(p)]

    @slip_in_a
    def gate_forgotten(p):
        """Every row sent you some blame. What passes back through a hinge that is off?"""
        gaps = [max(0, p.w * x + p.b) - t for x, t in zip(p.xs, p.ts, strict=True)]
        return sum(gap * x for gap, x in zip(gaps, p.xs, strict=True)) / 3, sum(gaps) / 3

    @slip_in_b
    def shares_swapped(p, a):
        """Your average is mostly the new slope. Which of the two does the 0.9 go with?"""
        return [slope + (old - slope) / 10 for old, slope in zip(p.m, a, strict=True)]


def gates_along(p, outputs):
    inputs = zip([p.x, *outputs], p.blocks, strict=False)
    return [1 * (w * x + b > 0) for x, (w, b, _) in inputs]


class TestSkipSlopes(Question):
    name = "skip_slopes"

    def draw(rng):
        x = entering = either_sign(rng, 5)
        blocks = []
        for is_on in (True, False, True):
            (w, v), b = signed(rng, 2, 4, rng.randint(0, 1)), either_sign(rng, 9)
            w = w if (w * entering + b > 0) == is_on else -w
            z = w * entering + b
            if (z > 0) != is_on or not 1 < abs(z) < 60:
                return None
            blocks.append([w, b, v])
            entering += v * max(0, z)
        return [{"x": x, "blocks": blocks}]

    def part_a(p):
        return reference.block_outputs(p.x, p.blocks)

    def part_b(p, a):
        return reference.skip_slopes(p.x, p.blocks, gates_along(p, a))

    @slip_in_a
    def no_hinges(p):
        """One of your blocks let a negative number through its ReLU."""
        x = p.x
        return [x := x + v * (w * x + b) for w, b, v in p.blocks]

    @slip_in_b
    def shut_gate_stops_all(p, a):
        """A shut gate stops the blame on its own path. Which other path does a block have?"""
        return 0, 0

    @slip_in_b
    def every_gate_open(p, a):
        """You took every gate as open. Check the sign of w*x + b in each block."""
        return reference.skip_slopes(p.x, p.blocks, [1, 1, 1])


QUESTIONS = {question.name: question for question in Question.__subclasses__()}
