"""The pictures of lesson 6. Each is drawn with the answers that you pass to it."""

import functools
import time
from collections.abc import Iterator, Sequence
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
    Layers,
    answered,
    as_arrays,
    as_function,
    on_arrays,
    panels,
    picture,
    slider,
)
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

CORNERS = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
TARGETS = np.array([[0.0], [1], [1], [0]])
SHADES = LinearSegmentedColormap.from_list("output", ["#8fc1de", "white", "#f4cf80"])
RATE = 0.2
NUDGE = 1e-6


def flat(layers: Any) -> Any:
    return np.concatenate([part.ravel() for layer in as_arrays(layers) for part in layer])


def random_start(widths: Sequence[int], seed: int) -> Layers:
    rng = np.random.default_rng(seed)
    return [(rng.normal(0, m**-0.5, (n, m)), rng.normal(0, 0.1, n)) for m, n in pairwise(widths)]


def nudged(function: Answer, at: Any) -> Any:
    return (function(at + NUDGE) - function(at - NUDGE)) / (2 * NUDGE)


@picture
def referee(backprop: Answer, mean_loss: Answer) -> Figure:
    rng, layers = np.random.default_rng(1), random_start([2, 4, 3, 2], 3)
    X, T = rng.normal(size=(2, 5, 2))
    claimed = as_arrays(backprop(as_arrays(layers), X.copy(), T.copy()))

    def loss_with(number: int, part: int, index: Any, shift: float) -> float:
        moved = as_arrays(layers)
        moved[number][part][index] += shift
        return float(mean_loss(moved, X.copy(), T.copy()))

    figure, row = panels(3, width=3, height=3.3)
    for number, axes in enumerate(row):
        worst = 0
        for part, (name, marker) in enumerate([("weights", "o"), ("offsets", "x")]):
            indices = np.ndindex(layers[number][part].shape)
            measured = [nudged(functools.partial(loss_with, number, part, i), 0) for i in indices]
            axes.plot(measured, claimed[number][part].ravel(), marker, label=name)
            worst = max(worst, np.abs(measured - claimed[number][part].ravel()).max())
        axes.axline((0, 0), (1e-3, 1e-3), color=GREY, lw=0.8, zorder=0)
        verdict = "they agree" if worst < 1e-6 else f"off by up to {worst:.2g}"
        axes.set(title=f"Layer {number + 1}: {verdict}", xlabel="slope by nudging")
    row[0].set_ylabel("slope by your backprop")
    row[0].legend()
    return figure


def descend(train: Answer, layers: Layers, steps: int, rate: float = RATE) -> Layers:
    return as_arrays(train(as_arrays(layers), CORNERS.copy(), TARGETS.copy(), rate, steps))


def outputs(predict: Answer, layers: Layers, X: Any = CORNERS) -> Any:
    return np.array(predict(as_arrays(layers), X.copy()), float).reshape(len(X), 1)


def solved(predict: Answer, layers: Layers) -> bool:
    return bool(np.all(np.abs(outputs(predict, layers) - TARGETS) < 0.4))


def xor_loss(mean_loss: Answer, layers: Layers) -> float:
    return float(mean_loss(as_arrays(layers), CORNERS.copy(), TARGETS.copy()))


def run(train: Answer, layers: Layers, stride: int = 50, steps: int = 600) -> Iterator[Layers]:
    """The layers at the start and after every stride. Once they settle, no more work is done."""
    yield layers
    settled = False
    for _ in range(steps // stride):
        if not settled:
            before, layers = layers, descend(train, layers, stride)
            settled = np.abs(flat(layers) - flat(before)).max() < 1e-3
        yield layers


def draw_folds(axes: Any, layers: Layers, ghostly: bool = False) -> None:
    for w, b, colour in zip(*layers[0], (PURPLE, GREEN), strict=True):
        if length := np.linalg.norm(w):
            across = w / length
            along = np.array([-across[1], across[0]])
            nearest = 0.5 - across * (w.sum() / 2 + b) / length
            line = nearest + np.outer(np.linspace(-2, 2, 33), along)
            axes.plot(*line.T, ":" if ghostly else "-", color=colour, lw=1.2 if ghostly else 2)
            if not ghostly:
                axes.plot(*np.transpose([line, line + 0.06 * across], (2, 0, 1)), color=colour)


def draw_square(axes: Any, predict: Answer, layers: Layers, title: str) -> None:
    """The output as a shade, the two folds, and each corner's output inside its target's colour."""
    side = np.linspace(-0.6, 1.6, 36)
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    shades = outputs(predict, layers, grid).reshape(36, 36)
    axes.pcolormesh(side, side, shades, cmap=SHADES, vmin=0, vmax=1, shading="gouraud")
    draw_folds(axes, layers)
    for corner, (target,), (output,) in zip(
        CORNERS, TARGETS, outputs(predict, layers), strict=True
    ):
        ring = {"boxstyle": "circle", "fc": "white", "ec": ORANGE if target else BLUE, "lw": 2}
        text = f"{round(output, 2) + 0:.2f}"
        axes.text(*corner, text, ha="center", va="center", size=8, bbox=ring)
    axes.set(title=title, xlim=(-0.6, 1.6), ylim=(-0.6, 1.6), aspect="equal")
    axes.set(xticks=[0, 1], yticks=[0, 1], xlabel="orange rings want 1, blue rings 0")


def folds(train: Answer, predict: Answer, mean_loss: Answer) -> None:
    @functools.cache
    def history() -> tuple[list[Layers], list[float]]:
        path = list(run(train, random_start([2, 2, 1], 76), stride=5, steps=150))
        return path, [xor_loss(mean_loss, layers) for layers in path]

    def draw(step: int) -> Figure:
        path, losses = history()
        figure, (left, right) = panels(2, width=4.2, height=3.9)
        draw_square(left, predict, path[step // 5], f"Step {step} (dotted: where the folds began)")
        draw_folds(left, path[0], ghostly=True)
        right.plot(5 * np.arange(len(losses)), losses, color=BLUE)
        right.plot(step, losses[step // 5], "o", color=RED)
        right.set(title=f"Your loss: {losses[step // 5]:.4f}", xlabel="step")
        return figure

    slider(draw, "step", range(0, 151, 5), 150)


@picture
def many_starts(train: Answer, predict: Answer, mean_loss: Answer) -> Figure:
    figure, row = panels(3, width=3, height=3.2)
    wins: dict[int, list[bool]] = {2: [], 4: [], 8: []}
    deadline = time.monotonic() + 4  # A slow backprop gets fewer starts, not a long wait.
    for seed in range(20):
        for axes, width in zip(row, wins, strict=True):
            path = list(run(train, random_start([2, width, 1], seed)))
            wins[width].append(won := solved(predict, path[-1]))
            losses = [xor_loss(mean_loss, layers) for layers in path]
            axes.plot(50 * np.arange(len(path)), losses, color=GREEN if won else GREY, alpha=0.6)
        if time.monotonic() > deadline:
            break
    for axes, (width, results) in zip(row, wins.items(), strict=True):
        axes.set(title=f"{width} units: {sum(results)} of {len(results)} solved")
        axes.set(xlabel="step", ylim=(-0.005, 0.2))
    row[0].set_ylabel("your loss (green runs solve XOR)")
    return figure


@picture
def failures(train: Answer, predict: Answer, dead_units: Answer) -> Figure:
    examples: dict[int, Layers] = {}
    for seed in range(12):
        *_, layers = run(train, random_start([2, 2, 1], seed))
        if not solved(predict, layers):
            examples.setdefault(len(dead_units(*as_arrays(layers)[0], CORNERS.copy())), layers)
        if len(examples) == 3:
            break
    figure, row = panels(max(1, len(examples)), width=3, height=3.6)
    for axes, count in zip(np.ravel(row), sorted(examples), strict=False):
        title = f"Your dead_units finds {count or 'none'}"
        draw_square(axes, predict, examples[count], title)
    return figure


@picture
def sabotage(train: Answer, predict: Answer, stuck_start: Any) -> Figure:
    start = as_arrays(answered("stuck_start", stuck_start))
    end = descend(train, start, 2000, rate=0.1)
    figure, (left, right) = panels(2, height=3.7)
    draw_square(left, predict, start, "Your start")
    verdict = "solved" if solved(predict, end) else "stuck"
    draw_square(right, predict, end, f"2,000 steps later: {verdict}")
    return figure


def three_bends(gelu: Answer, silu: Answer) -> list[tuple[str, Any, str]]:
    """Each bend is read off a table, because an answer written in sympy is slow to call."""
    table = np.linspace(-6, 4, 501)

    def tabulated(values: Any) -> Any:
        return functools.partial(np.interp, xp=table, fp=values)

    return [
        ("ReLU", tabulated(table.clip(0)), GREY),
        ("your GELU", tabulated(on_arrays(gelu)(table)), BLUE),
        ("your SiLU", tabulated(on_arrays(silu)(table)), ORANGE),
    ]


@picture
def bends(gelu: Answer, silu: Answer, silu_slope: Any) -> Figure:
    z = np.linspace(-3.99, 2.99, 350)  # Midway between the entries of the table.
    figure, (left, right) = panels(2, width=4.3)
    for name, bend, colour in three_bends(gelu, silu):
        left.plot(z, bend(z), color=colour, lw=2, label=name)
        right.plot(z, nudged(bend, z), color=colour, lw=2)
    formula = as_function("silu_slope", silu_slope, "z")
    right.plot(z[::12], formula(z[::12]), "o", color="black", ms=3, label="your silu_slope")
    left.set(title="Three bends", xlabel="z")
    right.set(title="Their slopes, by nudging", xlabel="z")
    left.legend()
    right.legend()
    return figure


def waking(gelu: Answer, silu: Answer) -> None:
    xs = np.linspace(-1, 1, 9)
    ramp = np.clip(1.5 * xs + 0.5, 0, None)

    def draw(offset: float) -> Figure:
        figure, (left, right) = panels(2, width=4.3)
        for name, bend, colour in three_bends(gelu, silu):
            w, b, highest = 0.1, offset, []
            for _ in range(150):
                z = w * xs + b
                highest.append(z.max())
                blame = (bend(z) - ramp) * nudged(bend, z)
                w, b = w - 0.3 * np.mean(blame * xs), b - 0.3 * np.mean(blame)
            left.plot(highest, color=colour, lw=2, label=name)
            right.plot(xs, bend(w * xs + b), color=colour, lw=2)
        left.axhline(0, color="black", lw=0.8, ls=":")
        left.set(title=f"From b = {offset}: awake means above 0")
        left.set(xlabel="step", ylabel="greatest z of any row", ylim=(-4, 2.6))
        left.legend(loc="lower left", ncols=3, columnspacing=1, handlelength=1)
        right.plot(xs, ramp, "o", color="black", ms=4, label="targets")
        right.set(title="What it has learned after 150 steps", xlabel="x", xticks=[-1, 0, 1])
        right.legend()
        return figure

    slider(draw, "starting offset, b", [-2.0, -1.6, -1.2, -1.0, -0.8, -0.6, -0.4, -0.2], -0.6)


@picture
def sweep(softmax: Answer, layer_norm: Answer) -> Figure:
    slid = np.linspace(-6, 6, 121)
    figure, row = panels(2, width=4.3)
    for axes, name, function in [(row[0], "softmax", softmax), (row[1], "layer_norm", layer_norm)]:
        results = np.array([function(np.array([0, 1, z])) for z in slid], float).reshape(-1, 3)
        axes.plot(slid, results, lw=2, label=["first output", "second output", "third output"])
        axes.set(title=f"Your {name}([0, 1, z])", xlabel="z")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def batches(backprop: Answer, sgd_epoch: Answer) -> None:
    def draw(batch: int) -> Figure:
        rng = np.random.default_rng(2)
        X = rng.normal(size=(24, 1))
        T = X + 0.5 + rng.normal(0, 1.2, X.shape)
        start = [([[-0.5]], [-0.5])]

        def downhill(rows: slice) -> Any:
            return -flat(backprop(as_arrays(start), X[rows].copy(), T[rows].copy()))

        figure, (left, right) = panels(2, width=4.3, height=3.9)
        steps = np.array([downhill(slice(row, row + batch)) for row in range(0, 24, batch)])
        for step in steps:
            (thin,) = left.plot(*np.transpose([(0, 0), step]), ".-", color=GREY, lw=0.7)
        (full,) = left.plot(*np.transpose([(0, 0), downhill(slice(24))]), color=BLUE, lw=3)
        (mean,) = left.plot(*steps.mean(axis=0), "o", mec=RED, mfc="none", ms=11, mew=2)
        left.legend([thin, mean, full], ["one batch", "their average", "all 24 rows"])
        left.set(title=f"Downhill from the start, in batches of {batch}")
        left.set(xlabel="pull on the weight", ylabel="pull on the offset")

        path = [as_arrays(start)]
        for _ in range(20):
            order = rng.permutation(24)
            path.append(as_arrays(sgd_epoch(as_arrays(path[-1]), X[order], T[order], 0.15, batch)))
        w, b = np.meshgrid(np.linspace(-1, 2.5, 60), np.linspace(-1, 2, 60))
        spread = np.linalg.norm(w[..., None] * X.T + b[..., None] - T.T, axis=-1)
        right.contour(w, b, spread, 14, colors=GREY, linewidths=0.5)
        right.plot(*np.transpose([flat(layers) for layers in path]), ".-", color=BLUE, lw=1)
        right.annotate("start", flat(start), xytext=(-12, -13), textcoords="offset points")
        right.set(title="Your path down the loss, a dot an epoch", xlabel="weight", ylabel="offset")
        return figure

    slider(draw, "batch", [1, 2, 3, 4, 6, 8, 12, 24], 3)


@picture
def valley(adam_step: Answer) -> Figure:
    curvature = np.array([0.1, 10])
    plain, adam = [np.array([-4.0, 1.0])], [np.array([-4.0, 1.0])]
    m, s = np.zeros((2, 2))
    for k in range(1, 61):
        plain.append(plain[-1] * (1 - 0.19 * curvature))
        p, m, s = np.array(adam_step(adam[-1].copy(), curvature * adam[-1], m, s, k, 0.19), float)
        adam.append(p)
    figure, axes = panels(width=8)
    grid = np.meshgrid(np.linspace(-4.5, 1.5, 100), np.linspace(-1.2, 1.5, 100))
    height = np.sqrt(np.tensordot(curvature, np.square(grid), 1))
    axes.contour(*grid, height, 14, colors=GREY, linewidths=0.4)
    for path, colour, name in [(plain, ORANGE, "plain descent"), (adam, BLUE, "your Adam")]:
        label = f"{name}: ends {np.linalg.norm(path[-1]):.2f} from the bottom"
        axes.plot(*np.transpose(path), ".-", color=colour, lw=1, label=label)
    axes.plot(0, 0, "*", color="black", ms=12)
    axes.set(title="60 steps at the same rate", xlabel="along the valley", ylabel="across")
    axes.legend(loc="upper right", frameon=True, framealpha=1)
    return figure


@picture
def skips(residual_slope: Any) -> Figure:
    slope = as_function("residual_slope", residual_slope, "x w v")
    rng = np.random.default_rng(4)
    w, v = rng.uniform(0.4, 0.8, 30), rng.uniform(0.1, 0.4, 30) * rng.choice([-1, 1], 30)
    w[19] *= -1
    bare = nudged(lambda x: v * np.clip(w * x, 0, None), 1)
    figure, axes = panels(width=7.5)
    for slopes, style, colour, name in [
        (slope(1, w, v), "o-", BLUE, "with skips, by your formula"),
        (bare, ".--", ORANGE, "without skips"),
    ]:
        blame = np.abs(np.cumprod([1, *slopes[::-1]]))
        label = f"{name}: {blame[-1]:.2g} arrives"
        axes.plot(range(30, -1, -1), blame, style, color=colour, label=label)
    axes.axvline(19.5, color=GREY, lw=6, alpha=0.25, label="the shut gate")
    axes.set(title="Blame travels from right to left", yscale="log", ylim=(1e-12, 1e3))
    axes.set(xlabel="block (0 is the input, 30 the output)", ylabel="size of the blame (log scale)")
    axes.legend(loc="lower left")
    return figure
