"""The pictures of lesson 4. Every output, pattern and count in them comes from your functions."""

from collections.abc import Sequence
from itertools import combinations, pairwise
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
    Layers,
    answered,
    as_arrays,
    numbers,
    panels,
    picture,
    slider,
)
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FOLDS = ([[1.0, 0.2], [-0.1, -1.0], [-0.9, 0.4], [0.7, 0.7]], [-0.7, 0.6, -0.7, 0.7])
SHALLOW: Layers = [FOLDS, ([[1.6, -1.0, 1.3, -0.9]], [1.0])]
DEEP: Layers = [
    FOLDS,
    ([[1.0, 0.9, 1.2, 0.3], [-1.2, -0.3, 0.9, 0.9]], [-1.8, -1.2]),
    ([[1.0, -1.0]], [0.0]),
]
STAR = [(10, 2, -6), (-4, 9, -6), (-8, -6, -6), (8, -6, -6), (5, 9, -6), (-10, 2, -6), (0, -10, -6)]
REACH, PIXELS = 3, 320
SQUARE = (-REACH, REACH, -REACH, REACH)


def call(function: Answer, layers: Layers, point: Any) -> Any:
    """Your function, on fresh arrays."""
    return function(as_arrays(layers), numbers(point))


def output(network: Answer, layers: Layers, point: Any) -> Any:
    return np.array(call(network, layers, point), dtype=float).item()


def digits(pattern: Answer, layers: Layers, point: Any) -> str:
    return "".join(str(int(bool(state))) for state in call(pattern, layers, point))


def frame(axes: Axes, box: Sequence[float] = SQUARE) -> None:
    axes.set(xlim=box[:2], ylim=box[2:], xlabel="$x_1$", ylabel="$x_2$", aspect="equal")


def draw_patterns(axes: Axes, pattern: Answer, layers: Layers, labelled: bool) -> int:
    """Colour the square by your pattern, and say how many colours that took."""
    ticks = np.linspace(-REACH, REACH, PIXELS)
    names: dict[str, int] = {}
    image = np.full((PIXELS, PIXELS), -1)

    def colour(row: int, column: int) -> Any:
        if image[row, column] < 0:
            name = digits(pattern, layers, (ticks[column], ticks[row]))
            image[row, column] = names.setdefault(name, len(names))
        return image[row, column]

    def fill(row: int, left: int, right: int) -> None:
        # Regions are convex, so two ends that agree settle everything between them.
        if colour(row, left) == colour(row, right):
            image[row, left:right] = image[row, left]
        elif right - left > 1:
            fill(row, left, (left + right) // 2)
            fill(row, (left + right) // 2, right)

    for row in range(PIXELS):
        fill(row, 0, PIXELS - 1)
    shades = 0.45 + 0.55 * colormaps["tab20"](image * 7 % 20)[..., :3]
    shades[1:][np.diff(image, axis=0) != 0] = shades[:, 1:][np.diff(image) != 0] = 0.3
    axes.imshow(shades, origin="lower", extent=SQUARE)
    for name, number in names.items() if labelled else ():
        rows, columns = np.nonzero(image == number)
        axes.text(ticks[columns].mean(), ticks[rows].mean(), name, ha="center", va="center", size=8)
    frame(axes)
    return len(names)


def corners(lines: Array) -> Array:
    """Points that a picture of these lines should show."""
    pairs = [np.array(pair) for pair in combinations(lines, 2)]
    crossing = [pair for pair in pairs if np.linalg.matrix_rank(pair[:, :2]) == 2]
    return np.reshape([np.linalg.solve(pair[:, :2], -pair[:, 2]) for pair in crossing], (-1, 2))


def nearest(line: Array, point: Array) -> Any:
    return point - line[:2] * (line[:2] @ point + line[2]) / (line[:2] @ line[:2])


def direction(line: Array) -> Any:
    return np.array([-line[1], line[0]]) / np.hypot(*line[:2])


def draw_lines(axes: Axes, given: Any, box: Any = SQUARE) -> None:
    """The lines, on a ground that is darker where more of their units are on."""
    lines = np.array(given, dtype=float)
    x1, x2 = np.meshgrid(np.linspace(box[0], box[1], 400), np.linspace(box[2], box[3], 400))
    ground = np.sum([np.heaviside(a * x1 + b * x2 + c, 0) for a, b, c in lines], axis=0)
    axes.imshow(ground, origin="lower", extent=box, cmap="Blues", vmin=0, vmax=1.7 * len(lines))
    for line in lines:
        point = nearest(line, np.zeros(2))
        axes.axline(tuple(point), tuple(point + direction(line)), color="0.25", linewidth=1.2)
    frame(axes, box)


@picture
def surface(network: Answer) -> Figure:
    ticks = np.linspace(-REACH, REACH, 61)
    heights = np.array([[output(network, SHALLOW, (x1, x2)) for x1 in ticks] for x2 in ticks])
    figure, (unused, above) = panels(2, 4.3, 4)
    unused.remove()
    side: Any = figure.add_subplot(unused.get_subplotspec(), projection="3d")
    side.plot_surface(
        *np.meshgrid(ticks, ticks),
        heights,
        rcount=61,
        ccount=61,
        color="#8ec9ee",
        antialiased=False,
    )
    side.view_init(32, -105)
    side.set(xlabel="$x_1$", ylabel="$x_2$", title="Your network's output")
    above.contourf(ticks, ticks, heights, 20, cmap="Blues_r", alpha=0.6)
    above.contour(ticks, ticks, heights, 20, colors="0.25", linewidths=0.6, linestyles="solid")
    above.set_title("From above, with lines of equal height")
    frame(above)
    return figure


@picture
def regions(pattern: Answer) -> Figure:
    figure, (left, right) = panels(2, 4.5, 4.5)
    left.set_title(f"4 units: {draw_patterns(left, pattern, SHALLOW, True)} patterns in view")
    right.set_title(
        f"4 units, then 2: {draw_patterns(right, pattern, DEEP, False)} patterns in view"
    )
    return figure


@picture
def neighbours(network: Answer, pattern: Answer, local_affine: Answer) -> Figure:
    points = {"P": np.array([0.0, 0.0]), "Q": np.array([1.2, -0.5])}
    maps = []
    for point in points.values():
        W, b = call(local_affine, SHALLOW, point)
        maps.append(np.append(np.array(W, dtype=float), np.array(b, dtype=float)))
    figure, (plane, profile) = panels(2, 4.4, 4.2)
    draw_patterns(plane, pattern, SHALLOW, False)
    along = np.linspace(-1.8, 2.2, 201)
    route = np.outer(along, points["Q"])
    plane.plot(*route.T, ":", color="black", linewidth=1)
    heights = [output(network, SHALLOW, point) for point in route]
    profile.plot(along, heights, color="0.8", linewidth=7, label="your network")
    for (name, point), flat, colour in zip(points.items(), maps, [BLUE, GREEN], strict=True):
        plane.plot(*point, "o", color=colour)
        plane.annotate(name, point, (0, 5), textcoords="offset points", ha="center", weight="bold")
        profile.plot(along, route @ flat[:2] + flat[2], color=colour, label=f"your map at {name}")
        heights.append(point @ flat[:2] + flat[2])
    profile.set(ylabel="output", title="Along the dotted walk")
    profile.set_ylim(min(heights) - 1, max(heights) + 1)
    profile.set_xticks([0, 1], list(points))
    profile.legend()
    seam = maps[0] - maps[1]
    plane.set_title("Your two maps have the same tilt")
    if seam[:2].any():
        point = nearest(seam, points["P"])
        plane.axline(point, point + direction(seam), color=RED, linewidth=2.5, linestyle="--")
        plane.set_title("Dashed: where your two maps agree")
    return figure


@picture
def lined_up(network: Answer, pattern: Answer) -> Figure:
    ramp = [([[1.0], [1.0]], [1.0, -1.0]), ([[2.0, -2.0]], [-2.0])]
    figure, axes = panels(1, 5.6, 2.9)
    xs, dots = np.linspace(-3, 3, 61), [-2, 0, 2]
    heights = [output(network, ramp, [x]) for x in dots]
    axes.plot(xs, [output(network, ramp, [x]) for x in xs], label="your network")
    axes.plot(dots, heights, "o--", color=ORANGE, label="three samples")
    for x, height in zip(dots, heights, strict=True):
        label = f"pattern {digits(pattern, ramp, [x])}"
        axes.annotate(label, (x, height), (4, -14), textcoords="offset points")
    axes.set(xlabel="x", ylabel="output", ylim=(-3, 3))
    axes.legend()
    return figure


def draw_arrangements(named: dict[str, Any]) -> Figure:
    figure, row = panels(len(named), 4, 4.3)
    for axes, (name, given) in zip(np.atleast_1d(row), named.items(), strict=True):
        lines = numbers(given)
        if not lines[:, :2].any(axis=1).all():
            raise ValueError(f"{name} has a line whose a and b are both 0")
        shown = corners(lines)
        if not len(shown):
            shown = np.array([nearest(line, np.zeros(2)) for line in lines])
        middle = (shown.min(axis=0) + shown.max(axis=0)) / 2
        spread = np.abs(shown - middle).max()
        reach = 2.6 * spread if spread > 1e-9 else REACH
        draw_lines(axes, lines, tuple((middle[:, None] + [-reach, reach]).ravel()))
        for number, line in enumerate(lines, 1):
            foot, inward = nearest(line, middle), line[:2] / np.hypot(*line[:2])
            room = max(0, (0.85 * reach) ** 2 - np.sum((foot - middle) ** 2))
            foot += np.sqrt(room) * direction(line)
            arrow = {"arrowstyle": "<|-", "color": RED, "shrinkB": 0}
            tip = foot + 0.2 * reach * inward
            axes.annotate(number, foot, tip, arrowprops=arrow, ha="center", va="center", size=12)
        axes.set_title(name)
    return figure


@picture
def arrangements(**named: Any) -> Figure:
    return draw_arrangements({f"Your {name}": answered(name, named[name]) for name in named})


@picture
def three_units() -> Figure:
    return draw_arrangements({"Which pattern is missing?": [(1, 1, -1), (0, 1, 1), (2, -1, 2)]})


@picture
def marbles() -> Figure:
    lines = np.array([(5, -7, -7), (10, -2, 10), (10, 3, -9), (5, 8, 6)], dtype=float)
    figure, axes = panels(1, 6.4, 4.9)
    floor, edge = -3.2, 5.2
    draw_lines(axes, lines, (-edge, edge, floor, 4.6))
    look: Any = {"markeredgecolor": "black", "markersize": 8}
    axes.plot(*(corners(lines) + [0, 0.2]).T, "o", color=ORANGE, label="rests in a corner", **look)
    cuts = sorted([-edge, edge, *(-(b * floor + c) / a for a, b, c in lines)])
    gaps = np.array([((left + right) / 2, floor + 0.15) for left, right in pairwise(cuts)])
    axes.plot(*gaps.T, "s", color=GREEN, label="rolls to the floor", **look)
    axes.axhline(floor, color="black", linewidth=4)
    axes.set_title("Four lines, and one marble for each region")
    axes.axis("off")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@picture
def growth(r: Answer) -> Figure:
    figure, axes = panels(1, 6.6, 4)
    units = range(13)
    axes.plot(units, [2**N for N in units], "--", color=GREY, label="$2^N$")
    for m, colour in zip([6, 3, 2, 1], [PURPLE, GREEN, ORANGE, BLUE], strict=True):
        counts = [float(r(N, m)) for N in units]
        axes.plot(units, counts, ".-", color=colour, label=f"your r(N, {m})")
        place = (10, counts[10])
        axes.annotate(f"{counts[10]:g}", place, (3, -12), textcoords="offset points", color=colour)
    axes.set(xlabel="N, the number of units", ylabel="regions", yscale="log", xticks=units)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    return figure


def one_more_line(r: Answer, regions_added: Answer) -> None:
    def draw(N: int) -> Figure:
        figure, (plane, bars) = panels(2, 4.2, 4)
        lines = np.array(STAR[:N], dtype=float)
        draw_lines(plane, lines, (-3.7, 3.7, -3.5, 3.9))
        foot, along = nearest(lines[-1], np.zeros(2)), direction(lines[-1])
        stops = sorted(
            (p - foot) @ along for p in corners(lines) if np.allclose(nearest(lines[-1], p), p)
        )
        for number, ends in enumerate(pairwise([-9, *stops, 9])):
            stretch = foot + np.outer(ends, along)
            plane.plot(*stretch.T, color=[ORANGE, RED][number % 2], linewidth=4)
        plane.plot(*(foot + np.outer(stops, along)).T, "o", color="black", markersize=5)
        plane.set_title(f"Line {N} arrives")
        counts = range(1, N + 1)
        before = [float(r(n - 1, 2)) for n in counts]
        added = [float(regions_added(n, 2)) for n in counts]
        bars.bar(counts, before, color="0.8", label="there before: your r")
        top = bars.bar(counts, added, bottom=before, color=ORANGE, label="your regions_added")
        bars.bar_label(top, [f"{a:g} + {b:g}" for a, b in zip(before, added, strict=True)], size=8)
        bars.set(xlabel="lines", ylabel="regions", xlim=(0.4, len(STAR) + 0.6), ylim=(0, 32))
        bars.legend(loc="upper left")
        return figure

    slider(draw, "lines", range(1, len(STAR) + 1), 4)


@picture
def counted(count_regions: Answer) -> Figure:
    placings = {
        "No coincidences": [(10, 0, -7), (3, 10, -7), (-8, 6, -7), (-8, -6, -7), (3, -10, -7)],
        "Parallels": [(4, 1, -6), (4, 1, 0), (4, 1, 6), (-1, 4, -4), (-1, 4, 4)],
        "Four through a point": [(1, 1, -1), (1, -1, 1), (3, 1, -1), (3, -1, 1), (1, 9, 5)],
    }
    figure, row = panels(3, 3.1, 3.3)
    for axes, (name, lines) in zip(row, placings.items(), strict=True):
        draw_lines(axes, lines)
        axes.set(title=f"{name}\nyou count {count_regions(lines)}", xticks=[], yticks=[])
        axes.set(xlabel="", ylabel="")
    return figure
