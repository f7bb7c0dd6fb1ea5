"""What the multiclass line plots share: their axes, and each method's colour and marker."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mtmkl.figures.style import COLOURS, MARKERS

SIZE_TITLE = "Training items a class, at most"
ACCURACY_TITLE = "Mean per-class test accuracy (%)"


def looks(names: Iterable[object]) -> dict[object, dict[str, Any]]:
    """By the order in which they come, which is the same in all figures of a run."""
    return {
        name: {
            "color": COLOURS[at % len(COLOURS)],
            "marker": MARKERS[(at + at // len(COLOURS)) % len(MARKERS)],
        }
        for at, name in enumerate(dict.fromkeys(names))
    }


def line_axes(x_title: str, y_title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.8, 2.8))
    axes = figure.add_axes((0, 0, 1, 1), xlabel=x_title, ylabel=y_title)
    axes.grid()
    return figure, axes


def plain_log_ticks(axis: Axis) -> None:
    """Write 0.01 rather than 10⁻², since the style does not parse mathematics."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
