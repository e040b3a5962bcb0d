"""What every lesson's pictures share: one look, one slider, and patience with blank answers."""

import functools
import inspect
import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any, ParamSpec

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from IPython.display import Image, display
from matplotlib.figure import Figure
from numpy.typing import NDArray
from practice import NotAnswered

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#888888",
)
STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, RED, PURPLE]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
}

P = ParamSpec("P")
Answer = Callable[..., Any]
Array = NDArray[np.float64]
Layers = list[tuple[Any, Any]]


def answered(name: str, value: Any) -> Any:
    """The value, unless it is still the stub's three dots."""
    if value is ...:
        raise NotAnswered(name)
    return value


def numbers(value: Any) -> Array:
    return np.array(value, dtype=float)


def as_arrays(layers: Any) -> Layers:
    """A fresh copy in floats, so that an answer which changes its arguments spoils nothing."""
    return [(np.array(W, float), np.array(b, float).ravel()) for W, b in layers]


def on_arrays(function: Answer) -> Answer:
    """An answer that takes single numbers, asked for one point at a time."""
    return np.vectorize(lambda *point: float(function(*map(float, point))))


def as_function(name: str, formula: Any, symbols: str) -> Answer:
    """A formula as a function of the named symbols, such as "x w"."""
    return on_arrays(sp.lambdify(symbols.split(), answered(name, formula), ["math", "sympy"]))


def panels(count: int = 1, width: float = 3.6, height: float = 3.4) -> tuple[Figure, Any]:
    """A figure with `count` axes in a row."""
    figure = Figure(figsize=(count * width, height), dpi=90)
    return figure, figure.subplots(1, count)


def as_png(draw: Callable[[], Figure]) -> bytes:
    # A picture calls an answer thousands of times: a print left in it would bury the page.
    with plt.rc_context(STYLE), redirect_stdout(io.StringIO()), io.BytesIO() as file:
        draw().savefig(file, format="png")
        return file.getvalue()


def patiently(show: Callable[[], None]) -> None:
    """Show a picture, or say in one line why the answers cannot be drawn yet."""
    try:
        show()
    except NotAnswered as blank:
        print(f"This picture draws your own answer, and {blank}")
    except NotImplementedError:
        stub = inspect.trace()[-1].function
        print(f"This picture draws your own answer, and {NotAnswered(stub)}")
    except Exception as error:
        print("Your answer cannot be drawn yet. Does its check pass?")
        print(f"  ({type(error).__name__}: {error})")


def picture(draw: Callable[P, Figure]) -> Callable[P, None]:
    """Turn a function that returns a figure into one that shows it."""

    @functools.wraps(draw)
    def show(*args: P.args, **kwargs: P.kwargs) -> None:
        patiently(lambda: display(Image(as_png(lambda: draw(*args, **kwargs)))))

    return show


def slider(draw: Callable[[Any], Figure], label: str, values: Sequence[Any], start: Any) -> None:
    """Show `draw(value)` under a slider, or as a still of `start` where widgets do not work."""

    def show() -> None:
        still = as_png(lambda: draw(start))
        try:
            import ipywidgets as widgets
        except ImportError:
            display(Image(still))
            return
        image = widgets.Image(value=still, layout={"max_width": "100%", "align_self": "flex-start"})
        control = widgets.SelectionSlider(
            options=list(values),
            value=start,
            description=label,
            style={"description_width": "initial"},
        )
        control.observe(
            lambda change: setattr(image, "value", as_png(lambda: draw(change.new))), "value"
        )
        # One output with both forms: a viewer shows the richest that it understands.
        both = widgets.VBox([control, image])._repr_mimebundle_()
        display({**both, "image/png": b64encode(still).decode(), "text/plain": label}, raw=True)

    patiently(show)
