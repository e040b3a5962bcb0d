"""The pictures of lesson 5. Each is drawn with the answers that you pass to it."""

from itertools import pairwise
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
    answered,
    as_arrays,
    as_function,
    panels,
    picture,
    slider,
)
from matplotlib.figure import Figure

UNIT = np.linspace(0, 1, 1025)


def count_pieces(xs: Any, ys: Any) -> int:
    """Count the straight pieces of a sampled graph."""
    # A bend between two samples changes two slopes in a row, so count runs of changes.
    bent = np.abs(np.diff(np.diff(ys) / np.diff(xs))) > 1e-7
    return 1 + int(np.sum(np.diff(bent.astype(int), prepend=0) == 1))


def heights(graph: Answer, layers: Any, xs: Any) -> Any:
    return np.array(graph(as_arrays(layers), xs.copy()), float).reshape(xs.shape)


@picture
def tent(graph: Answer, layers: Any) -> Figure:
    first, (W, _) = answered("tent", layers)
    xs = np.linspace(-0.25, 1.25, 301)
    figure, (left, right) = panels(2, width=4)
    for unit, alone in enumerate(np.diag(np.ravel(W))):
        share = heights(graph, [first, ([alone], [0])], xs)
        left.plot(xs, share, color=(ORANGE, GREEN)[unit % 2], lw=2, label=f"unit {unit + 1}")
    left.set(title="What each hidden unit adds", xlabel="x")
    right.plot([0, 0.5, 1], [0, 1, 0], color=GREY, lw=9, alpha=0.3, label="target")
    right.plot(xs, heights(graph, layers, xs), color=BLUE, lw=2, label="your tent")
    right.set(title="Their sum, plus the last offset", xlabel="x")
    for axes in (left, right):
        axes.axhline(0, color=GREY, lw=0.5)
        axes.legend()
    return figure


@picture
def refolded(graph: Answer, layers: Any) -> Figure:
    figure, row = panels(3, width=3, height=2.8)
    ys = UNIT
    for times, axes in enumerate(row, 1):
        before, ys = ys, heights(graph, answered("tent", layers), ys)
        axes.plot(UNIT, before, color=GREY, lw=1, ls=":", label="what goes in")
        axes.plot(UNIT, ys, color=BLUE, lw=2, label="what comes out")
        name = "tent(" * times + "x" + ")" * times
        axes.set(title=f"{name}: {count_pieces(UNIT, ys)} pieces", xlabel="x")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def measure(graph: Answer, layers: Any) -> tuple[int, int]:
    """A network's hidden units, and its pieces on [0, 1]."""
    units = sum(len(b) for _, b in layers[:-1])
    return units, count_pieces(UNIT, heights(graph, layers, UNIT))


def sawtooth(graph: Answer, build: Answer) -> None:
    def draw(k: int) -> Figure:
        layers = build(k)
        units, pieces = measure(graph, layers)
        figure, axes = panels(width=8, height=2.8)
        axes.plot(UNIT, heights(graph, layers, UNIT), color=BLUE)
        axes.set(title=f"Your sawtooth({k}): {pieces} pieces from {units} hidden units", xlabel="x")
        return figure

    slider(draw, "folds, k", range(1, 8), 4)


@picture
def race(graph: Answer, build: Answer, shallow_pieces: Any) -> Figure:
    shallow = as_function("shallow_pieces", shallow_pieces, "N")
    units, deep = np.transpose([measure(graph, build(k)) for k in range(1, 8)])
    figure, axes = panels(width=6.5)
    for pieces, colour, label in [
        (deep, BLUE, "stacked: your sawtooth"),
        (shallow(units), ORANGE, "side by side: your formula"),
    ]:
        axes.plot(units, pieces, "o-", color=colour, label=label)
        axes.annotate(f"   {pieces[-1]:g}", (units[-1], pieces[-1]), color=colour, va="center")
    axes.set(title="Two ways to spend the same units", xlabel="hidden units", ylabel="pieces")
    axes.set_xticks(units)
    axes.legend()
    return figure


@picture
def ceiling(graph: Answer, piece_bound: Answer) -> Figure:
    rng, depths = np.random.default_rng(5), (1, 2, 3, 6)
    xs = np.tan(np.linspace(-1.56, 1.56, 600))  # Far out both ways, and dense near 0.
    figure, axes = panels(width=7)
    for place, depth in enumerate(depths):
        widths = [1, *[12 // depth] * depth, 1]
        bound = float(piece_bound(list(widths)))
        (bar,) = axes.plot([place - 0.3, place + 0.3], [bound, bound], color=BLUE, lw=3)
        axes.text(place, bound * 1.25, f"{bound:g}", color=BLUE, ha="center")
        for shift in np.linspace(-0.25, 0.25, 10):
            layers = [(rng.normal(size=(n, m)), rng.normal(size=n)) for m, n in pairwise(widths)]
            pieces = count_pieces(xs, heights(graph, layers, xs))
            (dot,) = axes.plot(place + shift, pieces, "o", color=ORANGE, ms=5)
    names = [f"{depth} layer{'s' * (depth > 1)} of {12 // depth}" for depth in depths]
    axes.set_xticks(range(len(depths)), names)
    axes.set(title="Twelve hidden units, one input", ylabel="pieces (log scale)", yscale="log")
    axes.margins(y=0.12)
    axes.yaxis.set_major_formatter("{x:g}")
    labels = ["your piece_bound", "random weights, counted on a grid"]
    figure.legend([bar, dot], labels, loc="outside lower center", ncols=2)
    return figure


def joined(graph: Answer, interpolate: Answer) -> None:
    def draw(count: int) -> Figure:
        knots = np.linspace(0, 6, count)
        layers = interpolate(knots.copy(), np.sin(knots))
        figure, row = panels(2, width=4.3)
        for axes, name, span in zip(row, ("Between", "Beyond"), [(0, 6), (-5, 11)], strict=True):
            xs = np.linspace(*span, 401)
            ys = heights(graph, layers, xs)
            axes.plot(xs, np.sin(xs), color=GREY, ls="--", label="the wave")
            axes.plot(xs, ys, color=BLUE, lw=2, label="your network")
            axes.fill_between(xs, ys, np.sin(xs), color=RED, alpha=0.2, lw=0, label="error")
            axes.plot(knots, np.sin(knots), "o", color="black", ms=4)
            worst = np.abs(ys - np.sin(xs)).max()
            axes.set(title=f"{name} the {count} points: worst error {worst:.3f}", xlabel="x")
        row[0].legend()
        return figure

    slider(draw, "points", range(3, 21), 7)


@picture
def flattened(lost_direction: Answer) -> Figure:
    W = np.array([[2, -1], [-2, 1]])
    lost = np.array(lost_direction(W.copy()), float).reshape(2)
    steps = np.outer(np.linspace(-1, 1, 7), lost / (np.linalg.norm(lost) or 1))
    figure, (left, right) = panels(2, width=3.8, height=3.6)
    for start, colour in zip((-1, -0.5, 0, 0.5), (BLUE, ORANGE, GREEN, PURPLE), strict=True):
        inputs = steps + [start + 0.25, 0]
        left.plot(*inputs.T, "o-", color=colour, lw=1, ms=5)
        right.plot(*(W @ inputs.T), "o", color=colour, ms=8)
    left.set(title="28 inputs, in rows along your direction", xlabel="$x_1$", ylabel="$x_2$")
    right.axline((0, 0), W[:, 0], color=GREY, lw=0.8, zorder=0)
    right.set(title=f"Their outputs, for W = {W.tolist()}", xlabel="$y_1$", ylabel="$y_2$")
    for axes in (left, right):
        axes.axis("equal")
    return figure


@picture
def stretched(gain_range: Answer) -> Figure:
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.array([np.cos(angles), np.sin(angles)])
    matrices = [[1.2, -0.9], [0.9, 1.2]], [[1, 1.5], [0, 1]], [[1.5, 1], [1, 0.8]]
    figure, row = panels(3, width=3, height=3.9)
    for axes, W in zip(row, matrices, strict=True):
        least, greatest = map(float, gain_range(np.array(W)))
        axes.fill(*circle, color=GREY, alpha=0.2, label="inputs")
        axes.plot(*(W @ circle), color=BLUE, lw=2.5, label="outputs")
        axes.plot(*(least * circle), "--", color=GREEN, label="your least gain")
        axes.plot(*(greatest * circle), "--", color=RED, label="your greatest gain")
        axes.set(title=f"{W}\ngains {least:.2f} to {greatest:.2f}", aspect="equal")
        axes.set(xlim=(-2.5, 2.5), ylim=(-2.5, 2.5))
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def echo(gain_range: Answer, signal_after: Any) -> None:
    def draw(gain: float) -> Figure:
        after = as_function("signal_after", signal_after, "s L")
        rng, depths = np.random.default_rng(0), np.arange(51)
        W = gain * np.diag([1.15, 1 / 1.15])
        least, greatest = map(float, gain_range(W.copy()))
        signals, lengths = np.array([np.cos(range(12)), np.sin(range(12))]), []
        for _ in depths:
            lengths.append(np.linalg.norm(signals, axis=0))
            signals = W @ np.linalg.qr(rng.normal(size=(2, 2)))[0] @ signals
        figure, axes = panels(width=7)
        band = after(least, depths), after(greatest, depths)
        axes.fill_between(depths, *band, color=ORANGE, alpha=0.35, lw=2, label="your formula")
        axes.plot(depths, lengths, color=BLUE, lw=0.6)[0].set_label("signals")
        axes.axhline(1, color=GREY, lw=0.8, ls=":")
        axes.set(xlabel="layers passed", ylabel="length (log scale)", yscale="log")
        axes.set(title=f"Every layer has gains from {least:.2f} to {greatest:.2f}")
        axes.set(xlim=(0, 50), ylim=(1e-10, 1e10))
        axes.legend(loc="upper left")
        return figure

    slider(draw, "typical gain", [tenths / 10 for tenths in range(6, 15)], 0.8)


def campsite() -> Any:
    """A tent under the moon, as 60 by 90 shades of grey."""
    y, x = np.mgrid[59:-1:-1, 0:90]
    shades = 0.75 - y / 130
    shades[np.hypot(x - 72, y - 46) < 7] = 1
    shades[y < 12 + 3 * np.sin(x / 11)] = 0.3
    shades[(y > 6) & (y < 44 - 1.4 * abs(x - 34))] = 0.9
    shades[(y > 6) & (y < 28 - 3 * abs(x - 34))] = 0.05
    return shades + np.random.default_rng(0).normal(0, 0.01, shades.shape)


def compressed(compress: Answer) -> None:
    def draw(k: int) -> Figure:
        W = campsite()
        B, C = (np.array(part, float) for part in compress(W.copy(), k))
        kept = B.size + C.size
        figure, (left, right) = panels(2, width=4.2, height=3.1)
        for axes, shades, title in [
            (left, W, f"W: {W.size:,} numbers"),
            (right, B @ C, f"Your B @ C at k = {k}: {kept:,} numbers ({kept / W.size:.0%})"),
        ]:
            axes.imshow(shades, cmap="gray", vmin=0, vmax=1)
            axes.set_title(title)
            axes.set_axis_off()
        return figure

    slider(draw, "rank, k", [1, 2, 3, 4, 6, 8, 12, 16, 24, 36, 48, 60], 6)
