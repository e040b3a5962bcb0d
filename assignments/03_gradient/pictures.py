"""The pictures of lesson 3. Every loss, slope and step in them comes from your functions."""

from functools import cache
from typing import Any

import numpy as np
from drawing import BLUE, GREEN, GREY, ORANGE, RED, Answer, answered, panels, picture, slider
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Weights = tuple[float, float]

X, TARGET, START = 2.0, 1.0, (0.5, 0.5)
STEPS = 25
CONTOURS = np.sqrt([0, 0.012, 0.05, 0.12, 0.26, 0.47, 0.8, 1.5, 3, 6, 12])


def scored(forward: Answer, loss: Answer) -> Answer:
    """Your loss as a function of the weights, on the lesson's example."""
    return cache(lambda w, v: float(loss(forward(X, float(w), float(v))[1], TARGET)))


def walk(descend: Answer, start: Weights, rate: float, steps: int = STEPS) -> list[Weights]:
    """The weights that your steps visit, until they run far off any map."""
    path = [start]
    while len(path) <= steps:
        w, v = descend(X, *path[-1], TARGET, rate)
        path.append((float(w), float(v)))
        if not np.abs(path[-1]).max() < 1e6:
            break
    return path


def draw_ground(axes: Axes, height: Answer, include: Weights = START) -> None:
    """The contour map of the loss, wide enough to include one more point."""
    ws = np.linspace(min(-1, 1.2 * include[0]), max(2, 1.2 * include[0]), 61)
    vs = np.linspace(min(-1, 1.2 * include[1]), max(2, 1.2 * include[1]), 61)
    # The square root has the same contours, and is nearly straight between samples.
    heights = np.sqrt(np.abs([[height(w, v) for w in ws] for v in vs]))
    shades = [str(shade) for shade in np.linspace(1, 0.55, len(CONTOURS))]
    axes.contourf(ws, vs, heights, CONTOURS, colors=shades, extend="max")
    axes.contour(ws, vs, heights, CONTOURS[1:], colors="0.45", linewidths=0.4)
    axes.set(xlabel="w", ylabel="v", xlim=ws[[0, -1]], ylim=vs[[0, -1]], box_aspect=1)
    axes.set_title("Your loss: paler is lower")


def draw_walks(height: Answer, walks: dict[str, list[Weights]], include: Weights) -> Figure:
    """Each path on the map, and beside it the loss along the way."""
    figure, (ground, history) = panels(2, 4.2, 3.9)
    draw_ground(ground, height, include)
    for (label, path), colour in zip(walks.items(), [BLUE, RED, GREEN], strict=False):
        ground.plot(*np.transpose(path), ".-", color=colour, linewidth=1)
        ground.plot(*path[0], "o", color=colour, markerfacecolor="white", markersize=8, zorder=1.9)
        ground.plot(*path[-1], "*", color=colour, markersize=13, markeredgecolor="white", zorder=3)
        history.plot([height(*point) for point in path], ".-", color=colour, label=label)
    ground.set_title("From ○ to ★, on your loss")
    history.axhline(0, color=GREY, linewidth=0.5)
    history.set(xlabel="step", ylabel="loss", title="The loss along the way")
    history.locator_params(axis="x", integer=True)
    history.legend()
    return figure


@picture
def landscape(forward: Answer, loss: Answer) -> Figure:
    figure, (network, ground) = panels(2, 4.2, 3.9)
    xs = np.linspace(-2, 3, 51).tolist()
    said = float(forward(X, *START)[1])
    network.plot(xs, [float(forward(x, *START)[1]) for x in xs], label="your prediction")
    network.plot(X, TARGET, "o", color=GREEN, label="the target", zorder=3)
    network.plot([X, X], [said, TARGET], ":", color=RED, linewidth=2, label="the gap")
    network.set(xlabel="x", ylabel="ŷ", title="The network at w = v = 0.5")
    network.legend()
    draw_ground(ground, scored(forward, loss))
    ground.plot(*START, "o", color=BLUE)
    ground.annotate("the worked start", START, (-6, -4), textcoords="offset points", ha="right")
    return figure


@picture
def chain(forward: Answer, loss: Answer) -> Figure:
    figure, axes = panels(1, 8.6, 2.5)
    (w, v), (h, y_hat) = START, forward(X, *START)
    boxes = {
        "x": ((0, 0), "x", X, GREY),
        "w": ((1, 1), "w", w, ORANGE),
        "z": ((1, 0), "z = w·x", w * X, BLUE),
        "h": ((2.2, 0), "h = ReLU(z)", h, BLUE),
        "v": ((3.4, 1), "v", v, ORANGE),
        "y": ((3.4, 0), "ŷ = v·h", y_hat, BLUE),
        "t": ((4.7, 1), "t", TARGET, GREY),
        "L": ((4.7, 0), "L = ½(ŷ − t)²", loss(y_hat, TARGET), RED),
    }
    drawn = {}
    for name, (place, rule, value, colour) in boxes.items():
        frame = {"boxstyle": "round,pad=0.6", "facecolor": "white", "edgecolor": colour, "lw": 2}
        text = f"{rule}\n{float(value):g}"
        drawn[name] = axes.text(*place, text, ha="center", va="center", size=12, bbox=frame)
    for source, sink in zip("xwzhvyt", "zzhyyLL", strict=True):
        ends = {"patchA": drawn[source].get_bbox_patch(), "patchB": drawn[sink].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": "black", **ends}
        axes.annotate("", boxes[sink][0], boxes[source][0], arrowprops=arrow, zorder=4)
    axes.set(xlim=(-0.3, 5.3), ylim=(-0.4, 1.4), title="Data in grey, weights in orange")
    axes.axis("off")
    return figure


@picture
def tangents(forward: Answer, loss: Answer, gradients: Answer) -> Figure:
    figure, row = panels(3, 3.1, 3.3)
    height = scored(forward, loss)
    trials = [("w", (0.8, 1.2)), ("v", (0.8, 1.2)), ("w", (-0.5, 1.2))]
    for axes, (name, point) in zip(row, trials, strict=True):
        which = "wv".index(name)
        here, along = point[which], np.eye(2)[which]
        claimed = float(gradients(X, *point, TARGET)[which])
        measured = (height(*(point + 1e-6 * along)) - height(*point)) / 1e-6
        wide, near = np.linspace(-1, 1.4, 121), np.array([-0.3, 0.3])
        axes.plot(wide, [height(*(point + (value - here) * along)) for value in wide])
        axes.plot(here + near, height(*point) + claimed * near, color=ORANGE, linewidth=2.5)
        axes.plot(here, height(*point), "o", color="black")
        axes.set(xlabel=name, ylabel="loss")
        axes.set_title(
            f"dL/d{name} at w = {point[0]}, v = {point[1]}\n"
            f"yours {claimed + 0:.3f}, measured {measured:.3f}"
        )
    return figure


@picture
def paths(forward: Answer, loss: Answer, descend: Answer) -> Figure:
    starts = [START, (1.2, -0.4), (0.7, 1.6)]
    walks = {f"from {start}": walk(descend, start, 0.05) for start in starts}
    return draw_walks(scored(forward, loss), walks, START)


@picture
def stranded(forward: Answer, loss: Answer, descend: Answer, dead_start: Any) -> Figure:
    w, v = map(float, answered("dead_start", dead_start))
    walks = {
        "from the worked start": walk(descend, START, 0.1),
        "from your dead_start": walk(descend, (w, v), 0.1),
    }
    return draw_walks(scored(forward, loss), walks, (w, v))


@picture
def one_step(
    forward: Answer, loss: Answer, descend: Answer, perfect_rate: Any, overshoot: Any
) -> Figure:
    chosen = {"perfect_rate": perfect_rate, "overshoot": overshoot}
    height, walks = scored(forward, loss), {}
    for name, rate in chosen.items():
        path = walk(descend, START, float(answered(name, rate)), 1)
        walks[f"your {name}: loss {height(*path[-1]):.4f}"] = path
    return draw_walks(height, walks, path[-1])


def rates(forward: Answer, loss: Answer, descend: Answer) -> None:
    height = scored(forward, loss)

    def draw(rate: float) -> Figure:
        return draw_walks(height, {f"rate {rate}": walk(descend, (0.1, 1.6), rate)}, START)

    slider(draw, "rate", [0.002, 0.01, 0.03, 0.08, 0.13, 0.17, 0.2, 0.24, 0.3], 0.2)
