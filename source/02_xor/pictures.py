"""The pictures of lesson 2. They compute with the answers that you pass in."""

from itertools import product
from typing import Any

import numpy as np
from drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    Answer,
    Array,
    answered,
    as_arrays,
    as_function,
    numbers,
    on_arrays,
    panels,
    picture,
    slider,
)
from matplotlib.axes import Axes
from matplotlib.figure import Figure

CORNERS = np.array([(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)])
XOR = np.array([0, 1, 1, 0])
OUTLINE = CORNERS[[0, 1, 3, 2, 0]]
VIEW = (-0.4, 1.4)


def mesh(low: float, high: float, count: int) -> tuple[Array, ...]:
    return tuple(np.meshgrid(*[np.linspace(low, high, count)] * 2))


def moved(features: Answer, points: Array) -> Array:
    return numbers([features(*point) for point in points.tolist()]).reshape(points.shape)


def draw_corners(axes: Axes, points: Array = CORNERS, labels: Any = XOR, size: int = 260) -> None:
    for point, label in zip(points, labels, strict=True):
        colour, ink = (ORANGE, "black") if label else (BLUE, "white")
        axes.scatter(point[0], point[1], s=size, c=colour, edgecolors="white", zorder=4)
        axes.annotate(str(label), point, color=ink, ha="center", va="center_baseline", zorder=5)


def view_of(points: Array, margin: float = 0.4) -> tuple[float, float]:
    """Limits that take in both the square and the points."""
    return min(0, points.min()) - margin, max(1, points.max()) + margin


def frame(axes: Axes, title: str, letter: str = "x", view: tuple[float, float] = VIEW) -> None:
    axes.set(title=title, xlabel=f"${letter}_1$", ylabel=f"${letter}_2$", aspect="equal")
    axes.set(xlim=view, ylim=view, xticks=[0, 1], yticks=[0, 1])


def draw_square(axes: Axes, title: str) -> None:
    axes.plot(*OUTLINE.T, color=GREY, linewidth=0.8)
    draw_corners(axes)
    frame(axes, title)


def shade(axes: Axes, X1: Array, X2: Array, scores: Array) -> None:
    """Colour the side that answers 1, and draw its edge."""
    axes.contourf(X1, X2, scores, [1e-9, np.inf], colors=[ORANGE], alpha=0.22)
    if scores.min() < 0 < scores.max():
        axes.contour(X1, X2, scores, [0], colors="k", linewidths=1.5)


def draw_cut(w1: float, w2: float, b: float) -> tuple[Figure, Axes]:
    figure, axes = panels(1, 4.2, 4)
    X1, X2 = mesh(*VIEW, 2)
    shade(axes, X1, X2, w1 * X1 + w2 * X2 + b)
    draw_square(axes, f"The cut ${w1:g}\\,x_1 {w2:+g}\\,x_2 {b:+g} > 0$")
    return figure, axes


@picture
def one_cut(w1: float, w2: float, b: float) -> Figure:
    return draw_cut(w1, w2, b)[0]


def turning_cut(stranded_corner: Answer) -> None:
    def draw(degrees: int) -> Figure:
        w1, w2 = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        # Sixteenths, so that rounding cannot move a corner across the line.
        cut = [round(16 * value) / 16 for value in (w1, w2, 0.3 - (w1 + w2) / 2)]
        corner = numbers(stranded_corner(*cut)).reshape(2)
        figure, axes = draw_cut(*cut)
        axes.scatter(
            corner[0], corner[1], s=900, c="none", edgecolors=RED, linewidths=2.5, zorder=6
        )
        axes.annotate(
            "stranded", (corner[0], corner[1] + 0.19), color=RED, ha="center", weight="bold"
        )
        return figure

    slider(draw, "angle", range(0, 360, 10), 220)


@picture
def two_strings(midpoint: Any) -> Figure:
    point = numbers(answered("shared_midpoint", midpoint)).reshape(2)
    figure, row = panels(2)
    for axes, label, colour in zip(row, (1, 0), (ORANGE, BLUE), strict=True):
        start, end = CORNERS[label == XOR]
        axes.plot(*numbers([start, point, end]).T, color=colour, linewidth=2.5)
        axes.plot(*point, "k*", markersize=14, zorder=6)
        draw_square(axes, f"The corners that want {label}")
    return figure


@picture
def sixteen_rules(separable: Answer) -> Figure:
    figure = Figure(figsize=(10, 3.4), dpi=90)
    rules = sorted(product((0, 1), repeat=4), key=sum)
    verdicts = [bool(separable(labels)) for labels in rules]
    for axes, labels, verdict in zip(figure.subplots(2, 8).flat, rules, verdicts, strict=True):
        axes.fill(*OUTLINE.T, facecolor="none" if verdict else (RED, 0.2), edgecolor=GREY)
        draw_corners(axes, labels=labels, size=190)
        axes.set_title("has a cut" if verdict else "no cut", color=GREEN if verdict else RED, pad=0)
        axes.set(xlim=VIEW, ylim=VIEW, aspect="equal")
        axes.set_axis_off()
    figure.suptitle(f"Your separable finds a cut for {sum(verdicts)} of the 16 rules")
    return figure


@picture
def folded_square(features: Answer) -> Figure:
    figure, row = panels(4, 2.8, 3.1)
    across = [np.linspace((0, tick), (1, tick), 9) for tick in np.linspace(0, 1, 9)]
    lines = [*across, *(line[:, ::-1] for line in across)]
    starts = [CORNERS, *lines]
    ends = [moved(features, points) for points in starts]
    titles = ["The square", "A third of the way", "Two thirds", "Your features"]
    for axes, share, title in zip(row, np.linspace(0, 1, 4), titles, strict=True):
        corners, *strokes = [a + share * (b - a) for a, b in zip(starts, ends, strict=True)]
        for stroke in strokes:
            axes.plot(*stroke.T, color=GREY, linewidth=1)
        draw_corners(axes, corners)
        frame(axes, title, "h" if share == 1 else "x", view_of(np.concatenate(ends), 0.25))
    for axes in row[1:-1]:
        axes.set(xlabel="", ylabel="")
    return figure


@picture
def unfolded_cut(features: Answer, predict: Answer) -> Figure:
    figure, (folded, unfolded) = panels(2, 3.9, 3.7)
    corners = moved(features, CORNERS)
    H1, H2 = mesh(*view_of(corners), 2)
    shade(folded, H1, H2, H1 + H2 - 0.5)
    folded.plot(*moved(features, np.linspace((0, 1), (1, 0), 21)).T, color=GREY)
    draw_corners(folded, corners)
    frame(folded, "Folded: one cut through your features", "h", view_of(corners))
    X1, X2 = mesh(*VIEW, 46)
    shade(unfolded, X1, X2, on_arrays(lambda x1, x2: bool(predict(x1, x2)))(X1, X2) - 0.5)
    draw_square(unfolded, "Unfolded: where you predict 1")
    return figure


def draw_surface(axes: Any, X1: Array, X2: Array, heights: Array, title: str) -> None:
    axes.plot_surface(X1, X2, heights, cmap="cividis", alpha=0.8, linewidth=0.2, edgecolor="white")
    colours = [ORANGE if label else BLUE for label in XOR]
    axes.scatter(*CORNERS.T, XOR, s=70, c=colours, edgecolors="k", depthshade=False, zorder=5)
    axes.set(title=title, xlabel="$x_1$", ylabel="$x_2$", xticks=[0, 1], yticks=[0, 1])
    axes.locator_params(axis="z", nbins=3, integer=True)
    axes.view_init(elev=28, azim=-127)
    axes.set_box_aspect((1, 1, 0.7), zoom=1.0)


def total_of(features: Answer, X1: Array, X2: Array) -> Array:
    return numbers(on_arrays(lambda x1, x2: sum(features(x1, x2)))(X1, X2))


@picture
def two_surfaces(features: Answer, formula: Any) -> Figure:
    figure = Figure(figsize=(8, 3.7), dpi=90)
    left, right = figure.subplots(1, 2, subplot_kw={"projection": "3d", "computed_zorder": False})
    X1, X2 = mesh(-0.5, 1.5, 21)
    heights = as_function("xor_formula", formula, "x1 x2")(X1, X2)
    draw_surface(left, X1, X2, total_of(features, X1, X2), "The total of your features")
    draw_surface(right, X1, X2, heights, "Your formula")
    return figure


@picture
def rival_networks(relu: Answer, features: Answer, network: Any) -> Figure:
    (W1, b1), (W2, b2) = as_arrays(answered("another_xor", network))

    def output(x1: float, x2: float) -> Any:
        return (W2 @ on_arrays(relu)(W1 @ (x1, x2) + b1) + b2).item()

    figure, row = panels(3, 3.8, 3.4)
    X1, X2 = mesh(0, 1, 25)
    first, second = total_of(features, X1, X2), on_arrays(output)(X1, X2)
    outputs = ", ".join(f"{round(output(*corner), 6) + 0.0:g}" for corner in CORNERS)
    maps = [
        ("The first network", first, "cividis"),
        (f"Your rival: {outputs} on the corners", second, "cividis"),
        ("How far apart they are", abs(second - first), "Purples"),
    ]
    for axes, (title, heights, colours) in zip(row, maps, strict=True):
        low, high = min(0, heights.min()), max(1, heights.max())
        image = axes.pcolormesh(X1, X2, heights, cmap=colours, clim=(low, high), shading="gouraud")
        figure.colorbar(image, shrink=0.7)
        draw_square(axes, title)
        axes.set(xlim=(-0.15, 1.15), ylim=(-0.15, 1.15))
    return figure


def hinges_add_up(relu: Answer, place_hinge: Answer) -> None:
    xs = np.linspace(-1.5, 1.5, 193)
    bowl = xs**2 / 2

    def unit(bend: float, slope: float, side: str) -> Array:
        w, b, v = numbers(place_hinge(bend, slope, side)).ravel()
        return numbers(v * on_arrays(relu)(w * xs + b))

    def draw(count: int) -> Figure:
        figure, (apart, together) = panels(2, 4.4, 3.3)
        step, total = 2 / count, np.zeros_like(xs)
        for side, sign, colour in [("left", -1, PURPLE), ("right", 1, GREEN)]:
            for k in range(count // 2):
                ys = unit(sign * k * step, sign * step * (1 if k else 0.5), side)
                apart.plot(xs, ys, color=colour, label=None if k else f"on at the {side}")
                total += ys
        miss = abs(total - bowl)[abs(xs) <= 1].max()
        together.axvspan(-1, 1, color=GREY, alpha=0.12, linewidth=0)
        together.plot(xs, bowl, "k--", linewidth=1, label="the bowl, $x^2/2$")
        together.plot(xs, total, color=RED, linewidth=2, label="their sum")
        apart.set(title=f"Your {count} hinges", xlabel="$x$")
        together.set(title=f"Worst miss from $-1$ to $1$: {miss:.4f}", xlabel="$x$")
        apart.legend(loc="upper center")
        together.legend(loc="upper center")
        return figure

    slider(draw, "hinges", [2, 4, 8, 16, 32], 4)


@picture
def upper_line(formula: Any) -> Figure:
    function, xs = as_function("max_from_hinges", formula, "x1 x2"), np.linspace(-3, 3, 61)
    figure, row = panels(2, 3.8, 3.2)
    for axes, x2 in zip(row, (1, -1.5), strict=True):
        ys = function(xs, x2)
        axes.plot(xs, ys, color=ORANGE, linewidth=6, alpha=0.7, label="your formula")
        axes.plot(xs, xs, "--", color=BLUE, label="$x_1$")
        axes.axhline(x2, linestyle="--", color="k", label="$x_2$")
        axes.set(title=f"With $x_2 = {x2}$", xlabel="$x_1$")
    row[0].legend(loc="lower right")
    return figure
