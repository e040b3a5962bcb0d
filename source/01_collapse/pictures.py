"""The pictures of lesson 1. They compute with the answers that you pass in."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Answer,
    Array,
    answered,
    as_arrays,
    numbers,
    panels,
    picture,
    slider,
)
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

Layer = tuple[Array, Array]

TICKS = np.linspace(-1, 1, 7)
CROSSINGS = np.array(list(product(TICKS, TICKS)))
CHIMNEY = [(1.5, 0.5), (1.5, 1.8), (0.9, 1.8), (0.9, 1.1)]
HOUSE = np.array([(-2, -2), (2, -2), (2, 0), *CHIMNEY, (0, 2), (-2, 0)])
FIRST = np.array([[1.0, 0.5], [-0.5, 1.0]]), np.array([0.5, 0.6])
SECOND = np.array([[0.9, 0.4], [0.1, 1.1]]), np.array([-0.7, -0.5])


def grid(steps: int = 6) -> list[Array]:
    """The grid's lines and then the house, each as a run of points."""
    lines = [np.linspace((-1, tick), (1, tick), steps + 1) for tick in TICKS]
    walls = [np.linspace(a, b, 1 + steps // 3) for a, b in pairwise([*HOUSE, HOUSE[0]])]
    return [*lines, *(line[:, ::-1] for line in lines), np.concatenate(walls) / 3]


def through(affine: Answer, layer: Layer, strokes: Sequence[Array]) -> list[Array]:
    return [
        numbers([affine(*as_arrays([layer])[0], x.copy()) for x in stroke]).reshape(len(stroke), 2)
        for stroke in strokes
    ]


def draw_grid(axes: Axes, strokes: Sequence[Array], title: str) -> None:
    *lines, house = strokes
    for line in lines:
        axes.plot(*line.T, color=BLUE, linewidth=1, alpha=0.7)
    axes.fill(*house.T, facecolor=(ORANGE, 0.5), edgecolor=RED, linewidth=1.5, zorder=3)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.set(title=title, aspect="equal")


def draw_jump(axes: Axes, affine: Answer, layer: Layer, label: str) -> None:
    """Where one layer sends the grid's crossings."""
    (dots,) = through(affine, layer, [CROSSINGS])
    axes.plot(*dots.T, "k.", markersize=5, zorder=4, label=label)
    axes.legend(loc="lower left", handletextpad=0, borderaxespad=0)


def same_scale(row: Sequence[Axes], least: float = 2.3) -> None:
    reach = max(least, *(1.1 * np.abs(axes.dataLim.get_points()).max() for axes in row))
    for axes in row:
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
        axes.locator_params(nbins=5, integer=True)


@picture
def one_layer(affine: Answer, W: ArrayLike, b: ArrayLike) -> Figure:
    figure, (before, after) = panels(2)
    draw_grid(before, grid(), "The input")
    draw_grid(after, through(affine, (numbers(W), numbers(b)), grid()), "After your layer")
    same_scale([before, after])
    return figure


@picture
def two_layers(affine: Answer, compose: Answer) -> Figure:
    figure, row = panels(3)
    hidden = through(affine, FIRST, grid())
    draw_grid(row[0], grid(), "The input")
    draw_grid(row[1], hidden, "After the first layer")
    draw_grid(row[2], through(affine, SECOND, hidden), "After the second layer")
    draw_jump(row[2], affine, compose(*as_arrays([FIRST, SECOND])), "your compose, in one jump")
    same_scale(row)
    return figure


def gentle_layers(count: int) -> list[Layer]:
    """Layers that each turn, slant and slide a little, so that a hundred stay on the page."""
    rng, layers = np.random.default_rng(3), []
    for _ in range(count):
        angle, slant = rng.uniform(0.05, 0.3), rng.uniform(-0.15, 0.15)
        cos, sin = np.cos(angle), np.sin(angle)
        W = numbers([[cos, slant * cos - sin], [sin, slant * sin + cos]])
        layers.append((W, rng.uniform(-0.12, 0.12, 2)))
    return layers


def deep_stack(affine: Answer, collapse: Answer) -> None:
    layers, stages = gentle_layers(100), [grid()]

    def draw(depth: int) -> Figure:
        W, b = as_arrays([collapse(as_arrays(layers[:depth]))])[0]
        for layer in layers[len(stages) - 1 : depth]:
            stages.append(through(affine, layer, stages[-1]))
        figure, (slow, quick) = panels(2, 4, 3.9)
        draw_grid(slow, stages[depth], f"Layer by layer, to depth {depth}")
        draw_grid(quick, through(affine, (W, b), grid()), "One layer, from your collapse")
        weights, offsets = ((part.round(2) + 0).tolist() for part in (W, b))  # + 0 turns -0 into 0
        quick.set_xlabel(f"W = {weights}\nb = {offsets}")
        same_scale([slow, quick])
        return figure

    slider(draw, "layers", range(1, 101), 100)


@picture
def wiring(widths: Sequence[int]) -> Figure:
    figure, axes = panels(1, 4.8, 2.8)
    columns = [[(x, y - (n - 1) / 2) for y in range(n)] for x, n in enumerate(widths)]
    for left, right in pairwise(columns):
        for wire in product(left, right):
            axes.plot(*numbers(wire).T, color=BLUE, linewidth=1.2)
    names = ["inputs", *["hidden units"] * (len(widths) - 2), "output"]
    for x, (column, name) in enumerate(zip(columns, names, strict=True)):
        axes.scatter(*numbers(column).T, 650, ORANGE if x else "white", edgecolors="k", zorder=3)
        axes.text(x, -max(widths) / 2 - 0.1, name, ha="center")
    axes.set(xlim=(-0.3, len(widths) - 0.7), ylim=(-max(widths) / 2 - 0.2, max(widths) / 2))
    axes.set_axis_off()
    return figure


@picture
def three_stacks(collapse: Answer, count_parameters: Answer) -> Figure:
    figure, row = panels(3, 3.6, 4.1)
    rng = np.random.default_rng(44)
    for axes, widths in zip(row, ([2, 2], [2, 50, 50, 50, 2], [2, 50, 1, 50, 2]), strict=True):
        layers = [(rng.normal(0, n**-0.5, (m, n)), np.zeros(m)) for n, m in pairwise(widths)]
        W, _ = as_arrays([collapse(layers)])[0]
        title = f"widths {widths}\n{int(count_parameters(list(widths))):,} parameters"
        draw_grid(axes, [stroke @ W.T for stroke in grid()], title)
    same_scale(row, least=1)
    return figure


@picture
def fitted_lines(fit_line: Answer) -> Figure:
    figure, row = panels(3, 3.6, 3.2)
    rng = np.random.default_rng(0)
    few, many = np.linspace(-0.9, 2.9, 20), np.linspace(-1, 3, 1000)
    samples = [
        ("A slope", few, 0.5 * few + 0.5),
        ("A V", few, abs(few - 1)),
        ("A V", many, abs(many - 1)),
    ]
    for axes, (name, xs, clean) in zip(row, samples, strict=True):
        ys = clean + rng.normal(0, 0.08, len(xs))
        slope, offset = numbers(fit_line(xs.copy(), ys.copy())).ravel()
        line = slope * xs + offset
        if xs is few:
            axes.vlines(xs, ys, line, color=GREY, linewidth=0.8, label="misses")
        axes.plot(xs, ys, ".", color=BLUE, markersize=8 if xs is few else 2)
        axes.plot(xs, line, color=RED, linewidth=2, label="your line")
        title = f"{name}, {len(xs):,} points\naverage squared miss {np.mean((line - ys) ** 2):.3f}"
        axes.set(title=title, xlabel="$x$")
    row[0].set_ylabel("$y$")
    row[0].legend(loc="upper left")
    return figure


def bend(z: Array, amount: float = 1) -> Array:
    return np.where(z > 0, z, (1 - amount) * z + 0.0)


@picture
def both_sides(witness: Any) -> Figure:
    u, v = numbers(answered("additivity_witness", witness)).ravel()
    zs = numbers([u, v, u + v])
    heights, reach = bend(zs), 1.3 * abs(zs).max() or 1
    figure, (graph, bars) = panels(2, 4, 3)
    ends = numbers([-reach, 0, reach])
    graph.plot(ends, bend(ends), color=GREY)
    marks = zip(("u", "v", "u + v"), zs, heights, "osD", (BLUE, ORANGE, GREEN), strict=True)
    for name, z, height, marker, colour in marks:
        graph.plot(z, height, marker, color=colour, markersize=8, label=f"{name} = {z:g}")
    graph.set(title="Your numbers on the ReLU", xlabel="$z$", ylabel="ReLU($z$)")
    graph.legend(loc="upper left")
    together, apart = "ReLU(u + v)", "ReLU(u) + ReLU(v)"
    bars.bar_label(bars.bar(together, heights[2], 0.5, color=GREEN))
    bars.bar(apart, heights[0], 0.5, color=BLUE)
    top = bars.bar(apart, heights[1], 0.5, bottom=heights[0], color=ORANGE)
    bars.bar_label(top, [f"{heights[0]:g} + {heights[1]:g}"])
    bars.set(title="Add first, or bend first?", ylim=(0, reach))
    return figure


def bent_grid(affine: Answer, compose: Answer) -> None:
    def draw(amount: float) -> Figure:
        figure, row = panels(3)
        hidden = through(affine, FIRST, grid(48))
        bent = [bend(stroke, amount) for stroke in hidden]
        draw_grid(row[0], hidden, "After the first layer")
        draw_grid(row[1], bent, f"After a bend of {amount:g}")
        draw_grid(row[2], through(affine, SECOND, bent), "After the second layer")
        draw_jump(
            row[2], affine, compose(*as_arrays([FIRST, SECOND])), "your compose, with no bend"
        )
        same_scale(row)
        return figure

    slider(draw, "bend", [step / 10 for step in range(11)], 0.7)
